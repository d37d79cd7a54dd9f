"""Where datasets come from: simulation or files."""
