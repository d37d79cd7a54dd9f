"""Maximum-likelihood estimation on a fixed topology."""
