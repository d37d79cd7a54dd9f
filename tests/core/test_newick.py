from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.topology import on_taxa
from tests.core.sample_trees import ladder, path_lengths, read_tree, untidy_tree


def test_dendropy_reads_back_the_tree():
    rng = np.random.default_rng(1)
    tree = untidy_tree(30, rng)
    tree = tree.with_lengths(10 ** rng.uniform(-8, 1, tree.n_branches))
    result = on_taxa(read_tree(newick(tree)), tree.taxa)
    assert_allclose(path_lengths(result), path_lengths(tree), rtol=1e-9)


@pytest.mark.parametrize("character", "_ \t()[]{}'\":;,=\\|/é")
def test_names_read_back_exactly(character):
    taxa = (f"a{character}b", f"{character}c", f"d{character}")
    assert read_tree(newick(replace(read_tree("(a,b,c);"), taxa=taxa))).taxa == taxa


def test_lengths_are_left_out_when_unknown_or_unwanted():
    tree = read_tree("(a_1:0.5,b,(c:0,d:1e-6):2);")
    assert newick(tree) == "(a_1:0.5,b,(c:0,d:1e-06):2);"
    assert newick(tree, lengths=False) == "(a_1,b,(c,d));"


def test_a_long_ladder_is_written():
    assert newick(ladder(2000)).count("(") == 1999
