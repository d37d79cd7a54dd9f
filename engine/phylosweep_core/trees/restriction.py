"""One tree for loci that each have only some of its taxa."""

from collections.abc import Sequence

from phylosweep_core.trees.topology import pruned
from phylosweep_core.trees.tree import Tree


def restricted(tree: Tree, taxa: Sequence[str]) -> Tree:
    """The tree without the tips that `taxa` lacks, where an underscore counts as a space.

    A tree that lacks some of `taxa` is left whole, so that `on_taxa` can point out a misspelling.
    """
    wanted = {name.replace("_", " ") for name in taxa}
    extra = {tip for tip, name in enumerate(tree.taxa) if name.replace("_", " ") not in wanted}
    return pruned(tree, extra) if extra and tree.n_taxa - len(extra) >= len(taxa) else tree
