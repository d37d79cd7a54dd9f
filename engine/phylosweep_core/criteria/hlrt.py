"""Hierarchical and dynamic likelihood-ratio tests over the 56 models of Modeltest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.chi_square import chi_square_tail
from phylosweep_core.criteria.hlrt_models import (
    HYPOTHESES,
    RICHEST,
    SIMPLEST,
    Position,
    model_grid,
    moved,
)
from phylosweep_core.errors import PhylosweepError, quoted_list, suggestion
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.model import Model

MAX_SHAPE = 999
"""Modeltest drops +G from its choice if the shape is above this."""


@dataclass(frozen=True)
class Hierarchy:
    """How the tests are arranged. The default is that of Modeltest 3.7."""

    alpha: float = 0.01
    """A null hypothesis is rejected when its P-value is below this."""
    order: tuple[str, ...] = HYPOTHESES
    """Each hypothesis once. In a dynamic test the order only breaks ties."""
    direction: Literal["forward", "backward"] = "forward"
    """Forward starts at JC and adds parameters; backward starts at GTR+I+G and removes them."""
    dynamic: bool = False
    """Whether the likelihoods decide which test comes next, as in jModelTest's dLRT."""

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise PhylosweepError(f"The hLRT's alpha must be between 0 and 1, not {self.alpha}.")
        if self.direction not in (directions := ("forward", "backward")):
            raise PhylosweepError(
                f'"{self.direction}" is not a direction of the hLRT. '
                + suggestion(str(self.direction), directions)
            )
        for name in self.order:
            if name not in HYPOTHESES:
                raise PhylosweepError(
                    f'"{name}" is not a hypothesis of the hLRT. {suggestion(str(name), HYPOTHESES)}'
                )
        for name in HYPOTHESES:
            if name not in self.order or self.order.count(name) > 1:
                raise PhylosweepError(
                    f'The hLRT\'s order {"repeats" if name in self.order else "lacks"} "{name}". '
                    f"List each of {quoted_list(HYPOTHESES)} once."
                )


@dataclass(frozen=True)
class HlrtStep:
    """One test. The null model is the simpler of the two, whichever way the search runs."""

    hypothesis: str
    null_model: str
    alternative_model: str
    statistic: float
    """Twice the alternative's gain in log-likelihood."""
    df: int
    p_value: float
    rejected: bool


def hlrt(fits: Sequence[Fit], hierarchy: Hierarchy) -> tuple[int, list[HlrtStep]]:
    """The index of the chosen fit, and the tests that led to it. Other candidates are ignored.

    Each test compares the current model with the one that differs from it in a single hypothesis,
    and keeps the richer of the two if the null is rejected, otherwise the simpler. The next test
    is always the first unsettled one in the order for which such a model exists:

    - Forward, "transitions" and "transversions" wait until "ti_tv" has been rejected. Backward,
      "ti_tv" waits until they have both been simplified. A test whose turn never comes is not made.
    - "transversions" is up to two tests: one rate against two and two against four. The search
      goes on to the second only if it moved at the first.

    A dynamic test instead tries the possible move with the highest likelihood, and it ends the
    first time that it does not move.

    If the last model has a gamma shape above 999, its twin without +G is chosen, with no test.
    """
    models = [fit.model for fit in fits]
    if obstacle := hlrt_obstacle(models):
        raise PhylosweepError(obstacle)
    index_of = {model.name: index for index, model in enumerate(models)}
    indices = {position: index_of[model.name] for position, model in _nearest_grid(models).items()}
    grid = {position: fits[index] for position, index in indices.items()}

    position, steps = _search(grid, hierarchy)
    if grid[position].model.gamma and grid[position].parameters.shape > MAX_SHAPE:
        position = moved(position, "gamma", -1)
    return indices[position], steps


def hlrt_obstacle(models: Sequence[Model]) -> str | None:
    """Why the hLRT does not apply to these candidates, or None if it does."""
    if any(model.alphabet.name != DNA.name for model in models):
        return "The hLRT applies only to DNA models."
    names = {model.name for model in models}
    lacking = [model.name for model in _nearest_grid(models).values() if model.name not in names]
    if not lacking:
        return None
    if any(model.frequency_mode == "counted" and model.family.name in lacking for model in models):
        return (
            "The hLRT needs base frequencies estimated by ML, because with counted frequencies "
            "its models are not nested."
        )
    return (
        f'The hLRT needs all 56 models of the set "dna56", and the candidates lack '
        f"{quoted_list(lacking, limit=4)}."
    )


def _nearest_grid(models: Sequence[Model]) -> Mapping[Position, Model]:
    """The grid whose number of gamma categories leaves the fewest models lacking; 4 in a tie."""
    others = sorted({model.n_categories for model in models} - {1, 4})
    if not others:
        return model_grid(4)
    names = {model.name for model in models}
    grids = map(model_grid, [4, *others])
    return max(grids, key=lambda grid: sum(model.name in names for model in grid.values()))


def _search(grid: Mapping[Position, Fit], hierarchy: Hierarchy) -> tuple[Position, list[HlrtStep]]:
    forward = hierarchy.direction == "forward"
    current = SIMPLEST if forward else RICHEST
    unsettled = list(hierarchy.order)
    steps = []
    while moves := [
        (hypothesis, neighbor)
        for hypothesis in unsettled
        if (neighbor := moved(current, hypothesis, 1 if forward else -1)) in grid
    ]:
        hypothesis, neighbor = moves[0]
        if hierarchy.dynamic:
            hypothesis, neighbor = max(moves, key=lambda move: _log_likelihood(grid[move[1]]))
        null, alternative = (current, neighbor) if forward else (neighbor, current)
        step = _test(hypothesis, grid[null], grid[alternative], hierarchy.alpha)
        steps.append(step)
        if step.rejected == forward:
            current = neighbor
        elif hierarchy.dynamic:
            break
        else:
            unsettled.remove(hypothesis)
    return current, steps


def _test(hypothesis: str, null: Fit, alternative: Fit, alpha: float) -> HlrtStep:
    statistic = 2 * (_log_likelihood(alternative) - _log_likelihood(null))
    df = alternative.model.n_parameters - null.model.n_parameters
    # These two nulls lie on the edge of the parameter space, so half the time the statistic is 0.
    chi_square_share = 0.5 if hypothesis in ("gamma", "invariable") else 1.0
    p_value = chi_square_share * chi_square_tail(statistic, df) if statistic > 0 else 1.0
    return HlrtStep(
        hypothesis, null.model.name, alternative.model.name, statistic, df, p_value, p_value < alpha
    )


def _log_likelihood(fit: Fit) -> float:
    if not math.isfinite(fit.log_likelihood):
        raise PhylosweepError(
            f'The hLRT cannot test "{fit.model}": its log-likelihood is {fit.log_likelihood}.'
        )
    return float(fit.log_likelihood)
