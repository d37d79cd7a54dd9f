from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.generating import generating_model
from phylosweep_core.models.protein import protein_matrices
from phylosweep_core.models.sets import MODEL_SETS, candidate_models
from phylosweep_core.models.strings import parse_model
from tests.core import naive

DNA88 = candidate_models("dna88")
VALUES = {
    "rates": (2, 4, 1.8, 1.4, 6, 1),
    "frequencies": (0.35, 0.15, 0.25, 0.25),
    "p_inv": 0.2,
    "shape": 0.5,
}


@pytest.mark.parametrize("name", MODEL_SETS)
def test_a_set_has_as_many_distinct_models_as_its_name_says(name):
    models = candidate_models(name)
    assert len({model.name for model in models}) == int(name.lstrip("adeinoprt"))
    assert all(parse_model(model.name.swapcase()) == model for model in models)


@pytest.mark.parametrize(
    ("text", "name", "n_parameters"),
    [
        ("jc69", "JC", 0),
        ("K2P+G", "K80+G4", 2),
        ("hky85 + g + i", "HKY+I+G4", 6),
        ("TrNef+Γ", "TNe+G4", 3),
        ("TN93+F", "TN+F", 5),
        ("TPM1uf", "K81u", 5),
        ("TPM2", "TPM2", 2),
        ("TIM1ef", "TIMe", 3),
        ("GTR+FO+I+G8", "GTR+I+G8", 10),
        ("GTR+FQ", "SYM", 5),
        ("K80+FO", "HKY", 4),
        ("GTR{2,4,2,2,4,2}+F{.3,.2,.2,.3}+G4{.5}", "GTR{1,2,1,1,2}+F{0.3,0.2,0.2,0.3}+G4{0.5}", 0),
        ("HKY{1e+2}", "HKY{100}", 3),
        ("lg+f+g", "LG+F+G4", 20),
        ("mtrev24+I", "MtREV+I", 1),
        ("q.PFAM+FO", "Q.pfam+FO", 19),
    ],
)
def test_each_model_has_one_name(text, name, n_parameters):
    model = parse_model(text)
    assert (model.name, model.n_parameters) == (name, n_parameters)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("HYK+G", 'Did you mean "HKY"'),
        ("GTR+R4", "not supported"),
        ("GTR+G+G", "twice"),
        ("GTR+G1", "2 to 32"),
        ("GTR{1,2}", "takes 5 rate"),
        ("HKY{1,2,3,4,5,6}", "takes 1 rate"),
        ("HKY{-1}", "not negative"),
        ("HKY{nan}", "finite"),
        ("HKY+F{.5,.5,.5,.5}", "sum to 1"),
        ("LG+F{.25,.25,.25,.25}", "20 frequencies"),
        ("HKY+I{1}", "below 1"),
        ("HKY+", "write it like"),
        ("dna65", 'Did you mean "dna'),
        ("JC,LG", "mix DNA and protein"),
        (" ", "No models"),
        ("GTR{0,1,0,0,0}", "cut a base off"),
    ],
)
def test_a_bad_model_gets_advice(text, advice):
    with pytest.raises(PhylosweepError, match=advice):
        candidate_models(text)


@given(st.sampled_from(DNA88), st.sampled_from(DNA88))
def test_a_model_contains_another_exactly_if_it_can_take_its_values(outer, inner):
    values = generating_model(inner, **VALUES | {"rates": (2, 3, 7, 17, 41, 1)}).parameters()
    classes = np.array(outer.matrix.rate_classes)
    expected = (
        all(np.ptp(values.exchangeabilities[classes == each]) == 0 for each in set(classes))
        and (outer.frequency_mode == "ml" or np.ptp(values.frequencies) == 0)
        and (outer.invariable or values.p_inv == 0)
        and (outer.gamma or np.isinf(values.shape))
    )
    assert outer.contains(inner) == expected


def test_counted_frequencies_do_not_contain_equal_ones():
    assert parse_model("HKY").contains(parse_model("K80"))
    assert not parse_model("HKY+F").contains(parse_model("K80"))


@given(st.sampled_from(DNA88))
def test_fixed_values_survive_their_string_and_keep_the_family(model):
    fixed = generating_model(model, **VALUES)
    again = parse_model(fixed.name)
    assert again.family == model
    assert again.parameters().exchangeabilities == pytest.approx(
        fixed.parameters().exchangeabilities
    )
    endless = replace(fixed.parameters(), shape=np.inf)
    assert not parse_model(model.with_values_for_iqtree(endless)).gamma


@pytest.mark.parametrize("name", ["K80", "HKY"])
def test_ts_tv_is_the_ratio_of_expected_counts(name):
    values = generating_model(parse_model(name), ts_tv=2.0, **VALUES).parameters()
    flow = values.frequencies[:, None] * naive.rate_matrix(
        values.exchangeabilities, values.frequencies
    )
    transitions = 2 * (flow[0, 2] + flow[1, 3])
    assert transitions / (1 - transitions) == pytest.approx(2.0)


def test_a_generating_model_names_the_values_that_it_lacks():
    with pytest.raises(PhylosweepError, match="no value for: frequencies, shape"):
        generating_model(parse_model("HKY+G4"), kappa=2)


def test_the_protein_matrices_equal_the_published_files(public_data):
    files = sorted((public_data.parent / "protein_matrices").glob("*.dat"))
    assert {path.stem for path in files} == set(protein_matrices())
    for path in files:
        numbers, square = np.array(path.read_text().split(), dtype=float), np.zeros((20, 20))
        square[np.tril_indices(20, -1)] = numbers[:190]
        matrix = protein_matrices()[path.stem]
        assert matrix.exchangeabilities == tuple(square.T[np.triu_indices(20, 1)])
        assert matrix.frequencies == pytest.approx(numbers[190:], rel=1e-5)
