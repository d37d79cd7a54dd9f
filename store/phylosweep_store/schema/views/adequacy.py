"""Views of `adequacy` analyses."""

VIEWS: dict[str, str] = {}
