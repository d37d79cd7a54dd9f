import numpy as np
import pytest

from phylosweep_core.criteria.sms import sms
from phylosweep_core.models.protein import protein_matrices
from phylosweep_core.models.sets import candidate_models

MATRIX_ORDER = ("GTR", "TN", "HKY", "K80")


def search(candidates, score, frequencies=None):
    """With each model standing in for its fit."""
    fitted = sms(candidates, list, lambda models: np.array([*map(score, models)]), frequencies, 2)
    return {model.name for model in fitted}, min(fitted, key=score).name


def additive(matrices, rates):
    return lambda model: matrices[model.name.split("+")[0]] + rates[model.rate_category]


@pytest.mark.parametrize(("best", "n_fits"), [("GTR", 5), ("TN", 6), ("HKY", 7), ("K80", 7)])
def test_dna_steps_down_from_gtr_until_a_matrix_is_worse(best, n_fits):
    matrices = {
        name: 10 * abs(at - MATRIX_ORDER.index(best)) for at, name in enumerate(MATRIX_ORDER)
    }
    rates = {"none": 90, "+I": 30, "+G": 0, "+I+G": 9}
    fitted, chosen = search(candidate_models("dna16"), additive(matrices, rates))
    assert (chosen, len(fitted)) == (f"{best}+G4", n_fits)
    assert fitted >= {"GTR", "GTR+I", "GTR+G4", "GTR+I+G4"}


def test_a_close_call_on_rates_is_made_again_for_the_chosen_matrix():
    plain = additive(
        {"GTR": 9, "TN": 5, "HKY": 0, "K80": 40}, {"none": 90, "+I": 30, "+G": 0, "+I+G": 1}
    )
    fitted, chosen = search(
        candidate_models("dna16"), lambda m: plain(m) - 2 * (m.name == "HKY+I+G4")
    )
    assert chosen == "HKY+I+G4"
    assert "HKY+I" not in fitted


def test_a_near_tie_does_not_hide_a_simpler_matrix():
    score = additive(
        {"GTR": 1, "TN": 2, "HKY": 0, "K80": 40}, {"none": 0, "+I": 7, "+G": 7, "+I+G": 14}
    )
    assert search(candidate_models("dna16"), score)[1] == "HKY"


@pytest.mark.parametrize("best", ["JTT+G4", "WAG+F+I+G4"])
def test_protein_tries_every_matrix_but_only_with_f_once_that_has_won(best):
    def score(model):
        is_counted = model.frequency_mode == "counted"
        wants_f = model.matrix.name != "JTT"
        rates_differ = model.invariable != ("+I" in best)
        return (
            50 * (model.matrix.name != best[:3]) + 20 * (is_counted != wants_f) + 5 * rates_differ
        )

    frequencies = np.array(protein_matrices()["JTT"].frequencies)
    fitted, chosen = search(candidate_models("protein68"), score, frequencies)
    assert chosen == best
    assert len({name.split("+")[0] for name in fitted}) == 17
    assert not any(name.startswith("MtArt") and "+F" not in name for name in fitted)
    assert len(fitted) < 26
