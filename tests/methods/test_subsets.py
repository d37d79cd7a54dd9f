"""A subset of the candidates is scored from the fits of more."""

from unittest.mock import Mock

import pytest

import phylosweep
from phylosweep.methods import inputs
from tests.methods.conftest import DATA, rows, run

SELECT = '[analyses.select]\nmodels = "{}"\n'
WIDE, NARROW = "dna16,JC,F81", "JC,K80+G4,HKY+G4,GTR+I"
FITS = """SELECT log_likelihood, bic_weight, aic_weight, dt FROM model_fits
    WHERE study = 'own' AND analysis = 'select' ORDER BY replicate, model"""
CHOICES = """SELECT replicate, criterion, selected_model, score, weight FROM model_selections
    WHERE study = 'own' ORDER BY 1, 2"""


def verdicts():
    return {each.verdict for each in phylosweep.replay(1).comparisons}


@pytest.mark.parametrize("first", ["own", "another"])
def test_a_later_subset_refits_nothing_and_replays(fitted, first):
    run(SELECT.format(WIDE), name=first)
    assert (
        run(
            SELECT.format(NARROW) + '[analyses.fit]\nmodel = "selected:bic"\ntree = "nj"'
        ).n_rescored
        == 2
    )
    assert fitted == [18, 18]
    run(SELECT.format(NARROW), db="fresh.db")
    for taken, fresh in zip(rows(FITS), rows(FITS, db="fresh.db"), strict=True):
        assert taken == pytest.approx(fresh, abs=0.01)
    assert [x[:3] for x in rows(CHOICES)] == [x[:3] for x in rows(CHOICES, db="fresh.db")]
    assert verdicts() == {"identical"}
    assert phylosweep.report("own").exists()


def test_fresh_fits_of_a_subset_still_replay_beside_a_later_superset(fitted):
    run(SELECT.format(NARROW), name="b")
    run(SELECT.format(WIDE), name="a")
    assert verdicts() == {"identical"}


def test_levels_of_a_factor_share_the_widest_fits(fitted):
    run(f'[analyses.select]\n[factors]\n"select.models" = ["JC,F81", "{NARROW}", "{WIDE}"]')
    assert fitted == [18, 18]
    assert rows("SELECT DISTINCT n_fits FROM study_datasets ORDER BY 1") == [[2], [4], [18]]


def test_a_search_does_not_borrow_the_tree_of_other_candidates(fitted, monkeypatch):
    distances = Mock(wraps=inputs.pairwise_distances)
    monkeypatch.setattr(inputs, "pairwise_distances", distances)
    for models in ("JC,K80,HKY", "JC,K80"):
        run(SELECT.format(models) + 'tree = "ml"', replicates=1)
    assert fitted == [3, 3, 2, 2]
    assert distances.call_count == 2  # The search starts from the tree that was selected on.


def test_among_is_exact_whatever_the_store_held(fitted):
    study = SELECT.format(WIDE) + f'among = "{NARROW}"'
    run(SELECT.format(WIDE + ",SYM"), name="wider")
    run(SELECT.format(WIDE) + 'among = "JC"')
    assert run(study).n_rescored == 2
    assert fitted == [19, 19, 18, 18]
    run(study, db="fresh.db")
    assert rows(CHOICES) == rows(CHOICES, db="fresh.db")
    totals = """SELECT count(*), sum(weight) FROM model_scores
        WHERE study = 'own' GROUP BY replicate, criterion"""
    assert rows(totals) == [[4, pytest.approx(1)]] * 8
    assert verdicts() == {"identical"}


def test_among_all_the_models_replaces_fits_that_were_taken(fitted):
    pinned = SELECT.format(NARROW) + f'among = "{NARROW}"'
    run(SELECT.format(WIDE), name="wider", replicates=1)
    run(SELECT.format(NARROW), replicates=1)
    run(pinned, replicates=1)
    assert fitted == [18, 4]
    beside = '[analyses.{}]\nkind = "select"\nmodels = "{}"\n'
    others = beside.format("wide", WIDE) + beside.format("taken", NARROW)
    run(others + pinned, replicates=1, db="other.db")
    assert fitted == [18, 4, 18, 4]
    assert rows(FITS) == rows(FITS, db="other.db")


def test_what_builds_on_taken_fits_is_kept_apart_from_what_builds_on_fresh_ones(fitted):
    study = SELECT.format(NARROW) + '[analyses.fit]\nmodel = "selected:bic"\ntree = "nj"'
    run(SELECT.format(WIDE), name="wider", replicates=1)
    run(study, replicates=1)
    assert run(study, name="again", replicates=1).n_rescored == 2
    run(SELECT.format(NARROW) + f'among = "{NARROW}"', name="pinned", replicates=1)
    assert run(study, name="fresh", replicates=1).n_rescored == 1
    assert verdicts() == {"identical"}


def test_subsamples_run_when_the_store_has_wider_fits_of_their_matrix(fitted):
    data = f"""[data]\nsource = "subsamples"\nstarting_taxa = 5\nreference = "true tree"
starting_sites = 75\nstrategies = ["characters"]\norders = ["A"]
{DATA.replace("data", "data.matrix")}"""
    guide = '[analyses.support]\nmethod = "ml-bootstrap"\nreplicates = 2\nmodel = "selected:bic"'
    for models in ("JC,K80,F81", "JC,K80"):
        summary = run(SELECT.format(models) + guide, data=data, replicates=1)
        assert summary.n_computed == summary.n_tasks > 2
