"""`support` on many loci, which the workers take one at a time."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phylosweep.analyses.support_data import Usable
from phylosweep.api.calls import Step, analyse
from phylosweep.api.support_result import SupportResult, SupportResults
from phylosweep.api.support_trees import Drawing
from phylosweep.formats.held_warnings import held_warnings
from phylosweep.formats.saving import require_writable, write_lines
from phylosweep.sources.files import FileSource
from phylosweep.sources.locus import Locus
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.tree import Tree
from phylosweep_store.location import Location


def support_of_loci(
    source: FileSource,
    step: Step,
    drawing: Drawing,
    output: str | None,
    inputs: dict[Path, str],
    *,
    db: Location,
    study: str,
    workers: int | None,
    progress: bool,
) -> SupportResults:
    """`output` is one file for all the trees, or a folder for a file each."""
    given, misfits = _given_trees(source, drawing)
    if len(misfits) == len(source.loci):
        raise PhylosweepError(next(iter(misfits.values())))
    source = replace(source, loci={n: each for n, each in source.loci.items() if n not in misfits})
    files = tree_files(source, output) if output else {}
    require_writable(dict.fromkeys(files.values()), inputs)
    steps = {"support": step}
    [found] = analyse(
        source, steps, db=db, study=study, workers=workers, progress=progress
    ).values()
    results, lines = [], dict[Path, list[str]]()
    for each in found.datasets:
        assert each.fit_set.support
        locus = found.loci[each.name]
        tree = drawing.newick(each.fit_set.support, given.get(locus))
        results.append(SupportResult(each.name, each.dataset, each.fit_set, tree))
        if output:
            lines.setdefault(files[locus], []).append(tree)
    for path, trees in lines.items():
        write_lines(path, trees)
    return SupportResults(results, {**misfits, **found.failures}, tuple(lines))


def _given_trees(
    source: FileSource, drawing: Drawing
) -> tuple[dict[Locus, Tree | None], dict[str, str]]:
    """The user's tree on each locus, and why it does not fit the others, before any long run."""
    trees, misfits = {}, {}
    for recipe in source.recipes(1) if drawing.written else ():
        try:
            with held_warnings():  # Its task will give them.
                dataset = recipe.load()
            usable = Usable.of(dataset).dataset
        except PhylosweepError:
            continue  # Its task will fail with the reason.
        try:
            trees[source.loci[recipe.name]] = drawing.given(dataset, usable)
        except PhylosweepError as error:
            misfits[recipe.name] = str(error)
    return trees, misfits


def tree_files(source: FileSource, output: str) -> dict[Locus, Path]:
    if not (output.endswith("/") or os.path.isdir(output)):  # noqa: PTH112 (long names raise)
        return dict.fromkeys(source.loci.values(), Path(output))
    with suppress(OSError):  # `require_writable` will explain.
        Path(output).mkdir(exist_ok=True)
    # Percent-encoding keeps the files of "a/b" and "a_b" apart.
    names = {locus: n.replace("%", "%25").replace("/", "%2F") for n, locus in source.loci.items()}
    return {locus: Path(output) / f"{name}.nwk" for locus, name in names.items()}
