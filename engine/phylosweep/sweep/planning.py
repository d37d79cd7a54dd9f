"""Which tasks are still to do, as a lazy stream of work."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from phylosweep.analyses.analysis import Analysis, Narrowable, fit_key, settings_key
from phylosweep.sources.dataset import Source, Wanted, everything
from phylosweep.study.design import Condition, Study
from phylosweep.sweep.costs import Costs
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.tasks import Job, Work
from phylosweep_store.records import Task

Done = Collection[tuple[str, int]]
"""Dataset names with their replicates."""

LONG_SECONDS = 30.0
_MAX_STRIDE = 32


@dataclass(frozen=True)
class Slot:
    """One analysis in one condition, and what the store already has of it."""

    source: Source
    analysis: Analysis
    analysis_id: int
    criteria_hash: str
    done: Done
    is_ours: Wanted
    """Whether a dataset is in the shard."""
    n_tasks: int
    n_pending: int
    is_subsample: bool

    def is_pending(self, name: str, replicate: int) -> bool:
        return (name, replicate) not in self.done and self.is_ours(name, replicate)


def slots_of(
    study: Study,
    conditions: Sequence[Condition],
    analysis_ids: Mapping[tuple[str, str], int],
    done: Mapping[tuple[str, str], Done],
    shard: Shard | None = None,
) -> list[Slot]:
    """The two mappings are by condition label and analysis name, and may lack entries."""
    slots, shares = [], _shares(study, shard) if shard else {}
    for condition in conditions:
        whole = everything, study.n_datasets(condition)
        is_ours, n_tasks = shares.get(_identity(condition.source), whole)
        for name, analysis in condition.analyses.items():
            key = condition.label, name
            finished = done.get(key, ())
            n_done = sum(each[1] <= study.replicates and is_ours(*each) for each in finished)
            slots.append(
                Slot(
                    condition.source,
                    analysis,
                    analysis_ids.get(key, 0),
                    study.analysis_plan(condition, name).criteria_hash,
                    finished,
                    is_ours,
                    n_tasks,
                    n_tasks - n_done,
                    condition.needs is not None,
                )
            )
    return slots


def pending_work(
    slots: Sequence[Slot], replicates: int, costs: Costs | None = None
) -> Iterator[Work]:
    """In rounds across the conditions, so that an unfinished study is balanced.

    Each round starts with the costliest. Conditions whose tasks prove long then have the rounds to
    themselves, which leaves short tasks to fill the end. In a large study a round takes several
    replicates of each condition, so that a batch carries its settings once for many tasks.
    """
    sharing: dict[object, list[Slot]] = {}
    for slot in slots:
        if slot.n_pending:
            sharing.setdefault(_datasets(slot), []).append(slot)
    streams = {_work_on_source(each, replicates): each for each in sharing.values()}
    stride, measured = min(math.ceil(replicates / 100), _MAX_STRIDE), (costs or Costs()).measured
    while streams:
        seconds = {
            stream: sum(measured(slot.analysis_id, math.inf) for slot in its)
            for stream, its in streams.items()
        }
        turn = [each for each in streams if LONG_SECONDS <= seconds[each] < math.inf] or [*streams]
        turn.sort(key=lambda each: (seconds[each], streams[each][0].source.bulk), reverse=True)
        for stream in turn:
            count = 0
            for work in islice(stream, stride):
                count += 1
                yield work
            if count < stride:
                del streams[stream]


def _identity(source: Source) -> object:
    return source.key, *source.files.items()


def _datasets(slot: Slot) -> object:
    """Equal for slots whose sources give the same datasets, as subsamples of other settings may."""
    return next(slot.source.recipes(1)).key if slot.is_subsample else _identity(slot.source)


def _shares(study: Study, shard: Shard) -> dict[object, tuple[Wanted, int]]:
    """What others wait for is left out, since every shard needs all of it."""
    needed = {each.needs for each in study.conditions}
    sources = {_identity(c.source): c.source for c in study.conditions if c not in needed}

    def share(at: int, source: Source) -> tuple[Wanted, int]:
        numbers = {name: number for number, name in enumerate(sorted(source.files))}

        def is_ours(name: str, replicate: int) -> bool:
            return shard.has(at, len(sources), numbers.get(name, replicate - 1))

        datasets = range(source.n_datasets(study.replicates))
        return is_ours, sum(shard.has(at, len(sources), each) for each in datasets)

    return {key: share(at, source) for at, (key, source) in enumerate(sources.items())}


def _wider_analyses(analyses: Collection[Analysis]) -> dict[Analysis, Analysis]:
    """For each whose models another fits too, the widest such, which is to run before it."""
    narrowable = {each: each.is_in for each in analyses if isinstance(each, Narrowable)}
    by_key = {settings_key(each): each for each in narrowable}
    widest_first = sorted(sorted(by_key), key=lambda key: -len(by_key[key].settings["models"]))
    wider: dict[Analysis, Analysis] = {}
    for each, is_in in narrowable.items():
        key = next((key for key in widest_first if is_in(by_key[key].settings)), None)
        if key and key != settings_key(each):
            wider[each] = by_key[key]
    return wider


def _work_on_source(slots: Sequence[Slot], replicates: int) -> Iterator[Work]:
    source, wider = slots[0].source, _wider_analyses([each.analysis for each in slots])
    givers = {*map(settings_key, wider.values())}
    slots = sorted(slots, key=lambda each: settings_key(each.analysis) not in givers)
    used = [(each.analysis, *each.analysis.needs) for each in slots]
    settings_keys = [
        [*map(settings_key, (*its, *(wider[each] for each in its if each in wider)))]
        for its in used
    ]
    for recipe in source.recipes(replicates, lambda *at: any(s.is_pending(*at) for s in slots)):
        name, replicate, key = recipe.name, recipe.replicate, recipe.key
        jobs = tuple(
            Job(
                Task(
                    analysis_id=slot.analysis_id,
                    dataset=name,
                    replicate=replicate,
                    dataset_key=key,
                    criteria_hash=slot.criteria_hash,
                    input_checksum=source.files.get(name),
                ),
                slot.analysis,
                tuple(fit_key(key, each) for each in keys),
            )
            for slot, keys in zip(slots, settings_keys, strict=True)
            if slot.is_pending(name, replicate)
        )
        yield Work(recipe.packed(), jobs)
