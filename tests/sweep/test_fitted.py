from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phylosweep
from phylosweep.sources.fitted import apportioned
from phylosweep.study.loading import load_study
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.simulation.gaps import gap_mask
from tests.core.sample_data import simulated, with_ambiguity
from tests.sweep.samples import HKY


def write_locus(name, model=HKY, seed=1, absent=slice(0)):
    alignment = with_ambiguity(simulated(model, 6, 120, seed)[0], np.random.default_rng(seed))
    alignment.codes[2, absent] = alignment.alphabet.missing
    Path(name).write_text(phylosweep.format_alignment(alignment, "fasta"))
    return alignment.sorted_by_taxon()


def study(data, rest='[analyses.select]\nmodels = "JC,HKY+G4"'):
    Path("s.toml").write_text(f'name = "s"\n[data]\nsource = "fitted"\n{data}\n{rest}')
    return "s.toml"


def first_dataset(data, db="first.db"):
    [condition] = load_study(study(data, "[analyses.select]"), db=db).conditions
    return next(condition.source.recipes(1)).load()


def block_log_likelihoods(dataset, alignment):
    """(blocks, sites)"""
    patterns = site_patterns(alignment)
    blocks = dataset.true_blocks.values()
    return np.array([each.log_likelihoods(patterns)[patterns.site_patterns] for each in blocks])


@pytest.mark.parametrize(
    ("truth", "models"),
    [(HKY, ["JC", "HKY+G4", "GTR+F+I"]), ("LG+G4{1}", ["LG+G4", "WAG+F+G4", "JTT+FO"])],
)
def test_the_generating_process_has_the_likelihood_of_the_stored_fit(folder, truth, models):
    alignment = write_locus("a.fasta", truth)
    sweep = f'name = "real"\n[data]\nfiles = "a.fasta"\n[analyses.select]\nmodels = {models}'
    Path("real.toml").write_text(sweep)
    phylosweep.run("real.toml", db="first.db", workers=1)
    fits = phylosweep.sql("SELECT model, log_likelihood, tree FROM model_fits", db="first.db")
    assert fits["tree"].isna().any()
    for model, log_likelihood, _ in fits.to_numpy():
        dataset = first_dataset(f'study = "real"\nmodel = "{model.lower()}"')
        found = block_log_likelihoods(dataset, alignment).sum()
        assert found == pytest.approx(log_likelihood, abs=0.01)
        assert np.array_equal(gap_mask(dataset.alignment), gap_mask(alignment))


@pytest.mark.parametrize("edges", ["proportional", "unlinked"])
def test_blocks_keep_their_own_process_and_gaps(folder, edges):
    alignment = write_locus("a.fasta", absent=slice(2, None, 3))
    Path("p.txt").write_text("HKY, two = 1-120\\3, 2-120\\3\nJC, third = 3-120\\3\n")
    fit = phylosweep.fit("a.fasta", partitions="p.txt", edges=edges, tree="nj", db="first.db")
    dataset, is_third = first_dataset('study = "fit"'), np.arange(120) % 3 == 2
    found = block_log_likelihoods(dataset, alignment)[is_third.astype(int), range(120)].sum()
    assert found == pytest.approx(fit.fits["log_likelihood"][0], abs=0.01)
    by_block = gap_mask(alignment)[:, np.argsort(is_third, kind="stable")]
    assert np.array_equal(gap_mask(dataset.alignment), by_block)


def test_a_mixture_keeps_its_classes(folder):
    alignment = write_locus("a.fasta")
    fit = phylosweep.fit("a.fasta", model="JC+H2", tree="nj", db="first.db")
    dataset, weights = first_dataset('study = "fit"'), fit.components["weight"].to_numpy()
    found = np.log(weights @ np.exp(block_log_likelihoods(dataset, alignment))).sum()
    assert found == pytest.approx(fit.fits["log_likelihood"][0], abs=0.01)
    assert [b.n_sites for b in dataset.true_blocks.values()] == pytest.approx(120 * weights, abs=1)
    assert list(gap_mask(dataset.alignment).sum(axis=1)) == list(gap_mask(alignment).sum(axis=1))


def test_every_locus_is_a_condition_that_outlives_the_first_store(folder, caplog):
    write_locus("a.fasta"), write_locus("b.fasta", "JC", 2), Path("c.fasta").write_text("?")
    chosen = phylosweep.select("*.fasta", models="JC,HKY+G4", criteria="bic", db="first.db")
    phylosweep.select(["b.fasta", "a.fasta"], models="JC,HKY+G4", db="other.db")
    factors = "[factors]\nsites = [60, 500]\ngaps = [true, false]\n"
    analyses = (
        '[analyses.select]\nmodels = "JC,HKY+G4"\n[analyses.fit]\nmodel = "JC"\ntree = "true"'
    )
    for store, n_computed in (("first.db", 16), ("other.db", 0)):
        file = study(f'study = "select"\nstore = "{store}"', factors + analyses)
        assert phylosweep.run(file, workers=1).n_computed == n_computed
        Path(store).unlink()
    assert 'Left out: "c.fasta"' in caplog.text
    query = "SELECT * FROM model_selections WHERE criterion = 'bic' AND n_sites = 500"
    rows = phylosweep.sql(query)
    assert set(rows["true_model"]) == set(chosen.selections["selected_model"]) == {"JC", "HKY+G4"}
    assert len(rows) == 4 and rows["correct"].all()
    assert list(phylosweep.sql("SELECT rf_distance FROM tree_accuracy")["rf_distance"]) == [0] * 8
    for row in phylosweep.sql("SELECT * FROM model_fits WHERE analysis = 'fit'")[::3].itertuples():
        again, has_gaps = phylosweep.replay(row.dataset_id), "gaps=true" in row.condition
        assert again.matches and gap_mask(again.alignment).any() == has_gaps
        assert np.isnan(row.rekl) == has_gaps


def test_mistakes_are_explained(folder):
    write_locus("a.fasta")
    phylosweep.select("a.fasta", models="JC,K80", db="first.db")
    phylosweep.select("a.fasta", models="JC,K80", db="first.db", study="twice")
    phylosweep.select("a.fasta", models="JC", db="first.db", study="twice")
    for data, message in {
        'study = "selct"': 'Did you mean "select"',
        'study = "s"': "Give it a new name",
        'study = "twice"': "Set condition to one of",
        'study = "select"\nstore = "postgresql://me:secret@%2Fnowhere/x"': "has a password",
        'study = "select"\nstore = "none.db"': "none.db",
        'study = "select"\ndataset = "b.fasta"': 'Did you mean "a.fasta"',
        'study = "select"\nanalysis = "fit"': 'no fits in the analysis "fit"',
        'study = "select"\nmodel = "GTR"': 'no fit of "GTR"',
        'study = "select"\nmodel = "selected:cv"': 'no criterion "cv"',
        'study = "select"\nsites = 0': "sites has the value 0",
        'study = "select"\nsites = 10_000_000_000': "Cannot simulate",
    }.items():
        with pytest.raises(PhylosweepError, match=message):
            load_study(study(data), db="first.db")


@given(st.lists(st.integers(1, 500), min_size=1, max_size=8), st.integers(1, 5000))
def test_sites_are_shared_out_in_proportion(sizes, n_sites):
    shares = apportioned(n_sites, sizes)
    assert sum(shares) == n_sites and apportioned(sum(sizes), sizes) == sizes
    assert shares == pytest.approx([n_sites * each / sum(sizes) for each in sizes], abs=1.001)
