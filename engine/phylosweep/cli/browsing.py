"""The commands that read a store."""

import sys
from typing import Annotated

from typer import Argument, Option

import phylosweep
from phylosweep.api import QUERY_SECONDS
from phylosweep.cli.options import Db, Formatted, Only, Timeout, filters
from phylosweep.cli.output import print_frame, print_rows, say, show
from phylosweep_core.errors import PhylosweepError, suggestion

_TABLE_ROWS = 1000


def status(
    study: Annotated[str | None, Argument(metavar="[STUDY]", help="By default, all.")] = None,
    db: Db = None,
    format: Formatted = "table",
) -> None:
    """Count done, failed and pending tasks, with their pace and reasons."""
    studies = phylosweep.status(study, db=db)
    if format != "table":
        print_frame(studies, format)
        return
    shown = studies[["study", "conditions", "planned", "done", "failed", "pending"]]
    print_frame(shown.assign(cpu_seconds=studies["cpu_seconds"].round().astype(int)), format)
    pace = studies[["study", "workers", "tasks_per_minute", "hours_left", "last_active"]].dropna()
    if len(pace):
        show("\nLatest run (times are UTC)")
        print_frame(pace.astype({"workers": int}), format)
    if len(failures := phylosweep.failures(study, db=db)):
        show("\nFailures")
        print_frame(failures[["study", "n_tasks", "example", "reason"]], format)


def summary(
    study: Annotated[str, Argument(metavar="STUDY", help="A study in the store.")],
    only: Only = None,
    by: Annotated[str | None, Option(metavar="FACTOR", help="Give each level apart.")] = None,
    tests: Annotated[
        bool, Option("--tests", help="Add ANOVA, LSD, chi-square and Wilcoxon tests.")
    ] = False,
    analysis: Annotated[
        str | None, Option(metavar="NAME", help="The analysis to test, if there are several.")
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="Print one table, such as accuracy or agreement.")
    ] = None,
    db: Db = None,
    format: Formatted = "table",
) -> None:
    """Show a study's findings, with their Monte Carlo errors."""
    from phylosweep.cli.findings import print_findings

    tables = phylosweep.summary(
        study, db=db, only=filters(only), by=by, tests=tests, analysis=analysis
    )
    if not tables:
        raise PhylosweepError(f'"{study}" has nothing to compare yet. See: phylosweep status')
    if (table or format != "table") and table not in tables:
        raise PhylosweepError(f"Name one table with --table. {suggestion(table or '', tables)}")
    if table and format != "table":
        print_frame(tables[table], format)
    else:
        print_findings(tables, [table] if table else tables)


def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One SELECT; - reads standard input.")],
    db: Db = None,
    format: Formatted = "table",
    timeout: Timeout = QUERY_SECONDS,
) -> None:
    """Query the store, read-only. Start from the views model_fits and model_selections."""
    from phylosweep_store.containment import run_or_abandon

    text = sys.stdin.read() if query == "-" else query
    result = run_or_abandon(
        db, text, max_rows=_TABLE_ROWS if format == "table" else None, timeout=timeout
    )
    print_rows(result.columns, result.rows, format)
    if result.truncated:
        say(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv or json gives all.")


def dashboard(
    db: Db = None,
    port: Annotated[int, Option(metavar="N", help="The port to listen on.")] = 8501,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The IP address to listen on.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that browsers may use for it.")
    ] = None,
) -> None:
    """Serve the dashboard until Ctrl-C.

    Beyond this machine it needs a password, in PHYLOSWEEP_DASHBOARD_PASSWORD.
    """
    phylosweep.dashboard(db, port=port, host=host, allow_hosts=allow_host or ())
