import dendropy
import numpy as np
import pytest
from dendropy.calculate import treecompare

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.splits import branch_score, rf_distance, splits
from phylosweep_core.trees.topology import canonical, on_taxa, unrooted
from tests.core.sample_trees import ladder, read_dendropy, read_tree, untidy_tree


def test_a_split_is_the_side_without_tip_0():
    assert splits(read_tree("((a,b),c,(d,e));")) == [0b11110, 2, 4, 8, 16, 0b11100, 0b11000]


def test_distances_equal_dendropys():
    rng = np.random.default_rng(1)
    for n_taxa in [4, 5, 6, 70] * 5:
        a, b = untidy_tree(n_taxa, rng), untidy_tree(n_taxa, rng)
        b = on_taxa(b, b.taxa[::-1])
        namespace = dendropy.TaxonNamespace()
        theirs = [read_dendropy(newick(unrooted(tree)), namespace) for tree in (a, b)]
        assert rf_distance(a, b) == treecompare.symmetric_difference(*theirs)
        assert branch_score(a, b) == pytest.approx(treecompare.euclidean_distance(*theirs))


def test_the_root_makes_no_difference():
    tree = ladder(2000)
    assert rf_distance(tree, canonical(tree)) == 0
    assert branch_score(tree, canonical(tree)) == 0


def test_trees_of_different_taxa_are_refused():
    with pytest.raises(PhylosweepError, match='Missing from the second tree: "c"'):
        rf_distance(read_tree("(a,b,c);"), read_tree("(a,b,d);"))
