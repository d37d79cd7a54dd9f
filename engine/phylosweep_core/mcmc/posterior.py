"""What a finished sampling gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.mcmc.diagnostics import Check, Diagnostics
from phylosweep_core.mcmc.samples import LEADING_COLUMNS, Samples
from phylosweep_core.mcmc.target import Target
from phylosweep_core.support.frequencies import SplitSupport
from phylosweep_core.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Posterior:
    splits: SplitSupport
    diagnostics: Diagnostics
    columns: tuple[str, ...]
    traces: Floats
    """(runs, samples, columns), after burn-in."""
    steps: Indices
    """(samples,): the sweep after which each was taken."""
    parents: NDArray[np.int16]
    branch_lengths: Floats
    """(runs, samples, branches), as are `parents`."""

    def trees(self, run: int) -> Iterator[Tree]:
        for parents, lengths in zip(self.parents[run], self.branch_lengths[run], strict=True):
            yield Tree(self.splits.taxa, parents.astype(np.intp), lengths)


def columns(target: Target) -> tuple[str, ...]:
    return (*LEADING_COLUMNS, *target.model.names)


def summarised(
    target: Target, masks: list[int], samples: Samples, steps: Indices, check: Check
) -> Posterior:
    diagnostics, (frequencies, errors, _) = check
    lengths = target.branches.lengths(samples.positions.astype(float))[0]
    means = np.bincount(samples.splits.ravel(), lengths.ravel(), len(masks)) / samples.size
    seen = {masks[number]: number for number in np.flatnonzero(frequencies).tolist()}
    inner = {s: number for s, number in seen.items() if 1 < s.bit_count() < target.n_taxa - 1}
    support = SplitSupport(
        target.patterns.taxa,
        samples.size,
        {split: frequencies.item(number) for split, number in inner.items()},
        {split: errors.item(number) for split, number in inner.items()},
        {split: means.item(number) / frequencies.item(number) for split, number in seen.items()},
    )
    return Posterior(
        support, diagnostics, columns(target), samples.traces, steps, samples.parents, lengths
    )
