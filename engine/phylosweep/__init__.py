"""A distributed experiment database and dashboard for phylogenetics."""
