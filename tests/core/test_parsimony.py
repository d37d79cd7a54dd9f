import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from phylosweep.formats.alignments import read_alignment
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.parsimony import fitch, tbr
from phylosweep_core.parsimony.addition import add_taxa
from phylosweep_core.parsimony.characters import Characters
from phylosweep_core.parsimony.forest import Forest
from phylosweep_core.parsimony.informative import (
    informative_patterns,
    n_informative_sites,
    step_limits,
)
from phylosweep_core.parsimony.shortest import shortest_trees
from phylosweep_core.parsimony.states import shared_states
from phylosweep_core.parsimony.swapping import Swapper
from phylosweep_core.trees.splits import splits
from tests.core import naive_parsimony as naive
from tests.core.naive_parsimony import patterns_of, random_patterns

seeds = st.integers(0, 2**32)
alphabets = st.sampled_from([DNA, PROTEIN])


def tips_of(patterns, n_trees):
    sites = np.arange(patterns.n_patterns).repeat(patterns.weights.astype(int))
    states = patterns.alphabet.allowed_states.T[:, patterns.codes] > 0
    return fitch.packed(states, [sites] * n_trees)


def random_links(n_taxa, n_trees, rng):
    """With no data every branch ties."""
    return add_taxa(tips_of(patterns_of(*"-" * n_taxa), n_trees), [rng] * n_trees)


def masks(n_taxa):
    return [1 << tip for tip in range(n_taxa)]


def topology(tree, n_taxa):
    return frozenset(naive.inner_splits(tree, n_taxa).values())


def inner(tree):
    return frozenset(splits(tree)[tree.n_taxa :])


@given(seeds, alphabets, st.integers(4, 12), st.sampled_from([1, 7, 64, 65, 150, 300]))
def test_lengths_and_supported_branches_match_sankoffs(seed, alphabet, n_taxa, n_sites):
    rng = np.random.default_rng(seed)
    patterns, links = random_patterns(rng, n_taxa, n_sites, alphabet), random_links(n_taxa, 2, rng)
    forest = Forest(tips_of(patterns, 2), links)
    supported = forest.supported.reshape(2, -1)
    for row, tree in enumerate(map(naive.tree_of_links, links.tolist())):
        assert forest.lengths[row] == naive.length(tree, patterns)
        kept = set(forest.splits(masks(n_taxa))[row, supported[row]]) & topology(tree, n_taxa)
        assert kept == naive.supported_splits(tree, patterns)


@given(seeds, alphabets, st.integers(4, 6))
@settings(max_examples=20)
def test_informative_sites_are_those_whose_length_depends_on_the_tree(seed, alphabet, n_taxa):
    rng = np.random.default_rng(seed)
    symbols = [alphabet.symbols.index(s) for s in "DNEQILBZJ-"] if alphabet is PROTEIN else 15
    patterns = naive.coded(rng.choice(symbols, (n_taxa, 300)), alphabet)
    lengths = np.array([naive.site_lengths(tree, patterns) for tree in naive.all_trees(n_taxa)])
    fewest, most = step_limits(patterns)
    assert (fewest == lengths.min(axis=0)).all()
    assert (most == naive.site_lengths([(n_taxa, tip) for tip in range(n_taxa)], patterns)).all()
    assert (informative_patterns(patterns) == (np.ptp(lengths, axis=0) > 0)).all()


@pytest.mark.parametrize(
    ("site", "n"), [("AACC", 1), ("RRYY", 1), ("ARCY", 1), ("AARR", 0), ("AA--", 0), ("AACG", 0)]
)
def test_ambiguity_can_make_or_unmake_an_informative_site(site, n):
    assert n_informative_sites(patterns_of(*(symbol * 3 for symbol in site))) == 3 * n


@given(seeds, alphabets, st.sampled_from([-1000, -2, 0, 1]), st.booleans())
@settings(max_examples=20)
def test_tbr_gives_every_neighbour_that_gains_enough(seed, alphabet, least_gain, in_pieces):
    rng, n_taxa = np.random.default_rng(seed), 10
    patterns = random_patterns(rng, n_taxa, 70, alphabet)
    tips = tips_of(patterns, 2)
    # The bound rules out most on a good tree, and there is most to find on a random one.
    links = np.vstack([add_taxa(tips[:, :1], [rng]), random_links(n_taxa, 1, rng)])
    forest, swapper = Forest(tips, links), Swapper(tips, masks(n_taxa))
    found = [{}, {}]
    with pytest.MonkeyPatch.context() as patch:
        if in_pieces:
            patch.setattr(tbr, "SCAN_BYTES", 20_000)
            patch.setattr(tbr, "_MAX_PAIRS", 10)
            patch.setattr(fitch, "_TILE_BYTES", 1000)
        for moves in tbr.tbr_moves(forest, np.full(2, least_gain)):
            for gain, *slots in zip(moves.gains, moves.cuts, moves.near, moves.far, strict=True):
                row = slots[0] // forest.size
                slots = [s if s == tbr.STAY else s % forest.size for s in slots]
                moved = swapper.moved(links[row].tolist(), [(gain, *slots)])
                found[row].setdefault(naive.nested(naive.tree_of_links(moved)), set()).add(gain)
    for row, tree in enumerate(map(naive.tree_of_links, links.tolist())):
        others = {naive.nested(other): other for other in naive.tbr_trees(tree)}
        del others[naive.nested(tree)]
        own = naive.length(tree, patterns)
        gains = {key: own - naive.length(other, patterns) for key, other in others.items()}
        assert found[row] == {key: {gain} for key, gain in gains.items() if gain >= least_gain}


@given(seeds)
@settings(max_examples=8)
def test_no_tbr_move_shortens_a_tree_that_a_search_ends_with(seed):
    rng = np.random.default_rng(seed)
    patterns = naive.coded(rng.integers(4, size=(12, 25)))
    characters = Characters(patterns)
    (search,) = characters.search([characters.counts], [rng], 2)
    length = search.length + characters.fixed_changes @ characters.counts
    for tree in map(naive.tree_of_links, search.held.values()):
        assert min(naive.length(other, patterns) for other in naive.tbr_trees(tree)) == length


@given(seeds, alphabets)
def test_renumbered_states_keep_the_length_and_the_supported_branches(seed, alphabet):
    rng = np.random.default_rng(seed)
    patterns = random_patterns(rng, 10, 20, alphabet)
    informative = informative_patterns(patterns)
    assume(informative.any())
    patterns = naive.coded(patterns.codes[:, informative], alphabet)
    states, lone_changes = shared_states(patterns.codes, alphabet)
    links = random_links(10, 1, rng)
    forest = Forest(fitch.packed(states, [np.arange(patterns.n_patterns)]), links)
    tree = naive.tree_of_links(links[0].tolist())
    assert forest.lengths[0] + lone_changes.sum() == naive.site_lengths(tree, patterns).sum()
    kept = set(forest.splits(masks(10))[0, forest.supported]) & topology(tree, 10)
    assert kept == naive.supported_splits(tree, patterns)


@given(seeds, alphabets, st.integers(4, 6), st.sampled_from([4, 12, 40]))
def test_the_shortest_trees_are_those_of_an_exhaustive_search(seed, alphabet, n_taxa, n_sites):
    rng = np.random.default_rng(seed)
    patterns = random_patterns(rng, n_taxa, n_sites, alphabet)
    trees = naive.all_trees(n_taxa)
    lengths = np.array([naive.length(tree, patterns) for tree in trees])
    best = np.flatnonzero(lengths == lengths.min())
    expected = {naive.supported_splits(trees[row], patterns) for row in best}
    shortest = shortest_trees(patterns, rng)
    assert shortest.length == lengths.min()
    found = set(map(inner, shortest.trees))
    assert len(found) == len(shortest.trees)
    assert frozenset.intersection(*found) == frozenset.intersection(*expected)
    # Trees that part identical sequences are left out.
    distinct = len(np.unique(patterns.codes[:, informative_patterns(patterns)], axis=0)) == n_taxa
    assert found == expected if distinct else found <= expected


def test_indices_by_hand():
    # Three sites for 01|23, one against it, one with a lone change and one constant: 6 changes,
    # where 5 are the fewest conceivable and the star tree needs 9.
    patterns = patterns_of("AAAAAA", "AAACAA", "CCCAAA", "CCCCGA")
    shortest = shortest_trees(patterns, np.random.default_rng(1))
    assert [inner(tree) for tree in shortest.trees] == [{0b1100}]
    assert shortest.length == 6
    assert (shortest.consistency_index, shortest.retention_index) == (5 / 6, 3 / 4)


@pytest.mark.parametrize(
    ("sequences", "length", "consistency"),
    [(["AC"] * 5, 0, None), (["AA", "AA", "AA", "CA", "AG"], 2, 1), (["A", "C", "G"], 2, 1)],
)
def test_with_no_informative_site_the_shortest_tree_is_a_star(sequences, length, consistency):
    shortest = shortest_trees(patterns_of(*sequences), np.random.default_rng(1))
    assert [inner(tree) for tree in shortest.trees] == [frozenset()]
    assert (shortest.length, shortest.consistency_index) == (length, consistency)
    assert shortest.retention_index is None


def test_a_vast_plateau_stops_at_max_trees():
    rng = np.random.default_rng(1)
    shortest = shortest_trees(naive.coded(rng.integers(4, size=(40, 5))), rng, 2, 25)
    assert len({inner(tree) for tree in shortest.trees}) == len(shortest.trees) == 25


@pytest.mark.parametrize("option", ["n_starts", "max_trees"])
def test_a_search_for_nothing_is_refused(option):
    with pytest.raises(PhylosweepError, match=f"{option} is 0"):
        shortest_trees(patterns_of(*"AACC"), np.random.default_rng(1), **{option: 0})


@pytest.mark.parametrize(("name", "length"), [("DS1", 649), ("Laurasiatherian", 9713)])
def test_the_best_known_lengths_are_found(public_data, name, length):
    patterns = site_patterns(read_alignment(public_data / f"{name}.fasta"))
    assert shortest_trees(patterns, np.random.default_rng(1)).length == length
