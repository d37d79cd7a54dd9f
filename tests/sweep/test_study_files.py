from pathlib import Path

import pytest

import phylosweep
from phylosweep.study.loading import load_study
from phylosweep.study.presets import preset_names
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from tests.sweep.samples import STUDY, write_study

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replicates", "replicate", '"replicate" is not a setting. Did you mean "replicates"'),
        ("replicates = 3", "replicates = 0", "replicates has the value 0. It should be greater"),
        ("taxa = 6", "taxon = 6", r'\[data\] where model=JC: "taxon" .* Did you mean "taxa"'),
        ("taxa = 6", 'taxa = "6"', 'taxa has the value "6". It should be an integer'),
        ("taxa = 6", "taxa = true", "taxa has the value true"),
        ("taxa = 6", "taxa = 6,", "not valid TOML.*line 8"),
        ('"aic", ', '{ function = "c.py:f", lable = "x" }, ', 'Did you mean "label"'),
        ("150", "{ exponential = [500] }", "Use log_uniform"),
        ("150", "{ uniform = [300, 900] }\nomega = 0.1", "Draw them by choice"),
        ("shape =", "alpha =", 'Did you mean "shape"'),
        ("taxa = 6", "taxa = 6\nseed = 1", "top of the file"),
        ("sites = 150", "sites = [100, 200]", r"list it under \[factors\]"),
        ("[factors]", "[factors]\np_inv = [0, 0.5]", '"p_inv" changes neither'),
        ('["aic", "bic"]', "[]", "criteria is empty"),
        ("height = 0.3", "height = inf", "finite"),
        ("height = 0.3", "", '"yule" tree needs a value for: height'),
        ("sites = 150", "", '"sites" is missing'),
        ("sites = 150", "sites = 1_000_000_000", "at most 1,000,000,000"),
        ("sites = 150", "sites = { uniform = [0, 9] }", "sites has the value 0"),
        ("sites = 150", "sites = { unifrom = [1, 9] }", 'Did you mean "uniform"'),
        ("sites = 150", "sites = 100\nomega = 0.1", "multiple of 3"),
        ('"yule"', '"yul"', 'Did you mean "yule"'),
        ('"yule"', '"(a,b,c);"', "missing or negative branch lengths"),
        ("shape = 0.5", "", r"where model=HKY\+G: .* no value for: shape"),
        ("0.2, 0.3]", "0.2, 0.9]", "sum to 1"),
        ("kappa = 4", "kappa = 4\nts_tv = 2", "only one"),
        ('"HKY+G"', '"HYK+G"', 'Did you mean "HKY"'),
        ('"HKY+G"', '"JC"', "listed twice"),
        ('"HKY+G"', '"LG"', "JC is a DNA model, but each dataset holds protein"),
        ("model = [", "modle = [", r'\[factors\]: modle: .* Did you mean "model"'),
        ("[factors]", '[factors]\ntree = ["nj"]', '"data.tree", "select.tree"'),
        ("[factors]", "[factors]\ntaxa = 5", "a list of values"),
        ("[factors]", '[factors]\nkind = { a = { model = "JC" } }', "one factor only"),
        ("analyses.select", "analyses.selcet", 'Did you mean "select"'),
        ('"dna24"', '"dna_24"', 'Did you mean "dna24"'),
        ('"bic"', '"bci"', 'Did you mean "bic"'),
        ('"bic"', '"hlrt"', "needs all 56 models"),
        ("criteria =", 'heuristic = "sms"\ncriteria =', "one criterion"),
        ("criteria =", 'frequencies = "count"\ncriteria =', 'Did you mean "counted"'),
        ("criteria =", "hlrt_alpha = 2\ncriteria =", "between 0 and 1"),
        ("criteria =", "hlrt_variants.x.alfa = 0.1\ncriteria =", 'Did you mean "alpha"'),
    ],
)
def test_a_mistake_stops_the_run_before_any_work(old, new, message):
    with pytest.raises(PhylosweepError, match=f"^study.toml: .*{message}"):
        phylosweep.run(write_study((old, new)))
    assert not Path("phylosweep.db").exists()


def test_a_file_saved_on_windows_is_the_same_study():
    Path("windows.toml").write_bytes(STUDY.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_study("windows.toml").plan() == load_study(write_study()).plan()


def keys(condition, replicates=2):
    return [recipe.key for recipe in condition.source.recipes(replicates)]


def test_data_depend_only_on_the_settings_that_bear_on_them():
    jc, hky = load_study(write_study()).conditions
    edited = write_study(("shape = 0.5", "shape = 2"), ('"JC",', '"K80", "jc69",'), ("small", "x"))
    _, same_jc, other_hky = load_study(edited).conditions
    assert keys(jc) == keys(same_jc, replicates=5)[:2]
    assert not {*keys(hky)} & {*keys(other_hky), *keys(jc)}
    for change in (("seed = 7", "seed = 8"), ("taxa = 6", 'taxa = 6\nstream = "again"')):
        assert not {*keys(jc)} & {*keys(load_study(write_study(change)).conditions[0])}


def test_scenarios_cross_with_lists_and_analysis_factors_share_data():
    factors = """[factors]
select.tree = ["nj", "true"]
size = { small = { taxa = 4 }, large = { data.taxa = 9, sites = 30 } }"""
    conditions = load_study(write_study(("[factors]", factors))).conditions
    assert len(conditions) == 8
    assert conditions[2].label == "model=JC, select.tree=nj, size=large"
    assert keys(conditions[2]) == keys(conditions[6])
    assert next(conditions[2].source.recipes(1)).load().alignment.codes.shape == (9, 30)


@pytest.mark.parametrize(("shared", "n_trees"), [("true", 1), ("false", 6)])
def test_replicates_and_conditions_may_share_one_tree(shared, n_trees):
    study = load_study(write_study(("taxa = 6", f"taxa = 6\nshared_tree = {shared}")))
    datasets = [r.load() for each in study.conditions for r in each.source.recipes(3)]
    assert len({newick(each.true_tree) for each in datasets}) == n_trees
    assert len({each.record.checksum for each in datasets}) == 6


def test_drawn_settings_cover_their_range_and_repeat():
    source = (
        load_study(write_study(("sites = 150", "sites = { uniform = [3, 6] }")))
        .conditions[0]
        .source
    )
    sites = [recipe.simulation.settings["sites"] for recipe in source.recipes(60)]
    assert set(sites) == {3, 4, 5, 6}
    assert sites[:9] == [recipe.simulation.settings["sites"] for recipe in source.recipes(9)]


def test_respelling_and_reordering_leave_the_study_as_it_is():
    def plan(factors, draws):
        edits = ('model = ["JC", "HKY+G"]', factors), ("height = 0.3", draws)
        return {c.label: c.analyses for c in load_study(write_study(*edits)).plan().conditions}

    assert plan(
        "sites = [9, 10]\ntaxa = [4, 5]", 'height.uniform = [0.1, 1]\nmodel.choice = ["JC", "K80"]'
    ) == plan(
        "taxa = [5, 4]\nsites = [9, 10]",
        'model.choice = ["jc69", "K2P"]\nheight.uniform = [0.1, 1.0]',
    )


def test_the_presets_have_their_papers_sizes():
    sizes = {
        name: phylosweep.run(name, dry_run=True, pilot_seconds=0).n_tasks
        for name in preset_names()
        if name not in ("loci", "like-mine")  # These need the user's files or fits.
    }
    assert sizes["luo2010"] == 14 * 24 * 100
    assert sizes["lefort2017"] == 2 * 500 * 3
    only = {"simulation": "I-2"}
    part = phylosweep.run("luo2010", only=only, replicates=5, dry_run=True, pilot_seconds=0)
    assert part.n_tasks == 24 * 5


def test_luos_simulations_share_trees_and_data_as_the_paper_does():
    study = load_study("luo2010")

    def first(simulation, study=study):
        [condition] = study.matching({"simulation": [simulation], "model": ["HKY+I"]})
        return next(condition.source.recipes(1)).load().record

    assert len({first(each).true_tree for each in ("I-2", "I-6", "V-1", "V-2")}) == 1
    assert len({condition.source.key for condition in study.conditions}) == 336
    assert first("II-1").true_tree == first("III-1").true_tree
    assert first("II-1").checksum != first("III-1").checksum
    assert first("I-6").generating_model == "HKY{3.84}+F{0.35,0.15,0.25,0.25}+I{0.5}"
    assert first("I-6").key == first("I-6", load_study("luo2010-hlrt")).key


def test_a_tree_in_the_home_folder_is_read_once_however_many_draws_follow(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder / "home"))
    (file := folder / "home" / "t.nwk").parent.mkdir()
    file.write_text(text := "(a:0.1,b:0.2,c:0.3);")
    study = write_study(('"yule"', '"~/t.nwk"'), ("150", "{ uniform = [50, 60] }"))
    condition = load_study(study).conditions[0]
    before = keys(condition)
    file.write_text(text.replace("0.1", "0.9"))
    assert keys(condition) == before
    assert condition.definition["files"] == {"~/t.nwk": text}
