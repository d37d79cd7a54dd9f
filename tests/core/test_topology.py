import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.topology import canonical, on_taxa, unrooted
from phylosweep_core.trees.tree import Tree
from tests.core.sample_trees import (
    assert_well_formed,
    ladder,
    path_lengths,
    read_tree,
    untidy_tree,
)


def redrawn(tree, rng):
    """The same tree, hung from a random inner node and with its inner nodes in a random order."""
    edges = {node: {} for node in range(tree.root + 1)}
    for node, parent in enumerate(tree.parents):
        edges[node][parent] = edges[parent][node] = tree.branch_lengths[node]
    inner, above = [], {}
    frontier = [rng.integers(tree.n_taxa, tree.root + 1)]
    while frontier:
        inner.append(node := frontier.pop(rng.integers(len(frontier))))
        children = [each for each in edges[node] if each not in inner]
        above |= dict.fromkeys(children, node)
        frontier += [each for each in children if each >= tree.n_taxa]
    order = [*range(tree.n_taxa), *inner[::-1]]
    return Tree(
        tree.taxa,
        np.array([order.index(above[node]) for node in order[:-1]]),
        np.array([edges[node][above[node]] for node in order[:-1]]),
    )


def star(*taxa):
    return Tree(taxa, np.full(len(taxa), len(taxa)), np.arange(1.0, len(taxa) + 1))


@pytest.mark.parametrize("redraw", [unrooted, canonical])
def test_only_nodes_of_two_branches_are_lost(redraw):
    rng = np.random.default_rng(1)
    for n_taxa in [3, 4, 5, 9, 20] * 20:
        tree = untidy_tree(n_taxa, rng)
        result = redraw(tree)
        assert_well_formed(result)
        assert len(result.children[-1]) >= 3
        assert min(map(len, result.children[n_taxa:])) >= 2
        assert_allclose(path_lengths(result), path_lengths(tree))


def test_two_taxa_keep_their_root():
    assert newick(canonical(read_tree("(((a:1):2,b:4):8);"))) == "(a:3,b:4);"


def test_every_drawing_has_the_same_canonical_arrays():
    rng = np.random.default_rng(2)
    for n_taxa in [3, 4, 5, 6, 12, 25] * 20:
        tree = unrooted(untidy_tree(n_taxa, rng))
        first, second = canonical(tree), canonical(redrawn(tree, rng))
        assert_array_equal(first.parents, second.parents)
        assert_array_equal(first.branch_lengths, second.branch_lengths)


def test_of_two_centers_the_root_is_the_one_nearer_to_tip_0():
    tree = canonical(on_taxa(read_tree("((a,b),c,d);"), "acdb"))
    assert newick(tree) == "(a,b,(c,d));"


def test_a_long_ladder_hangs_from_its_middle():
    tree = canonical(ladder(2000))
    assert_well_formed(tree)
    depths = np.zeros(tree.root + 1)
    for node in reversed(range(tree.root)):
        depths[node] = depths[tree.parents[node]] + 1
    assert depths.max() == 1000


def test_reordering_the_taxa_reorders_the_distances():
    rng = np.random.default_rng(3)
    tree, order = untidy_tree(9, rng), rng.permutation(9)
    result = on_taxa(tree, [tree.taxa[tip] for tip in order])
    assert_allclose(path_lengths(result), path_lengths(tree)[np.ix_(order, order)])


def test_exact_names_match_before_underscores_match_spaces():
    tree = on_taxa(star("a_b", "a b", "c_d", "e f"), ["e_f", "c d", "a b", "a_b"])
    assert tree.taxa == ("e_f", "c d", "a b", "a_b")
    assert tree.branch_lengths.tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("in_tree", "aligned", "message"),
    [
        (["a_b c", "a b_c", "x"], ["a b c", "a_b_c", "x"], 'from t.nwk: "a b c", "a_b_c"'),
        (["Homo", "Pan", "Gorila"], ["Homo", "Pan", "Gorilla"], 'mean "Gorilla" for "Gorila"'),
        (["a", "b", "c", "d"], ["a", "b", "c"], 'differ. Missing from a.fasta: "d"'),
        (["a", "b", "c"], ["a", "b", "c", "d"], 'differ. Missing from t.nwk: "d"'),
        (["a", "b", "a"], ["a", "b"], 'more than one "a" in t.nwk'),
    ],
)
def test_taxa_that_do_not_match_are_named(in_tree, aligned, message):
    with pytest.raises(PhylosweepError, match=message):
        on_taxa(star(*in_tree), aligned, "t.nwk", "a.fasta")
