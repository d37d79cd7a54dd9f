"""A guide tree as it is drawn: rooted on the outgroup, with the larger of two sisters lower."""

from collections.abc import Collection, Iterable, Iterator
from itertools import cycle, islice
from typing import Literal

from phylosweep_core.trees.splits import compatible

Order = Literal["A", "B"]


def as_clades(splits: Iterable[int], n_taxa: int, outgroup: int) -> list[int]:
    """Each split's side without the outgroup."""
    everyone = (1 << n_taxa) - 1
    return [split ^ everyone if split >> outgroup & 1 else split for split in splits]


class Ladder:
    """Clades and sets of taxa are bit masks of tips."""

    def __init__(
        self, n_taxa: int, outgroup: int, clades: Iterable[int], required: Collection[int] = ()
    ) -> None:
        """The `required` clades are put in the tree, in place of any that contradict them."""
        self._outgroup = 1 << outgroup
        self._ingroup = (1 << n_taxa) - 1 - self._outgroup
        kept = {each for each in clades if all(compatible(each, other) for other in required)}
        tops = {1 << tip for tip in range(n_taxa) if tip != outgroup}
        self._children: dict[int, list[int]] = {}
        """From the top of the drawing down, with the smaller clades listed first."""
        for clade in sorted({*kept, *required, self._ingroup} - tops, key=_size):
            self._children[clade] = sorted((top for top in tops if top & clade), key=_size)
            tops = tops.difference(self._children[clade]) | {clade}

    def drawn(self) -> list[int]:
        """The tips from top to bottom."""
        tips, waiting = [], [self._ingroup, self._outgroup]
        while waiting:
            if (clade := waiting.pop()) in self._children:
                waiting += reversed(self._children[clade])
            else:
                tips.append(clade.bit_length() - 1)
        return tips

    def spanning(self, clades: Iterable[int]) -> int:
        """The outgroup, and the fewest taxa that span each of these clades and the ingroup.

        Taxa span a clade if their last common ancestor is its own. Spanning the ingroup leaves
        every clade two taxa outside it, without which it would be no split.
        """
        taken = self._outgroup
        for clade in sorted({*clades, self._ingroup}, key=_size):
            empty = [child for child in self._children[clade] if not child & taken]
            while len(self._children[clade]) - len(empty) < 2:
                taken |= self._lowest(empty.pop())
        return taken

    def filled(self, taken: int, count: int) -> int:
        """Made up to `count` taxa, each from the largest clade that has none yet."""
        while taken.bit_count() < count:
            empty = (clade for each in self._children.values() for clade in each)
            taken |= self._lowest(max((clade for clade in empty if not clade & taken), key=_size))
        return taken

    def addition(self, start: int, order: Order) -> list[int]:
        """Every tip, in the order of sampling: those of `start`, and then rounds of as many.

        A round of A scrolls up the drawing, and takes the nearest free tip above each starting
        one. B scrolls down, and takes the nearest below. The top joins up with the bottom.
        """
        tips = self.drawn()[:: -1 if order == "A" else 1]
        places = [place for place, tip in enumerate(tips) if start >> tip & 1]
        sampled = dict.fromkeys(tips[place] for place in places)
        scrolls: list[Iterator[int]] = [islice(cycle(tips), place, None) for place in places]
        for scroll in islice(cycle(scrolls), len(tips) - len(places)):
            sampled[next(tip for tip in scroll if tip not in sampled)] = None
        return list(sampled)

    def _lowest(self, clade: int) -> int:
        """It has a close relative above it and a distant one below, as orders A and B intend."""
        while clade in self._children:
            clade = self._children[clade][-1]
        return clade


def _size(clade: int) -> tuple[int, int]:
    """Clades of one size are in the order of their first tips."""
    return clade.bit_count(), clade & -clade
