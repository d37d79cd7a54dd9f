"""Views of `disagreement` analyses."""

VIEWS: dict[str, str] = {}
