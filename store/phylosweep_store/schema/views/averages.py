"""Model-averaged estimates, and the importance of each parameter."""

VIEWS: dict[str, str] = {}
