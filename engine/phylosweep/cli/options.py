"""Options that several commands share."""

import shlex
from typing import Annotated, Literal

from typer import Option

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import without_password

Format = Literal["table", "csv", "json"]

Db = Annotated[
    str | None,
    Option(
        metavar="STORE",
        help="A file, or a postgresql:// URL.  [default: $PHYLOSWEEP_DB, or phylosweep.db]",
    ),
]
Formatted = Annotated[Format, Option("--format", help="CSV and JSON hold every row and column.")]
Workers = Annotated[
    int | None,
    Option(
        metavar="N", help="Worker processes; 1 starts no cluster.  [default: one for each core]"
    ),
]
Timeout = Annotated[float, Option(min=0, metavar="SECONDS", help="When to give up on a query.")]
Only = Annotated[
    list[str] | None,
    Option(metavar="FACTOR=VALUE", help="Keep the conditions with this level. May be repeated."),
]


def filters(only: list[str] | None) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = {}
    for each in only or ():
        factor, equals, level = each.partition("=")
        if not equals:
            raise PhylosweepError(f'--only takes FACTOR=VALUE, as in sites=1000, not "{each}".')
        levels.setdefault(factor.strip(), []).append(level.strip())
    return levels


def db_argument(db: str | None) -> str:
    """`--db` as it must be typed to reach the same store again, but for a password."""
    return "" if db is None else f" --db {shlex.quote(without_password(db))}"
