"""The commands that write a store's results to files."""

import sys
from typing import Annotated

from typer import Argument, Option

import phylosweep
from phylosweep.api import QUERY_SECONDS
from phylosweep.cli.options import Db, Only, Timeout, filters
from phylosweep.cli.output import say, show


def export(
    view: Annotated[
        str | None, Argument(metavar="[VIEW]", help="Such as model_fits or model_selections.")
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Ends in .csv or .parquet.  [default: VIEW.csv or query.csv]",
        ),
    ] = None,
    study: Annotated[str | None, Option(metavar="NAME", help="By default, all.")] = None,
    only: Only = None,
    query: Annotated[
        str | None, Option(metavar="SQL", help="One SELECT, in place of a view; - reads input.")
    ] = None,
    db: Db = None,
    timeout: Timeout = QUERY_SECONDS,
) -> None:
    """Write every row of a view, or of a query, as CSV or Parquet."""
    path = f"{view or 'query'}.csv" if output is None else output
    text = sys.stdin.read() if query == "-" else query
    n_rows = phylosweep.export(
        path, view, study=study, only=filters(only), query=text, db=db, timeout=timeout
    )
    say(f"Wrote {n_rows:,} {'row' if n_rows == 1 else 'rows'} to {path}")


def report(
    study: Annotated[
        str | None, Argument(metavar="[STUDY]", help="By default, all but the archives.")
    ] = None,
    output: Annotated[
        str,
        Option(
            "--output", "-o", metavar="PATH", help="A new folder; or FILE.html, for the page alone."
        ),
    ] = "report",
    only: Only = None,
    choose: Annotated[
        list[str] | None,
        Option(metavar="KEY=OPTION", help="Answer a picker, as in across=sites. May be repeated."),
    ] = None,
    db: Db = None,
) -> None:
    """Write an offline HTML report, with SVG and PDF figures, CSV tables and methods."""
    answers = [each.partition("=") for each in choose or ()]
    choices = {key.strip(): option.strip() for key, _, option in answers}
    say("Drawing the figures.")
    show(str(phylosweep.report(study, output=output, db=db, only=filters(only), choices=choices)))
