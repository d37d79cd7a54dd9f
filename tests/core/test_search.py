from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.fitting.fitter import fit_models
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.parsimony.starts import addition_trees, swapped_trees
from phylosweep_core.search import spr
from phylosweep_core.search.climbing import QUICK, Climber
from phylosweep_core.search.messages import Messages
from phylosweep_core.search.shaking import shaken_splits
from phylosweep_core.search.thinning import thinned
from phylosweep_core.trees.directions import Directions
from phylosweep_core.trees.random import nonclock_tree
from phylosweep_core.trees.splits import rf_distance, splits, tree_of_splits
from phylosweep_core.trees.topology import canonical, pruned
from tests.core.sample_composites import LIU_MODELS, infer, partition, two_blocks
from tests.core.sample_data import GTR, simulated

seeds = st.integers(0, 2**32)


def random_tree(n_taxa, seed):
    return canonical(nonclock_tree(n_taxa, 0.1, np.random.default_rng(seed)))


def every_topology(taxa):
    """By adding each tip to every branch in turn, as sets of splits."""
    trees = [{0b010, 0b100, 0b110}]
    for tip in (1 << number for number in range(3, len(taxa))):
        trees = [
            {split | tip if split & branch == branch else split for split in tree} | {branch, tip}
            for tree in trees
            for branch in tree
        ]
    return [tree_of_splits(taxa, each) for each in trees]


@given(seeds, st.integers(3, 80))
def test_a_tree_comes_back_from_its_splits(seed, n_taxa):
    tree = random_tree(n_taxa, seed)
    assert tree_of_splits(tree.taxa, splits(tree)[::-1]).parents.tolist() == tree.parents.tolist()


def all_moves(inferred):
    estimator, estimate = inferred.estimator, inferred.estimate
    directions = Directions(estimate.tree)
    messages = Messages(
        estimator.patterns, directions, *estimator.components(estimate), estimate.lengths
    )
    subtrees = np.flatnonzero(directions.heads >= estimate.tree.n_taxa)
    return directions, spr.promising_moves(
        messages, directions, subtrees, spr.Effort(1e9, 1e9, 1e9)
    )


@pytest.mark.parametrize(
    "model", [parse_composite("HKY+I+G4"), *LIU_MODELS, partition("JC+I,K80+G4", "equal")], ids=str
)
def test_moves_reach_every_spr_neighbour_and_score_what_the_kernel_finds(model):
    alignment, blocks, _ = two_blocks(seed=1, n_taxa=7, n_sites=150)
    inferred = infer(alignment, model, blocks, random_tree(7, seed=2))
    directions, moves = all_moves(inferred)
    neighbours = set()
    for number, move in enumerate(moves):
        lengths = inferred.estimate.lengths_by_split()
        spr.apply(move, directions, lengths)
        neighbours.add(frozenset(lengths))
        if number % 5 == 0:
            unfitted = inferred.estimator.moved(inferred.estimate, lengths, tolerance=np.inf)
            gain = unfitted.log_likelihood - inferred.estimate.log_likelihood
            # A score may promise up to half a log unit beyond what its lengths reach.
            assert gain - 0.01 < move.gain < gain + 0.51
    assert len(neighbours) == 2 * (7 - 3) * (2 * 7 - 7)


def test_independent_moves_can_be_made_together_in_any_order():
    alignment, _ = simulated("JC", 24, 60, seed=3)
    inferred = infer(alignment, parse_composite("JC"), None, random_tree(24, seed=4))
    directions, moves = all_moves(inferred)
    together, results = [*spr.independent(moves, directions)], []
    for order in (together, together[::-1]):
        lengths = inferred.estimate.lengths_by_split()
        for move in order:
            spr.apply(move, directions, lengths)
        results.append(set(lengths))
    assert len(together) > 2
    assert results[0] == results[1] == set(splits(tree_of_splits(alignment.taxa, results[0])))


@pytest.mark.parametrize(("model", "seed"), [("HKY+G4", 1), ("JC", 2), ("LG", 3), ("K80+I", 4)])
def test_the_search_finds_the_best_of_all_topologies(model, seed):
    truth = "WAG" if model == "LG" else GTR
    alignment, _ = simulated(truth, 6, 80, seed)
    patterns, model = site_patterns(alignment), parse_composite(model)
    trees = every_topology(alignment.taxa)
    heights = [fit_models(patterns, tree, model.models)[0].log_likelihood for tree in trees]
    found = infer(alignment, model, None, trees[np.argmin(heights)], search=True).fit
    assert len({tuple(tree.parents) for tree in trees}) == 105
    assert found.log_likelihood > max(heights) - 0.03


@pytest.mark.parametrize("model", [parse_composite("GTR+G4"), *LIU_MODELS], ids=str)
def test_from_a_random_tree_every_model_finds_the_true_one(model):
    alignment, blocks, truth = two_blocks(seed=5, n_taxa=14)
    found = infer(alignment, model, blocks, random_tree(14, seed=6), search=True).fit
    assert rf_distance(found.tree, truth[0].tree) == 0


def test_fusing_takes_the_better_side_of_each_difference():
    alignment, _, truth = two_blocks(seed=7, n_taxa=20, scale=1)
    true = infer(alignment, parse_composite("GTR"), None, truth[0].tree)
    directions, spoiled = Directions(true.estimate.tree), []
    inner = [2 * b for b in range(20, truth[0].tree.n_branches)]
    swaps = [
        spr.Move(
            0, directions.feeders[d ^ 1, 0], [d, directions.feeders[d, 0]], np.full((3, 1), 0.05)
        )
        for d in inner
    ]
    for move in [*spr.independent(swaps, directions)][:2]:
        lengths = true.estimate.lengths_by_split()
        spr.apply(move, directions, lengths)
        spoiled.append(true.estimator.moved(true.estimate, lengths, 0.01))
    assert [rf_distance(each.tree, truth[0].tree) for each in spoiled] == [2, 2]
    assert rf_distance(Climber(true.estimator, QUICK).fuse(*spoiled).tree, truth[0].tree) == 0


@pytest.mark.parametrize("rows", [[0] * 6, [0, 0, 0, 1, 1, 2], [0, 1, 2], [0, 1, 2, 3]])
@pytest.mark.parametrize("model", ["GTR+I+G4", "HKY*H2"])
def test_data_with_little_to_say_end_the_search(rows, model):
    alignment, _ = simulated("JC", len(rows), 80, seed=8)
    alignment = replace(alignment, codes=alignment.codes[rows])
    fit = infer(alignment, parse_composite(model), None, random_tree(len(rows), 9), search=True).fit
    assert fit.converged and np.isfinite(fit.log_likelihood)


@given(seeds, st.sampled_from([DNA, PROTEIN]))
def test_stepwise_addition_recovers_a_tree_from_characters_with_no_conflict(seed, alphabet):
    tree, rng = random_tree(15, seed), np.random.default_rng(seed)
    sides = np.array([[split >> tip & 1 for split in splits(tree)] for tip in range(15)])
    states = np.array([rng.choice(alphabet.n_states, 2, replace=False) for _ in sides.T])
    codes = states[np.arange(len(states)), sides].astype(np.uint8)
    alignment = replace(simulated("JC", 15, 1, 1)[0], codes=codes, alphabet=alphabet)
    assert rf_distance(next(addition_trees(site_patterns(alignment), rng)), tree) == 0
    # A swapped tree misses some of the sites, so each is repeated.
    repeated = site_patterns(replace(alignment, codes=codes.repeat(12, axis=1)))
    assert rf_distance(next(swapped_trees(repeated, rng)), tree) == 0


@given(seeds, st.integers(4, 30))
def test_shaking_gives_a_binary_tree(seed, n_taxa):
    tree = random_tree(n_taxa, seed)
    shaken = shaken_splits(tree, np.random.default_rng(seed))
    assert sorted(splits(tree_of_splits(tree.taxa, shaken))) == sorted(set(shaken))
    assert len(shaken) == 2 * n_taxa - 3


def test_shaking_reaches_every_neighbour():
    tree, rng = random_tree(4, seed=1), np.random.default_rng(1)
    reached = {shaken_splits(tree, rng)[4] for _ in range(30)}
    assert reached == {0b0110, 0b1010, 0b1100} - set(splits(tree))


def test_thinning_constant_patterns_hardly_changes_a_move_s_score():
    alignment, _ = simulated("HKY{4}+F{0.3,0.2,0.2,0.3}+I{0.7}", 14, 1500, seed=10)
    is_gap = np.random.default_rng(10).random(alignment.codes.shape) < 0.15
    alignment = replace(alignment, codes=np.where(is_gap, DNA.missing, alignment.codes))
    inferred = infer(alignment, parse_composite("HKY+I"), None, random_tree(14, 11), search=True)
    estimate, patterns = inferred.estimate, inferred.estimator.patterns
    directions, gains = Directions(estimate.tree), []
    for each in patterns, thinned(patterns):
        components, rates = inferred.estimator.components(estimate)
        messages = Messages(each, directions, components, rates, estimate.lengths)
        subtrees = np.flatnonzero(directions.heads >= 14)
        moves = spr.promising_moves(messages, directions, subtrees, spr.Effort(30, 30, 20))
        gains.append({(move.subtree, *move.path): move.gain for move in moves})
    n_variable = (~patterns.constant_states.any(axis=1)).sum()
    assert n_variable < each.n_patterns <= 1.25 * n_variable < patterns.n_patterns
    assert each.weights.sum() == pytest.approx(1500)
    errors = [gains[0][move] - gains[1][move] for move in gains[0].keys() & gains[1].keys()]
    assert len(errors) > 10 and np.abs(errors).mean() < 0.3


@given(seeds)
def test_pruning_keeps_the_distances_among_the_other_tips(seed):
    tree = random_tree(9, seed)
    smaller = pruned(tree, [0, 4, 8])

    def distance(tree, a, b):
        pair = 1 << tree.taxa.index(a) | 1 << tree.taxa.index(b)
        return tree.branch_lengths[
            [(split & pair).bit_count() == 1 for split in splits(tree)]
        ].sum()

    assert smaller.n_branches == 9
    for other in smaller.taxa[1:]:
        assert distance(smaller, "t2", other) == pytest.approx(distance(tree, "t2", other))
