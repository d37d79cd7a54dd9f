"""A user's support method, and what it may return."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from phylosweep.analyses.model_choice import ModelChoice
from phylosweep.analyses.support_data import Usable
from phylosweep.analyses.support_methods import Estimated, resampled
from phylosweep.methods.functions import Inputs, Own, described, returned_by
from phylosweep.methods.inputs import DATA_INPUTS, as_tree
from phylosweep_core.errors import PhylosweepError, quoted_list, suggestion
from phylosweep_core.support.consensus import MAJORITY
from phylosweep_core.support.frequencies import SplitSupport
from phylosweep_core.trees.splits import compatible, splits
from phylosweep_store.sides import smaller_side

INPUTS = ("model", *DATA_INPUTS)


@dataclass(frozen=True, eq=False)
class OwnSupport:
    function: Own
    choice: ModelChoice | None

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def settings(self) -> dict[str, Any]:
        return {"function": self.function.settings, **(self.choice.settings if self.choice else {})}

    def estimated(self, result: object, inputs: Inputs) -> Estimated:
        data = inputs["data"]()
        with returned_by(self.function):
            if isinstance(result, Mapping):
                found = _of_values(result, data.dataset.alignment.taxa)
            elif isinstance(result, list | tuple) and result:
                found = _of_trees(result, data)
            else:
                raise PhylosweepError(
                    f"it is {'empty' if result in ([], ()) else described(result)}. Return a list "
                    "of trees, or a dict from tuples of taxa to their support."
                )
        return Estimated(found, inputs["model"]() if self.choice else None)


def _of_trees(trees: Sequence[object], data: Usable) -> SplitSupport:
    taxa, seen = data.dataset.alignment.taxa, dict[object, frozenset[int]]()

    def inner(tree: object) -> frozenset[int]:
        key = tree if isinstance(tree, str) else id(tree)  # Reading is slow, and samples repeat.
        if key not in seen:
            seen[key] = frozenset(s for s in splits(as_tree(tree, taxa)) if _is_inner(s, taxa))
        return seen[key]

    return resampled(data, [*map(inner, trees)])


def _of_values(values: Mapping[object, object], taxa: tuple[str, ...]) -> SplitSupport:
    """They come from no sample that we know of, and so have no Monte Carlo error."""
    support: dict[int, float] = {}
    for side, value in values.items():
        split = _split(side, taxa)
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise PhylosweepError(f"a support is {value!r}. Give a number from 0 to 1.")
        if support.setdefault(split, float(value)) != value:
            raise PhylosweepError(f"the split of {_named(split, taxa)} has two values. Give one.")
    support = {split: value for split, value in support.items() if _is_inner(split, taxa)}
    majority = [split for split, value in support.items() if value > MAJORITY]
    for at, a in enumerate(majority):
        if rivals := [b for b in majority[:at] if not compatible(a, b)]:
            raise PhylosweepError(
                f"no tree has both the split of {_named(a, taxa)} and that of "
                f"{_named(rivals[0], taxa)}, yet each has a support above 0.5."
            )
    return SplitSupport(taxa, 0, support, dict.fromkeys(support, math.nan))


def _split(side: object, taxa: tuple[str, ...]) -> int:
    if isinstance(side, str) or not isinstance(side, Collection):
        raise PhylosweepError(f"a key is {side!r}. Give the taxa on one side, as a tuple of names.")
    if unknown := [str(name) for name in side if name not in taxa]:
        raise PhylosweepError(f'there is no taxon "{unknown[0]}". {suggestion(unknown[0], taxa)}')
    tips = sum(1 << taxa.index(name) for name in set(side))
    return tips ^ ((1 << len(taxa)) - 1) if tips & 1 else tips


def _is_inner(split: int, taxa: Sequence[str]) -> bool:
    return 2 <= split.bit_count() <= len(taxa) - 2


def _named(split: int, taxa: Sequence[str]) -> str:
    return quoted_list(taxa[tip] for tip in smaller_side(split, len(taxa)))
