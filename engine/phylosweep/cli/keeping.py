"""The commands that merge stores and delete studies."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

import phylosweep
from phylosweep.cli.options import Db
from phylosweep.cli.output import print_table, say
from phylosweep.cli.stopping import stoppable
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import locate


def copy(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="Files or URLs to read.")],
    target: Annotated[str, Argument(metavar="TARGET", help="It is made if need be.")],
) -> None:
    """Merge stores into another. Copying again adds only what is new."""
    with stoppable("Run the same command again to copy the rest."):
        reports = phylosweep.copy(sources, target)
    rows = [(each.source, len(each.studies), each.n_tasks, each.n_new) for each in reports]
    print_table(["source", "studies", "tasks", "new"], rows)


def delete(
    study: Annotated[str, Argument(metavar="STUDY", help="A study in the store, or an archive.")],
    db: Db = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask for confirmation.")] = False,
) -> None:
    """Delete a study, and the results that no other study uses."""
    if not yes:
        done = phylosweep.status(study, db=db)["done"].item()
        what = f'"{study}", with {done:,} finished task(s), from "{locate(db)}"'
        if not sys.stdin.isatty():
            raise PhylosweepError(f"Add --yes to delete {what}.")
        say(f"This deletes {what}, and cannot be undone.")
        typer.confirm("Delete it?", abort=True, err=True)
    deleted = phylosweep.delete(study, db=db)
    say(
        f'Deleted "{study}": {deleted.n_tasks:,} task(s), and {deleted.n_fit_sets:,} result(s) '
        "that no other study uses."
    )
