"""Climb by SPR moves to a local optimum, and fuse local optima."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Mask
from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.fitting.optimiser import TOLERANCE
from phylosweep_core.search.messages import Messages
from phylosweep_core.search.spr import Effort, Lengths, Move, apply, independent, promising_moves
from phylosweep_core.search.thinning import thinned
from phylosweep_core.trees.directions import Directions


class Pace(NamedTuple):
    effort: Effort
    tolerance: float
    """Of the fits along the way."""
    gain: float
    """The fewest log units that count as an improvement."""
    n_tries: int
    """How many trees may be fitted in vain before a climb ends."""
    thins: bool = True
    """Whether moves are scored on thinned patterns. Trees are always fitted to all of them."""


QUICK = Pace(Effort(walk_on=7, fit_joint=5, keep=0), 0.02, 0.02, 3)
WIDE = Pace(Effort(walk_on=15, fit_joint=8, keep=0), 0.02, 0.02, 3)
FINAL = Pace(Effort(walk_on=15, fit_joint=8, keep=1), TOLERANCE, 5 * TOLERANCE, 10, thins=False)


class Climber:
    """Remembers the topologies that it has met, so that it repeats no work."""

    def __init__(self, estimator: Estimator, pace: Pace) -> None:
        self._estimator, self._pace = estimator, pace
        self._patterns = thinned(estimator.patterns) if pace.thins else estimator.patterns
        self._heights: dict[int, float] = {}
        self._climbed: set[int] = set()

    def has_climbed(self, splits: Iterable[int]) -> bool:
        return _key(splits) in self._climbed

    def climb(self, current: Estimate, settled: Collection[int] = ()) -> Estimate:
        """A subtree is moved only if it is near a split that is not `settled`.

        After the first round, it must also be near a split that has just changed.
        """
        earlier = settled
        while not self.has_climbed(current.splits):
            self._climbed.add(_key(current.splits))
            self._heights[_key(current.splits)] = current.log_likelihood
            directions = Directions(current.tree)
            components, rates = self._estimator.components(current)
            near = [_near_others(known, current, directions) for known in (settled, earlier)]
            moves = promising_moves(
                Messages(self._patterns, directions, components, rates, current.lengths),
                directions,
                np.flatnonzero(near[0] & near[1]),
                self._pace.effort,
            )
            better = self._first_gain(current, directions, moves)
            if better is None:
                break
            earlier, current = current.splits, better
        return current

    def fuse(self, best: Estimate, other: Estimate) -> Estimate:
        """Take from `other` each region in which it differs from `best`, wherever that gains.

        Two local optima usually differ in several places that have little to do with each other,
        and a tree that is worse overall is often better in one of them.
        """
        ours, theirs = best.lengths_by_split(), other.lengths_by_split()
        shared = sorted(ours.keys() & theirs.keys(), key=lambda split: (split.bit_count(), split))
        # A region is known by the smallest shared clade around it.
        regions: defaultdict[int, set[int]] = defaultdict(set)
        for split in sorted({*ours, *theirs} - {shared[-1]}):
            regions[next(each for each in shared if each & split == split != each)].add(split)
        differing = {top: inside for top, inside in regions.items() if not inside <= ours.keys()}
        for top, inside in differing.items() if len(differing) > 1 else ():
            kept = {s: length for s, length in best.lengths_by_split().items() if s not in inside}
            taken = {split: theirs[split] for split in (top, *inside) if split in theirs}
            best = self._if_better(best, kept | taken) or best
        return best

    def _first_gain(
        self, current: Estimate, directions: Directions, moves: list[Move]
    ) -> Estimate | None:
        """Try the gaining moves together, then one at a time, then those that fell short."""
        gaining = [move for move in moves if move.gain > self._pace.gain]
        tries = [[*independent(gaining, directions)], *([move] for move in gaining)]
        if self._pace.effort.keep:
            # A move that makes a branch of no length only redraws the same tree.
            shortest = 0.01 / self._estimator.patterns.weights.sum()
            tries += [
                [m] for m in moves if m.gain <= self._pace.gain and m.lengths[0].max() > shortest
            ]
        limit = len(self._heights) + self._pace.n_tries
        for together in tries:
            lengths = current.lengths_by_split()
            for move in together:
                apply(move, directions, lengths)
            if better := self._if_better(current, lengths):
                return better
            if len(self._heights) >= limit:
                break
        return None

    def _if_better(self, current: Estimate, lengths: Lengths) -> Estimate | None:
        key, wanted = _key(lengths), current.log_likelihood + self._pace.gain
        if self._heights.get(key, np.inf) <= wanted:
            return None
        estimate = self._estimator.moved(current, lengths, self._pace.tolerance)
        self._heights[key] = estimate.log_likelihood
        return estimate if estimate.log_likelihood > wanted else None


def _key(splits: Iterable[int]) -> int:
    """Python hashes integers modulo 2^61 - 1, which would confuse tips that are 61 apart."""
    return hash(tuple(sorted(split % (2**61 - 31) for split in splits)))


def _near_others(known: Collection[int], estimate: Estimate, directions: Directions) -> Mask:
    """(directions,): those out of a subtree whose joint is within a branch of an unknown split."""
    known = set(known)
    changed = np.array([split not in known for split in estimate.splits])
    heads, near = directions.heads, np.zeros(len(changed) + 1, dtype=bool)
    near[heads[changed.repeat(2)]] = True
    near[heads[near[directions.tails]]] = True
    has_joint = directions.feeders[np.arange(len(heads)) ^ 1, 0] >= 0
    return np.asarray(near[heads] & has_joint)
