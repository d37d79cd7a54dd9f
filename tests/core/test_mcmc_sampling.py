"""Whole samplings against the prior, against integration, and against long runs of MrBayes."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, special, stats

from phylosweep.formats.alignments import parse_alignment
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.mcmc.diagnostics import Stopping, mixing
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.mcmc.sampling import MAX_TAXA, Sampling
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.splits import splits
from tests.core.sample_data import GTR, simulated
from tests.core.test_mcmc_moves import all_topologies


def sampling(alignment, model="JC", prior="exp:10", seed=1, **stopping):
    return Sampling(
        site_patterns(alignment),
        parse_model(model),
        BranchPrior.parse(prior),
        Stopping(**stopping),
        np.random.default_rng(seed),
    )


def finished(run):
    while not run.finished:
        run.advance()
    return run.posterior()


def assert_mean(posterior, column, expected, transform=lambda values: values, own_error=0.0):
    values = transform(posterior.traces[..., [posterior.columns.index(column)]])
    error = math.hypot(values.std() / math.sqrt(mixing(values)[0][0]), own_error)
    assert abs(values.mean() - expected) < 4 * error


@pytest.mark.slow
def test_with_only_gaps_it_returns_the_prior():
    alignment, _ = simulated("JC", 6, 4, seed=1)
    alignment.codes[...] = alignment.alphabet.missing
    posterior = finished(sampling(alignment, "HKY+I+G4", "gammadir", split_error=0.015))
    assert posterior.diagnostics.converged
    assert len(posterior.splits.support) == 25
    for split, support in posterior.splits.support.items():
        expected = (9 if split.bit_count() == 3 else 15) / 105
        assert abs(support - expected) < 4 * posterior.splits.errors[split]
    assert_mean(posterior, "tree_length", math.log(10) - np.euler_gamma, np.log)
    for column, mean in {"rate_ag": 0.5, "freq_t": 0.25, "shape": 1, "p_inv": 0.5}.items():
        assert_mean(posterior, column, mean)


def integrated(alignment, prior, n_draws, rng):
    """Under K80+I, by averaging a closed-form likelihood over draws from the prior.

    Gives each draw's weight on each topology, and the draws.
    """
    lengths = np.array([prior.draw(7, rng) for _ in range(n_draws)])
    share, p_inv = rng.random((2, n_draws, 1))
    kappa = share / (1 - share)
    times = lengths / (1 - p_inv) / (kappa + 2)
    slow, fast = np.exp(-4 * times), np.exp(-2 * (kappa + 1) * times)
    kinds = np.stack([1 + slow + 2 * fast, 1 - slow, 1 + slow - 2 * fast], axis=-1) / 4
    matrices = kinds[..., [[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]]
    columns, counts = np.unique(alignment.codes, axis=1, return_counts=True)
    invariable = p_inv * (columns == columns[0]).all(axis=0) / 4
    tips = [matrices[:, tip][..., columns[tip]] for tip in range(5)]
    logs = []
    for tree in all_topologies(alignment.taxa):
        partials = [1.0] * 8
        for node, parent in enumerate(tree.parents):
            message = tips[node] if node < 5 else matrices[:, node] @ partials[node]
            partials[parent] = partials[parent] * message
        logs.append(np.log((1 - p_inv) * partials[7].mean(axis=1) + invariable) @ counts)
    draws = {"tree_length": lengths.sum(axis=1), "rate_ag": share[:, 0], "p_inv": p_inv[:, 0]}
    return special.softmax(logs), draws


@pytest.mark.slow
@pytest.mark.parametrize("prior", ["exp:10", "gammadir:2,2"])
def test_five_taxa_match_integration(prior):
    alignment, _ = simulated("K80{3}+I{0.2}", 5, 25, seed=4, mean_branch_length=0.12)
    weights, draws = integrated(
        alignment, BranchPrior.parse(prior), 30_000, np.random.default_rng(1)
    )
    posterior = finished(sampling(alignment, "K80+I", prior))

    def estimate(values):
        mean = (weights * values).sum()
        return mean, np.linalg.norm((weights * (values - mean)).sum(axis=0))

    topologies, found = all_topologies(alignment.taxa), posterior.splits
    assert sum(0.1 < support < 0.9 for support in found.support.values()) >= 3
    for split, support in found.support.items():
        expected, error = estimate(np.array([[split in splits(tree)] for tree in topologies]))
        assert error < 0.02
        assert abs(support - expected) < 4 * math.hypot(error, found.errors[split])
    for column, values in draws.items():
        expected, error = estimate(values)
        assert_mean(posterior, column, expected, own_error=error)


def test_a_wide_prior_finds_its_long_trees():
    """Under it, trees of about half the longest length hold nearly all of the mass."""
    alignment, _ = simulated("JC+G4{0.3}", 6, 60, seed=2)
    run = sampling(alignment, "JC+G4", "uniform:100", split_error=0.1, ess=20, budget=0.02)
    posterior = finished(run)
    lengths = posterior.traces[..., posterior.columns.index("tree_length")]
    assert lengths.mean(axis=1).min() > 100


@pytest.mark.slow
def test_ds2_matches_long_runs_of_mrbayes(public_data):
    alignment = parse_alignment((public_data / "DS2.fasta").read_bytes(), "DS2", None)
    alignment = alignment.sorted_by_taxon()
    golden = {}
    for line in (public_data / "DS2.golden_splits.tsv").read_text().splitlines()[1:]:
        support, _, side = line.split("\t")
        golden[sum(1 << alignment.taxa.index(name) for name in side.split(","))] = float(support)
    posterior = finished(sampling(alignment))
    found = posterior.splits.support
    assert posterior.diagnostics.converged
    assert max(abs(golden.get(s, 0) - found.get(s, 0)) for s in {*golden, *found}) < 0.03


def test_the_trees_and_traces_are_the_samples():
    alignment, _ = simulated("LG+G4{0.7}", 6, 30, seed=2)
    posterior = finished(sampling(alignment, "LG+G4", "uniform:1", budget=0.01))
    trees = [tree for run in range(len(posterior.traces)) for tree in posterior.trees(run)]
    assert posterior.columns == ("log_likelihood", "log_prior", "tree_length", "shape")
    assert len(set(np.diff(posterior.steps))) == 1
    assert [t.branch_lengths.sum() for t in trees] == pytest.approx(
        posterior.traces[..., 2].ravel()
    )
    assert max(tree.branch_lengths.max() for tree in trees) < 1
    assert len(posterior.splits.support) > 6  # The trees differ.
    tables = [dict(zip(splits(tree), tree.branch_lengths, strict=True)) for tree in trees]
    for split, support in posterior.splits.support.items():
        lengths = [table[split] for table in tables if split in table]
        assert support == pytest.approx(len(lengths) / len(trees))
        assert posterior.splits.lengths[split] == pytest.approx(np.mean(lengths))


def test_a_run_resumed_after_every_round_gives_the_same_result():
    alignment, _ = simulated(GTR, 8, 100, seed=3)
    arguments = {"model": "HKY+G4", "split_error": 0.04, "ess": 40}
    run = sampling(alignment, **arguments)
    while not run.finished:
        saved = io.BytesIO()
        np.savez(saved, allow_pickle=False, **run.state())
        run = sampling(alignment, **arguments)
        run.restore(np.load(io.BytesIO(saved.getvalue())))
        run.advance()
    resumed, whole = run.posterior(), finished(sampling(alignment, **arguments))
    assert resumed.diagnostics == whole.diagnostics
    assert resumed.splits.support == whole.splits.support
    assert np.array_equal(resumed.traces, whole.traces)


def test_a_spent_budget_is_said_plainly():
    run = sampling(simulated(GTR, 20, 100, seed=1)[0], "GTR+G4", budget=0.002)
    diagnostics = finished(run).diagnostics
    assert run.spent == 1
    assert not diagnostics.converged
    assert diagnostics.verdict.startswith("Not converged within the budget: ")
    assert "Monte Carlo error" in diagnostics.verdict


def test_each_diagnostic_can_fail_a_run():
    good = finished(sampling(simulated("JC", 4, 30, 1)[0], split_error=0.05, ess=50)).diagnostics
    assert good.converged
    for name, value in {
        "asdsf": 0.06,
        "max_split_error": 0.06,
        "min_ess": 49,
        "max_rhat": 1.03,
    }.items():
        assert len(replace(good, **{name: value}).shortfalls) == 1


def test_too_many_taxa_are_refused():
    with pytest.raises(PhylosweepError, match="at most 800"):
        sampling(simulated("JC", MAX_TAXA + 1, 2, seed=1)[0])


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_the_ess_of_an_autoregression_follows_theory(correlation):
    noise = np.random.default_rng(1).normal(size=(4, 5000, 20))
    ess, rhat = mixing(signal.lfilter([1], [1, -correlation], noise, axis=1))
    assert ess.mean() == pytest.approx(20_000 * (1 - correlation) / (1 + correlation), rel=0.07)
    assert rhat.max() < 1.015


def test_runs_that_disagree_have_a_small_ess():
    series = np.random.default_rng(1).normal(size=(4, 1000, 1))
    series[0] += 2
    ess, rhat = mixing(series)
    assert ess[0] < 20
    assert rhat[0] == pytest.approx(
        math.sqrt(1 + np.var([2, 2, 0, 0, 0, 0, 0, 0], ddof=1)), rel=0.03
    )


def test_prior_densities_are_those_of_scipy():
    lengths = np.random.default_rng(1).uniform(0.2, 1, 7)
    total = lengths.sum()
    expected = {
        "Exp(4)": stats.expon(scale=1 / 4).logpdf(lengths).sum(),
        "uniform:0.1,3": stats.uniform(0.1, 2.9).logpdf(lengths).sum(),
        "gammadir:2,0.5": stats.gamma(2, scale=2).logpdf(total)
        + stats.dirichlet([1] * 7).logpdf(lengths / total)
        - 6 * math.log(total),
    }
    for text, density in expected.items():
        prior = BranchPrior.parse(text)
        assert prior.log_density(total, 7) == pytest.approx(density)
        assert BranchPrior.parse(str(prior)) == prior


@pytest.mark.parametrize(
    "text", ["", "exp", "exp:0", "exp:nan", "exp:1,2", "uniform:2,1", "gammadir:1", "normal:1"]
)
def test_a_bad_prior_is_refused(text):
    with pytest.raises(PhylosweepError, match="is not a branch prior"):
        BranchPrior.parse(text)
