"""Make a stored dataset again from the store alone, rerun its analyses, and compare."""

import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

import numpy as np

from phylosweep.analyses.analysis import (
    FITTED_WITH,
    Analysis,
    Findings,
    Narrowable,
    Workbench,
    fit_key,
    settings_key,
)
from phylosweep.formats.held_warnings import held_warnings
from phylosweep.methods.trust import Trusted
from phylosweep.sources.dataset import Recipe, Source
from phylosweep.sources.files import FileSettings
from phylosweep.sources.own_simulation import OwnRecipe
from phylosweep.sources.subsample_settings import SubsampleSettings
from phylosweep.sources.subsamples import SubsampleRecipe
from phylosweep.study.restoring import Restored
from phylosweep.study.validation import validated
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep_core.accuracy.clades import Reference
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from phylosweep_store import reads, replays
from phylosweep_store.database import Store
from phylosweep_store.records import BRANCH_LENGTH
from phylosweep_store.rows import selection_values

Verdict = Literal["identical", "equal to rounding", "different", "skipped"]

_TOLERANCE = 1e-6
_NOT_RESULTS = {"cpu_seconds", "settings", "source", "input"}


@dataclass(frozen=True)
class Comparison:
    study: str
    condition: str
    analysis: str
    verdict: Verdict
    n_values: int
    difference: str | None
    """The first value that differs, by more than rounding if any does."""
    skipped: str | None = None
    """The user's functions that were not run, whose results are therefore not checked."""


@dataclass(frozen=True)
class Replay:
    alignment: Alignment
    true_tree: str | None
    """Newick, for simulated data."""
    same_alignment: bool
    comparisons: tuple[Comparison, ...]
    """One for each task that has a result on the dataset."""
    is_regenerated: bool = True
    """False for the stored output of a user's simulator that was not run."""

    @property
    def matches(self) -> bool:
        return self.same_alignment and all(c.verdict != "different" for c in self.comparisons)


def replay(store: Store, dataset_id: int, trust: Sequence[Path] = ()) -> Replay:
    """A user's function is run only from one of the files in `trust`, and only if unchanged."""
    tasks, trusted = _tasks(store, dataset_id), Trusted(trust)
    stored = reads.stored_fits(store, {each.fit_key for each in tasks})
    record = stored[tasks[0].fit_key].dataset
    with tempfile.TemporaryDirectory() as folder:
        restored = [Restored(each.definition, Path(folder), trusted) for each in tasks]
        recipe = _recipe(store, record.key, record.source, record.replicate, restored[0])
        analyses = [r.analysis(task.analysis) for r, task in zip(restored, tasks, strict=True)]
    data = tasks[0].definition["data"]
    is_regenerated = not data.get("matrix", data).get("simulator")
    if isinstance(recipe, OwnRecipe) and recipe.simulation.function.code.source:
        recipe, is_regenerated = replace(recipe, stored=None), True
    bench, comparisons = Workbench(recipe, {}), []
    for task, analysis in zip(tasks, analyses, strict=True):
        old = stored[task.fit_key].fit_set
        company = old.settings.get(FITTED_WITH, ())
        if old.key != fit_key(recipe.key, settings_key(analysis, company)):
            raise PhylosweepError(
                f"Dataset {dataset_id} was simulated or analysed by a method that has since "
                'changed. Install the version that the table "runs" names.'
            )
        place = task.study, task.condition, task.analysis
        try:
            with tuned_for_fitting():
                found = _again(bench, analysis, company)
        except PhylosweepError as error:
            if not (skipped := trusted.refused_in(str(error))):
                raise
            comparisons.append(Comparison(*place, "skipped", 0, None, skipped))
            continue
        verdict, n_values, difference, skipped = _compared(store, stored[old.key], found, trusted)
        comparisons.append(Comparison(*place, verdict, n_values, difference, skipped))
    made = bench.dataset
    tree = newick(made.true_tree) if made.true_tree else made.record.true_tree
    is_same = made.record.checksum == record.checksum
    return Replay(made.alignment, tree, is_same, (*comparisons,), is_regenerated)


def _again(bench: Workbench, analysis: Analysis, company: Sequence[Any]) -> Findings:
    """Fits are made in the company that they had, and once however many tasks share them."""

    def made() -> Findings:
        if company and isinstance(analysis, Narrowable):
            wider = bench.knowing({}).findings(analysis.widened(company))
            return analysis.narrow(wider.dataset, wider.fit_set, bench)
        known = {}
        for need, its in zip_longest(analysis.needs, company):
            dataset, fit_set, _ = _again(bench, need, its or ())
            known[fit_key(dataset.key, settings_key(need))] = dataset, fit_set
        return bench.knowing(known).findings(analysis)

    dataset, fit_set, _ = bench.shared((Findings, settings_key(analysis, company)), made)
    return analysis.rescore(dataset, fit_set, bench)


def _compared(
    store: Store, old: reads.StoredFits, found: Findings, trusted: Trusted
) -> tuple[Verdict, int, str | None, str | None]:
    chosen, again, refusals = replays.selections_of(store, old.fit_set.key), {}, []
    for each in found.selections:
        if refusal := trusted.refused_in(each.note or ""):
            refusals.append(refusal)
        elif not each.failed or each.criterion_key in chosen:
            again[each.criterion_key] = selection_values(each)
    pairs = _pairs(
        "",
        {"dataset": old.dataset, "results": old.fit_set, "selections": chosen},
        {"dataset": found.dataset, "results": found.fit_set, "selections": again},
    )
    return *_judged([*pairs]), " ".join(dict.fromkeys(refusals)) or None


def regenerated(store: Store, dataset_id: int) -> Alignment:
    """The alignment alone, with no analysis run. It has the stored checksum."""
    task = _tasks(store, dataset_id)[0]
    record = reads.stored_fits(store, {task.fit_key})[task.fit_key].dataset
    with tempfile.TemporaryDirectory() as folder, held_warnings():  # They name the copy.
        restored = Restored(task.definition, Path(folder), Trusted())
        made = _recipe(store, record.key, record.source, record.replicate, restored).load()
    if made.record.checksum != record.checksum:
        raise PhylosweepError(
            f"This version does not give the stored checksum of dataset {dataset_id}. Install the "
            'version that the table "runs" names.'
        )
    return made.alignment


def _tasks(store: Store, dataset_id: int) -> list[replays.StoredTask]:
    tasks = replays.tasks_on(store, dataset_id)
    if not all(each.definition for each in tasks):
        raise PhylosweepError(
            f"The store lacks the settings of dataset {dataset_id}. Run its study again, which "
            "adds them and computes nothing."
        )
    return tasks


def _recipe(
    store: Store, key: str, source: Mapping[str, Any], replicate: int, restored: Restored
) -> Recipe:
    data = restored.definition["data"]
    if source["source"] != "subsamples":
        origin = _origin(store, key, data, restored)
        return next(origin.recipes(replicate, lambda _, each: each == replicate)).packed()
    is_complete = not isinstance(source["matrix"], str)
    origin = _origin(store, key if is_complete else source["matrix"], data.get("matrix"), restored)
    seed = restored.definition["seed"]
    matrix = validated(SubsampleSettings, data).complete(origin, seed)
    if is_complete:
        return matrix
    rows, splits = [*map(matrix.dataset.alignment.taxa.index, source["taxa"])], source["reference"]
    clades = None if splits is None else frozenset(int(each, 16) for each in splits)
    reference = None if clades is None else Reference("reference tree", clades)
    return SubsampleRecipe("", replicate, matrix, rows, source["sites"], seed, reference)


def _origin(store: Store, key: str, table: Any, restored: Restored) -> Source:
    """The stored input file of the dataset with this key, or else the simulation in `table`."""
    source, content = replays.origin_of(store, key)
    if content is None or (table and table.get("simulator")):
        return restored.simulation(table, reads.stored_dataset(store, key))
    alphabet = source.get("matrix", source)["alphabet"]
    return FileSettings(restored.saved("alignment", content), alphabet).resolve(Path())


def _pairs(place: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """Every stored value beside its twin."""
    if is_dataclass(old) and is_dataclass(new):
        old, new = ({f.name: getattr(each, f.name) for f in fields(old)} for each in (old, new))
        if "details" in old and not old["details"]:
            # Only some fits are given these, and from rounded values if that was done later.
            del old["tree"], old["fitted_model"]
    if isinstance(old, bytes) and isinstance(new, bytes):
        old, new = (np.frombuffer(each, BRANCH_LENGTH).tolist() for each in (old, new))
    if place == "selections":  # Other studies may have added criteria to the same fits.
        old = {name: old.get(name) for name in new}
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in old:
            if name not in _NOT_RESULTS and (name in new or not place.endswith(".scores")):
                yield from _pairs(f"{place}.{name}".lstrip("."), old[name], new.get(name))
    elif isinstance(old, list | tuple) and isinstance(new, list | tuple):
        yield f"{place} (count)", len(old), len(new)
        for at, pair in enumerate(zip(old, new, strict=False)):
            yield from _pairs(f"{place}[{at}]", *pair)
    else:
        yield place, old, new


def _judged(pairs: list[tuple[str, Any, Any]]) -> tuple[Verdict, int, str | None]:
    def is_close(old: Any, new: Any) -> bool:
        are_numbers = isinstance(old, float) and isinstance(new, float)
        return are_numbers and math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)

    unequal = [each for each in pairs if each[1] != each[2]]
    if not unequal:
        return "identical", len(pairs), None
    far = [each for each in unequal if not is_close(*each[1:])]
    place, old, new = (far or unequal)[0]
    difference = f"{place}: stored {str(old)[:60]}, now {str(new)[:60]}"
    return "different" if far else "equal to rounding", len(pairs), difference
