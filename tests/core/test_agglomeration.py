import io
import subprocess
from itertools import combinations

import numpy as np
import pytest
from Bio import Phylo
from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor
from numpy.testing import assert_allclose, assert_array_equal

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.nj import neighbor_joining
from phylosweep_core.trees.random import nonclock_tree
from phylosweep_core.trees.splits import branch_score, rf_distance
from phylosweep_core.trees.topology import canonical, on_taxa
from tests.core.sample_trees import assert_well_formed, path_lengths, read_tree

both_methods = pytest.mark.parametrize("method", [neighbor_joining, bionj])


def noisy_distances(n_taxa, rng):
    tree = nonclock_tree(n_taxa, 0.1, rng)
    noise = np.triu(rng.normal(0, 0.15, (n_taxa, n_taxa)), 1)
    return path_lengths(tree) * np.exp(noise + noise.T), tree.taxa


def naive_bionj(distances, taxa):
    """The Newick text of each tree that the tie between the last two joins allows."""
    d = {(a, b): distances[i, j] for i, a in enumerate(taxa) for j, b in enumerate(taxa)}
    v = dict(d)

    def finish(left):
        n = len(left)
        total = {a: sum(d[a, b] for b in left) for a in left}
        if n == 3:
            tops = (f"{a}:{max(total[a] - sum(total.values()) / 4, 0)}" for a in left)
            return [f"({','.join(tops)});"]
        q = {(a, b): (n - 2) * d[a, b] - total[a] - total[b] for a, b in combinations(left, 2)}
        texts = []
        for a, b in sorted(q, key=q.get)[: 2 if n == 4 else 1]:
            rest = [k for k in left if k not in (a, b)]
            to_a = d[a, b] / 2 + (total[a] - total[b]) / (2 * (n - 2))
            to_b = d[a, b] - to_a
            w = 0.5 + sum(v[b, k] - v[a, k] for k in rest) / (2 * (n - 2) * v[a, b])
            w = min(max(w, 0), 1)
            u = f"({a}:{max(to_a, 0)},{b}:{max(to_b, 0)})"
            d[u, u] = 0
            for k in rest:
                d[u, k] = d[k, u] = w * (d[a, k] - to_a) + (1 - w) * (d[b, k] - to_b)
                v[u, k] = v[k, u] = w * v[a, k] + (1 - w) * v[b, k] - w * (1 - w) * v[a, b]
            texts += finish([*rest, u])
        return texts

    return finish(list(taxa))


@both_methods
@pytest.mark.parametrize("n_taxa", [3, 4, 5, 30, 300])
def test_additive_distances_give_their_tree(method, n_taxa):
    tree = nonclock_tree(n_taxa, 0.1, np.random.default_rng(n_taxa))
    result = method(path_lengths(tree), tree.taxa)
    assert_well_formed(result)
    assert rf_distance(result, tree) == 0
    assert branch_score(result, tree) < 1e-10


@pytest.mark.parametrize("seed", range(5))
def test_neighbor_joining_equals_biopythons(seed):
    distances, taxa = noisy_distances(15, np.random.default_rng(seed))
    triangle = [row[: i + 1] for i, row in enumerate(distances.tolist())]
    theirs, text = DistanceTreeConstructor().nj(DistanceMatrix(list(taxa), triangle)), io.StringIO()
    Phylo.write(theirs, text, "newick", format_branch_length="%.14f")
    expected = read_tree(text.getvalue())
    expected = expected.with_lengths(np.maximum(expected.branch_lengths, 0))
    assert branch_score(neighbor_joining(distances, taxa), expected) < 1e-10


@pytest.mark.parametrize("seed", range(5))
def test_bionj_equals_its_naive_twin(seed):
    distances, taxa = noisy_distances(15, np.random.default_rng(seed))
    result = bionj(distances, taxa)
    assert min(branch_score(result, read_tree(t)) for t in naive_bionj(distances, taxa)) < 1e-10


def test_bionj_equals_iqtrees(iqtree, public_data, tmp_path):
    alignment, prefix = public_data / "Laurasiatherian.fasta", tmp_path / "run"
    options = ["-m", "JC", "-t", "BIONJ", "-n", "0", "-nt", "1", "-seed", "1", "-quiet"]
    subprocess.run([iqtree, "-s", alignment, "-pre", prefix, *options], check=True)
    rows = [line.split() for line in prefix.with_suffix(".mldist").read_text().splitlines()[1:]]
    distances, taxa = np.array([row[1:] for row in rows], dtype=float), [row[0] for row in rows]
    theirs = read_tree(prefix.with_suffix(".bionj").read_text())
    assert rf_distance(bionj(distances, taxa), theirs) == 0
    assert branch_score(bionj(distances, taxa), theirs) < 1e-4
    assert branch_score(neighbor_joining(distances, taxa), theirs) > 1e-3


@both_methods
def test_the_order_of_the_rows_decides_no_tie(method):
    rng = np.random.default_rng(1)
    distances = np.triu(rng.integers(0, 3, (12, 12)), 1) / 10
    distances += distances.T
    taxa, order = list("abcdefghijkl"), rng.permutation(12)
    first = canonical(method(distances, taxa))
    shuffled = method(distances[np.ix_(order, order)], [taxa[row] for row in order])
    assert newick(canonical(on_taxa(shuffled, taxa))) == newick(first)
    assert first.branch_lengths.min() == 0


@both_methods
def test_identical_sequences_give_a_binary_tree_of_no_length(method):
    assert_array_equal(method(np.zeros((6, 6)), "abcdef").branch_lengths, np.zeros(9))


@both_methods
def test_the_distances_are_not_overwritten(method):
    distances, taxa = noisy_distances(6, np.random.default_rng(1))
    before = distances.copy()
    method(distances, taxa)
    assert_allclose(distances, before, rtol=0)


@pytest.mark.parametrize(
    ("distances", "taxa", "message"),
    [
        (np.zeros((1, 1)), "a", "at least 2 taxa, not 1"),
        (np.zeros((3, 3)), "abcd", "4 taxa need"),
        (np.where(np.eye(3), 0, np.nan), "abc", "finite"),
        (np.triu(np.ones((3, 3)), 1), "abc", "symmetric"),
    ],
)
def test_bad_distances_are_refused(distances, taxa, message):
    with pytest.raises(PhylosweepError, match=message):
        bionj(distances, taxa)
