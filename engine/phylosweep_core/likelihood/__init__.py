"""The one likelihood kernel, with its gradient."""
