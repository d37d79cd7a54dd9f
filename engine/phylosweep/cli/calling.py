"""What the commands on the user's alignments share: the call of their twin, and how they end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from phylosweep.cli.options import Format
from phylosweep.cli.output import print_rows, say
from phylosweep.cli.stopping import STORED, stoppable

if TYPE_CHECKING:
    from phylosweep.api.results import Results

T = TypeVar("T")

_OF_PRINTING = ("format", "rows", "top")


def call_twin(twin: Callable[..., T], context: typer.Context, **changed: object) -> T:
    """Each option that has a value is the argument of the same name, but for those `changed`."""
    given = {k: v for k, v in context.params.items() if v is not None and k not in _OF_PRINTING}
    with stoppable(STORED if "db" in given else ""):
        return twin(**given | changed, progress=True)


def print_named(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], format: Format) -> None:
    print_rows(columns, ([row[name] for name in columns] for row in rows), format)


def print_view(results: "Results", view: str, format: Format) -> None:
    from phylosweep_store.columns import VIEW_COLUMNS

    print_named(VIEW_COLUMNS[view], results.rows(view), format)


def finish(results: "Results") -> None:
    for each in results.datasets:
        if unconverged := [fit.model for fit in each.fit_set.fits if not fit.converged]:
            say(f"{each.name}: these fits did not converge: {', '.join(unconverged)}.")
    if results.n_reused:
        say(f"The store already had the fits of {results.n_reused} of {len(results.loci)} loci.")
    exit_on_failures(results.failures, len(results.loci))


def exit_on_failures(reasons: Mapping[str, str], n_loci: int) -> None:
    """`reasons` are by locus. Each is led by that name, unless it holds it already."""
    if reasons:
        say(f"{len(reasons)} of {n_loci} alignments failed:")
        for name, reason in reasons.items():
            say(f"  {reason}" if _holds(reason, name) else f"  {name}: {reason}")
        raise typer.Exit(1)


def _holds(reason: str, locus: str) -> bool:
    """A short name with no extension, such as a block's "1", may be in a reason by chance."""
    name = locus.rpartition("/")[2]
    return (name if "." in name else f'"{name}"') in reason
