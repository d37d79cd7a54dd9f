"""Phylogenetic methods in NumPy and SciPy: no files, no SQL, no cluster."""
