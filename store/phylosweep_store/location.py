"""Where a store is: a path, a SQLite URL or the default."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from phylosweep_core.errors import PhylosweepError

Location = str | os.PathLike[str] | None

ENVIRONMENT_VARIABLE = "PHYLOSWEEP_DB"
DEFAULT_FILE = "phylosweep.db"

# One slash is enough, because pathlib and command-line parsers fold "://" into ":/".
_URL = re.compile(r"\s*([a-z][a-z0-9]+)(?:\+\w+)?:/", re.IGNORECASE)
_SQLITE_URL = re.compile(r"\s*sqlite(?:\+\w+)?:///([^?]+)(?:\?.*)?", re.IGNORECASE)


def store_path(location: Location = None) -> Path:
    """The absolute path of the store's file, which need not exist."""
    text = os.fspath(location or os.environ.get(ENVIRONMENT_VARIABLE) or DEFAULT_FILE)
    if url := _URL.match(text):
        text = _file_in_url(text, scheme=url[1].lower())
    if text == ":memory:":
        raise PhylosweepError("A store must be a file, such as results.db; it cannot be in memory.")
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib raises on "~odd.db")


def _file_in_url(url: str, scheme: str) -> str:
    # These messages never quote the URL, since it may hold a password.
    if scheme != "sqlite":
        raise PhylosweepError(
            f'"{scheme}" databases are not supported. Give the path of a SQLite file, '
            "such as results.db, or a URL such as sqlite:///results.db."
        )
    match = _SQLITE_URL.fullmatch(url)
    if not match:
        raise PhylosweepError(
            "Write a SQLite URL as sqlite:///relative.db or sqlite:////absolute/path.db."
        )
    return unquote(match[1])
