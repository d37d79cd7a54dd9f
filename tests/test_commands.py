import csv
import io
import json
import math
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import phylosweep
from phylosweep.api import demonstrating
from phylosweep_core.criteria.hlrt import Hierarchy
from phylosweep_core.models.protein import protein_matrices
from phylosweep_store.columns import VIEW_COLUMNS
from tests.sweep.samples import HKY, write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

TREE = "((t1:0.1,t2:0.2):0.05,(t3:0.1,t4:0.3):0.05,(t5:0.1,t6:0.1):0.1);"


def test_select_prints_the_ranking_and_every_choice_and_stores_nothing(command):
    finished = command(f"select {write_alignment('a.fasta', n_sites=2000)}")
    assert (finished.status, finished.err) == (0, "")
    lines = [line.split() for line in finished.out.splitlines() if line]
    assert lines[0][:4] == ["a.fasta:", "DNA,", "6", "taxa,"]
    assert lines[3][:2] == ["1", "HKY+G4"]
    choices = {words[0]: words[1] for words in lines}
    assert {"AIC", "AICc", "DT"} <= set(choices)
    assert choices["BIC"] == choices["hLRT"] == "HKY+G4"
    assert not Path("phylosweep.db").exists()


def test_json_csv_python_and_sql_give_the_same_rows(command):
    line = f"select {write_alignment('a.fasta')} --models dna24"
    rows = json.loads(command(f"{line} --format json --db a.db").out)
    assert [*rows[0]] == [*VIEW_COLUMNS["model_fits"]]
    for row in rows:
        k, deviance = row["n_parameters"], -2 * row["log_likelihood"]
        assert row["aic"] == pytest.approx(deviance + 2 * k)
        assert row["aicc"] == pytest.approx(row["aic"] + 2 * k * (k + 1) / (200 - k - 1))
        assert row["bic"] == pytest.approx(deviance + k * math.log(200))
    query = "'SELECT * FROM model_fits ORDER BY bic'"
    in_store = json.loads(command(f"sql {query} --db a.db --format json").out)
    for name in VIEW_COLUMNS["model_fits"][5:]:
        assert [row[name] for row in in_store] == [row[name] for row in rows], name
    scores = [row["bic"] for row in rows]
    table = csv.DictReader(io.StringIO(command(f"{line} --format csv").out))
    assert [float(row["bic"]) for row in table] == scores
    assert phylosweep.select("a.fasta", models="dna24").fits["bic"].tolist() == scores


def test_the_order_of_rows_and_the_drawing_of_the_tree_change_nothing():
    records = Path(write_alignment("a.fasta")).read_text().split(">")[1:]
    random.Random(1).shuffle(records)
    Path("b.fasta").write_text("".join(">" + each for each in records))
    rooted = "(((t6,t5),(t4,t3)),(t2,t1));"
    for first, second in (("bionj", "bionj"), ("nj", "nj"), (TREE, rooted)):
        a, b = phylosweep.select("a.fasta", tree=first), phylosweep.select("b.fasta", tree=second)
        assert a.fits.drop(columns="dataset").equals(b.fits.drop(columns="dataset"))
        assert a.selections["selected_model"].equals(b.selections["selected_model"])


def test_fit_recovers_what_simulate_was_given(command):
    Path("tree.nwk").write_text(TREE)
    line = f"simulate --tree tree.nwk --model {HKY} --sites 30000"
    Path("a.phy").write_text(command(f"{line} --format phylip").out)
    assert command(line).out == command(f"{line} --seed 1").out != command(f"{line} --seed 2").out
    [row] = json.loads(command("fit a.phy --model hky+g --tree tree.nwk --format json").out)
    found = [row[name] for name in ("rate_ct", "freq_a", "shape", "tree_length", "n_parameters")]
    assert found == pytest.approx([4, 0.4, 0.5, 1.1, 14], rel=0.06)
    assert row["fitted_model"] in command("fit a.phy --model hky+g --tree tree.nwk").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select nothing.fasta", "nothing.fasta: no such file"),
        ("select ragged.fasta", 'ragged.fasta, line 3: "b" has 3 sites'),
        ("select a.fasta --models LG", "LG is a protein model, but a.fasta holds DNA"),
        ("select p.fasta --models dna56", "JC is a DNA model, but p.fasta holds protein"),
        ("select p.fasta --criterion hlrt", "only to DNA"),
        ("select a.fasta --frequencies counted --criterion hlrt", "estimated by ML"),
        ("select a.fasta --tree other.nwk", 'Missing from other.nwk: "t6"'),
        ("select a.fasta --tree true", "Only simulated data have a true tree"),
        ("select a.fasta --workers 0", "Ask for 1 to"),
        ("select p.fasta --matrix pair.fasta", "pair.fasta"),
        ("fit a.fasta --model JC --tree nj --keep-lengths", "only from a given tree"),
        ("simulate --tree other.nwk --model HKY --sites 9", "no value for: rates, frequencies"),
        ("simulate --tree other.nwk --model JC --sites 0", "at least one site"),
        ("run luo", 'Did you mean "luo2010"'),
        ("run luo2010 --only simulation=I-9", 'no level "I-9"'),
        ("run luo2010 --only I-2", "FACTOR=VALUE"),
        ("new simulated a.fasta", "a.fasta: File exists"),
        ("status", "phylosweep.db"),
        ("sql 'SELECT 1' --db a.fasta", "a.fasta"),
    ],
)
def test_bad_input_gets_one_clear_line(command, line, message):
    write_alignment("a.fasta")
    write_alignment("p.fasta", model="LG", n_sites=50)
    Path("ragged.fasta").write_text(">a\nACGT\n>b\nACG\n>c\nACGT\n")
    Path("pair.fasta").write_text(">a\nACGT\n>b\nACGA\n")
    Path("other.nwk").write_text(TREE.replace("t6", "t7"))
    finished = command(line)
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err


def test_a_criterion_that_does_not_apply_is_left_out_with_the_reason(command):
    write_alignment("p.fasta", model="JTT+G4{0.5}", n_taxa=5, n_sites=400)
    out = command("select p.fasta").out
    assert "p.fasta: protein" in out and "Left out: The hLRT applies only to DNA" in out
    assert (
        "Left out: AICc needs more sites"
        in command(f"select {write_alignment('a.fa', n_sites=9)}").out
    )


def test_sms_names_the_models_that_it_skipped(command):
    line = f"select {write_alignment('a.fasta', n_sites=2000)} --heuristic sms --criterion bic"
    finished = command(f"{line} --format json")
    fitted = [row["model"] for row in json.loads(finished.out)]
    skipped = finished.err.strip().rstrip(".").split(": ")[1].split(", ")
    assert fitted[0] == "HKY+G4"
    assert len({*fitted, *skipped}) == len(fitted) + len(skipped) == 16


def test_the_order_of_the_hlrt_may_be_text():
    def hypotheses(order):
        found = phylosweep.select(write_alignment("a.fasta"), models="dna56", hlrt_order=order)
        return [each.hypothesis for each in found.datasets[0].selections["hlrt"].steps]

    order = Hierarchy.order[-2:] + Hierarchy.order[:-2]
    assert hypotheses(", ".join(order)) == hypotheses(order) != hypotheses(Hierarchy.order)


def test_a_users_matrix_competes_with_the_published_ones():
    wag, square = protein_matrices()["WAG"], np.zeros((20, 20))
    square[np.triu_indices(20, 1)] = wag.exchangeabilities
    numbers = [*square.T[np.tril_indices(20, -1)], *wag.frequencies]
    Path("mine.dat").write_text(" ".join(map(str, numbers)))
    alignment = phylosweep.simulate(tree=TREE, model="mine.dat", sites=300, matrices="mine.dat")
    Path("p.fasta").write_text(phylosweep.format_alignment(alignment, "fasta"))
    fits = phylosweep.select("p.fasta", matrices="mine.dat").fits.set_index("model")[
        "log_likelihood"
    ]
    assert len(fits) == 72
    assert fits["mine.dat+G4"] == pytest.approx(fits["WAG+G4"], abs=0.005)


def test_one_bad_alignment_among_several_is_reported_and_the_rest_are_stored(command):
    (
        write_alignment("x/=a.fasta"),
        write_alignment("y/=a.fasta", seed=2),
        write_alignment("=b.fasta"),
    )
    Path("bad.fasta").write_text(">a\x1b[2J\nACGT\n>a\x1b[2J\nACGT\n")
    finished = command(
        "select x y =b.fasta bad.fasta --models JC,K80 --rows selections --format csv --db s.db"
    )
    assert finished.status == 1
    assert "1 of 4 alignments failed" in finished.err and "\x1b" not in finished.err
    names = {row["dataset"] for row in csv.DictReader(io.StringIO(finished.out))}
    assert names == {"x/=a.fasta", "y/=a.fasta", "'=b.fasta"}
    assert phylosweep.status(db="s.db")[["done", "failed"]].to_numpy().tolist() == [[3, 1]]


def test_files_of_one_name_from_separate_calls_stay_apart():
    for seed, folder in enumerate("xy"):
        phylosweep.select(write_alignment(f"{folder}/gene.fa", seed=seed), models="JC", db="s.db")
    rows = phylosweep.sql("SELECT study, dataset FROM model_fits", db="s.db").to_numpy().tolist()
    assert rows == [["select", "x/gene.fa"], ["select", "y/gene.fa"]]


def test_python_takes_numpy_numbers_and_alignments_in_memory():
    alignment = phylosweep.simulate(tree=TREE, model=HKY, sites=np.int64(900), seed=np.int64(2))
    assert phylosweep.select(alignment, models="JC,HKY+G").fits["model"][0] == "HKY+G4"
    assert (
        phylosweep.run(
            "simulated", replicates=np.int64(2), only={"sites": np.int64(300)}, dry_run=True
        ).n_tasks
        == 6
    )
    for option in ({"heuristic": "SMS"}, {"alphabet": "DNA"}, {"frequencies": "count"}):
        with pytest.raises(phylosweep.PhylosweepError, match="Did you mean"):
            phylosweep.select(alignment, **option)


def test_a_reader_that_stops_early_is_no_error_to_report():
    line = f"{sys.executable} -m phylosweep simulate --tree '{TREE}' --model JC --sites 9 | true"
    finished = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True
    )
    assert (finished.returncode, finished.stdout, finished.stderr) == (141, "", "")


def test_a_new_study_runs_as_written(command):
    assert (
        command("new").status
        == command("run simulated.toml --replicates 2 --workers 1").status
        == 0
    )
    out = command("summary simulated --by sites --tests").out
    assert "Accuracy" in out and "analysis of variance" in out and "Chi-square" in out
    table = json.loads(command("summary simulated --table accuracy --format json").out)
    expected = phylosweep.sql("SELECT avg(correct) AS a FROM model_selections GROUP BY criterion")
    assert [row["accuracy"] for row in table] == pytest.approx(expected["a"].tolist())


def test_sql_cannot_write(command):
    phylosweep.run(write_study(), workers=1, replicates=1)
    assert "read-only" in command("sql 'DELETE FROM fits'").err
    assert command("sql 'SELECT count(*) AS n FROM fits' --format csv").out == "n\n48\n"


@pytest.mark.slow
def test_the_demo_prints_its_findings_and_how_to_browse(command, monkeypatch):
    small = [
        replace(
            each,
            replicates=1,
            only={**each.only, "model": ["HKY+I"]} if "luo" in each.preset else each.only,
        )
        for each in demonstrating.SLICES
    ]
    monkeypatch.setattr(demonstrating, "SLICES", small)
    monkeypatch.setitem(demonstrating._BRIEF_MCMC, "budget", 0.005)
    finished = command("demo --workers 1 --db 'my demo.db'")
    assert finished.status == 0
    assert finished.out.count("\n== ") == len(small)
    assert "Agreement" in finished.out and "Heuristic" in finished.out
    assert finished.out.endswith("phylosweep dashboard --db 'my demo.db'\n")


def test_a_plain_select_loads_no_heavy_library():
    write_alignment("a.fasta")
    code = "import sys, phylosweep; phylosweep.select('a.fasta'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "phylosweep_core.likelihood.kernel" in loaded
    assert not {"dask", "sqlalchemy", "pandas", "streamlit", "scipy.stats", "pydantic"} & set(
        loaded
    )
