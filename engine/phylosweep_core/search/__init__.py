"""Maximum-likelihood tree search."""
