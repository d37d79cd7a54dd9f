"""One tree for loci that each have only some of its taxa."""

from collections.abc import Sequence

from phylosweep_core.trees.topology import on_taxa, pruned
from phylosweep_core.trees.tree import Tree


def restricted(tree: Tree, taxa: Sequence[str], tree_source: str, alignment_source: str) -> Tree:
    """As `on_taxa`, once the tips that `taxa` lacks are pruned.

    A tree that lacks some of `taxa` is left whole, so that `on_taxa` can point out a misspelling.
    """
    wanted = {name.replace("_", " ") for name in taxa}
    extra = {tip for tip, name in enumerate(tree.taxa) if name.replace("_", " ") not in wanted}
    if extra and tree.n_taxa - len(extra) >= len(taxa):
        tree = pruned(tree, extra)
    return on_taxa(tree, taxa, tree_source, alignment_source, may_have_more=True)
