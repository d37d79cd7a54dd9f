import csv
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import dendropy
import numpy as np
import pytest

import phylosweep
from phylosweep.analyses.analysis import Workbench
from phylosweep.api import attending
from phylosweep.study.loading import load_study
from phylosweep_core.mcmc.sampling import Sampling
from phylosweep_store.columns import VIEW_COLUMNS
from tests.core.sample_trees import read_dendropy
from tests.sweep.samples import write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

TREE = "((a:0.1,b:0.2):0.03,((c:0.1,d:0.3):0.02,(e:0.1,f:0.1):0.2):0.01);"
SHORT_MCMC = "--method mcmc --model K80 --budget 0.004 --ess 10000"

STUDY = """
name = "small"
replicates = 3

[data]
tree = "yule"
taxa = 6
height = 0.3
sites = 150
model = "K80{4}"

[analyses.select]
models = "JC,K80"

[analyses.jackknife]
kind = "support"
method = "jackknife"
replicates = 30

[analyses.chosen]
kind = "support"
method = "ml-bootstrap"
model = "selected:bic"
replicates = 2

[analyses.bayes]
kind = "support"
method = "mcmc"
model = "true"
budget = 0.002
ess = 10000
"""


def write(name, rows):
    Path(name).write_text("".join(f">{taxon}\n{sequence}\n" for taxon, sequence in rows.items()))
    return name


@pytest.fixture
def rows(folder):
    alignment = phylosweep.simulate(tree=TREE, model="K80{3}", sites=200)
    rows = dict(zip(alignment.taxa, alignment.sequences(), strict=True))
    write("a.fasta", rows)
    return rows


def has_split(text, side, taxa):
    below = [{tip.taxon.label for tip in node.leaf_iter()} & taxa for node in read_dendropy(text)]
    return side in below or taxa - side in below


def supports(result):
    return {"".join(json.loads(taxa)): v for taxa, v in result.splits[["taxa", "support"]].values}


def test_the_jackknife_keeps_a_lone_character_as_often_as_theory_says():
    write("a.fasta", {"a": "ACAAA", "b": "AACAA", "c": "CAACA", "d": "CAAAC"})
    for options, expected in (
        ({"method": "jackknife"}, 1 - np.exp(-1)),
        ({"method": "jackknife", "deletion": 0.1}, 0.9),
        ({"method": "bootstrap"}, 1 - 0.8**5),
    ):
        result = phylosweep.support("a.fasta", **options, workers=1)
        [[support, mcse]] = result.splits[["support", "mcse"]].values
        assert mcse == pytest.approx(np.sqrt(expected * (1 - expected) / 1000), rel=0.15)
        assert support == pytest.approx(expected, abs=3.5 * mcse)
        assert (result.record.parsimony_length, result.record.retention_index) == (5, 1)


def test_every_format_and_the_store_give_the_same_splits(command, rows):
    line = "support a.fasta --method bootstrap --replicates 50"
    found = json.loads(command(f"{line} --format json --db a.db").out)
    assert [*found[0]] == [*VIEW_COLUMNS["clade_support"]]
    values = {"".join(row["taxa"]): row["support"] for row in found}
    assert values["ef"] > 0.95
    table = csv.DictReader(io.StringIO(command(f"{line} --format csv").out))
    assert {"".join(json.loads(row["taxa"])): float(row["support"]) for row in table} == values
    stored = phylosweep.sql("SELECT taxa, support FROM clade_support", db="a.db").values
    assert {"".join(json.loads(taxa)): value for taxa, value in stored} == values
    assert supports(phylosweep.support("a.fasta", method="bootstrap", replicates=50)) == values
    out = command(line).out
    assert "e, f" in out and "retention index" in out and f"){values['ef']:g}" in out


def test_a_sweep_the_workers_and_the_order_of_rows_change_nothing(rows):
    write("b.fasta", dict(reversed(rows.items())))
    options = {"method": "jackknife", "replicates": 40}
    expected = supports(phylosweep.support("a.fasta", **options, workers=1))
    assert supports(phylosweep.support("b.fasta", **options, workers=2)) == expected
    assert supports(phylosweep.support("a.fasta", **options, seed=2)) != expected
    study = 'name="s"\ndata.files="b.fasta"\n[analyses.support]\nmethod="jackknife"\nreplicates=40'
    phylosweep.run(write_study(text=study), workers=1)
    stored = phylosweep.sql("SELECT taxa, support FROM clade_support").values
    assert {"".join(json.loads(taxa)): value for taxa, value in stored} == expected


@pytest.mark.parametrize(
    "options", [{"method": "jackknife", "max_trees": 1}, {"method": "ml-bootstrap", "model": "JC"}]
)
def test_identical_and_empty_sequences_get_no_invented_support(rows, options, caplog):
    # These two fit almost anywhere, so a search is free to part them.
    gappy = dict.fromkeys("xy", rows["c"][:1] + "-" * 199)
    write("a.fasta", rows | gappy | {"g": rows["a"], "h": rows["a"], "z": "-" * 200})
    result = phylosweep.support("a.fasta", **options, replicates=8, workers=1)
    assert supports(result)
    for side in map(set, supports(result)):
        assert len(side & {*"agh"}) in (0, 3) and len(side & {*"xy"}) in (0, 2)
    assert "z" not in result.tree
    assert 'only gaps: "z"' in caplog.text and '"a", "g", "h"' in caplog.text


def test_a_taxon_of_gaps_alone_does_not_shift_the_scoring():
    study = load_study(write_study(text=STUDY))
    [condition] = study.conditions
    whole = next(condition.source.recipes(1)).load()
    codes = whole.alignment.codes.copy()
    codes[0] = whole.alignment.alphabet.missing
    gappy = replace(whole, alignment=replace(whole.alignment, codes=codes))
    bench = Workbench(SimpleNamespace(load=lambda: gappy, key=""), {})
    record = bench.findings(condition.analyses["jackknife"]).fit_set.support
    assert record.taxa == whole.alignment.taxa[1:] and record.n_reference_splits == 2
    for clade in record.clades:
        side = {name for tip, name in enumerate(record.taxa) if clade.split >> tip & 1}
        assert clade.correct == has_split(whole.record.true_tree, side, set(record.taxa))
    assert any(clade.correct for clade in record.clades)


def test_a_given_tree_keeps_its_root_and_iqtree_reads_it(command, rows, iqtree):
    Path("mine.nwk").write_text("((a:1,e:2)99:3,((c:4,d:5):6,(b:7,f:8):9):10);")
    line = "support a.fasta --method jackknife --replicates 20 --tree mine.nwk -o out.nwk"
    assert command(f"{line} --shortest-trees short.nwk").status == 0
    tree = read_dendropy(Path("out.nwk").read_text())
    halves = [(node.label, node.edge.length) for node in tree.seed_node.child_nodes()]
    assert sorted(halves) == [("0", 3), ("0", 10)]
    subprocess.run([iqtree, "-rf", "out.nwk", "mine.nwk"], check=True, capture_output=True)
    assert Path("mine.nwk.rfdist").read_text().split()[-1] == "0"
    assert len(dendropy.TreeList.get(path="short.nwk", schema="newick")[0].leaf_nodes()) == 6


def test_a_table_of_many_taxa_stays_narrow(command):
    write_alignment("a.fasta", n_taxa=44, n_sites=300)
    out = command("support a.fasta --method jackknife --replicates 3 --workers 1 -o t.nwk").out
    assert max(map(len, out.splitlines())) <= 100
    clades = {}
    for line in out.split("\n\n")[1].replace(",\n", ", ").splitlines()[2:]:
        if line.startswith("["):
            label, _, _, size, *members = line.replace(",", "").split()
            clades[label] = {name for each in members for name in clades.get(each, [each])}
            assert len(clades[label]) == int(size)
    assert max(map(len, clades.values())) > 14


def test_an_unconverged_run_says_so_and_its_files_hold_its_samples(command, rows):
    names = ["it's", "a b", "x-1", "2", "(q)", "u_v"]
    write("a.fasta", dict(zip(names, rows.values(), strict=True)))
    finished = command(f"support a.fasta {SHORT_MCMC} --trace out --format json")
    found = json.loads(finished.out)
    assert "did not converge" in finished.err and "ASDSF" in finished.err
    assert {row["converged"] for row in found} == {0}
    counts, n_trees = dict.fromkeys((frozenset(row["taxa"]) for row in found), 0), 0
    for path in Path().glob("out.run*.t"):
        trees = dendropy.TreeList.get(path=path, schema="nexus", preserve_underscores=True)
        trace = np.genfromtxt(path.with_suffix(".p"), skip_header=1, names=True)
        assert trace["TL"] == pytest.approx([tree.length() for tree in trees])
        assert len(set(np.diff(trace["Gen"]))) == 1  # Tracer insists.
        n_trees += len(trees)
        for node in (node for tree in trees for node in tree):
            side = frozenset(tip.taxon.label for tip in node.leaf_iter())
            for each in {side, frozenset(names) - side} & counts.keys():
                counts[each] += 1
    assert [n / n_trees for n in counts.values()] == pytest.approx([r["support"] for r in found])


@pytest.fixture
def interrupted(command, rows, monkeypatch):
    """Runs a command, with Ctrl-C pressed as the sampler starts its first round."""

    def run(line, sent=signal.SIGINT):
        advance = Sampling.advance
        with monkeypatch.context() as patch:
            patch.setattr(Sampling, "advance", lambda s: (signal.raise_signal(sent), advance(s)))
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            finished = command(line)
            signal.signal(signal.SIGINT, before)
        assert finished.status == 130 and "The same command continues" in finished.err

    return run


def test_an_interrupted_run_resumes_to_the_same_result(command, interrupted):
    line = f"support a.fasta {SHORT_MCMC}"
    unbroken = command(line)
    interrupted(line)
    interrupted(line, signal.SIGTERM)
    assert len([*Path().glob("a.fasta.*.checkpoint.npz")]) == 1
    resumed = command(line)
    assert "Resuming" in resumed.err and resumed.out == unbroken.out
    assert os.listdir() == ["a.fasta"]  # noqa: PTH208


def test_a_run_that_dies_has_its_last_checkpoint(command, rows, monkeypatch):
    line = f"support a.fasta {SHORT_MCMC}"
    unbroken = command(line)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(attending, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(Sampling, "posterior", lambda _: 1 / 0)
        command(line)
    resumed = command(line)
    assert "Resuming" in resumed.err and resumed.out == unbroken.out


def test_a_stored_result_leaves_another_runs_checkpoint_alone(command, interrupted, rows):
    options = f"{SHORT_MCMC} --checkpoint c --db s.db"
    write("b.fasta", rows | {"a": rows["a"][::-1]})
    command(f"support a.fasta {options}")
    interrupted(f"support b.fasta {options}")
    command(f"support a.fasta {options}")
    assert "Resuming" in command(f"support b.fasta {options}").err


def test_one_locus_fills_a_folder_as_many_do_and_again_on_a_long_newick(command, rows):
    tree = TREE.replace(":0.", ":0.0000000000000000000000000000000")
    for _ in range(2):
        finished = command(f"support a.fasta --method jackknife --tree '{tree}' -o trees/")
        assert finished.status == 0
    assert [each.suffix for each in Path("trees").iterdir()] == [".nwk"]


def test_a_foreign_or_damaged_checkpoint_is_refused_and_kept(command, interrupted, rows):
    options = f"{SHORT_MCMC} --checkpoint c"
    interrupted(f"support a.fasta {options}")
    whole = Path("c").read_bytes()
    write("b.fasta", rows | {"a": rows["a"][::-1]})
    for other in ("b.fasta", "a.fasta --seed 2", "a.fasta --branch-prior exp:10"):
        assert "of other data, settings or seed" in command(f"support {other} {options}").err
    at = whole.index(b"\x93NUMPY") + 128
    for damaged in (
        b"",
        b"notes",
        whole[:-50],
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :],
    ):
        Path("c").write_bytes(damaged)
        finished = command(f"support a.fasta {options}")
        assert finished.status == 2 and "is damaged" in finished.err
        assert Path("c").read_bytes() == damaged


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("three.fasta --method mcmc", "fewer than four distinct sequences in three.fasta"),
        ("bland.fasta --method jackknife", "no informative site in bland.fasta"),
        ("a.fasta bland.fasta --method mcmc --trace x", "trace is for one locus"),
        ("a.fasta --method jackknife --model JC", "model does not apply to jackknife"),
        ("a.fasta --method bootstrap --deletion 0.5", "only to jackknife"),
        ("a.fasta --method mcmc --replicates 5", "replicates does not apply to mcmc"),
        ("a.fasta --method bootstrap --trace x", "trace does not apply"),
        ("a.fasta --method mcmc --trace .", "is a folder"),
        ("a.fasta --method bootstrap --replicates 0", "Give 1 to 100,000"),
        ("a.fasta --method jackknife --deletion 1", "below 1"),
        ("a.fasta --method mcmc --budget nan", "budget cannot be nan"),
        ("a.fasta --method mcmc --branch-prior exp:-1", "exp"),
        ("a.fasta --method mcmc --model LG", "a.fasta holds DNA"),
        ("a.fasta --method mcmc --model JC+H2", "is a mixture"),
        ("a.fasta --method mcmc --model true", "Only simulated data"),
        ("a.fasta --method mcmc --model selected:bic", "in a study file"),
        ("a.fasta --method mcmc --tree best", "no best tree"),
        ("a.fasta --method mcmc --tree '(a,b,(c,d));'", 'Missing from the tree: "e", "f"'),
        ("a.fasta --method mcmc -o ./a.fasta", "is the alignment, and would be lost"),
        ("a.fasta --method mcmc -o link", "is the alignment"),
        ("a.fasta --method mcmc --checkpoint a.fasta", "is the alignment"),
        ("a.fasta --method mcmc --tree x.run1.t --trace x", "is the given tree"),
        ("a.fasta --method mcmc -o s.db --db s.db", "is the store"),
        ("a.fasta --method mcmc -o phylosweep.db", "is the store"),
        ("a.fasta --method mcmc -o c --checkpoint c", "another output"),
        ("a.fasta --method mcmc -o nowhere/t.nwk", "its folder is missing"),
    ],
)
def test_bad_input_gets_one_clear_line_and_changes_no_file(command, rows, line, message):
    write("three.fasta", {"a": "AACC", "b": "AACC", "c": "CCAA", "d": "CACA", "e": "----"})
    write("bland.fasta", {"a": "CAAA", "b": "ACAA", "c": "AACA", "d": "AAAC"})
    Path("x.run1.t").write_text(TREE)
    Path("link").hardlink_to("a.fasta")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    finished = command(f"support {line}")
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_study_scores_every_split_against_the_true_tree(command):
    finished = command(f"run {write_study(text=STUDY)} --workers 1")
    assert finished.status == 0 and "3 with a" in finished.err
    found = phylosweep.sql("SELECT * FROM clade_support")
    datasets = [each.load() for each in load_study("study.toml").conditions[0].source.recipes(3)]
    for taxa, correct, replicate in found[["taxa", "correct", "replicate"]].values:
        data = datasets[replicate - 1]
        side, everyone = set(json.loads(taxa)), set(data.alignment.taxa)
        assert correct == has_split(data.record.true_tree, side, everyone)
    assert set(found["correct"]) == {0, 1} and set(found["reference"]) == {"true tree"}
    assert set(found["model"].dropna()) == {"K80"}
    assert "12 already done" in command("run study.toml --workers 1").err
    tables = phylosweep.summary("small", tests=True)
    assert dict(tables["support_runs"][["analysis", "n_unconverged"]].values)["bayes"] == 3
    own = found[found["method"] == "jackknife"]
    scores = tables["support_scores"].set_index("method")
    assert scores["brier"]["jackknife"] == pytest.approx(
        ((own["support"] - own["correct"]) ** 2).mean()
    )
    out = command("summary small --tests").out
    for words in ("Accuracy", "Calibration", "true tree", "wrong_95", "tests between methods"):
        assert words in out


def test_data_without_a_split_are_failed_tasks():
    study = write_study(("height = 0.3", "height = 0.000001"), text=STUDY)
    [(reason, count)] = phylosweep.run(study, workers=1, replicates=1).failures.items()
    assert count == 3 and "fewer than four distinct sequences" in reason


def test_a_plain_support_loads_no_heavy_library(rows):
    code = (
        "import sys, phylosweep; phylosweep.support('a.fasta', method='jackknife', replicates=5); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "phylosweep_core.support.jackknife" in loaded.split()
    heavy = {"dask", "sqlalchemy", "pandas", "streamlit", "scipy.stats", "pydantic"}
    assert not heavy & set(loaded.split())
