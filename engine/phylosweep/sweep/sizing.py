"""How many replicates a target Monte Carlo error takes.

Stopping once the error looks small enough favours extreme rates, whose errors look small. So the
count comes from a pilot on other datasets, which take no part in the study's own estimates.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from scipy.special import chdtri

from phylosweep.sources.simulated import SimulatedSource
from phylosweep.study.design import Condition, Study
from phylosweep.study.targets import Target
from phylosweep.sweep.runner import run_study
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_store import standing
from phylosweep_store.database import Store

_ONE_SIDED_95 = NormalDist().inv_cdf(0.95)

log = logging.getLogger("phylosweep")


def sized(
    study: Study, conditions: Sequence[Condition], store: Store, workers: Workers, progress: bool
) -> Study:
    """With the count that the neediest of these conditions takes, so that all have the same."""
    target, labels = study.target, {each.label for each in conditions}
    assert target
    pilot = _pilot(study, target)
    chosen = [each for each in pilot.conditions if each.label in labels]
    # Once the study has begun, a failure that went away must not change its count.
    retry = not standing.has_study(store, study.name)
    done = run_study(pilot, chosen, store, workers, progress, retry=retry)
    if done.n_left:
        raise PhylosweepError("The pilot is unfinished. Run the same command again.")
    estimates = [each for each in standing.estimates(store, pilot.name, target.of) if each.n > 1]
    needs = [
        variance_bound(each.n, each.mcse, each.rate) * max(1, target.pilot / each.n)
        for each in estimates
        if each.condition in labels
    ]
    if not needs:
        raise PhylosweepError(
            f'The pilot gave no {target.of} to size the study by. Name another measure with "of", '
            f"or see why tasks failed: phylosweep status {pilot.name}"
        )
    count = max(2, math.ceil(round(max(needs) / target.mcse**2, 6)))
    log.warning(
        "From the pilot, an error of %g in %s takes %s replicates.%s",
        *(target.mcse, target.of, f"{count:,}"),
        f" The study stops at its max of {target.max:,}." * (count > target.max),
    )
    return replace(study, replicates=min(count, target.max))


def variance_bound(n: int, mcse: float, rate: float | None) -> float:
    """A 95% upper limit for the variance of one replicate, since a pilot is itself uncertain.

    For a rate it is at the point of Wilson's interval that is nearest to a half.
    """
    if rate is None:
        return float(n * mcse**2 * (n - 1) / chdtri(n - 1, 0.95))
    p, z = min(rate, 1 - rate), _ONE_SIDED_95
    upper = (p + z * z / (2 * n) + z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (
        1 + z * z / n
    )
    return min(upper, 0.5) * (1 - min(upper, 0.5))


def _pilot(study: Study, target: Target) -> Study:
    sources: dict[int, SimulatedSource] = {}
    conditions = []
    for each in study.conditions:
        assert isinstance(each.source, SimulatedSource)
        source = sources.get(id(each.source)) or each.source.independent("pilot")
        sources[id(each.source)] = source
        definition = {**each.definition, "data": source.table}
        conditions.append(replace(each, source=source, definition=definition))
    return replace(
        study,
        name=f"{study.name}@pilot",
        description=f'The pilot that sets the number of replicates of "{study.name}".',
        replicates=target.pilot,
        conditions=tuple(conditions),
    )
