import re
import subprocess
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.formats.trees import parse_tree
from phylosweep.formats.writing import format_alignment
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.disagreement.contrast import SupportedTree, collapsed, contrast
from phylosweep_core.disagreement.rivals import TIE, on_topology, reconciled
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.support.alrt import sh_alrt
from phylosweep_core.support.ml_bootstrap import resolved_splits
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.random import nonclock_tree
from phylosweep_core.trees.splits import rf_distance, splits
from phylosweep_core.trees.topology import canonical, on_taxa
from tests.core.sample_composites import infer
from tests.core.sample_data import simulated
from tests.core.test_ml_bootstrap import of_columns, searched
from tests.core.test_search import every_topology


def inner(tree):
    return sorted(splits(tree)[tree.n_taxa :])


def tree_of(text, taxa="abcdef"):
    return canonical(on_taxa(parse_tree(text, "the test"), tuple(taxa)))


def on(alignment, model, tree):
    tree = canonical(tree.with_lengths(np.full(tree.n_branches, 0.1)))
    return infer(alignment, parse_composite(model), None, tree)


def test_the_alrt_is_that_of_rivals_found_by_enumeration_and_fitted_afresh():
    alignment, _ = simulated("K80{3}", 6, 120, 3, 0.06)
    best, patterns, n = searched(alignment, "K80"), site_patterns(alignment), 4000
    tested = inner(best.fit.tree)
    [votes] = sh_alrt([(best, tested)], n, np.random.default_rng(1))
    resamples, expected = np.random.default_rng(2).integers(120, size=(n, 120)), {}
    for split in tested:
        trees = [
            t for t in every_topology(alignment.taxa) if set(tested) - set(splits(t)) == {split}
        ]
        fits = [best.fit, *(on(alignment, "K80", tree).fit for tree in trees)]
        sites = np.array([x.components[0].log_likelihoods(patterns) for x in fits])
        sites = sites[:, patterns.site_patterns]
        totals = sites.sum(axis=1)
        _, second, first = np.sort(sites[:, resamples].sum(axis=2) - totals[:, None], axis=0)
        expected[split] = np.mean(totals[0] - totals[1:].max() > first - second + 0.05)
    assert any(0.2 < each < 0.95 for each in expected.values())
    assert {s: each.mean() for s, each in votes.items()} == pytest.approx(expected, abs=0.03)


def test_the_alrt_is_near_iqtrees(iqtree, tmp_path):
    """IQ-TREE fits only five branches of a rival, so the values are close but not equal."""
    alignment, _ = simulated("K80{3}", 12, 150, 1, 0.04)
    best = searched(alignment, "JC")
    tested = sorted(resolved_splits(best.fit.tree, 150))
    [votes] = sh_alrt([(best, tested)], 10_000, np.random.default_rng(1))
    (tmp_path / "a").write_text(format_alignment(alignment, "fasta"))
    (tmp_path / "t").write_text(newick(best.fit.tree))
    options = "-s a -te t -m JC -alrt 10000 -seed 1 -T 1 -quiet -keep-ident"
    subprocess.run([iqtree, *options.split()], cwd=tmp_path, check=True)
    text = re.sub(r"\)([\d.]+):[^,)]+", r"):\1", (tmp_path / "a.treefile").read_text())
    labelled = tree_of(text, alignment.taxa)
    theirs = dict(zip(splits(labelled), labelled.branch_lengths / 100, strict=True))
    assert any(0.2 < theirs[split] < 0.95 for split in tested)
    assert [votes[s].mean() for s in tested] == pytest.approx([theirs[s] for s in tested], abs=0.03)


def test_models_meet_the_same_resamples():
    best = searched(simulated("K80{3}", 6, 120, 3, 0.06)[0], "K80")
    a, b = sh_alrt([(best, inner(best.fit.tree))] * 2, 250, np.random.default_rng(1))
    assert all(len(a[s]) == 250 and (a[s] == b[s]).all() for s in a)
    assert any(0 < each.mean() < 1 for each in a.values())


@pytest.mark.parametrize("unlucky", [0, 1])
def test_a_model_whose_search_failed_gets_the_better_tree(unlucky):
    alignment, _ = simulated("K80{3}", 9, 800, 2)
    models = ["K80", "HKY"]
    best = [searched(alignment, model) for model in models]
    found = list(best)
    wrong = nonclock_tree(9, 0.1, np.random.default_rng(0))
    found[unlucky] = on(alignment, models[unlucky], on_taxa(wrong, alignment.taxa))
    assert found[unlucky].fit.log_likelihood < best[unlucky].fit.log_likelihood - 20
    for mended, wanted in zip(reconciled(found), best, strict=True):
        assert mended.fit.log_likelihood == pytest.approx(wanted.fit.log_likelihood, abs=TIE)


def test_a_polytomy_is_resolved_alike_for_all_models():
    alignment = of_columns({"AAAAAA": 60, "CCCCCC": 60, "AAAGGG": 6, "TTTTCC": 5})
    trees = tree_of("((a,b),c,(d,(e,f)));"), tree_of("((a,c),b,(d,(e,f)));")
    found = reconciled([on(alignment, "JC", trees[0]), on(alignment, "K80", trees[1])])
    assert rf_distance(*trees) == 2 and rf_distance(*(each.fit.tree for each in found)) == 0
    kept = collapsed(found[0].fit.tree, resolved_splits(found[0].fit.tree, 131))
    assert rf_distance(kept, tree_of("(a,b,c,(d,(e,f)));")) == 0


def test_models_that_prefer_different_trees_keep_them():
    """Transitions favour one split, and fewer transversions, which K80 trusts more, another."""
    singles = {"GAAA": 30, "AGAA": 30, "AAGA": 30, "AAAG": 30}
    alignment = of_columns({"AAAA": 400, "CCCC": 400, **singles, "AAGG": 16, "ACAC": 12})
    a, b = reconciled([searched(alignment, "JC"), searched(alignment, "K80")])
    assert (inner(a.fit.tree), inner(b.fit.tree)) == ([0b1100], [0b1010])
    fresh = on(alignment, "JC", b.fit.tree).fit.log_likelihood
    assert on_topology(a, b).log_likelihood == pytest.approx(fresh, abs=0.01)
    assert fresh < a.fit.log_likelihood - 1


def voted(text, *counts, n=100):
    tree = tree_of(text)
    return SupportedTree(
        tree, {s: np.arange(n) < count for s, count in zip(inner(tree), counts, strict=True)}
    )


def test_a_slight_or_uncertain_step_across_the_threshold_is_no_difference():
    def n_only(a, b, n):
        found = contrast(*(voted("(a,b,c,d,(e,f));", x, n=n) for x in (a, b)), 0.8)
        assert found.n_shared + len(found.only["a"]) == 1
        return len(found.only["a"])

    assert [n_only(8100, 7900, 10_000), n_only(8, 7, 10), n_only(800, 700, 1000)] == [0, 0, 1]


@given(st.integers(0, 10**6), st.integers(4, 8))
def test_the_contrast_is_that_of_sets_of_names(seed, n_taxa):
    rng = np.random.default_rng(seed)
    trees = [nonclock_tree(n_taxa, 0.1, rng) for _ in "ab"]
    trees = [canonical(on_taxa(tree, sorted(tree.taxa))) for tree in trees]
    a, b = (
        SupportedTree(t, {s: rng.random(400) < rng.choice([0.3, 0.98]) for s in inner(t)})
        for t in trees
    )
    found, everyone = contrast(a, b, 0.8), set(range(n_taxa))
    strong = [{s for s, votes in x.votes.items() if votes.mean() >= 0.8} for x in (a, b)]
    assert {each.split for each in found.only["a"]} == strong[0] - strong[1]
    assert {each.split for each in found.only["b"]} == strong[1] - strong[0]
    assert found.n_shared == len(strong[0] & strong[1])

    def sides(split):
        side = {tip for tip in everyone if split >> tip & 1}
        return side, everyone - side

    assert found.conflicting == {
        split
        for pair in combinations(strong[0] | strong[1], 2)
        if all(x & y for x in sides(pair[0]) for y in sides(pair[1]))
        for split in pair
    }
    none = np.zeros(400)
    changes = {s: 1.0 * b.votes.get(s, none) - a.votes.get(s, none) for s in {*a.votes, *b.votes}}
    assert found.largest.size == pytest.approx(max(abs(x.mean()) for x in changes.values()))
    assert found.largest.mcse == pytest.approx(changes[found.largest.split].std() / 20)
