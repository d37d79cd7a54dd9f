"""What a study would cost, from a few of its tasks. Nothing is kept."""

import math
import pickle
import tempfile
import time
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, count, islice
from pathlib import Path

from phylosweep.analyses.analysis import Analysis
from phylosweep.analyses.own_support import OwnSupport
from phylosweep.analyses.support import SupportAnalysis
from phylosweep.analyses.support_methods import Bayesian, Parsimony
from phylosweep.sources.subsamples import SubsampleSource
from phylosweep.study.design import Condition, Study
from phylosweep.sweep import isolation
from phylosweep.sweep.planning import Slot, slots_of
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.tasks import Job, Work
from phylosweep_store.database import open_writer
from phylosweep_store.records import Task, TaskResult
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks

_MAX_SAMPLES = 15
_COPIES = 64
"""Enough rows that whole pages of the file measure them."""
_BRIEF_MCMC_MINUTES = 0.02


@dataclass
class Estimate:
    cpu_hours: float = 0.0
    megabytes: float | None = None
    """In SQLite. None if no task of the pilot finished."""
    n_sampled: int = 0
    n_stopped: int = 0
    """Tasks that outlasted the pilot, and count only for the time that they had."""
    n_at_budget: int = 0
    """MCMC runs that had not converged, and count for their whole budget."""
    failures: list[str] = field(default_factory=list)


@dataclass
class _Stratum:
    """One analysis in one stage, and its sample. Cost is taken to grow with the data's bulk."""

    slots: list[Slot]
    seconds: float = 0.0
    bulk: float = 0.0
    results: list[TaskResult] = field(default_factory=list)

    @property
    def n_tasks(self) -> int:
        return sum(slot.n_tasks for slot in self.slots)

    def samples(self) -> Iterator[tuple[Slot, int]]:
        """The median task by bulk, then the quartiles, and so on, with its dataset's number."""
        slots = sorted(self.slots, key=lambda slot: slot.source.bulk)
        ends = list(accumulate(slot.n_tasks for slot in slots))
        shares = (odd / 2**depth for depth in count(1) for odd in range(1, 2**depth, 2))
        for place in dict.fromkeys(int(ends[-1] * each) for each in islice(shares, _MAX_SAMPLES)):
            at = bisect(ends, place)
            yield slots[at], ends[at] - place - 1


def estimate(
    study: Study, conditions: Sequence[Condition], shard: Shard | None, seconds: float
) -> Estimate:
    """Tasks run for about so many `seconds` in all."""
    strata: dict[tuple[bool, str], _Stratum] = {}
    slots = iter(slots_of(study, conditions, {}, {}, shard))
    for condition in conditions:
        for name, slot in zip(condition.analyses, slots, strict=False):
            if slot.n_tasks:
                strata.setdefault((not condition.needs, name), _Stratum([])).slots.append(slot)
    found, deadline = Estimate(), time.monotonic() + seconds
    turns = [(each, each.samples()) for each in sorted(strata.values(), key=lambda s: -s.n_tasks)]
    try:
        for stratum, samples in turns:
            _sample(stratum, *next(samples), seconds / len(turns), found, is_first=True)
        for _ in range(_MAX_SAMPLES):
            for stratum, samples in turns:
                if (left := deadline - time.monotonic()) > 0 and (sample := next(samples, None)):
                    _sample(stratum, *sample, left, found, is_first=False)
    finally:
        isolation.close_idle()
    for each in strata.values():
        bulk = sum(slot.n_tasks * slot.source.bulk for slot in each.slots)
        found.cpu_hours += each.seconds / each.bulk * bulk / 3600
    if measured := [each for each in strata.values() if each.results]:
        n_bytes = sum(_bytes(study, each.results) * each.n_tasks for each in measured)
        scale = sum(s.n_tasks for s in strata.values()) / sum(s.n_tasks for s in measured)
        found.megabytes = n_bytes * scale / 1e6
    return found


def _sample(
    stratum: _Stratum, slot: Slot, number: int, limit: float, found: Estimate, is_first: bool
) -> None:
    source = slot.source
    if isinstance(source, SubsampleSource):
        recipe = source.stand_in()
    else:
        name = sorted(source.files)[number] if source.files else None
        wanted = source.recipes(1 + number % 100, lambda n, r: n == name or r > number % 100)
        recipe = next(each for each in wanted if name in (None, each.name)).packed()
    parts = [(each, 0.0) for each in slot.analysis.needs] + _shortened(slot.analysis)
    task = Task(analysis_id=0, dataset="", replicate=1, dataset_key=recipe.key, criteria_hash="")
    batch = pickle.dumps([Work(recipe, tuple(Job(task, each, ()) for each, _ in parts))])
    finished = isolation.run_isolated(batch, limit, stops_at_overrun=True)
    seconds = sum(
        each.cpu_seconds * (1 if each.overran else weight)
        for each, (_, weight) in zip(finished, parts, strict=False)
    )
    last, budget = finished[-1], _budget(slot.analysis)
    outcome = None if last.overran else pickle.loads(last.outcome)
    if budget and (last.overran or not last.converged):
        found.n_at_budget += 1
        seconds = budget
    elif last.overran and not is_first and seconds / source.bulk < stratum.seconds / stratum.bulk:
        return  # The pilot's end cut it short, which says nothing.
    elif last.overran:
        found.n_stopped += 1
    if outcome and outcome.reason:
        found.failures.append(outcome.reason)
    elif outcome:
        stratum.results.append(outcome)
    found.n_sampled += 1
    stratum.seconds += seconds
    stratum.bulk += source.bulk


def _budget(analysis: Analysis) -> float | None:
    if isinstance(analysis, SupportAnalysis) and isinstance(analysis.method, Bayesian):
        return 60 * analysis.method.stopping.budget
    return None


def _shortened(analysis: Analysis) -> list[tuple[Analysis, float]]:
    """Brief analyses, with the weights that sum their costs to the whole one's."""
    if not isinstance(analysis, SupportAnalysis) or isinstance(analysis.method, OwnSupport):
        return [(analysis, 1)]
    method = analysis.method
    if isinstance(method, Bayesian):
        stopping = replace(method.stopping, budget=min(method.stopping.budget, _BRIEF_MCMC_MINUTES))
        return [(replace(analysis, method=replace(method, stopping=stopping)), 1)]
    few = 50 if isinstance(method, Parsimony) else 3
    if method.replicates <= few:
        return [(analysis, 1)]
    # The first pays for the search on the whole alignment, which the second then shares.
    first, second = (replace(analysis, method=replace(method, replicates=n)) for n in (1, few))
    return [(first, 1), (second, (method.replicates - 1) / few)]


def _bytes(study: Study, results: Sequence[TaskResult]) -> float:
    """How much a scratch store grows for each task."""
    n_copies = math.ceil(_COPIES / len(results))
    if any(each.dataset.input for each in results):
        n_copies = math.ceil(n_copies / 8)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pilot.db"
        with open_writer(path) as store:
            plan = replace(study, conditions=study.conditions[:1]).plan()
            analysis_id = min(register_study(store, plan).analysis_ids.values())
        empty = path.stat().st_size
        with open_writer(path) as store:
            for number, each in enumerate(list(results) * n_copies):
                write_tasks(store, [_copy(each, analysis_id, number)])
        return (path.stat().st_size - empty) / (len(results) * n_copies)


def _copy(result: TaskResult, analysis_id: int, number: int) -> TaskResult:
    """Under keys of its own, so that the store shares only what real tasks would."""
    dataset, fit_set, key = result.dataset, result.fit_set, f"{number:032}"
    file = dataset.input and replace(dataset.input, checksum=key)
    return replace(
        result,
        task=replace(result.task, analysis_id=analysis_id, dataset=key, dataset_key=key),
        fit_key=key,
        dataset=replace(dataset, key=key, input=file),
        fit_set=replace(fit_set, key=key, topology=f"{fit_set.topology}{number}"),
    )
