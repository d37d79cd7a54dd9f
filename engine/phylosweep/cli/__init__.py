"""The command line. Commands import what they need as they run, to keep start-up short."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import pairwise
from typing import Annotated

import typer

from phylosweep.cli import (
    adequacy,
    browsing,
    checking,
    disagreement,
    fit,
    handing_on,
    keeping,
    publishing,
    replaying,
    select,
    simulate,
    studies,
    support,
)
from phylosweep.cli.output import say
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import URL_WITH_PASSWORD

app = typer.Typer(
    help="Simulate, fit and score phylogenetic models in sweeps, and browse the results.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _with_output_errors(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: object) -> None:
        try:
            command(**options)
            sys.stdout.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.ENOSPC):
                raise
            # Python would otherwise try, and fail, to write the rest as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno == errno.ENOSPC:
                raise PhylosweepError("The disk is full, so the output is incomplete.") from None
            raise typer.Exit(141) from None

    return run


for _command in (
    studies.demo,
    studies.new,
    studies.run,
    browsing.status,
    replaying.replay,
    browsing.summary,
    browsing.sql,
    browsing.dashboard,
    publishing.report,
    publishing.export,
    keeping.copy,
    keeping.delete,
    checking.check,
    select.select,
    disagreement.disagreement,
    adequacy.adequacy,
    handing_on.models,
    fit.fit,
    support.support,
    simulate.simulate,
):
    app.command()(_with_output_errors(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        import phylosweep

        print("phylosweep", phylosweep.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _check_passwords(arguments: Sequence[str]) -> None:
    """A message about a wrong argument quotes it, and would put a misplaced URL in a job's log."""
    places = [
        previous == "--db" or argument.startswith("--db=") or arguments[0] == "copy"
        for previous, argument in pairwise(["", *arguments])
        if URL_WITH_PASSWORD.match(argument)
    ]
    if not all(places):
        raise PhylosweepError("A database's URL goes after --db.")
    if places:
        say("Other users can see a password in the command line. Put it in ~/.pgpass instead.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 if all went well, 1 if some tasks failed, 2 on bad input and 130 on Ctrl-C."""
    # Idle BLAS threads spin as NumPy loads, and no command has a use for them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    atexit.register(gc.freeze)  # Python's last search for garbage takes longer than a small fit.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some name.
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("phylosweep"), _Messages()
    log.addHandler(handler)
    try:
        _check_passwords(sys.argv[1:] if arguments is None else arguments)
        app(arguments, prog_name="phylosweep")
    except PhylosweepError as error:
        say(f"Error: {error}")
        sys.exit(2)
    finally:
        log.removeHandler(handler)
