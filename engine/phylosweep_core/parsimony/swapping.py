"""Branch swapping: many independent searches in lockstep, each holding its equally short trees."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from phylosweep_core.arrays import Indices
from phylosweep_core.parsimony import fitch
from phylosweep_core.parsimony.fitch import Sets
from phylosweep_core.parsimony.forest import FOREST_BYTES, Forest, node_mates, tree_bytes
from phylosweep_core.parsimony.tbr import (
    SCAN_BYTES,
    STAY,
    Moves,
    nearby_moves,
    scan_bytes,
    tbr_moves,
)

Links = list[int]
Move = tuple[int, int, int, int]
"""The gain, the cut and its two targets, with slots numbered within the tree."""

MAX_TREES = 10
"""The equally short trees that one search holds by default, as in Simmons et al. (2004)."""

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Search:
    """The shortest trees met so far. Two are the same if they have the same supported splits."""

    def __init__(self, max_trees: int, rng: np.random.Generator) -> None:
        self.max_trees, self.rng = max_trees, rng
        self.length = np.iinfo(np.intp).max
        self.held: dict[frozenset[int], Links] = {}
        self.offers: list[Links] = []
        """Trees as short as `length`, which may repeat those held."""
        self.unswapped: list[Links] = []
        self.leads: list[Links] = []
        """A tree that is probably shorter than `length`, and then one that certainly is."""

    @property
    def room(self) -> int:
        return self.max_trees - len(self.held)

    def shorten(self, length: int) -> None:
        self.length, self.held, self.unswapped, self.offers = length, {}, [], []

    def consider(self, links: Links, length: int, splits: frozenset[int]) -> None:
        if length < self.length:
            self.shorten(length)
        if length == self.length and self.room and splits not in self.held:
            self.held[splits] = links
            self.unswapped.append(links)

    def next_offers(self) -> list[Links]:
        """No more than there is room for, and none once it is full."""
        trees, self.offers = self.offers[: self.room], self.offers[self.room :] if self.room else []
        return trees

    def next_trees(self) -> list[Links]:
        """Twice as many each time: the longer a plateau has held, the less work is at risk."""
        n = len(self.held) - len(self.unswapped) + 1
        trees, self.unswapped = self.unswapped[:n], self.unswapped[n:]
        return trees


class Swapper:
    def __init__(self, tips: Sets, members: list[int]) -> None:
        """`tips` is (states, searches, taxa, words), and `members` gives each tip's mask."""
        self._tips, self._members, self._n_taxa = tips, members, len(members)
        self._row_bytes = fitch.row_bytes(tips)
        self._mates: list[list[int]] = node_mates(self._n_taxa).T.tolist()
        everyone, bits = sum(members), [1 << bit for bit in range(sum(members).bit_length())]
        self._trivial = {0, everyone ^ 1, *bits}

    def finish(self, searches: Sequence[Search]) -> None:
        """Swap until no TBR move shortens any tree that a search holds."""
        while any(each.leads or each.offers or each.unswapped for each in searches):
            self.descend(searches)
            while any(search.offers for search in searches):
                self._judge(searches)
            self._swap(searches)

    def descend(self, searches: Sequence[Search]) -> None:
        """Follow each search's leads by nearby moves, and offer the tree where they end."""
        while any(search.leads for search in searches):
            self._climb(searches)

    def _judge(self, searches: Sequence[Search]) -> None:
        offers = [(row, links) for row, each in enumerate(searches) for links in each.next_offers()]
        for batch, forest in self._forests(
            offers, tree_bytes(self._n_taxa, self._row_bytes), FOREST_BYTES
        ):
            splits = np.where(forest.supported, forest.splits(self._members).ravel(), 0)
            for (row, links), length, masks in zip(
                batch, forest.lengths.tolist(), splits.reshape(len(batch), -1).tolist(), strict=True
            ):
                # A tip's branch tells no two trees apart, unless the tip stands for several taxa.
                inner = frozenset(masks) - self._trivial
                searches[row].consider(links, length, inner)

    def _climb(self, searches: Sequence[Search]) -> None:
        trees = [(row, search.leads.pop(0)) for row, search in enumerate(searches) if search.leads]
        for batch, forest in self._forests(
            trees, tree_bytes(self._n_taxa, self._row_bytes), FOREST_BYTES
        ):
            owners = [searches[row] for row, _ in batch]
            found = _best(nearby_moves(forest), forest, owners)
            for search, (_, links), length, moves in zip(
                owners, batch, forest.lengths.tolist(), found, strict=True
            ):
                if length < search.length:
                    search.shorten(length)
                    search.leads = self._shorter(links, moves) if moves else []
                    search.offers = [] if moves else [links]

    def _swap(self, searches: Sequence[Search]) -> None:
        trees = [(row, links) for row, each in enumerate(searches) for links in each.next_trees()]
        for batch, forest in self._forests(
            trees, scan_bytes(self._n_taxa, self._row_bytes), SCAN_BYTES
        ):
            owners = [searches[row] for row, _ in batch]
            least_gains = np.array([0 if search.room else 1 for search in owners])
            found = _best(tbr_moves(forest, least_gains), forest, owners)
            for search, (_, links), moves in zip(owners, batch, found, strict=True):
                if moves and moves[0][0] > 0:
                    search.leads = search.leads or self._shorter(links, moves)
                else:
                    search.offers += [self.moved(links, [move]) for move in moves]

    def _forests(
        self, trees: list[tuple[int, Links]], size: int, limit: int
    ) -> Iterator[tuple[list[tuple[int, Links]], Forest]]:
        for batch in fitch.batches(len(trees), size, limit):
            rows, links = zip(*trees[batch], strict=True)
            yield trees[batch], Forest(self._tips.take(rows, axis=1), np.array(links))

    def _shorter(self, links: Links, moves: list[Move]) -> list[Links]:
        """The tree after all the gains that keep out of each other's way, and after the best."""
        lineages = self._lineages(links)
        apart, taken = [], 0
        for move in moves:
            gain, cut, near, far = move
            start = lineages[cut if near == STAY else near]
            end = lineages[links[cut] if far == STAY else far]
            path = start ^ end | 1 << (start & end).bit_length() >> 1
            if gain > 0 and not path & taken:
                apart.append(move)
                taken |= path
        # Gains on separate paths nearly always add up, but the first alone is certain.
        return [self.moved(links, apart[:n]) for n in sorted({len(apart), 1}, reverse=True)]

    def moved(self, links: Links, moves: Iterable[Move]) -> Links:
        links = links.copy()
        for _, cut, near, far in moves:
            for slot, target in ((cut, near), (links[cut], far)):
                if target != STAY:
                    left, right = self._mates[slot]
                    pairs = (links[left], links[right]), (left, target), (right, links[target])
                    for a, b in pairs:
                        links[a], links[b] = b, a
        return links

    def _lineages(self, links: Links) -> list[int]:
        """For each slot, a mask of the nodes from tip 0 to its own, which has the highest bit."""
        lineages, entries = [1] * len(links), [links[0]]
        for number, entry in enumerate(entries, 1):
            left, right = self._mates[entry]
            lineage = lineages[links[entry]] | 1 << number
            lineages[entry] = lineages[left] = lineages[right] = lineage
            if entry >= self._n_taxa:
                entries += links[left], links[right]
        return lineages


def _best(found: Iterable[Moves], forest: Forest, owners: Sequence[Search]) -> list[list[Move]]:
    """Each tree's best moves, in order: by gain, then bold ones first, then at random."""
    salts = np.array([search.rng.integers(2**62) for search in owners])
    # Ties lead back to held trees or repeat each other, and timid ones seldom give a new tree.
    quotas = np.array([(1 + each.room // 4, each.max_trees + each.room) for each in owners])

    def trimmed(tables: list[Indices]) -> Indices:
        table = np.concatenate(tables, axis=1)
        trees, gains, cuts, near, far, bold = table
        # A hash, and not a draw, so that the order owes nothing to the other trees of the forest.
        lots = (salts[trees] + (cuts * (forest.size + 1) + near) * (forest.size + 1) + far).view(
            np.uint64
        )
        for _ in range(2):
            lots *= _MIX
            lots ^= lots >> np.uint64(32)
        order = np.lexsort((lots, -(2 * gains + (bold & (gains == 0))), trees))
        kinds = (3 * trees + np.where(gains > 0, 0, 2 - bold))[order]
        places = np.arange(len(order)) - kinds.searchsorted(kinds)
        limits = np.where(gains > 0, 2 * forest.n_taxa, quotas[trees, bold])
        return table[:, order[places < limits[order]]]

    tables, n_fresh = [np.empty((6, 0), dtype=np.intp)], 0
    for moves in found:
        trees, cuts = np.divmod(moves.cuts, forest.size)
        near, far = (
            np.where(slots == STAY, STAY, slots % forest.size) for slots in (moves.near, moves.far)
        )
        tables.append(np.array([trees, moves.gains, cuts, near, far, moves.bold]))
        n_fresh += len(trees)
        if n_fresh > 100_000:
            tables, n_fresh = [trimmed(tables)], 0
    table = trimmed(tables)
    rows = list(zip(*table[1:5].tolist(), strict=True))
    return [rows[a:b] for a, b in pairwise(table[0].searchsorted(np.arange(len(owners) + 1)))]
