"""How a command on many loci ends when some of them have no result."""

from collections.abc import Mapping

import typer

from phylosweep.cli.output import say


def exit_on_failures(reasons: Mapping[str, str], n_results: int) -> None:
    """`reasons` are by locus. Each is led by that name, unless it holds it already."""
    if reasons:
        say(f"{len(reasons)} of {len(reasons) + n_results} alignments failed:")
        for name, reason in reasons.items():
            say(f"  {reason}" if name.rpartition("/")[2] in reason else f"  {name}: {reason}")
        raise typer.Exit(1)
