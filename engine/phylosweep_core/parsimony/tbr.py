"""Score tree bisection and reconnection (TBR) for every tree of a forest.

A cut leaves two parts. Joining branch `a` of one to branch `b` of the other costs a change at each
site where the parts, rooted on those branches, share no state. A wave outwards from the cut gives
those root sets, and an exact bound stops it early.

A root's slack is the number of sites where its set has a state that the uncut tree's set on that
branch lacks. Joining two roots costs at least the changes between the uncut tree's two sets, less
both slacks. Slack never grows along a wave: a reconstruction that is shortest for the part, and
meets a shortest one of the whole tree on some branch, can be spliced to it there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from phylosweep_core.arrays import Indices, Mask
from phylosweep_core.parsimony import fitch
from phylosweep_core.parsimony.fitch import Counts, Sets
from phylosweep_core.parsimony.forest import Forest

STAY = -1
"""The target of a part that keeps its root."""

SCAN_BYTES = 48_000_000
"""The memory for scoring moves, if the bound should rule out none."""

_PATIENCE = 0.75
"""The loss at which a nearby wave turns back, in square roots of the cut branch's changes."""

_RADIUS = 6
"""The most branches that a nearby move crosses."""

_MAX_PAIRS = 200_000
"""So many pairs of roots are sifted at once."""


@dataclass(frozen=True, eq=False)
class Moves:
    """Every array is (moves,), and slots are numbered as in the forest."""

    cuts: Indices
    """A slot of the branch that is cut."""
    near: Indices
    """Where the part on that slot's side is joined again: that branch's slot nearest the cut."""
    far: Indices
    """The same for the other part. One of the two may be `STAY`."""
    gains: Indices
    """The changes saved."""
    bold: Mask
    """Whether the move breaks a supported branch."""


@dataclass(frozen=True, eq=False)
class _Roots:
    """Parts, each on the side of a slot in `cuts`, rooted on the branch of a slot in `targets`."""

    cuts: Indices
    targets: Indices
    bold: Mask
    slack: Indices
    sets: Sets


def _gathered(parts: list[_Roots]) -> _Roots:
    columns = ([getattr(part, field.name) for part in parts] for field in fields(_Roots))
    return _Roots(*(np.concatenate(column, axis=column[0].ndim // 2) for column in columns))


def scan_bytes(n_taxa: int, row_bytes: int) -> int:
    """The most memory that the moves of one tree can take."""
    return (2 * n_taxa - 3) ** 2 * (row_bytes + 100)


def nearby_moves(forest: Forest) -> Iterator[Moves]:
    """Most of the moves that shorten a tree by rerooting one part, at a fraction of the cost.

    A wave goes on only while it loses little. That is a guess, and not a bound.
    """
    costs = forest.costs[forest.branch_of]
    patience = _PATIENCE * np.sqrt(costs)
    wave = _Wave(forest, np.flatnonzero(costs > 0), np.zeros(len(costs), dtype=bool))
    found = []
    for _ in range(_RADIUS):
        both = wave.root_sets()
        both &= forest.views.take(forest.links[wave.cuts], axis=1)
        gains = costs[wave.cuts] - fitch.n_empty(both)
        found.append(np.array([wave.cuts, wave.targets, gains])[:, gains > 0])
        wave.advance(gains >= -patience[wave.cuts])
        if not len(wave.cuts):
            break
    cuts, targets, gains = np.concatenate(found, axis=1)
    yield _without_repeats(forest, Moves(cuts, targets, np.full_like(cuts, STAY), gains, gains > 0))


def tbr_moves(forest: Forest, least_gains: Indices) -> Iterator[Moves]:
    """Every move that saves at least its tree's `least_gains`. An interchange comes only once."""
    scan = _Scan(forest, least_gains)
    n_branches = 2 * forest.n_taxa - 3
    total = forest.n_trees * scan_bytes(forest.n_taxa, fitch.row_bytes(forest.views))
    for columns in fitch.batches(n_branches, total // n_branches, SCAN_BYTES):
        for moves in scan.moves(columns):
            yield _without_repeats(forest, moves)


def _without_repeats(forest: Forest, moves: Moves) -> Moves:
    """Any of the four subtrees round a branch can make the same interchange: keep one of them."""
    links, flipped = forest.links, moves.near == STAY
    crossed = forest.mates[:, np.where(flipped, links[moves.cuts], moves.cuts)]
    targets = np.where(flipped, moves.far, moves.near)
    adjacent = (links[crossed][:, None] == forest.mates[:, targets]).any(axis=1)
    repeats = adjacent[1] | adjacent[0] & (crossed[0] > links[crossed[0]])
    kept = ~(repeats & (flipped | (moves.far == STAY)))
    return Moves(*(getattr(moves, field.name)[kept] for field in fields(Moves)))


def _least_rows(table: Counts, firsts: Indices, sizes: Indices) -> Counts:
    """`np.minimum.reduceat(table, firsts)`, which is six times slower on many short groups."""
    order = np.argsort(-sizes, kind="stable")
    firsts, n_longer = firsts[order], len(sizes) - np.bincount(sizes).cumsum()
    least = table.take(firsts, axis=0)
    for rank, n in enumerate(n_longer[1:-1].tolist(), 1):
        np.minimum(least[:n], table.take(firsts[:n] + rank, axis=0), out=least[:n])
    return least.take(order.argsort(), axis=0)


class _Wave:
    """The branches that lie at one distance from the cuts, in the part on each cut slot's side."""

    def __init__(self, forest: Forest, cuts: Indices, firm: Mask) -> None:
        """`firm` is (slots,): whether the slot's branch is supported."""
        self._forest, self._firm = forest, firm
        cuts = cuts[forest.inner[cuts]]
        # With the cut node gone, each of its two neighbours sees the other.
        entries = forest.children.take(cuts, axis=1)
        self.cuts, self.bold = np.tile(cuts, 2), np.zeros(2 * len(cuts), dtype=bool)
        self._behind = forest.views.take(entries[::-1].ravel(), axis=1)
        self._entries = entries.ravel()
        self.advance()

    def advance(self, wanted: Mask | bool = True) -> None:
        """Step on to the two branches beyond each of these."""
        going = np.flatnonzero(self._forest.inner[self._entries] & wanted)
        crossed = self._entries[going]
        self.sources = np.concatenate([going, going])
        """Each branch's forerunner, as a position in the last step's arrays."""
        self.cuts = self.cuts[self.sources]
        bold = self.bold[going] | self._firm[crossed]
        self.bold = np.concatenate([bold, bold])
        self.targets = self._forest.mates.take(crossed, axis=1).ravel()
        self._siblings = self._forest.children.take(crossed, axis=1)[::-1].ravel()

    def keep(self, rows: Indices) -> None:
        self.sources, self.cuts, self.bold = self.sources[rows], self.cuts[rows], self.bold[rows]
        self.targets, self._siblings = self.targets[rows], self._siblings[rows]

    def root_sets(self) -> Sets:
        """(states, branches, words). To be called once after each step."""
        views, self._entries = self._forest.views, self._forest.links[self.targets]
        behind = self._behind.take(self.sources, axis=1)
        self._behind = fitch.join(behind, views.take(self._siblings, axis=1), out=behind)
        ahead = views.take(self._entries, axis=1)
        return fitch.join(ahead, behind, out=ahead)


class _Scan:
    """The smaller part of each cut is rooted everywhere, and the larger only where it may pay."""

    def __init__(self, forest: Forest, least_gains: Indices) -> None:
        self._forest, self._n_branches = forest, 2 * forest.n_taxa - 3
        here, there = forest.branches, forest.links[forest.branches]
        sizes = forest.folded(np.ones(len(forest.links), dtype=np.intp), np.add)
        self._smaller = np.where(sizes[here] < sizes[there], here, there)
        self._limits = (forest.costs - least_gains.repeat(self._n_branches))[forest.branch_of]
        """(slots,): the most that joining the parts again may cost."""
        self._firm = forest.supported[forest.branch_of]
        self._columns = forest.branch_of % self._n_branches
        middles = forest.joined(here, there)
        self._excluded = ~middles
        self._between = fitch.change_tables(middles, middles, forest.n_trees)
        self._from_smaller = fitch.change_tables(
            forest.views.take(self._smaller, axis=1), middles, forest.n_trees
        )

    def moves(self, columns: slice) -> Iterator[Moves]:
        """Those that cut these branches of each tree."""
        forest = self._forest
        branches = np.arange(len(forest.branches)).reshape(forest.n_trees, -1)[:, columns].ravel()
        cuts = self._smaller[branches]
        open_cuts = cuts[self._limits[cuts] >= 0]
        none = np.zeros(len(cuts), dtype=np.intp)
        staying = _Roots(cuts, none + STAY, none > 0, none, forest.views.take(cuts, axis=1))
        small = _gathered([staying, *self._every_root(open_cuts)])
        yield self._larger_staying(small, len(cuts))

        order = forest.branch_of[small.cuts].argsort(kind="stable")
        firsts = np.flatnonzero(order < len(cuts))
        bounds = self._bounds(small, order, firsts)
        n_roots = np.diff(firsts, append=len(order))
        by_cut = _least_rows(bounds, firsts, n_roots).reshape(forest.n_trees, -1, self._n_branches)
        least = by_cut.transpose(0, 2, 1).reshape(len(forest.branches), -1)
        large = self._promising_roots(forest.links[open_cuts], least, columns.start)
        if not len(large.cuts):
            return

        groups = branches.searchsorted(forest.branch_of[large.cuts])
        n_partners = n_roots[groups]
        room = self._limits[large.cuts] + large.slack
        for batch in fitch.batches(len(groups), int(n_partners.mean()) + 1, _MAX_PAIRS):
            n = n_partners[batch]
            near = np.arange(batch.start, batch.stop).repeat(n)
            rows = np.arange(len(near)) + (firsts[groups[batch]] - n.cumsum() + n).repeat(n)
            cells = rows * self._n_branches + self._columns[large.targets[batch]].repeat(n)
            pairs = np.flatnonzero(bounds.ravel()[cells] <= room[near])
            yield self._joins(large, near[pairs], small, order[rows[pairs]])

    def _bounds(self, small: _Roots, order: Indices, firsts: Indices) -> Counts:
        """(roots in `order`, branches): the least cost of each join, but for the other's slack.

        A root is compared both with the uncut tree's set there and with its part's old root.
        """
        forest, cuts = self._forest, small.cuts[order]
        new = ~forest.views.take(small.cuts, axis=1)
        new &= small.sets
        slack = np.array([small.slack, fitch.count(fitch.occupied(new))], dtype=self._between.dtype)
        slack[0, : len(firsts)] = np.iinfo(slack.dtype).max
        by_branch = self._between.take(forest.branch_of[small.targets[order]], axis=0)
        by_branch -= slack[0, order, None]
        by_root = self._from_smaller.take(forest.branch_of[cuts], axis=0)
        by_root -= slack[1, order, None]
        return np.maximum(by_branch, by_root, out=by_root)

    def _every_root(self, cuts: Indices) -> Iterator[_Roots]:
        wave = _Wave(self._forest, cuts, self._firm)
        while len(wave.cuts):
            yield self._roots(wave)
            wave.advance()

    def _promising_roots(self, cuts: Indices, least: Counts, first: int) -> _Roots:
        """`least` is (branches, cuts from column `first` on): the lowest bound of a join there."""
        forest = self._forest
        found: list[_Roots] = []
        onwards = forest.folded(least[forest.branch_of], np.minimum, with_own=True)
        wave = _Wave(forest, cuts, self._firm)
        while not found or len(wave.cuts):
            roots = self._roots(wave)
            room, columns = self._limits[wave.cuts] + roots.slack, self._columns[wave.cuts] - first
            found.append(roots)
            wave.advance()
            lowest = onwards[forest.links[wave.targets], columns[wave.sources]]
            wave.keep(np.flatnonzero(lowest <= room[wave.sources]))
        return _gathered(found)

    def _roots(self, wave: _Wave) -> _Roots:
        sets = wave.root_sets()
        new = self._excluded.take(self._forest.branch_of[wave.targets], axis=1)
        new &= sets
        return _Roots(wave.cuts, wave.targets, wave.bold, fitch.count(fitch.occupied(new)), sets)

    def _larger_staying(self, small: _Roots, first: int) -> Moves:
        """The moves to the roots of `small` from `first` on, with the other part as it is."""
        forest, rows = self._forest, np.arange(first, len(small.cuts))
        others = forest.links[small.cuts[rows]]
        costs = fitch.changes(forest.views, others, small.sets, rows)
        kept = costs <= self._limits[others]
        cuts, rows = others[kept], rows[kept]
        gains = forest.costs[forest.branch_of[cuts]] - costs[kept]
        return Moves(cuts, np.full(len(cuts), STAY), small.targets[rows], gains, small.bold[rows])

    def _joins(self, large: _Roots, near: Indices, small: _Roots, far: Indices) -> Moves:
        costs = fitch.changes(large.sets, near, small.sets, far)
        kept = costs <= self._limits[large.cuts[near]]
        near, far = near[kept], far[kept]
        cuts, bold = large.cuts[near], large.bold[near] | small.bold[far]
        gains = self._forest.costs[self._forest.branch_of[cuts]] - costs[kept]
        return Moves(cuts, large.targets[near], small.targets[far], gains, bold)
