"""The `fit` and `compare` analyses, from study files and commands."""

import json
from pathlib import Path

import numpy as np
import pytest

import phylosweep
from phylosweep.analyses.select import SelectAnalysis
from phylosweep.formats.trees import parse_tree
from phylosweep.study.loading import load_study
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.splits import branch_score, rf_distance
from tests.sweep.samples import stored, write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

BLOCKS = """
name = "small"
replicates = 2

[data]
tree = "yule"
taxa = 5
height = 0.4
sites = 200
kappa = 3
blocks.slow = { model = "K80", scale = 0.5 }
blocks.fast = { model = "HKY", frequencies = [0.4, 0.1, 0.1, 0.4], mean_branch_length = 0.3 }

[factors]
mispartitioned = [0, 0.5]

[analyses.compare.models]
linked = { model = "HKY", edges = "proportional" }
unlinked = { model = "K80,HKY", edges = "unlinked" }
mixture = "HKY*H2"
"""
CHAIN = '\n[analyses.fit]\nmodel = ["selected:aic", "selected:BIC", "JC"]\n'
FULL_NAME = ('model = ["JC", "HKY', 'data.model = ["JC", "HKY')
PARTS = "HKY, first = 1-200\\2\nK80+G, second = 2-200\\2\n"


def compare(*settings):
    table = "\n".join(["[analyses.compare]", *settings, "[analyses.compare.models]"])
    return write_study(("[analyses.compare.models]", table), text=BLOCKS)


def test_blocks_have_their_own_models_and_lengths_on_one_topology():
    study = load_study(write_study(("sites = 200", "sites = 5000"), text=BLOCKS))
    dataset = next(study.conditions[0].source.recipes(1)).load()
    slow, fast = dataset.true_blocks.values()
    assert rf_distance(slow.tree, fast.tree) == 0 < branch_score(slow.tree, fast.tree)
    shares = [(half == 0).mean() for half in np.hsplit(dataset.alignment.codes, 2)]
    assert shares == pytest.approx([0.25, 0.4], abs=0.02)
    assert dataset.record.true_model == "K80, HKY"


def test_mispartitioning_harms_partition_models_and_leaves_mixtures_alone():
    phylosweep.run(compare(), workers=1)
    fits = phylosweep.sql("SELECT * FROM model_fits").groupby(["model", "condition"])
    rekl = fits["rekl"].mean().unstack().diff(axis=1).iloc[:, 1]
    assert rekl["mixture"] == 0 and rekl["unlinked"] > 30
    errors = phylosweep.sql(
        "SELECT truth, estimate FROM parameter_errors WHERE condition = 'mispartitioned=0' "
        "AND model = 'unlinked' AND component = 'fast' AND parameter = 'freq_a'"
    )
    assert errors["truth"].tolist() == [0.4, 0.4]
    assert errors["estimate"].tolist() == pytest.approx([0.4, 0.4], abs=0.06)
    assert {"aic_bias", "preferences", "performance", "trees"} == set(phylosweep.summary("small"))


def test_a_condition_alone_gives_what_it_does_among_others():
    study = compare('criteria = ["aic", "cv", "eic"]', "folds = 2", "resamples = 2")
    phylosweep.run(study, db="together.db", workers=1)
    for level in (0.5, 0):
        phylosweep.run(study, db="apart.db", only={"mispartitioned": level}, workers=1)
    for view in ("model_fits", "fit_components", "model_preferences"):
        assert stored("together.db", view) == stored("apart.db", view)
    scores = phylosweep.sql("SELECT * FROM model_fits", db="apart.db")
    for name in ("cv", "cv_corrected", "eic"):
        assert (scores[name] > -2 * scores["log_likelihood"]).all()


def test_the_remedies_charge_for_counted_frequencies():
    study = compare('criteria = ["cv", "eic"]', "resamples = 3")
    Path(study).write_text(
        Path(study).read_text() + 'counted = { model = "F81+F", edges = "equal" }\n'
    )
    fixed = 'fixed = { model = "F81+F{.25,.25,.25,.25}", edges = "equal" }\n'
    Path(study).write_text(Path(study).read_text() + fixed)
    phylosweep.run(study, only={"mispartitioned": 0.5}, workers=1)
    optimism = phylosweep.sql(
        "SELECT model, avg(eic + 2 * log_likelihood) AS eic FROM model_fits GROUP BY model"
    ).set_index("model")["eic"]
    assert optimism["counted"] - optimism["fixed"] == pytest.approx(2 * 6, abs=2)


def test_aic_names_no_winner_across_families_unless_asked(caplog):
    query = """SELECT DISTINCT criterion FROM model_preferences
        WHERE scope = ? AND selected_model IS NOT NULL ORDER BY 1"""
    phylosweep.run(compare(), workers=1)
    assert "no overall winner" in caplog.text
    assert phylosweep.sql(query, ["all"])["criterion"].tolist() == ["marginal_aic", "rekl"]
    assert "bic" in phylosweep.sql(query, ["partition"])["criterion"].tolist()
    assert phylosweep.run(compare("across_families = true"), workers=1).n_rescored == 4
    assert "bic" in phylosweep.sql(query, ["all"])["criterion"].tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"K80,HKY"', '"K80,HKY,JC"', "3 models for 2 blocks"),
        ('"K80,HKY"', '"HKY+H2"', "only a plain model"),
        ('"HKY*H2"', '"LG*H2"', "LG is a protein model"),
        ('"HKY*H2"', '"selected:bic"', "needs a select analysis"),
        ('"proportional"', '"proportinal"', 'Did you mean "proportional"'),
        ('edges = "unlinked"', 'edge = "unlinked"', 'Did you mean "edges"'),
        ("scale =", "scal =", 'Did you mean "scale"'),
        ('model = "K80", ', "", 'block "slow": "model" is missing'),
        ("blocks.slow", "# blocks.slow", "only one block"),
        ("[0, 0.5]", "[0, 50]", "a fraction from 0 to 1"),
        ("[factors]", '[factors]\ncriteria = [["maic"]]', "Did you mean"),
    ],
)
def test_a_mistake_is_named_before_any_work(old, new, message):
    with pytest.raises(PhylosweepError, match=message):
        phylosweep.run(write_study((old, new), text=BLOCKS), dry_run=True)


def test_a_chained_fit_searches_under_each_stored_choice(monkeypatch):
    phylosweep.run(write_study(FULL_NAME), workers=1)
    monkeypatch.setattr(SelectAnalysis, "run", lambda *_: pytest.fail("it selected again"))
    chained = write_study(('"bic"]\n', f'"bic"]\n{CHAIN}'), FULL_NAME)
    assert phylosweep.run(chained, workers=1).n_computed == 6
    rows = phylosweep.sql(
        """SELECT t.model, s.selected_model, t.rf_distance, t.branch_score, f.tree, d.true_tree
        FROM tree_accuracy t JOIN model_selections s USING (dataset_id, criterion)
        JOIN model_fits f ON f.dataset_id = t.dataset_id AND f.criterion = t.criterion
        JOIN study_datasets d ON d.dataset_id = t.dataset_id AND d.analysis = 'fit'"""
    )
    assert len(rows) == 12 and rows["model"].equals(rows["selected_model"])
    for row in rows.itertuples():
        trees = parse_tree(row.tree, "found"), parse_tree(row.true_tree, "true")
        assert (row.rf_distance, row.branch_score) == (
            rf_distance(*trees),
            pytest.approx(branch_score(*trees)),
        )


def test_fit_searches_and_select_can_use_that_tree():
    write_alignment("a.fasta", n_taxa=20, n_sites=150)
    searched = phylosweep.fit("a.fasta", model="HKY+G4").fits["log_likelihood"].item()
    assert (
        searched
        > phylosweep.fit("a.fasta", model="HKY+G4", tree="bionj").fits["log_likelihood"].item() + 1
    )
    best = phylosweep.select("a.fasta", models="JC,HKY,HKY+G4", tree="ml").fits.iloc[0]
    assert (best["model"], best["log_likelihood"]) == ("HKY+G4", pytest.approx(searched, abs=0.01))
    lengths = parse_tree(best["tree"], "best").branch_lengths
    assert best["n_short_edges"] == (150 * lengths < 5).sum() > 0


def test_a_partition_file_gives_the_blocks_and_their_models(command):
    write_alignment("a.fasta")
    Path("a.part").write_text(PARTS)
    line = "fit a.fasta --partitions a.part --format json"
    parts = json.loads(command(f"{line} --rows components").out)
    assert [each["fitted_model"][:3] for each in parts] == ["HKY", "K80"]
    counts = [
        json.loads(command(f"{line} {options}").out)[0]["n_parameters"]
        for options in ("--edges equal", "", "--edges unlinked", "--model JC", "--model JC,K80")
    ]
    assert counts == [15, 16, 24, 10, 11]
    assert "second" in command("fit a.fasta --partitions a.part").out


@pytest.mark.parametrize(
    ("parts", "options", "message"),
    [
        (PARTS.replace("2-200", "1-200"), "", '"second"'),
        (PARTS.replace("2-200", "2-900"), "", 'block "second" runs past'),
        (PARTS.replace("2-200", "2-100"), "", "102-200"),
        (PARTS.replace("K80+G", "DNA"), "", 'block "second": It has no model'),
        (PARTS, "--model GTR+H2", "only a plain model"),
        (PARTS, "--edges unlinked --tree '(t1:1,t2:1,t3:1);' --keep-lengths", "cannot be kept"),
    ],
)
def test_bad_blocks_are_named(command, parts, options, message):
    Path("a.part").write_text(parts)
    finished = command(f"fit {write_alignment('a.fasta')} --partitions a.part {options}")
    assert finished.status == 2 and message in finished.err


def test_a_collapsed_class_is_flagged():
    Path("same.fasta").write_text("".join(f">{name}\n{'ACGT' * 20}\n" for name in "abcd"))
    assert "collapsed_class" in phylosweep.fit("same.fasta", model="JC+H2").fits["flags"].item()
