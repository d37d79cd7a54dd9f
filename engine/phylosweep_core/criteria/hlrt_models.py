"""Modeltest's 56 models as a grid with one axis for each hypothesis."""

from collections.abc import Mapping
from functools import cache
from itertools import product

from phylosweep_core.models.dna import DNA_MATRICES
from phylosweep_core.models.model import Model

HYPOTHESES = ("frequencies", "ti_tv", "transitions", "transversions", "gamma", "invariable")
"""In Modeltest's order. Their null hypotheses are: equal base frequencies; one rate for
transitions and transversions; one transition rate; fewer transversion rates; equal rates among
sites; no invariable sites."""

Position = tuple[int, ...]
"""For each of the `HYPOTHESES`, 0 where the model obeys it and 1 where it does not. For
"transversions", 0, 1 and 2 stand for one, two and four rates."""

SIMPLEST: Position = (0, 0, 0, 0, 0, 0)
RICHEST: Position = (1, 1, 1, 2, 1, 1)

_SCHEMES = {
    "F81": (0, 0, 0),
    "HKY": (1, 0, 0),
    "TN": (1, 1, 0),
    "K81u": (1, 0, 1),
    "TIM": (1, 1, 1),
    "TVM": (1, 0, 2),
    "GTR": (1, 1, 2),
}


@cache
def model_grid(n_categories: int) -> Mapping[Position, Model]:
    """The 56 models by position, with that many gamma categories in those with +G."""
    return {
        (unequal, *levels, gamma, invariable): Model(
            DNA_MATRICES[scheme],
            "ml" if unequal else "equal",
            bool(invariable),
            n_categories if gamma else 1,
        )
        for scheme, levels in _SCHEMES.items()
        for unequal, gamma, invariable in product((0, 1), repeat=3)
    }


def moved(position: Position, hypothesis: str, levels: int) -> Position:
    """The position that many levels along a hypothesis's axis. There may be no model there."""
    axis = HYPOTHESES.index(hypothesis)
    return (*position[:axis], position[axis] + levels, *position[axis + 1 :])
