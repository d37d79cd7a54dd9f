"""A call on the user's alignments as a study of one condition, which a store may keep."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, Field, asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from phylosweep.analyses.analysis import Analysis, fit_key, settings_key
from phylosweep.analyses.topology import Topology
from phylosweep.api.arguments import Alignments, as_files, as_path
from phylosweep.api.results import DatasetResult, Results
from phylosweep.keys import content_key
from phylosweep.references import is_newick
from phylosweep.sources.files import FileSettings, FileSource
from phylosweep.study.design import Condition, Study, level_label, require_name
from phylosweep.sweep.planning import pending_work, slots_of
from phylosweep.sweep.progress import progress as progress_display
from phylosweep.sweep.tasks import Report, Work
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.trees.tree import Tree
from phylosweep_store.location import Location
from phylosweep_store.records import Outcome, TaskFailure

if TYPE_CHECKING:
    from phylosweep_store.database import Store


class Step(NamedTuple):
    settings: Any
    """The dataclass whose `resolve` gave the analysis."""
    analysis: Analysis


def analyse(
    source: FileSource,
    steps: Mapping[str, Step],
    *,
    db: Location = None,
    study: str,
    workers: int | None = None,
    progress: bool = False,
) -> dict[str, Results]:
    """Run analyses on each locus, and give the results of each by its name in `steps`.

    List an analysis after those that it needs, under the names that its `Context.earlier` had.
    With `db` the results join `study` there, and only the fits that the store lacks are made.
    A locus that fails is listed in `failures`; if it is the only one, that is an error.
    """
    outcomes: dict[tuple[int, str], Outcome] = {}
    with (
        Workers(workers) as pool,
        call(source, steps, db, study, pool.count) as this,
        progress_display(study, len(source.loci) * len(steps), progress) as advance,
    ):
        fitted = this.fitted()
        for loci, is_asked in ((fitted, False), (this.source.loci.keys() - fitted, bool(workers))):
            run = pool.run if is_asked else pool.run_thriftily
            for report in run(this.work(loci), len(loci) * len(steps)):
                found = this.record(report, pool.n_used).outcomes
                outcomes |= {(each.task.analysis_id, each.task.dataset): each for each in found}
                advance(len(found))
    results, named = {}, this.source.loci
    for (_, name), number in this.analysis_ids.items():
        analysis = steps[name].analysis
        datasets, failures = _sorted_out([outcomes[number, each] for each in named], analysis)
        results[name] = Results(datasets, failures, analysis.notes, named, len(fitted))
    return results


def analyse_on_tree(
    alignments: Alignments,
    alphabet: Literal["dna", "protein"] | None,
    partitions: str | os.PathLike[str] | None,
    topology: Topology,
    steps: Mapping[str, Step],
    **running: Any,
) -> dict[str, Results]:
    """`analyse` on the caller's alignments, with a word on those that lack taxa of the tree."""
    with as_files(alignments) as files:
        source = FileSettings(files, alphabet, as_path(partitions)).resolve(Path())
        found = analyse(source, steps, **running)
    n_taxa = topology.choice.n_taxa if isinstance(topology.choice, Tree) else 0
    first = next(iter(found.values()))
    if smaller := [each.name for each in first.datasets if each.dataset.n_taxa < n_taxa]:
        logging.getLogger("phylosweep").warning(
            "The tree has %d taxa, and was pruned to those of %s.", n_taxa, quoted_list(smaller, 3)
        )
    return found


@dataclass(frozen=True)
class Call:
    source: FileSource
    """With the names that its loci have in the store, if there is one."""
    study: Study
    analysis_ids: Mapping[tuple[str, str], int]
    record: Callable[[Report, int], Report] = lambda report, n_workers: report
    store: "Store | None" = None

    def fitted(self) -> set[str]:
        """The loci for which the store has the fits of every analysis."""
        if self.store is None:
            return set()
        from phylosweep_store.reads import stored_fit_keys

        settings = [*map(settings_key, self.study.conditions[0].analyses.values())]
        keys = {r.name: {fit_key(r.key, each) for each in settings} for r in self.source.recipes(1)}
        stored = stored_fit_keys(self.store, set[str]().union(*keys.values()))
        return {name for name, own in keys.items() if own <= stored}

    def work(self, loci: Collection[str]) -> Iterator[Work]:
        """For each of these loci, with those of its fits that the store has."""
        others = {(name, 1) for name in self.source.loci if name not in loci}
        done = dict.fromkeys(self.analysis_ids, others)
        work = pending_work(slots_of(self.study, self.study.conditions, self.analysis_ids, done), 1)
        if self.store is None:
            return work
        from phylosweep.sweep.reusing import with_stored

        return with_stored(self.store, work)


@contextmanager
def call(
    source: FileSource, steps: Mapping[str, Step], db: Location, name: str, n_workers: int
) -> Iterator[Call]:
    require_name(name)
    label = _label(steps, source)
    analyses = {its_name: step.analysis for its_name, step in steps.items()}
    if db is None:
        study = Study(name=name, conditions=(Condition(label, {}, source, analyses),))
        yield Call(source, study, {(label, each): at for at, each in enumerate(steps)})
        return
    from phylosweep.api.naming import named_apart
    from phylosweep.sweep.recording import recording, register
    from phylosweep_store.database import open_writer
    from phylosweep_store.places import PLACES, known_inputs

    definition = _definition(steps, source)
    with open_writer(db) as store:
        known = known_inputs(store, name)
        source = replace(source, loci=named_apart(source.loci, known))
        definition[PLACES] = {n: locus.place for n, locus in source.loci.items()} | known.places
        condition = Condition(label, {}, source, analyses, definition=definition)
        study = Study(name=name, conditions=(condition,))
        registration = register(store, study, accumulate=True)
        with recording(store, registration, study, n_workers) as record:
            yield Call(source, study, registration.analysis_ids, record, store)


def _definition(steps: Mapping[str, Step], source: FileSource) -> dict[str, Any]:
    from phylosweep.study.definitions import Definer

    seeds = (each.settings["seed"] for _, each in steps.values() if "seed" in each.settings)
    tables = {name: asdict(given) | {"kind": each.kind} for name, (given, each) in steps.items()}
    return Definer(Path(), next(seeds, 1))({}, source, tables)


def _sorted_out(
    outcomes: list[Outcome], analysis: Analysis
) -> tuple[list[DatasetResult], dict[str, str]]:
    datasets, failures = [], {}
    for outcome in outcomes:
        if isinstance(outcome, TaskFailure):
            if len(outcomes) == 1:
                raise PhylosweepError(outcome.reason)
            failures[outcome.task.dataset] = outcome.reason
            continue
        if outcome.reason:
            failures[outcome.task.dataset] = outcome.reason
        by_key = {selection.criterion_key: selection for selection in outcome.selections}
        selections = {label: by_key[key] for label, key in analysis.criterion_keys.items()}
        datasets.append(
            DatasetResult(outcome.task.dataset, outcome.dataset, outcome.fit_set, selections)
        )
    return datasets, failures


def _label(steps: Mapping[str, Step], source: FileSource) -> str:
    """Calls with the same settings share a condition in the store, and no others do.

    A hash stands for what the options do not show, such as the content of a tree file.
    """
    described = dict.fromkeys(
        f"{each.name}={_shown(each.name, value)}"
        for settings, _ in steps.values()
        for each in fields(settings)
        if (value := getattr(settings, each.name)) != _default(each) and each.name != "criteria"
    )
    digest = content_key(source.key, *(step.analysis.settings for step in steps.values()))[:6]
    return f"{', '.join(described) or 'defaults'} ({digest})"


def _shown(setting: str, value: Any) -> str:
    """A file goes by its name alone, since its folder may be private and changes no result."""
    if setting == "tree" and is_newick(value):
        return "given"
    if setting in ("tree", "partitions"):
        return Path(value).name
    return level_label([Path(each).name for each in value] if setting == "matrices" else value)


def _default(setting: Field[Any]) -> Any:
    return setting.default if setting.default_factory is MISSING else setting.default_factory()
