"""Whether a sampled split is right, by a true tree or by the clades of a larger matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from phylosweep_core.trees.splits import compatible, split_of, splits
from phylosweep_core.trees.tree import Tree

ReferenceKind = Literal["true tree", "reference tree"]


@dataclass(frozen=True)
class Reference:
    """Splits are bit masks of the side without tip 0, as `trees.splits.splits` gives them."""

    kind: ReferenceKind
    splits: frozenset[int]
    """Those that count as correct. Each has two or more taxa on both sides."""

    @classmethod
    def of_tree(cls, tree: Tree) -> "Reference":
        return cls("true tree", _inner(splits(tree), tree.n_taxa))

    def judge(self, split: int) -> bool | None:
        """None if the split neither matches nor contradicts a reference clade.

        A true tree is never silent: where it has a polytomy, every resolution is wrong.
        """
        if split in self.splits:
            return True
        if self.kind == "true tree" or not all(compatible(split, each) for each in self.splits):
            return False
        return None

    def among(self, tips: Sequence[int]) -> "Reference":
        """What it says of only these tips, which are numbered anew in the order given."""
        everyone = (1 << len(tips)) - 1
        sides = (sum((s >> tip & 1) << bit for bit, tip in enumerate(tips)) for s in self.splits)
        masks = (split_of(side, everyone) for side in sides)
        return Reference(self.kind, _inner(masks, len(tips)))


def _inner(masks: Iterable[int], n_taxa: int) -> frozenset[int]:
    return frozenset(mask for mask in masks if 2 <= mask.bit_count() <= n_taxa - 2)
