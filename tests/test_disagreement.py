"""`disagreement` and model averages, from the command to the dashboard."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest

import phylosweep
from phylosweep import PhylosweepError
from phylosweep.analyses.disagreement_trees import Judge
from phylosweep.formats.trees import parse_tree
from phylosweep_core.trees.splits import branch_score, rf_distance
from phylosweep_dashboard.catalogue import AGREEMENT
from phylosweep_store.database import open_reader
from tests.core.sample_data import simulated
from tests.core.test_ml_bootstrap import of_columns
from tests.dashboard.pages import Walk
from tests.dashboard.small import open_page
from tests.store.conftest import backend, empty_file, new_store

__all__ = ["backend", "empty_file", "new_store", "open_page"]

OWN = """
def simplest(fits):
    return [-fit.log_likelihood + 1000 * fit.n_parameters for fit in fits]
"""
STUDY = """
name = "own"
replicates = 3
[data]
model = "HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.5}"
tree = "yule"
taxa = 6
height = 0.3
sites = 200
[analyses.select]
models = ["JC", "K80", "HKY+G4"]
criteria = ["aic", "bic", "own.py:simplest"]
[analyses.disagreement]
replicates = 200
"""
QUICK = {"models": "JC,K80,HKY,TN,GTR", "criteria": ["aic", "bic"], "workers": 1}


def write(path, alignment):
    Path(path).write_text(phylosweep.format_alignment(alignment, "fasta"))


@pytest.fixture(scope="module")
def loci(tmp_path_factory):
    """One on which AIC and BIC agree, one on which they do not, and a broken one."""
    folder = tmp_path_factory.mktemp("loci")
    write(folder / "agreed.fa", simulated("K80{8}", 5, 500, 1)[0])
    write(folder / "disputed.fa", simulated("HKY{3}+F{.29,.21,.21,.29}", 8, 150, 2, 0.05)[0])
    (folder / "ragged.fa").write_text(">a\nACGT\n>b\nAC\n")
    return folder


@pytest.fixture(scope="module")
def stored(loci, new_store):
    db = new_store()
    return db, phylosweep.disagreement(loci, db=db, **QUICK)


def test_agreement_stays_in_the_denominator_and_a_failure_has_its_reason(stored):
    _, found = stored
    agreed, disputed = found.loci.to_dict("records")
    assert (agreed["outcome"], agreed["rf_distance"]) == ("same_model", 0)
    assert disputed["model_a"] != disputed["model_b"]
    same = found.summary.set_index("outcome").loc["same_model"]
    assert [*same] == pytest.approx([1, 2, 0.5, math.sqrt(0.125)])
    assert ["ragged.fa" in reason for reason in found.failures.values()] == [True]


def test_the_figures_are_those_of_the_trees_and_of_a_lone_fit(stored, loci):
    [row] = stored[1].pairs.dropna(subset="tree_a").itertuples()
    a, b = parse_tree(row.tree_a, "a"), parse_tree(row.tree_b, "b")
    assert (row.rf_distance, row.branch_score) == pytest.approx(
        (rf_distance(a, b), branch_score(a, b)), abs=1e-8
    )
    for model, length in ((row.model_a, row.tree_length_a), (row.model_b, row.tree_length_b)):
        alone = phylosweep.fit(loci / "disputed.fa", model=model).fits
        assert length == pytest.approx(alone["tree_length"][0], rel=0.01)


def test_the_view_has_the_same_rows_and_a_replay_matches(stored):
    db, found = stored
    view = phylosweep.sql("SELECT * FROM criterion_disagreements ORDER BY dataset", db=db)
    pd.testing.assert_frame_equal(
        *(x.loc[:, "criterion_a":"tree_b"] for x in (view, found.pairs)), check_dtype=False
    )
    replayed = phylosweep.replay(int(view["dataset_id"][1]), db=db)
    assert [each.verdict for each in replayed.comparisons] == ["identical"] * 2


def test_no_tree_is_sought_where_the_criteria_agree(loci, monkeypatch):
    monkeypatch.setattr(Judge, "trees", None)
    assert [*phylosweep.disagreement(loci / "agreed.fa", **QUICK).loci["outcome"]] == ["same_model"]


def test_the_dashboard_counts_every_locus_and_draws_the_stored_support(stored):
    db, found = stored
    with open_reader(db) as store:
        page = Walk(store, AGREEMENT, "disagreement")
        shares, marks, listed = page["outcomes"], page["disputed_trees"], page["disagreements"]
    assert shares["n"].eq(2).all() and sorted(shares["value"]) == [0, 0, 0, 0.5, 0.5]
    row = found.loci.iloc[1]
    assert listed["Choice a"].tolist() == [f"AIC: {row['model_a']}"]
    for side, tree in (("left", row["tree_a"]), ("right", row["tree_b"])):
        drawn = marks["text"][(marks["kind"] == "support") & (marks["side"] == side)]
        labels = re.findall(r"\)([\d.]+):", tree)
        assert set(map(int, drawn)) == {math.floor(100 * float(x) + 1e-9) for x in labels}


def test_the_page_for_one_dataset_has_both(loci, tmp_path, open_page):
    found = phylosweep.disagreement(loci / "disputed.fa", db=tmp_path / "one.db", **QUICK)
    page = open_page(tmp_path / "one.db", "dataset", dataset_id=1, view="Averages", weights="BIC")
    averages = found.selection.averages.query("criterion == 'bic'")
    assert page.dataframe[0].value["Mean"].tolist() == pytest.approx([*averages["estimate"]])
    page = open_page(tmp_path / "one.db", "dataset", dataset_id=1, view="Disagreement")
    assert page.dataframe[0].value["Length b"].tolist() == [*found.pairs["tree_length_b"]]


def test_a_study_compares_and_averages_by_a_criterion_of_the_users(folder, new_store):
    Path("own.py").write_text(OWN)
    Path("own.toml").write_text(STUDY)
    phylosweep.run("own.toml", db=(db := new_store()), workers=1)
    pairs = phylosweep.sql("SELECT * FROM criterion_disagreements", db=db)
    theirs = pairs[pairs["criterion_b"].str.contains("simplest")]
    assert len(pairs) == 9 and [*theirs["model_b"]] == ["JC"] * 6 and theirs["tree_b"].count() == 6
    query = """SELECT estimate, tree_length FROM model_averages a JOIN model_fits USING (dataset_id)
        WHERE parameter = 'tree_length' AND model = 'JC' AND a.criterion NOT IN ('aic', 'bic')"""
    rows = phylosweep.sql(query, db=db)
    assert len(rows) == 3 and [*rows["estimate"]] == pytest.approx([*rows["tree_length"]])


CONFLICTED = {"AAAA": 4000, "CCCC": 4000, "GGGG": 4000, "TTTT": 4000, "AAGG": 260, "ACAC": 170}
CONFLICTED |= dict.fromkeys(("GAAA", "AGAA", "AAGA", "AAAG"), 700)


@pytest.mark.parametrize("support", ["alrt", "ml-bootstrap"])
def test_supported_splits_that_contradict_each_other_are_a_conflict(folder, support):
    write("four.fa", of_columns(CONFLICTED))
    with Path("four.fa").open("a") as file:
        file.write(f">gaps\n{'-' * sum(CONFLICTED.values())}\n")
    Path("own.py").write_text(OWN.replace("1000", "1e6"))
    criteria = ["bic", "own.py:simplest"]
    found = phylosweep.disagreement(
        "four.fa", models="JC,K80", criteria=criteria, support=support, replicates=20
    )
    [row] = found.pairs.itertuples()
    assert (row.outcome, row.rf_distance, row.n_conflicts) == ("conflict", 2, 2)
    assert min(row.loss_a, row.loss_b) > 10 and "gaps" not in row.tree_a
    named = {x["supported_in"]: x["taxa"] for x in json.loads(row.differing_splits)}
    assert named == {"a": ["b", "d"], "b": ["c", "d"]}


@pytest.mark.parametrize("n_taxa", [2, 3])
def test_few_taxa_have_only_lengths_to_differ_in(folder, n_taxa):
    counts = {"AAA": 30, "CCC": 30, "GAA": 4, "CTC": 3}
    write("few.fa", of_columns({column[:n_taxa]: n for column, n in counts.items()}))
    Path("own.py").write_text(OWN)
    found = phylosweep.disagreement("few.fa", models="JC,K80", criteria=["aic", "own.py:simplest"])
    [row] = found.pairs.itertuples()
    assert (row.outcome, row.n_supported, row.support_change) == ("same_tree", 0, 0)
    assert row.branch_score > 0


def test_the_command_gives_verdicts_and_refuses_bad_settings(command, loci):
    line = f"disagreement {loci} --models JC,K80,HKY,TN,GTR --criterion aic,bic --workers 1"
    status, out, err = command(line)
    assert status == 1 and "ragged.fa" in err
    assert re.search(r"agreed.fa +Same model", out) and re.search(r"Same model +1 +2 +50.0", out)
    assert command(f"{line} --rows pairs").out.count("The ML tree under") == 2
    assert len(json.loads(command(f"{line} --format json").out)) == 2
    assert "0.5 to 1" in command(f"{line} --threshold 80").err
    with pytest.raises(PhylosweepError, match="two criteria"):
        phylosweep.disagreement(loci, criteria="bic")


def naive_averages(fits, criterion):
    """Importance, mean and infinite weight by parameter, going by the models' names."""
    free_rates = {"TN": "ag ct", "TPM2": "ac ag at ct", "GTR": "ac ag at cg ct"}
    values = defaultdict(list)
    for fit in fits.to_dict("records"):
        matrix, *parts = fit["model"].split("+")
        own = {"tree_length": fit["tree_length"]}
        own |= {f"rate_{x}": fit[f"rate_{x}"] for x in free_rates.get(matrix, "").split()}
        if matrix in ("HKY", "TN", "GTR"):
            own |= {f"freq_{x}": fit[f"freq_{x}"] for x in "acgt"}
        if matrix in ("K80", "HKY"):
            a, c, g, t = (fit[f"freq_{x}"] for x in "acgt")
            own["kappa"] = fit["rate_ag"]
            own["ti_tv"] = fit["rate_ag"] * (a * g + c * t) / (a * c + a * t + g * c + g * t)
        ending = "i" * ("I" in parts) + "g" * ("G4" in parts)
        names = ["p_inv"] * ("I" in parts) + ["shape", "inverse_shape"] * ("G4" in parts)
        for name, value in (own | {f"{x}_{ending}": fit[x] for x in names}).items():
            values[name].append((fit[f"{criterion}_weight"], value))
    for name, pairs in values.items():
        finite = [(w, x) for w, x in pairs if not pd.isna(x)]
        mean = sum(w * x for w, x in finite) / sum(w for w, _ in finite) if finite else math.nan
        infinite = sum(w for w, x in pairs if pd.isna(x)) if name.startswith("shape") else math.nan
        yield name, [sum(w for w, _ in pairs), mean, infinite, len(pairs)]


def test_averages_are_the_naive_ones_with_and_without_a_store(folder, new_store):
    write("a.fa", simulated("HKY{3}+F{.3,.2,.2,.3}+I{0.3}", 6, 300, 4)[0])
    matrices, variation = ("JC", "K80", "HKY", "TN", "TPM2", "GTR"), ("", "+I", "+G4", "+I+G4")
    models = [matrix + each for matrix in matrices for each in variation]
    results = phylosweep.select("a.fa", models=models, db=(db := new_store()))
    for found in (results.averages, phylosweep.sql("SELECT * FROM model_averages", db=db)):
        assert set(found["criterion"]) == {"aic", "aicc", "bic", "dt"}
        assert found["infinite_weight"].max() > 0.01
        for criterion, rows in found.groupby("criterion"):
            expected = dict(naive_averages(results.fits, criterion))
            assert sorted(rows["parameter"]) == sorted(expected)
            for row in rows.loc[:, "parameter":"n_fits"].itertuples(index=False):
                assert row[1:] == pytest.approx(expected[row.parameter], nan_ok=True)


def test_protein_has_the_importance_of_its_frequencies(folder, command):
    write("p.fa", simulated("LG", 4, 60, 1)[0])
    results = phylosweep.select("p.fa", models="LG,LG+F,LG+FQ,WAG+F+G4", criteria="aic")
    found, fits = results.averages.set_index("parameter"), results.fits.set_index("model")
    assert [*found.index] == ["frequencies", "shape_g", "inverse_shape_g", "tree_length"]
    weight = fits["aic_weight"][["LG+F", "WAG+F+G4"]].sum()
    assert found["importance"]["frequencies"] == pytest.approx(weight, rel=1e-9, abs=0)
    out = command("select p.fa --models LG,LG+F --criterion aic --rows averages").out
    assert re.search(r"tree_length +[\d.]+ +1.000", out)
