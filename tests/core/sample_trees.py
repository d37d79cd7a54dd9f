"""Trees for tests, built and measured without the package's own tree code."""

import dendropy
import numpy as np

from phylosweep_core.trees.tree import Tree


def read_dendropy(text, namespace=None):
    return dendropy.Tree.get(
        data=text, schema="newick", preserve_underscores=True, taxon_namespace=namespace
    )


def read_tree(text):
    nodes = sorted(read_dendropy(text).postorder_node_iter(), key=lambda node: node.is_internal())
    return Tree(
        tuple(node.taxon.label for node in nodes if node.is_leaf()),
        np.array([nodes.index(node.parent_node) for node in nodes[:-1]]),
        np.array([node.edge.length for node in nodes[:-1]], dtype=float),
    )


def untidy_tree(n_taxa, rng):
    """A random tree in which a node may have one, two or three children."""
    parents, tops = {}, list(range(n_taxa))
    while len(tops) > 1 or rng.random() < 0.3:
        rng.shuffle(tops)
        node, n_children = max(tops) + 1, rng.choice([1, 2, 2, 2, 3])
        parents |= dict.fromkeys(tops[:n_children], node)
        tops = [*tops[n_children:], node]
    taxa = tuple(f"x{tip}" for tip in range(n_taxa))
    lengths = rng.uniform(0.01, 1, len(parents))
    return Tree(taxa, np.array([parents[node] for node in range(len(parents))]), lengths)


def ladder(n_taxa):
    parents = np.array([n_taxa, *range(n_taxa, 2 * n_taxa - 1), *range(n_taxa + 1, 2 * n_taxa - 1)])
    return Tree(tuple(f"x{tip}" for tip in range(n_taxa)), parents, np.full(len(parents), 0.01))


def path_lengths(tree):
    """(taxa, taxa): a branch is on a path if exactly one of the two tips is below it."""
    below = np.eye(tree.root + 1, tree.n_taxa)
    for node, parent in enumerate(tree.parents):
        below[parent] += below[node]
    one_way = (below[:-1].T * tree.branch_lengths) @ (1 - below[:-1])
    return one_way + one_way.T


def assert_well_formed(tree):
    assert tree.parents.dtype == np.intp
    assert tree.branch_lengths.shape == tree.parents.shape
    assert (tree.parents > np.arange(tree.root)).all()
    assert set(tree.parents.tolist()) == set(range(tree.n_taxa, tree.root + 1))
