"""Find and apply subtree-pruning-and-regrafting moves. The shortest of them are the NNIs.

Each subtree is cut off and tried on the branches around it, outward for as long as the fit stays
fair. A try first keeps the branch lengths, and fits the three at the new joint only if it is close.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.search.messages import Messages, Singles, rescale
from phylosweep_core.search.triplets import fit_triplets
from phylosweep_core.trees.directions import Directions
from phylosweep_core.trees.splits import split_of

RADIUS = 8
"""The most nodes that a subtree moves past."""

Lengths = dict[int, Floats]
"""A tree as the lengths, (sets,), of each of its splits."""


class Effort(NamedTuple):
    """The log units that a try may lose and still..."""

    walk_on: float
    """...be carried further."""
    fit_joint: float
    """...have the three branches at its joint fitted."""
    keep: float
    """...be listed, after that fit."""


class Move(NamedTuple):
    gain: float
    subtree: int
    """The direction out of the subtree that moves."""
    path: list[int]
    """Directions towards its old joint: from the branch beside it to the one that it moves to."""
    lengths: Floats
    """(3, sets): the near and far parts of that last branch, and the subtree's own."""


class _Walk(NamedTuple):
    """Subtrees that have each come along a path, to the tail of its last direction."""

    subtrees: Indices
    paths: Indices
    arriving: Singles
    """The message from all that the path has left behind, without the subtree."""
    baselines: Floats
    """What the subtree added to the log-likelihood where it was."""

    def part(self, rows: slice) -> "_Walk":
        return _Walk(
            self.subtrees[rows], self.paths[rows], self.arriving[rows], self.baselines[rows]
        )


class _Tries(NamedTuple):
    """Those that came close enough to have their joints fitted."""

    subtrees: Indices
    paths: list[list[int]]
    near: Singles
    """The partials at the near end of each path's last branch, without the subtree."""
    without: Singles
    """(tries, patterns): the site likelihoods without the subtree, on the scale of `near`."""
    baselines: Floats


def promising_moves(
    messages: Messages, directions: Directions, subtrees: Indices, effort: Effort
) -> list[Move]:
    """The moves of these subtrees that gain or nearly do, the best first."""
    moves: list[Move] = []
    waiting: list[_Tries] = []
    # A step finds only a few close tries, and many take little longer to fit.
    for tries in _close_tries(messages, directions, subtrees, effort):
        waiting.append(tries)
        if 3 * sum(len(each.paths) for each in waiting) >= messages.batch_size:
            moves += _fitted(messages, waiting, effort.keep)
            waiting = []
    moves += _fitted(messages, waiting, effort.keep) if waiting else []
    return sorted(moves, key=lambda move: -move.gain)


def _close_tries(
    messages: Messages, directions: Directions, subtrees: Indices, effort: Effort
) -> Iterator[_Tries]:
    size = max(1, messages.batch_size // 2)
    for start in range(0, len(subtrees), size):
        waiting = [_cut(messages, directions, subtrees[start : start + size])]
        while waiting:
            walk = waiting.pop()
            if len(walk.subtrees) > size:
                waiting.append(walk.part(slice(size, None)))
                walk = walk.part(slice(size))
            if len(walk.subtrees):
                walk, tries = _step(messages, directions, walk, effort)
                waiting.append(walk)
                if tries.paths:
                    yield tries


def _fitted(messages: Messages, batches: list[_Tries], keep: float) -> list[Move]:
    paths = [path for each in batches for path in each.paths]
    subtrees = np.concatenate([each.subtrees for each in batches])
    without = np.concatenate([each.without for each in batches])
    baselines = np.concatenate([each.baselines for each in batches])
    targets = np.array([path[-1] for path in paths])
    ends = np.empty((3, len(paths), *messages.partials.shape[1:]), np.float32)
    np.concatenate([each.near for each in batches], out=ends[0])
    messages.partials.take([targets, subtrees], axis=0, out=ends[1:], mode="wrap")
    half = messages.lengths[targets // 2] / 2
    lengths = np.stack([half, half, messages.lengths[subtrees // 2]])
    scores, lengths = fit_triplets(messages, ends, lengths, without, baselines - keep)
    return [
        Move(gain, int(subtrees[at]), paths[at], lengths[:, at])
        for at, gain in enumerate((scores - baselines).tolist())
        if gain > -keep
    ]


def _cut(messages: Messages, directions: Directions, subtrees: Indices) -> _Walk:
    """Two walks for each subtree, one along each of the other branches at its joint."""
    sides = directions.feeders[subtrees ^ 1]
    rest = messages.messages[sides[:, 0]] * messages.messages[sides[:, 1]]
    without = messages.total(rest)
    rest *= messages.messages[subtrees]
    baselines = messages.log_ratio(messages.total(rest), without)
    rows, side = np.nonzero(directions.feeders[sides, 0] >= 0)
    ahead, behind = sides[rows, side], sides[rows, 1 - side]
    arriving = messages.carry(messages.wholes[:, ahead // 2], messages.messages[behind])
    return _Walk(subtrees[rows], ahead[:, None], arriving, baselines[rows])


def _step(
    messages: Messages, directions: Directions, walk: _Walk, effort: Effort
) -> tuple[_Walk, _Tries]:
    """Try each subtree on the two branches ahead of it. Who walks on, and who came close."""
    ahead = directions.feeders[walk.paths[:, -1]]
    targets, subtrees, baselines = ahead.ravel(), walk.subtrees.repeat(2), walk.baselines.repeat(2)
    paths = np.column_stack([walk.paths.repeat(2, axis=0), targets])
    near = messages.messages[ahead[:, ::-1]]
    near *= walk.arriving[:, None]
    near = near.reshape(-1, *near.shape[2:])
    halves = messages.halves[:, targets // 2]
    midway = messages.carry(halves, near)
    joint = messages.carry(halves, messages.partials[targets])
    joint *= midway
    without = messages.total(joint)
    joint *= messages.messages[subtrees]
    gains = messages.log_ratio(messages.total(joint), without) - baselines

    close = np.flatnonzero(gains > -effort.fit_joint)
    tries = _Tries(
        subtrees[close], paths[close].tolist(), near[close], without[close], baselines[close]
    )
    going = (
        (gains > -effort.walk_on)
        & (directions.feeders[targets, 0] >= 0)
        & (paths.shape[1] <= RADIUS)
    )
    arriving = messages.carry(halves[:, going], midway[going])
    if len(arriving):
        rescale(arriving, messages.total(arriving))
    return _Walk(subtrees[going], paths[going], arriving, baselines[going]), tries


def independent(moves: list[Move], directions: Directions) -> Iterator[Move]:
    """Those moves, in order, whose paths share no node with an earlier one's."""
    taken: set[int] = set()
    for move in moves:
        nodes = set(directions.heads[move.path].tolist())
        if taken.isdisjoint(nodes):
            taken |= nodes
            yield move


def apply(move: Move, directions: Directions, lengths: Lengths) -> None:
    """Make the move in `lengths`. Other independent moves may have been made there already."""
    behind = directions.behind
    everyone, subtree = behind[0] | behind[1], behind[move.subtree]

    def split(tips: int) -> int:
        return split_of(tips, everyone)

    first, *passed, target = (behind[direction] for direction in move.path)
    merged = split(first | subtree)
    lengths[merged] = lengths[merged] + lengths.pop(split(first))
    lengths.update({split(tips | subtree): lengths.pop(split(tips)) for tips in passed})
    lengths.update(zip(map(split, (target | subtree, target, subtree)), move.lengths, strict=True))
