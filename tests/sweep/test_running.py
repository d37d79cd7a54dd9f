import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import phylosweep
from phylosweep.analyses.select import SelectAnalysis
from phylosweep.sweep import recording
from phylosweep.sweep.cluster import local_cluster
from phylosweep_core.errors import PhylosweepError
from tests.sweep.samples import stored, write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

VIEWS = ("model_fits", "model_selections", "hlrt_steps", "parameter_errors")
ALL_CRITERIA = ('models = "dna24"\ncriteria = ["aic", "bic"]', 'models = "dna56"')
LOCI = 'name = "small"\n[data]\nfiles = "loci"\n[analyses.select]\nmodels = "sms"\n'


def everything(db):
    return [stored(db, view) for view in VIEWS]


def forbid_fitting(monkeypatch):
    monkeypatch.setattr(SelectAnalysis, "run", lambda *_: pytest.fail("a dataset was fitted again"))


def test_two_workers_store_exactly_what_one_does_from_a_script_with_no_guard():
    study = write_study(ALL_CRITERIA)
    phylosweep.run(study, db="one.db", workers=1)
    Path("script.py").write_text(
        f"import os, phylosweep\nbefore = dict(os.environ)\n"
        f"print(phylosweep.run('{study}', db='two.db', workers=2).n_computed, os.environ == before)"
    )
    finished = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("6 True\n", "")
    assert everything("two.db") == everything("one.db")
    assert len(stored("one.db")) == 6 * 56


@pytest.mark.slow
def test_ctrl_c_keeps_what_is_done_and_the_same_command_finishes_it():
    study = write_study(("replicates = 3", "replicates = 60"))
    command = [sys.executable, "-m", "phylosweep", "run", study, "--workers", "2"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        while run.poll() is None and not n_done():
            time.sleep(0.02)
        workers = psutil.Process(run.pid).children()
        os.killpg(run.pid, signal.SIGINT)
        messages = re.sub(r"(?m)^small: \d+ of .*\n", "", run.communicate(timeout=60)[1])
    assert (run.returncode, messages.count("\n")) == (130, 2), messages
    assert "run the same command again" in messages
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
    done = n_done()
    assert 0 < done < 120
    assert phylosweep.run(study, workers=1).n_computed == 120 - done
    phylosweep.run(study, db="undisturbed.db", workers=1)
    assert everything("phylosweep.db") == everything("undisturbed.db")


def n_done():
    try:
        return phylosweep.sql("SELECT count(*) AS n FROM study_tasks")["n"].item()
    except PhylosweepError:
        return 0


def test_the_cluster_listens_on_loopback_and_wants_tls():
    with local_cluster(1) as client:
        processes = [psutil.Process(), *psutil.Process().children()]
        sockets = [s for each in processes for s in each.net_connections() if s.status == "LISTEN"]
        assert client.scheduler.address.startswith("tls://127.0.0.1:")
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_only_what_is_missing_is_computed():
    def computed(*replacements, **options):
        summary = phylosweep.run(write_study(*replacements), workers=1, **options)
        return summary.n_computed, summary.n_already_done

    assert computed(only={"model": "JC"}, replicates=2) == (2, 0)
    assert computed() == (4, 2)
    assert computed() == (0, 6)
    assert computed(replicates=1) == (0, 2)
    assert computed(('"JC",', '"K80", "JC",')) == (3, 6)
    assert phylosweep.status()[["study", "done", "pending"]].to_numpy().tolist() == [
        ["small", 9, 0]
    ]


def test_new_criteria_are_scored_from_stored_fits_as_fresh_fits_would_be(monkeypatch):
    variant = (ALL_CRITERIA[0], f'{ALL_CRITERIA[1]}\nhlrt_variants.back.direction = "backward"')
    phylosweep.run(write_study(variant), db="fresh.db", workers=1)
    phylosweep.run(write_study(('"dna24"', '"dna56"')), workers=1)
    forbid_fitting(monkeypatch)
    assert phylosweep.run(write_study(variant), workers=1).n_rescored == 6
    for view in ("model_selections", "hlrt_steps"):
        assert stored("phylosweep.db", view) == stored("fresh.db", view)
    undescribed = """SELECT * FROM model_selections s JOIN model_fits f USING (dataset_id)
        WHERE f.model = s.selected_model AND f.tree IS NULL"""
    assert phylosweep.sql(undescribed).empty


def test_changed_settings_set_the_old_results_apart_and_lose_none(caplog, monkeypatch):
    phylosweep.run(write_study(), workers=1)
    before = stored("phylosweep.db")
    phylosweep.run(write_study(("shape = 0.5", "shape = 2")), workers=1)
    assert '"small@1"' in caplog.text
    counts = phylosweep.sql("SELECT study, sum(n) AS n FROM criterion_accuracy GROUP BY study")
    assert counts.to_numpy().tolist() == [["small", 12], ["small@1", 6]]
    forbid_fitting(monkeypatch)
    phylosweep.run(write_study(), workers=1)
    assert stored("phylosweep.db") == before


def test_correct_compares_families_even_with_counted_frequencies():
    longer = ("sites = 150", "sites = 3000")
    phylosweep.run(
        write_study(longer, ("criteria", 'frequencies = "counted"\ncriteria')), workers=1
    )
    rows = phylosweep.sql(
        "SELECT DISTINCT true_model, selected_model, correct FROM model_selections "
        "WHERE criterion = 'bic' ORDER BY 1"
    )
    assert rows.to_numpy().tolist() == [["HKY+G4", "HKY+F+G4", 1], ["JC", "JC", 1]]
    errors = phylosweep.sql(
        "SELECT parameter, avg(truth) AS truth, avg(estimate) AS estimate FROM parameter_errors "
        "WHERE model = 'HKY+F+G4' AND true_model = 'HKY+G4' GROUP BY parameter"
    ).set_index("parameter")
    assert errors["truth"][["rate_ag", "freq_c", "shape"]].tolist() == pytest.approx([4, 0.1, 0.5])
    assert errors["estimate"].tolist() == pytest.approx(errors["truth"].tolist(), rel=0.15)


def test_a_bad_file_fails_alone_and_is_tried_again_once_mended(command):
    write_alignment("loci/a.fasta")
    write_alignment("loci/protein.fasta", model="WAG", n_taxa=4, n_sites=60)
    Path("loci/ragged.fasta").write_text(">a\nACGT\n>b\nACG\n>c\nACGT\n")
    finished = command(f"run {write_study(text=LOCI)} --workers 1")
    assert finished.status == 1
    assert "2 computed, 1 failed" in finished.err
    [[name, reason]] = phylosweep.sql("SELECT dataset, reason FROM task_failures").to_numpy()
    assert name == "ragged.fasta" and '"b" has 3 sites' in reason
    assert reason in command("status").out
    [study] = phylosweep.status()["study"]
    assert "1 task(s) failed" in command(f"summary {study}").err
    write_alignment("loci/ragged.fasta", seed=2)
    finished = command("run study.toml --workers 1")
    assert finished.status == 0
    assert "1 computed, 2 already done" in finished.err
    assert phylosweep.failures().empty


def test_an_unexpected_error_becomes_a_failure_row(monkeypatch):
    monkeypatch.setattr(SelectAnalysis, "_fits", lambda *_: 1 / 0)
    assert phylosweep.run(write_study(), workers=1).n_failed == 6
    assert "ZeroDivisionError" in phylosweep.failures()["reason"].item()


def test_a_preset_runs_on_the_users_alignments_beside_its_own_results():
    write_alignment("loci/a.fasta")
    write_alignment("loci/b.fasta", seed=2)
    summary = phylosweep.run("lefort2017", alignments="loci", workers=1)
    assert (summary.study, summary.n_computed) == ("lefort2017-loci", 6)
    heuristic = phylosweep.summary(summary.study)["heuristic"]
    assert heuristic[["criterion", "n", "exhaustive_fits"]].to_numpy().tolist() == [
        ["aic", 2, 16],
        ["bic", 2, 16],
    ]
    assert (heuristic["heuristic_fits"] < 12).all()


def test_codon_data_have_no_correct_model():
    phylosweep.run(write_study(("sites = 150", "sites = 150\nomega = 0.1")), workers=1)
    rows = phylosweep.sql("SELECT DISTINCT true_model, correct FROM model_selections ORDER BY 1")
    assert rows.to_numpy().tolist() == [["GY94 x HKY+G4", None], ["GY94 x JC", None]]


def test_each_run_records_its_cost(monkeypatch):
    written = []
    write = recording.write_tasks
    monkeypatch.setattr(recording, "write_tasks", lambda *a: written.append(n_done()) or write(*a))
    summary = phylosweep.run(write_study(), workers=1)
    assert written == [0, 1, 2, 3, 4, 5]
    assert phylosweep.status()["cpu_seconds"].item() == pytest.approx(summary.cpu_seconds)
