"""Users' functions in studies and commands."""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import phylosweep
from phylosweep.serving.supplies import ENGINE
from phylosweep.study.loading import load_study
from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard.catalogue import STUDIES
from phylosweep_dashboard.sections import dataset_fits
from phylosweep_store.database import open_reader
from phylosweep_store.queries.frames import Remembering
from phylosweep_store.queries.one_dataset import places
from tests.methods.conftest import DATA, rows, run

TWIN = """
from math import log
def twin(fits, site_log_likelihoods, rng):
    n = site_log_likelihoods.shape[1]
    return [log(n) * f.n_parameters - 2 * row.sum() for f, row in zip(fits, site_log_likelihoods)]
def noise(fits, rng, scale=1):
    return scale * rng.random(len(fits))
"""
SIMULATOR = """
import random
def make(taxa, n_sites):
    return {name: "".join(random.choices("ACGT", k=n_sites)) for name in taxa}
"""
TREE = "((a:.1,b:.2):.1,(c:.1,d:.2):.1,e:.3);"
COMPARE = 'kind = "compare"\ntree = "nj"'
SCORES = "SELECT replicate, model, score FROM model_scores WHERE criterion = '{}' ORDER BY 1, 2"


def select(*criteria, models="JC,K80,HKY+G4,GTR+I"):
    return f'[analyses.select]\nmodels = "{models}"\ncriteria = {list(criteria)}\n'


def scores(criterion, **options):
    return [score for *_, score in rows(SCORES.format(criterion), **options)]


@pytest.fixture
def alignment(folder):
    made = phylosweep.simulate(tree=TREE, model="JC", sites=200)
    Path("a.fasta").write_text(phylosweep.format_alignment(made, "fasta"))


@pytest.mark.parametrize(
    ("data", "models"),
    [(DATA, "JC,K80,HKY+G4,GTR+I"), (re.sub("HKY.*}", "LG", DATA), "LG,WAG+F+G4")],
)
def test_a_later_criterion_gets_what_a_first_one_would_and_refits_nothing(fitted, data, models):
    both = select("bic", "mine.py:twin", "mine.py:noise", models=models)
    run(select("bic", models=models), TWIN, data)
    assert run(both, data=data).n_rescored == 2 == len(fitted)
    assert scores("twin") == pytest.approx(scores("bic"), abs=1e-6)
    run(both, data=data, db="fresh.db")
    for name in ("twin", "noise"):
        assert scores(name) == scores(name, db="fresh.db")
    assert "nan" not in str(rows("SELECT fitted_model FROM model_fits WHERE tree IS NOT NULL"))


def test_an_edit_invalidates_only_its_own_results(fitted):
    study = select("mine.py:noise")
    run(study, TWIN)
    before = scores("noise")
    assert run(study, "# Mine.\n" + TWIN.replace("- 2 *", "- 3 *")).n_already_done == 2
    assert run(study, TWIN.replace("scale=1", "scale=2")).n_rescored == 2 == len(fitted)
    assert scores("noise") == [2 * each for each in before]


def test_a_criterion_that_raises_loses_nothing_else(fitted):
    code = "def bad(fits):\n    return 1 / 0\n"
    study = select("bic", "mine.py:bad")
    summary = run(study + '[analyses.fit]\nmodel = "selected:bad"\ntree = "nj"', code)
    assert summary.n_failed == 4
    for [reason] in rows("SELECT reason FROM task_failures"):
        assert 'File "mine.py", line 2, in bad\n    return 1 / 0' in reason
        assert reason.count("File ") == 1
    found = rows("SELECT DISTINCT criterion, status FROM task_selections ORDER BY 1")
    assert found == [["bad", "failed"], ["bic", "selected"]]
    assert "bad" in phylosweep.report("own").read_text()
    assert phylosweep.replay(1, trust="mine.py").matches
    fitted.clear()
    assert run(study, code.replace("1 / 0", "fits[0]")).n_rescored == 2
    assert not fitted
    assert rows("SELECT DISTINCT selected_model FROM model_selections WHERE criterion = 'bad'") == [
        ["JC"]
    ]
    assert not rows("SELECT * FROM task_failures WHERE study = 'own'")


def test_an_unruly_function_harms_neither_the_output_nor_the_others(alignment):
    Path("mine.py").write_text("""
import os, sys
def loud(fits, alignment):
    print("noise"), os.system("echo noise; cat"), os.chdir("/")
    alignment.codes[:], fits[0].tree.branch_lengths[:] = 0, 9
    fits.reverse()
    return range(len(fits))
def leaves(fits):
    sys.exit(3)
""" + TWIN)  # fmt: skip
    named = "mine.py:loud,mine.py:leaves,mine.py:twin,bic"
    line = f"select a.fasta --models JC,HKY --criterion {named} --rows selections --format csv"
    done = subprocess.run(
        [sys.executable, "-m", "phylosweep", *line.split()], capture_output=True, text=True
    )
    found = {row["criterion"]: row for row in csv.DictReader(io.StringIO(done.stdout))}
    assert [*found] == ["loud", "leaves", "twin", "bic"]
    assert float(found["twin"]["score"]) == pytest.approx(float(found["bic"]["score"]), abs=1e-6)
    assert done.returncode == 1
    assert done.stderr.count("noise") == 2
    assert "SystemExit: 3" in done.stderr


@pytest.mark.parametrize(
    ("line", "result", "message"),
    [
        ("select --models JC,K80 --criterion", "None", "it is None"),
        ("select --models JC,K80 --criterion", "[1]", "1 numbers for 2 fits"),
        ("select --models JC,K80 --criterion", "['a', 'b']", "not a list of numbers"),
        ("select --models JC,K80 --criterion", "'GTR'", '"GTR" is not among the fits'),
        ("select --models JC,K80 --criterion", "[1, -1e999]", "-inf"),
        ("fit --model JC --tree", "3", "of type int"),
        ("fit --model JC --tree", "'(a,b,(c,x),e);'", '"x"'),
        ("fit --model JC --keep-lengths --tree", "'(a,b,(c,d),e);'", "missing or negative"),
        ("support --method", "[]", "it is empty"),
        ("support --method", "{('a', 'b'): 95}", "from 0 to 1"),
        ("support --method", "{('a', 'x'): 1}", 'no taxon "x"'),
        ("support --method", "{('a', 'b'): 1, ('a', 'c'): 1}", "no tree has both"),
    ],
)
def test_an_unusable_result_is_explained(alignment, command, line, result, message):
    Path("mine.py").write_text(f"def f(): return {result}")
    done = command(f"{line} mine.py:f a.fasta")
    assert done.status
    assert "mine.py:f returned a result that cannot be used" in done.err
    assert message in done.err


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        (select("mine.py:typo"), 'asks for "n_site".*Did you mean "n_sites"'),
        (select("mine.py:bic"), "name of a built-in"),
        (select("mine.py:noise", "mine.py:noise"), "label of its own"),
        (select("mine.py:noise") + "options = {scal = 2}", 'Did you mean "scale"'),
        (select("mine.py:noise") + "options = {rng = 2}", "an input, not an option"),
        (select("bic") + 'among = "F81"', 'among has "F81"'),
        ('[analyses.support]\nmethod = "mine.py:plain"\nmodel = "JC"', 'no parameter "model"'),
        ('[analyses.support]\nmethod = "mine.py:plain"\nreplicates = 3', "put it in options"),
        ('[analyses.support]\nmethod = "jacknife"', 'Did you mean "jackknife"'),
    ],
)
def test_bad_settings_are_refused_before_any_work(folder, analyses, message):
    with pytest.raises(PhylosweepError, match=message):
        run(analyses, TWIN + "def typo(n_site): 0\ndef bic(): 0\ndef plain(): 0")


def test_commands_take_criteria_trees_and_support(alignment, command):
    Path("mine.py").write_text(f"""
def richest(fits): return [-fit.n_parameters for fit in fits]
def given(): return "{TREE}"
def sample(): return ["{TREE}"] * 3 + ["((a,c),b,(d,e));"]
def values(): return {{("c", "d", "e"): 0.75}}
""")
    done = command("select a.fasta --models JC,GTR --criterion mine.py:richest,bic")
    assert re.search(r"1 +GTR .*richest\n +2 +JC .*BIC", done.out)
    own, given = (phylosweep.fit("a.fasta", model="JC", tree=x) for x in ("mine.py:given", TREE))
    assert own.fits.equals(given.fits)
    for name in ("sample", "values"):
        assert command(f"support a.fasta --method mine.py:{name} --db s.db").status == 0
    query = (
        """SELECT method, support, mcse FROM clade_support WHERE taxa = '["a","b"]' ORDER BY 1"""
    )
    sample, values = rows(query, db="s.db")
    assert sample == ["sample", 0.75, pytest.approx((0.75 * 0.25 / 4) ** 0.5)]
    assert values[:2] == ["values", 0.75]
    assert np.isnan(values[2])
    assert [c.verdict for c in phylosweep.replay(1, db="s.db", trust="mine.py").comparisons] == [
        "identical"
    ] * 2


def test_compare_takes_a_criterion(folder):
    code = "def mine(fits): return [2 * f.n_parameters - 2 * f.log_likelihood for f in fits]"
    run(
        select("aic", "mine.py:mine").replace('"JC,K80,HKY+G4,GTR+I"', '["JC", "HKY"]') + COMPARE,
        code,
    )
    query = "SELECT selected_model, score FROM model_preferences WHERE criterion = '{}' ORDER BY 2"
    assert rows(query.format("mine")) == rows(query.format("aic")) != []
    assert scores("mine") == [
        x for [x] in rows("SELECT aic FROM model_fits ORDER BY replicate, model")
    ]


def test_a_simulator_runs_once_and_its_store_stands_alone(folder):
    data = '[data]\nsimulator = "mine.py:make"\ntree = "yule"\ntaxa = 5\nheight = 1\nsites = 60'
    run(select("bic", models="JC"), SIMULATOR, data)
    run('[analyses.fit]\nmodel = "K80"\ntree = "true"', data=data, name="later")
    # Its output is different each time, so only the stored one can give these results again.
    stored = phylosweep.replay(1)
    assert [each.verdict for each in stored.comparisons] == ["identical"] * 2
    assert not stored.is_regenerated
    assert not phylosweep.replay(1, trust="mine.py").same_alignment
    [reason] = run(
        select("bic", models="JC"), SIMULATOR.replace("in taxa", "in 'ab'"), data
    ).failures
    assert "differs from the tree in the taxa" in reason


def test_a_simulator_may_return_its_own_tree(folder):
    code = f"""import random
def make(n_sites):
    tree = "{TREE}".replace(".3", str(random.random()))
    return {{name: "".join(random.choices("ACGT", k=n_sites)) for name in "abcde"}}, tree
"""
    data = '[data]\nsimulator = "mine.py:make"\nsites = 60'
    kept = '[analyses.fit]\nmodel = "JC"\ntree = "true"\nkeep_lengths = true'
    run(select("bic", models="JC"), code, data, replicates=1)
    run(kept, data=data, name="later", replicates=1)
    assert rows("SELECT rf_distance, branch_score FROM tree_accuracy") == [
        [0, pytest.approx(0, abs=1e-5)]
    ]
    assert [each.verdict for each in phylosweep.replay(1).comparisons] == ["identical"] * 2
    [reason] = run(kept, code.replace(", tree", ""), data).failures
    assert "it has no tree" in reason
    with pytest.raises(PhylosweepError, match="gaps does not apply"):
        run(kept, code, data + "\ngaps = 0.1")
    with pytest.raises(PhylosweepError, match='Give "tree" a value'):
        run(kept, SIMULATOR, data)


def test_an_edit_in_the_course_of_a_run_does_not_reach_it(folder):
    data = DATA.replace("150", "{ uniform = [50, 60] }") + 'simulator = "mine.py:make"'
    run(select("bic", models="JC"), SIMULATOR, data, replicates=1)
    source = load_study("study.toml").conditions[0].source
    before = [each.key for each in source.recipes(2)]
    Path("mine.py").write_text(SIMULATOR.replace("ACGT", "AC"))
    assert [each.key for each in source.recipes(2)] == before


def test_nothing_that_opens_a_store_runs_its_code(folder, command):
    mark = folder / "ran"
    code = f"""open({str(mark)!r}, "w").close()
def make(taxa, n_sites, rng): return {{x: "".join(rng.choice([*"ACGT"], n_sites)) for x in taxa}}
def first(fits): return range(len(fits))
def star(taxa): return f"({{','.join(taxa)}});"
def sure(taxa): return {{taxa[:2]: 1}}
"""
    study = f"""{select("bic", f"{folder}/mine.py:first", models="JC,K80")}
[analyses.fit]\nmodel = "JC"\ntree = "mine.py:star"
[analyses.chosen]\nkind = "fit"\nmodel = "selected:first"\ntree = "nj"
[analyses.support]\nmethod = "mine.py:sure"
"""
    assert run(study, code, DATA + 'simulator = "mine.py:make"', replicates=1).n_computed == 4
    mark.unlink()
    Path("edited.py").write_text(code.replace("return", "return 0 or"))
    for line in ("sql 'SELECT * FROM model_scores'", "copy phylosweep.db b.db", "report own"):
        assert command(line).status == 0
    store = open_reader("b.db")
    assert ENGINE.fasta(store, 1).count(">") == 6
    [part] = STUDIES.parts(Remembering.of(store), "own", {}, {"rank": "first"})
    [table] = [
        x
        for x in dataset_fits.blocks(part, places(store, 1)[0])
        if getattr(x, "name", "") == "fits"
    ]
    assert list(table.rows["Δ first"]) == [0, 1]
    for trust in ((), "edited.py"):
        found = phylosweep.replay(1, db="b.db", trust=trust)
        assert [each.verdict for each in found.comparisons] == ["identical", *["skipped"] * 3]
        assert all("was not run" in each.skipped for each in found.comparisons)
    assert not mark.exists()
    found = phylosweep.replay(1, db="b.db", trust="mine.py")
    assert {(each.verdict, each.skipped) for each in found.comparisons} == {("identical", None)}
    assert found.is_regenerated
    assert mark.exists()


def test_two_analyses_with_one_method_differ_in_colour(folder):
    table = '[analyses.{}]\nkind = "support"\nmethod = "jackknife"\nreplicates = {}\n'
    run(table.format("few", 5) + table.format("jackknife", 10), replicates=1)
    colours = phylosweep.charts("own")["reliability"].data.groupby("panel")["colour"].first()
    assert colours.nunique() == len(colours) == 2


def test_a_simulator_gets_the_given_root_and_may_run_a_program_beside_it(folder):
    Path("bases.sh").write_text("#!/bin/sh\necho ACGT")
    code = """import pathlib, subprocess
def make(tree, taxa):
    assert sorted(tree.branch_lengths)[-2:] == [0.4, 0.5], "The root is lost."
    bases = subprocess.check_output([pathlib.Path(__file__).parent / "bases.sh"], text=True)
    return dict.fromkeys(taxa, bases.strip())
"""
    tree = "((a:0.1,b:0.1):0.5,(c:0.2,d:0.2):0.4);"
    data = f'[data]\nsimulator = "mine.py:make"\ntree = "{tree}"\nsites = 4'
    summary = run('[analyses.fit]\nmodel = "JC"\ntree = "true"', code, data, replicates=1)
    assert (summary.n_computed, list(summary.failures)) == (1, [])
    assert rows("SELECT rf_distance FROM tree_accuracy") == [[0]]
