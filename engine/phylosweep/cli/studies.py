"""The commands that write and run studies."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import phylosweep
from phylosweep.cli.options import Db, Only, Workers, db_argument, filters
from phylosweep.cli.outcome import say_outcome
from phylosweep.cli.output import say, show
from phylosweep.cli.stopping import STORED, stoppable
from phylosweep_store.location import locate

if TYPE_CHECKING:
    from phylosweep.sweep.summary import RunSummary


def demo(db: Db = None, workers: Workers = None) -> None:
    """Run a slice of the four papers' studies, and print the findings."""
    from phylosweep.api.demonstrating import SLICES
    from phylosweep.cli.findings import print_findings

    with stoppable(STORED):
        summaries = phylosweep.demo(db=db, workers=workers, progress=True)
    for each, summary in zip(SLICES, summaries, strict=True):
        show(f"\n== {phylosweep.status(each.study, db=db)['description'].item()}")
        say_outcome(summary)
        found = phylosweep.summary(each.study, db=db, only=each.shown, by=each.by, tests=each.tests)
        print_findings(found, each.tables)
    show(f"\nBrowse these results with:\n  {_program()} dashboard{db_argument(db)}")
    if any(summary.failures for summary in summaries):
        raise typer.Exit(1)


def new(
    preset: Annotated[
        str,
        Argument(
            metavar="PRESET",
            help="simulated, loci, trees, like-mine, adequacy-rates or calibration; or a "
            "paper's, such as luo2010.",
        ),
    ] = "simulated",
    path: Annotated[
        str | None, Argument(metavar="[FILE]", help="Where to write it.  [default: PRESET.toml]")
    ] = None,
) -> None:
    """Write a commented study file to edit."""
    target = shlex.quote(str(phylosweep.new(preset, path)))
    say(f"Wrote {target}. Edit it, then: {_program()} run {target}")


def run(
    study: Annotated[str, Argument(metavar="STUDY", help="A study file, or a preset's name.")],
    replicates: Annotated[int | None, Option(metavar="N", help="Instead of the study's.")] = None,
    only: Only = None,
    alignment: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Analyse this file, folder or glob instead. May be repeated."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Instead of the study's.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Instead of the study's.")] = None,
    time_limit: Annotated[
        float | None, Option(metavar="MINUTES", help="For each task, instead of the study's.")
    ] = None,
    skip_failed: Annotated[
        bool, Option("--skip-failed", help="Do not retry the tasks that failed before.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the study and estimate its cost; store nothing.")
    ] = False,
    pilot_seconds: Annotated[
        float, Option(metavar="N", help="How long a dry run tries tasks for; 0 only counts them.")
    ] = 10,
    db: Db = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, as tcp://HOST:8786.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="FILE", help="Run in SLURM, PBS, SGE or LSF jobs.")
    ] = None,
    wait: Annotated[
        float | None,
        Option(
            metavar="MINUTES",
            help="Give up after so long with no worker.  [default: 10, or a day with --cluster]",
        ),
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Run one of N parts, into a file of its own.")
    ] = None,
) -> None:
    """Run a study, computing only what the store lacks."""
    with stoppable(STORED):
        summary = phylosweep.run(
            study,
            db=db,
            replicates=replicates,
            only=filters(only),
            alignments=alignment or (),
            name=name,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            cluster=cluster,
            wait=wait,
            shard=shard,
            time_limit=time_limit,
            skip_failed=skip_failed,
            dry_run=dry_run,
            pilot_seconds=pilot_seconds,
            progress=True,
        )
    if dry_run:
        _show_outline(summary)
        return
    from phylosweep.api.running import shard_store

    say_outcome(summary)
    if summary.n_skipped:
        say(f"{summary.n_skipped:,} that had failed were not tried again.")
    if summary.n_left:
        say(
            f"{summary.n_left:,} are still pending, since workers kept being lost. Give jobs more "
            "walltime or memory, and run the same command again."
        )
    program, own = _program(), locate(shard_store(db, shard))
    if shard and isinstance(own, Path):
        say(f"Merge it with the others: {program} copy {shlex.quote(str(own))} TARGET")
    else:
        say(f"See the results: {program} summary {shlex.quote(summary.study)}{db_argument(db)}")
        say(f"or browse them:  {program} dashboard{db_argument(db)}")
    if summary.failures or summary.n_left:
        raise typer.Exit(1)


def _show_outline(summary: "RunSummary") -> None:
    show(f"{summary.study}: {summary.n_conditions:,} conditions, {summary.n_tasks:,} tasks.")
    if summary.n_subsamples:
        show(
            f"{summary.n_subsamples:,} matrices are drawn from the complete matrix, on which "
            f"{summary.n_first:,} of the tasks run first."
        )
    if not (found := summary.estimate):
        return
    disk = f" and {_rounded(found.megabytes)} MB of disk" if found.megabytes else ""
    show(
        f"About {_rounded(found.cpu_hours)} CPU hours{disk}, from a pilot of "
        f"{found.n_sampled} task(s)."
    )
    if found.n_at_budget:
        show(f"{found.n_at_budget} MCMC run(s) count for their whole budget, and may stop sooner.")
    if found.n_stopped:
        show(
            f"{found.n_stopped} outlasted the pilot, so the study may take far longer. Raise "
            "--pilot-seconds to find out."
        )
    if found.failures:
        show(f"{len(found.failures)} failed: {found.failures[0]}")


def _rounded(value: float) -> str:
    """To the two digits that a pilot can give."""
    return f"{float(f'{value:.2g}'):,f}".rstrip("0").rstrip(".")


def _program() -> str:
    """How to call this installation again, which is by its path unless it is on PATH."""
    script = Path(sys.executable).with_name("phylosweep")
    if shutil.which("phylosweep") == str(script) or not script.exists():
        return "phylosweep"
    inside = script.is_relative_to(Path.cwd()) and script.parent != Path.cwd()
    return shlex.quote(str(script.relative_to(Path.cwd()) if inside else script))
