"""Where a store is: a SQLite file, or a database on a PostgreSQL server."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from phylosweep_core.errors import PhylosweepError

ENVIRONMENT_VARIABLE = "PHYLOSWEEP_DB"
DEFAULT_FILE = "phylosweep.db"
URL_WITH_PASSWORD = re.compile(r"\S*postgres\S*://([^/]*:.*@|.*password=)", re.IGNORECASE)


@dataclass(frozen=True)
class Server:
    """A PostgreSQL database. Printing or pickling it leaves the password out."""

    url: str
    """Without a password."""
    password: str | None = field(default=None, repr=False, compare=False)
    """None leaves it to PGPASSWORD or ~/.pgpass."""

    def __str__(self) -> str:
        return self.url

    def __reduce__(self) -> tuple[Any, ...]:
        return Server, (self.url,)


Place = Path | Server
Location = str | os.PathLike[str] | Server | None

# One slash is enough, because pathlib and command-line parsers fold "://" into ":/".
_URL = re.compile(r"\s*([a-z][a-z0-9]+)(?:\+\w+)?://?(.*)", re.IGNORECASE | re.DOTALL)
_SQLITE_URL = re.compile(r"\s*sqlite(?:\+\w+)?:///([^?]+)(?:\?.*)?", re.IGNORECASE)
_NEARLY_URL = re.compile(r"://|^[\w:.-]+:.+@[\w.-]+[:/]|(^|\s)(password|dbname)\s*=")

_OPTION = (
    "(?:host|hostaddr|port|user|dbname|service|passfile|options|connect_timeout|application_name"
    "|sslmode|sslcert|sslkey|sslrootcert|sslcrl|channel_binding|gssencmode|krbsrvname"
    "|require_auth|target_session_attrs)="
)
_PASSWORD_OPTION = re.compile(rf"(?<=[?&])password=(.*?)(?:&(?={_OPTION})|\Z)", re.DOTALL)
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
_ADDRESS = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^/?]*)?(?:\?{_OPTION}[^&]*(?:&{_OPTION}[^&]*)*)?")
_HOST_AND_MORE = re.compile(rf"{_HOST}[/?]")

# No message here quotes a URL, since it may hold a password.
_SERVER_FORM = (
    "Write a PostgreSQL URL as postgresql://USER@HOST:PORT/DATABASE, with any options such as "
    '?sslmode=require, and "@" in a name as %40. Put the password in PGPASSWORD or ~/.pgpass.'
)


def locate(location: Location = None) -> Place:
    """The server, or else the absolute path of the store's file, which need not exist."""
    if isinstance(location, Server):
        return location
    text = os.fspath(location or os.environ.get(ENVIRONMENT_VARIABLE) or DEFAULT_FILE)
    if url := _URL.match(text):
        if (scheme := url[1].lower()) in ("postgresql", "postgres"):
            return _server(url[2].rstrip())
        text = _file_in_url(text, scheme)
    elif _NEARLY_URL.search(text):
        raise PhylosweepError(_SERVER_FORM)
    if text == ":memory:":
        raise PhylosweepError("A store must be a file, such as results.db; it cannot be in memory.")
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (pathlib raises on "~odd.db")


def store_files(location: Location) -> dict[Path, str]:
    """What no output may replace, and what a message calls it."""
    return {place: "the store"} if isinstance(place := locate(location), Path) else {}


def without_password(location: str) -> str:
    """A location as it was typed, but fit to be shown."""
    place = locate(location)
    return place.url if isinstance(place, Server) else location


def environment(place: Place) -> Mapping[str, str]:
    """The variables that lead a child process to this store. They may hold the password."""
    password = (
        {"PGPASSWORD": place.password} if isinstance(place, Server) and place.password else {}
    )
    return {ENVIRONMENT_VARIABLE: str(place)} | password


def _server(text: str) -> Server:
    """libpq would take what follows an unescaped "@" in a password for the host, and print it."""
    option = _PASSWORD_OPTION.search(text)
    if option:
        text = (text[: option.start()] + text[option.end() :]).rstrip("?&")
    credentials, _, address = text.rpartition("@")
    user, _, password = credentials.partition(":")
    if not _ADDRESS.fullmatch(address) or _HOST_AND_MORE.match(credentials):
        raise PhylosweepError(_SERVER_FORM)
    login = user.replace("@", "%40") + "@" if user else ""
    password = option[1] if option else password
    return Server(f"postgresql://{login}{address}", unquote(password) or None)


def _file_in_url(url: str, scheme: str) -> str:
    if scheme != "sqlite":
        raise PhylosweepError(
            f'"{scheme}" databases are not supported. Give the path of a SQLite file, such as '
            "results.db, or a URL such as postgresql://USER@HOST/DATABASE."
        )
    match = _SQLITE_URL.fullmatch(url)
    if not match:
        raise PhylosweepError(
            "Write a SQLite URL as sqlite:///relative.db or sqlite:////absolute/path.db."
        )
    return unquote(match[1])
