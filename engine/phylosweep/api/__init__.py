"""The Python twin of each command."""

QUERY_SECONDS = 600
"""How long a query of the user's may take, unless they say."""
