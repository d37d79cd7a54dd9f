"""`support`: a sweep's analysis on the user's alignments, with its trees and samples as files."""

import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from phylosweep.analyses.analysis import Context, Workbench
from phylosweep.analyses.support_data import Usable
from phylosweep.analyses.support_settings import SupportSettings, require_applicable
from phylosweep.api.arguments import Alignments, Paths, as_files, as_path, as_paths, require_choices
from phylosweep.api.attending import Attended
from phylosweep.api.calls import Step, call
from phylosweep.api.checkpoints import Checkpoint
from phylosweep.api.support_loci import support_of_loci, tree_files
from phylosweep.api.support_result import SupportResult, SupportResults
from phylosweep.api.support_trees import Drawing
from phylosweep.formats.files import in_folder
from phylosweep.formats.samples import trace_lines, tree_lines
from phylosweep.formats.saving import require_writable, write_lines
from phylosweep.keys import content_key
from phylosweep.sources.files import FileSettings
from phylosweep.sweep.tasks import Report
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.mcmc.posterior import Posterior
from phylosweep_core.mcmc.runs import N_RUNS
from phylosweep_core.trees.newick import newick
from phylosweep_store.location import Location, store_files
from phylosweep_store.records import TaskResult

File = str | os.PathLike[str]

log = logging.getLogger("phylosweep")


def support(
    alignments: Alignments,
    *,
    method: str,
    partitions: File | None = None,
    model: str | None = None,
    branch_prior: str | None = None,
    budget: float | None = None,
    split_error: float | None = None,
    ess: float | None = None,
    replicates: int | None = None,
    deletion: float | None = None,
    max_trees: int | None = None,
    tree: File | None = None,
    output: File | None = None,
    shortest_trees: File | None = None,
    trace: File | None = None,
    checkpoint: File | None = None,
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    seed: int = 1,
    db: Location = None,
    study: str = "support",
    workers: int | None = None,
    progress: bool = False,
) -> SupportResult | SupportResults:
    """Support for splits by "mcmc", "jackknife", "bootstrap" or "ml-bootstrap".

    A setting that is None takes the method's default, and one that does not apply is an error.
    The values are put on the majority-rule consensus or on `tree`: a file, Newick text, or "best"
    for the ML tree or the shortest trees' strict consensus. `output` is a file for that tree.
    `trace` is the start of the names of the MCMC's .p and .t files.

    An unfinished MCMC is kept in `checkpoint`, by default in the working folder or with "none"
    nowhere, and the same call continues it. One that does not converge logs a warning.

    `alignments` and `partitions` are those of `select`. Several loci give `SupportResults`. Then
    `output` gets a tree a line, or if it is a folder a file a locus. Runs in `db` are reused.
    """
    settings = SupportSettings(
        method=method,
        model=model,
        matrices=as_paths(matrices) or None,
        branch_prior=branch_prior,
        budget=budget,
        split_error=split_error,
        ess=ess,
        replicates=replicates,
        deletion=deletion,
        max_trees=max_trees,
    )
    require_choices(settings, FileSettings((), alphabet))
    analysis = settings.resolve(Context(seed=seed, alphabet=alphabet))
    n_workers = Workers(workers).count
    require_applicable(method, shortest_trees=shortest_trees, trace=trace, checkpoint=checkpoint)
    step, drawing = Step(settings, analysis), Drawing.of(as_path(tree), method)
    with as_files(alignments) as files:
        source = FileSettings(files, alphabet, as_path(partitions)).resolve(Path())
        inputs = {
            **{locus.path: "the alignment" for locus in source.loci.values()},
            **{in_folder(Path(), each): "a matrix" for each in settings.matrices or ()},
            **({in_folder(Path(), partitions): "the partition file"} if partitions else {}),
            **({in_folder(Path(), tree): "the given tree"} if drawing.written and tree else {}),
            **store_files(db),
        }
        if len(source.loci) > 1:
            _require_one_locus(shortest_trees=shortest_trees, trace=trace, checkpoint=checkpoint)
            return support_of_loci(
                source, step, drawing, as_path(output), inputs,
                db=db, study=study, workers=workers, progress=progress,
            )  # fmt: skip
        [recipe], [locus] = source.recipes(1), source.loci.values()
        bench = Workbench(recipe, {})
        dataset = bench.dataset
    tree_file = tree_files(source, os.fspath(output))[locus] if output else None
    outputs = _Outputs(tree_file, *(Path(f) if f else None for f in (shortest_trees, trace)))
    data = Usable.of(dataset)
    given = drawing.given(dataset, data.dataset)
    key = content_key(dataset.record.checksum, dataset.record.alphabet, analysis.settings)
    kept = _checkpoint(checkpoint, locus.path, key) if method == "mcmc" else None
    named = [kept.path] if kept and checkpoint else []
    require_writable([*outputs.paths, *named], inputs)
    for note in data.notes:
        log.warning("%s", note)

    with call(source, {"support": step}, db, study, n_workers) as this:
        [work] = this.work(this.source.loci)
        [job], estimated, cpu_seconds = work.jobs, None, 0.0
        fits = job.fit_keys[0]
        if fits in work.stored and not (shortest_trees or trace):  # The store has neither.
            _, fit_set = work.stored[fits]
        else:
            conduct, started = Attended(workers, kept, progress), time.thread_time()
            with tuned_for_fitting():
                estimated = analysis.estimate(bench, data, conduct)
            cpu_seconds = time.thread_time() - started + conduct.cpu_seconds
            fit_set = analysis.findings(dataset, estimated, fits, cpu_seconds).fit_set
        result = TaskResult(
            task=job.task, fit_key=fits, selections=(), dataset=dataset.record, fit_set=fit_set
        )
        this.record(Report([result], cpu_seconds), n_workers)

    assert fit_set.support
    text = drawing.newick(fit_set.support, given)
    found, posterior = (estimated.shortest, estimated.posterior) if estimated else (None, None)
    shortest = tuple(map(newick, found.trees)) if found else ()
    outputs.write(text, shortest, posterior, stamp=int(key, 16) % 10**10)
    if kept and estimated:  # Otherwise it was never opened, and may be another run's.
        with suppress(OSError):
            kept.path.unlink()
    if not fit_set.support.converged:
        log.warning(
            "The MCMC did not converge within its budget, so do not rely on these values. Run it "
            "afresh with a larger budget."
        )
    return SupportResult(
        job.task.dataset, dataset.record, fit_set, text, shortest, posterior, outputs.paths
    )


def _require_one_locus(**files: File | None) -> None:
    for name, file in files.items():
        if file not in (None, "none"):
            raise PhylosweepError(
                f"{name} is for one locus, and there are several. Name one. With a store, a run on "
                "many keeps each locus as it finishes."
            )


@dataclass(frozen=True)
class _Outputs:
    tree: Path | None
    shortest: Path | None
    trace: Path | None

    def __post_init__(self) -> None:
        if self.trace and os.path.isdir(self.trace):  # noqa: PTH112 (pathlib raises on long names)
            raise PhylosweepError(
                f"{self.trace} is a folder. Give the start of the trace's file names, such as "
                f"{self.trace / 'mcmc'}."
            )

    @property
    def paths(self) -> tuple[Path, ...]:
        samples = (path for pair in self._samples for path in pair)
        return (*filter(None, (self.tree, self.shortest)), *samples)

    @property
    def _samples(self) -> list[tuple[Path, Path]]:
        stems = [f"{self.trace}.run{run + 1}" for run in range(N_RUNS) if self.trace]
        return [(Path(f"{stem}.p"), Path(f"{stem}.t")) for stem in stems]

    def write(
        self, tree: str, shortest: tuple[str, ...], posterior: Posterior | None, stamp: int
    ) -> None:
        if self.tree:
            write_lines(self.tree, [tree])
        if self.shortest:
            write_lines(self.shortest, shortest)
        for run, (parameters, trees) in enumerate(self._samples):
            assert posterior
            write_lines(parameters, trace_lines(posterior, run, stamp))
            write_lines(trees, tree_lines(posterior, run, stamp))


def _checkpoint(place: File | None, alignment: Path, key: str) -> Checkpoint | None:
    """The default has the key in its name, so that runs in one folder never meet."""
    if place == "none":
        return None
    return Checkpoint(Path(place or f"{alignment.name[:60]}.{key[:12]}.checkpoint.npz"), key)
