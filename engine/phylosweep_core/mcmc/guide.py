"""What burn-in has learnt about the posterior: which clades to propose, and with what lengths.

Clade proposals follow conditional clade frequencies (Hoehna & Drummond 2012). They are tallied in
both directions along every branch, so that the tree can hang from any tip.
"""

import math
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.mcmc.samples import Samples
from phylosweep_core.trees.splits import split_of

_JUMPS = 0.7, 2.0
"""Tries in a sweep at any clade that has a choice, and how many more where errors lag most."""

_TYPICAL_SPREAD = 0.75
_PRIOR_COUNT = 4.0
"""What is known of a branch before any sample is worth this many samples."""


@dataclass(slots=True)
class Lore:
    """Of one clade. A way to divide it is known by either of the two parts."""

    mean: float
    """Of the position of the branch above it."""
    spread: float
    shifts: dict[int, float] = field(default_factory=dict)
    """What each division adds to that mean."""
    outer_shifts: dict[int, float] = field(default_factory=dict)
    """The same, for the divisions of all the other taxa."""
    log_shares: dict[int, float] = field(default_factory=dict)
    parts: list[int] = field(default_factory=list)
    """One part of each division."""
    bounds: list[float] = field(default_factory=list)
    """Their cumulative shares."""
    doubt: float = 1.0
    """From 0 to 1: how unsettled its division is."""
    urgency: float = 0.0
    """How many jumps to try here in a sweep."""


class Guide:
    def __init__(
        self, masks: list[int], samples: Samples, weights: Floats, urgency: Floats
    ) -> None:
        """From the fields of a `Lesson`, whose splits are numbers in `masks`."""
        splits = samples.splits.astype(np.intp)
        n_taxa = (splits.shape[1] + 3) // 2
        self._everyone = (1 << n_taxa) - 1
        corners, meetings = _meetings(splits, samples.parents.astype(np.intp))
        flat, each = splits.ravel(), weights.repeat(splits.shape[1])
        counts = np.bincount(flat, each, len(masks)).astype(float)
        fit = _Lengths(
            flat, corners, meetings, samples.positions.ravel().astype(float), each, counts
        )
        rare = (counts > 0) & (counts < weights.sum() / 2)
        self.unknown = Lore(float(np.median(fit.means[rare])) if rare.any() else 0.7, 0.85)
        """Stands for every clade that was never seen."""
        self.clades: dict[int, Lore] = {}
        for split in np.flatnonzero(counts).tolist():
            inner, outer = (Lore(fit.means.item(split), fit.spreads.item(split)) for _ in range(2))
            inner.outer_shifts, outer.outer_shifts = outer.shifts, inner.shifts
            self.clades[masks[split]], self.clades[masks[split] ^ self._everyone] = inner, outer
        for meeting, shifts, count in zip(
            meetings.tolist(), fit.shifts.tolist(), fit.counts.tolist(), strict=True
        ):
            self._add([masks[split] for split in meeting], shifts, count)
        by_split = dict(zip(masks, urgency.tolist(), strict=True))
        for clade in self.clades:
            self._finish(clade, by_split)

    def expected(self, clade: int, part: int, sibling: int) -> tuple[float, float]:
        """The mean and spread of the position of a clade's branch, among these neighbours."""
        lore = self.clades.get(clade, self.unknown)
        shift = lore.shifts.get(part, 0.0) + lore.outer_shifts.get(sibling, 0.0)
        return lore.mean + shift, lore.spread

    def _add(self, sides: list[int], shifts: list[float], count: float) -> None:
        """Three splits that meet at a node. The largest is the union of the other two."""
        widest = max(sides)
        sides[sides.index(widest)] ^= self._everyone
        for at, shift in enumerate(shifts):
            lore, first, second = (
                self.clades[sides[at] ^ self._everyone],
                sides[at - 1],
                sides[at - 2],
            )
            lore.shifts[first] = lore.shifts[second] = shift
            lore.parts.append(first)
            lore.bounds.append(count)

    def _finish(self, clade: int, urgency: dict[int, float]) -> None:
        """Turn counts into shares."""
        lore = self.clades[clade]
        total, urgent = sum(lore.bounds), 0.0
        shares = [count / total for count in lore.bounds]
        lore.bounds = [*accumulate(shares)][:-1]
        for part, share in zip(lore.parts, shares, strict=True):
            for each in (part, clade ^ part):
                lore.log_shares[each] = math.log(share)
                if share < 0.999:
                    split = split_of(each, self._everyone)
                    urgent = max(urgent, urgency[split] * min(1, 30 * share))
        lore.doubt = min(1.0, 4 * (1 - sum(share * share for share in shares)))
        lore.urgency = _JUMPS[0] + _JUMPS[1] * urgent if lore.bounds else 0.0


def _meetings(splits: Indices, parents: Indices) -> tuple[Indices, Indices]:
    """The three branches at every node, as flat indices in order of split; and the distinct trios.

    The first is (nodes, 4), led by the node's row in the second, which is (trios, 3).
    """
    n_samples, n_branches = splits.shape
    inner = np.broadcast_to(np.arange(n_branches), splits.shape)[:, (n_branches + 3) // 2 :]
    branches = np.concatenate([np.arange(n_branches), inner[0]])
    order = np.hstack([parents, inner]).argsort(axis=1, kind="stable")
    corners = (branches[order] + n_branches * np.arange(n_samples)[:, None]).reshape(-1, 3)
    corners = np.take_along_axis(corners, splits.ravel()[corners].argsort(axis=1), axis=1)
    trios = splits.ravel()[corners]
    keys = trios[:, 0].astype(np.int64) << 32 | trios[:, 1]  # Two splits determine the third.
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return np.column_stack([which, corners]), trios[first]


class _Lengths:
    """A ridge regression of positions on the split, and on the trio at each of its ends."""

    def __init__(
        self,
        splits: Indices,
        corners: Indices,
        meetings: Indices,
        positions: Floats,
        weights: Floats,
        counts: Floats,
    ) -> None:
        ends, branches = (3 * corners[:, :1] + np.arange(3)).ravel(), corners[:, 1:].ravel()
        end_weights = weights[branches]
        end_counts = np.bincount(ends, end_weights)
        shifts, means, rest = np.zeros(meetings.size), np.zeros(len(counts)), positions.copy()
        for _ in range(6):
            step = np.bincount(splits, weights * rest, len(counts)) / np.maximum(counts, 1e-9)
            means += step
            rest -= step[splits]
            sums = np.bincount(ends, end_weights * rest[branches]) - _PRIOR_COUNT * shifts
            # Both ends of a branch move at once, and a whole step of each would overshoot.
            step = 0.6 * sums / (end_counts + _PRIOR_COUNT)
            shifts += step
            rest -= np.bincount(branches, step[ends])
        squares = np.bincount(splits, weights * rest**2, len(counts))
        self.means, self.shifts, self.counts = means, shifts.reshape(-1, 3), end_counts[::3]
        self.spreads = np.sqrt(
            (squares + 2 * _PRIOR_COUNT * _TYPICAL_SPREAD**2) / (counts + 2 * _PRIOR_COUNT)
        )
