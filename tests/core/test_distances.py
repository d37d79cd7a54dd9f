from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.imputation import impute_distances
from phylosweep_core.trees.random import nonclock_tree
from tests.core.sample_trees import ladder, path_lengths, read_tree


def distances_of(codes, alphabet=DNA):
    taxa = tuple(map(str, range(len(codes))))
    return pairwise_distances(site_patterns(Alignment(taxa, np.uint8(codes), alphabet)))


def encoded(*sequences):
    return [[DNA.symbols.index(symbol) for symbol in sequence] for sequence in sequences]


@pytest.mark.parametrize("alphabet", [DNA, PROTEIN], ids=["dna", "protein"])
def test_the_textbook_formula_with_pairwise_deletion(alphabet, monkeypatch):
    monkeypatch.setattr("phylosweep_core.trees.distances._CHUNK_SIZE", 1000)
    rng, k = np.random.default_rng(1), alphabet.n_states
    ancestor, changed = rng.integers(k, size=500), rng.integers(k, size=(6, 500))
    codes = np.where(rng.random((6, 500)) < 0.3, changed, ancestor)
    codes[rng.random(codes.shape) < 0.2] = alphabet.missing
    expected = np.zeros((6, 6))
    for i, j in combinations(range(6), 2):
        p = np.mean([a != b for a, b in zip(codes[i], codes[j], strict=True) if max(a, b) < k])
        expected[i, j] = expected[j, i] = -(k - 1) / k * np.log(1 - k / (k - 1) * p)
    assert_allclose(distances_of(codes, alphabet), expected, rtol=1e-12)


def test_compatible_sequences_are_at_distance_zero():
    assert not distances_of(encoded("ACGTRYBAC-", "ACGTRYBAC-", "RSKWACSVHT")).any()


@pytest.mark.parametrize("recoded", [("ACGT", "RYRY"), ("RYRY", "RYRY"), ("ABBB", "MMKK")])
def test_ambiguous_characters_still_measure_the_distance(recoded):
    # These counts of each pair of bases are exactly those expected at a distance of 0.75 ln 2.
    pairs = [(a, b) for a in range(4) for b in range(4)] * 100 + [(a, a) for a in range(4)] * 400
    rows = ([symbols[pair[row]] for pair in pairs] for row, symbols in enumerate(recoded))
    distance = distances_of(encoded(*rows))[0, 1]
    if recoded[0] == "ABBB":
        # Sets that overlap without nesting are the one case that is overestimated.
        assert 0.75 * np.log(2) < distance < 1
    else:
        assert distance == pytest.approx(0.75 * np.log(2))


@pytest.mark.parametrize(("n_sites", "expected"), [(10, 1.3), (1000, 3.0), (100_000, 4.7)])
def test_saturated_pairs_get_the_largest_measurable_distance(n_sites, expected):
    assert distances_of([[0] * n_sites, [1] * n_sites])[0, 1] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    "sequences",
    [("--", "--", "--"), ("A-", "-C", "--"), ("AC--", "AG--", "--TT", "--TA", "----"), ("A",)],
)
def test_distances_are_finite_without_overlap(sequences):
    distances = distances_of(encoded(*sequences))
    assert np.isfinite(distances).all()
    assert (distances == distances.T).all()
    assert ((distances > 0) == ~np.eye(len(sequences), dtype=bool)).all()


def test_missing_distances_follow_from_the_others():
    tree = read_tree("((a:1,b:2):3,(c:4,d:1):2,(e:5,f:3):1);")
    distances = path_lengths(tree)
    distances[[0, 2, 1, 5], [2, 0, 5, 1]] = np.nan
    assert_allclose(impute_distances(distances), path_lengths(tree))


def test_a_chain_of_overlaps_links_its_two_ends():
    expected = path_lengths(ladder(20))
    apart = abs(np.subtract.outer(range(20), range(20)))
    assert_allclose(impute_distances(np.where(apart > 3, np.nan, expected)), expected)


def test_sequences_of_gaps_leave_the_rest_of_the_tree_alone():
    tree = nonclock_tree(20, 0.1, np.random.default_rng(2))
    distances = np.pad(path_lengths(tree), (0, 2), constant_values=np.nan)
    np.fill_diagonal(distances, 0)
    result = bionj(impute_distances(distances), (*tree.taxa, "gaps", "more gaps"))
    assert_allclose(path_lengths(result)[:20, :20], path_lengths(tree))
