"""What a run did, in a line."""

from datetime import timedelta
from typing import TYPE_CHECKING

from phylosweep.cli.output import say

if TYPE_CHECKING:
    from phylosweep.sweep.summary import RunSummary


def say_outcome(summary: "RunSummary") -> None:
    parts = [f"{summary.n_computed:,} computed"]
    for count, words in (
        (min(summary.n_rescored, summary.n_computed), "of them from stored fits"),
        (summary.n_already_done, "already done"),
        (summary.n_failed, "failed"),
        (summary.n_unconverged, "with a fit or MCMC that did not converge"),
    ):
        if count:
            parts.append(f"{count:,} {words}")
    took = f" in {timedelta(seconds=round(summary.seconds))}" if summary.seconds else ""
    say(f"{summary.study}: {summary.n_tasks:,} tasks{took}: {', '.join(parts)}.")
    for reason, count in summary.failures.most_common(10):
        say(f"  {count} x {reason}")
    if len(summary.failures) > 10:
        say("  The view task_failures has the rest.")
