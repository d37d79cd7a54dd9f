"""Redrawing a tree: its root, the order of its tips and the numbers of its nodes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.trees.tree import Tree


def unrooted(tree: Tree) -> Tree:
    """The tree without the nodes that join only two branches, whose lengths are added up.

    That is usually a root with two children, but nodes with one child go too, and so does a stem
    above the root. Tips keep their numbers. A tree of two taxa keeps its root, having no other
    node to hang from.
    """
    n_children = np.bincount(tree.parents, minlength=tree.root + 1).tolist()
    if n_children[-1] > 2 and 1 not in n_children:
        return tree
    root = tree.root
    while n_children[root] == 1:
        root -= 1
    parents, lengths = tree.parents.tolist(), tree.branch_lengths.tolist()
    for node in reversed(range(root)):
        parent = parents[node]
        if n_children[parent] == 1:
            parents[node] = parents[parent]
            lengths[node] += lengths[parent]
    kept = [node for node in range(root) if n_children[node] != 1]
    if n_children[root] == 2 and tree.n_taxa > 2:
        # Children come before parents, so the last node left is one of the root's two children.
        new_root = kept.pop()
        sibling = next(node for node in kept if parents[node] == root)
        parents[sibling] = root = new_root
        lengths[sibling] += lengths[new_root]
    return renumbered(tree.taxa, [*kept, root], parents, lengths)


def canonical(tree: Tree) -> Tree:
    """The unrooted tree, drawn in a way that depends only on its topology and its tips' numbers.

    It hangs from its centre, the node with the fewest branches between it and the farthest tip;
    of two centres, from the one nearer to tip 0. Inner nodes are numbered by their height in
    branches, then by the lowest tip below them.
    """
    tree = unrooted(tree)
    if tree.n_taxa < 3:
        return tree
    neighbors: list[dict[int, float]] = [{} for _ in range(tree.root + 1)]
    parents, lengths = [*tree.parents.tolist(), tree.root], [*tree.branch_lengths.tolist(), 0.0]
    for node in range(tree.root):
        neighbors[node][parents[node]] = neighbors[parents[node]][node] = lengths[node]

    # Peel off the leaves layer by layer. A leaf's one remaining neighbor becomes its parent.
    lowest_tip = list(range(tree.root + 1))
    layer = list(range(tree.n_taxa))
    order: list[int] = []
    while len(order) + len(layer) <= tree.root:
        order += layer
        exposed = []
        for node in layer:
            parent, lengths[node] = neighbors[node].popitem()
            parents[node] = parent
            lowest_tip[parent] = min(lowest_tip[parent], lowest_tip[node])
            del neighbors[parent][node]
            if len(neighbors[parent]) == 1:
                exposed.append(parent)
        layer = sorted(exposed, key=lowest_tip.__getitem__)
    if len(layer) == 2:
        parents[layer[1]], lengths[layer[1]] = neighbors[layer[1]].popitem()
    return renumbered(tree.taxa, order + layer[::-1], parents, lengths)


def pruned(tree: Tree, tips: Collection[int]) -> Tree:
    """The unrooted tree without these tips. At least two must remain."""
    parents, alive = tree.parents.tolist(), [tip not in tips for tip in range(tree.n_taxa)]
    alive += [False] * (tree.root + 1 - tree.n_taxa)
    for node, parent in enumerate(parents):
        alive[parent] |= alive[node]
    taxa = tuple(name for name, kept in zip(tree.taxa, alive, strict=False) if kept)
    order = [node for node, kept in enumerate(alive) if kept]
    return unrooted(renumbered(taxa, order, parents, tree.branch_lengths.tolist()))


def on_taxa(
    tree: Tree,
    taxa: Sequence[str],
    tree_source: str = "the tree",
    alignment_source: str = "the alignment",
    may_have_more: bool = False,
) -> Tree:
    """The tree with its tips in the order of `taxa`, and spelled as they are there.

    Equal names are matched first. Newick writes a space as an underscore, so the rest may differ
    in that way, provided that only one name on each side fits. The rest is for error messages,
    which do not count the tree's spare tips as a fault if it `may_have_more`.
    """
    taxa = tuple(taxa)
    for names, source in ((tree.taxa, tree_source), (taxa, alignment_source)):
        if len(set(names)) < len(names):
            repeated = quoted_list(name for name, count in Counter(names).items() if count > 1)
            raise PhylosweepError(
                f"There is more than one {repeated} in {source}. Give each taxon its own name."
            )
    if taxa == tree.taxa:
        return tree

    unmatched = {name: tip for tip, name in enumerate(tree.taxa)}
    tips = {name: unmatched.pop(name) for name in taxa if name in unmatched}
    tree_spellings = _by_spaced_name(unmatched)
    for spaced, spellings in _by_spaced_name(name for name in taxa if name not in tips).items():
        if len(spellings) == len(tree_spellings[spaced]) == 1:
            tips[spellings[0]] = unmatched.pop(tree_spellings[spaced][0])
    if unmatched or len(tips) < len(taxa):
        absent = [name for name in taxa if name not in tips]
        sources = tree_source, alignment_source
        raise PhylosweepError(_mismatch(list(unmatched), absent, sources, may_have_more))

    order = [*(tips[name] for name in taxa), *range(tree.n_taxa, tree.n_branches)]
    return Tree(taxa, tree.parents[order], tree.branch_lengths[order])


def renumbered(
    taxa: tuple[str, ...], order: list[int], parents: list[int], lengths: list[float]
) -> Tree:
    """The tree of the nodes in `order`, which lists the tips first and children before parents.

    `parents` and `lengths` are indexed by the old node numbers, which `order` and `parents` hold.
    """
    numbers = {node: number for number, node in enumerate(order)}
    return Tree(
        taxa,
        np.array([numbers[parents[node]] for node in order[:-1]], dtype=np.intp),
        np.array([lengths[node] for node in order[:-1]], dtype=float),
    )


def _by_spaced_name(names: Iterable[str]) -> defaultdict[str, list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[name.replace("_", " ")].append(name)
    return spellings


def _mismatch(
    tree_only: list[str], alignment_only: list[str], sources: tuple[str, str], may_have_more: bool
) -> str:
    tree_source, alignment_source = sources
    sentences = [f"The taxa of {tree_source} and {alignment_source} differ."]
    if alignment_only:
        sentences.append(f"Missing from {tree_source}: {quoted_list(alignment_only)}.")
    if tree_only and not may_have_more:
        sentences.append(f"Missing from {alignment_source}: {quoted_list(tree_only)}.")
    by_folded = {name.casefold(): name for name in alignment_only}
    # Fuzzy matching is slow, and a few names are enough to show what went wrong.
    for name in tree_only[:8]:
        if nearest := get_close_matches(name.casefold(), by_folded, n=1):
            sentences.append(f'Did you mean "{by_folded[nearest[0]]}" for "{name}"?')
            break
    else:
        exact = "Both must have exactly the same taxa."
        sentences.append("Add to the tree, or correct the names." if may_have_more else exact)
    return " ".join(sentences)
