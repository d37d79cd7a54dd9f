"""Planning, shards, estimates and targets."""

import math
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import phylosweep
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.study.design import Study
from phylosweep.study.loading import load_study
from phylosweep.sweep import recording
from phylosweep.sweep.costs import Costs
from phylosweep.sweep.planning import pending_work, slots_of
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.sizing import variance_bound
from tests.sweep.samples import stored, write_alignment, write_study
from tests.sweep.test_subsamples import study as subsample_study

pytestmark = pytest.mark.usefixtures("folder")

FEW_MODELS = ('"dna24"', '"JC,K80,HKY+G"')


def slots(study, done=None):
    ids = {(c.label, "select"): number for number, c in enumerate(study.conditions)}
    return slots_of(study, study.conditions, ids, done or {})


def test_planning_is_lazy_and_never_makes_what_is_done(monkeypatch):
    study = load_study(write_study(), {"replicates": 10_000_000})
    made, make = [], SimulatedSource._recipe
    monkeypatch.setattr(SimulatedSource, "_recipe", lambda s, n: made.append(n) or make(s, n))
    finished = {(f"replicate {n}", n) for n in range(1, 1001) if n != 7}
    done = {(each.label, "select"): finished for each in study.conditions}
    assert len(list(islice(pending_work(slots(study, done), study.replicates), 3))) == 3
    assert made == [7, 1001, 1002]


def test_each_analysis_is_planned_once(monkeypatch):
    planned, plan = [], Study._planned
    monkeypatch.setattr(Study, "_planned", lambda s, c, n: planned.append(c) or plan(s, c, n))
    phylosweep.run(write_study(FEW_MODELS), workers=1, replicates=1)
    assert len(planned) == 2


def test_the_largest_start_and_those_that_prove_long_go_ahead():
    study = load_study(write_study(('model = ["JC", "HKY+G"]', 'model = ["JC"]\nsites = [9, 99]')))
    costs = Costs()
    work = pending_work(slots(study), 3, costs)
    order = [each.jobs[0].task.analysis_id for each in islice(work, 2)]
    costs.add(0, 60)
    costs.add(1, 1)
    assert order + [each.jobs[0].task.analysis_id for each in work] == [1, 0, 0, 0, 1, 1]


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 40))
def test_shards_deal_out_every_dataset_once_and_evenly(n_sources, n_datasets, count):
    owners = [
        [i for i in range(1, count + 1) if Shard(i, count).has(source, n_sources, dataset)]
        for source in range(n_sources)
        for dataset in range(n_datasets)
    ]
    assert {len(each) for each in owners} == {1}
    loads = Counter(each for [each] in owners)
    assert max(loads.values()) == math.ceil(len(owners) / count)


def test_merged_shards_are_the_whole_study(command):
    study = write_study(FEW_MODELS)
    phylosweep.run(study, db="whole.db", workers=1)
    for number, count in zip((1, 2, 3, 4), (2, 2, 1, 1), strict=True):
        finished = command(f"run {study} --shard {number}/4 --workers 1")
        assert f"{count} computed" in finished.err and f"-{number}-of-4.db TARGET" in finished.err
    assert phylosweep.run(study, shard="1/4", workers=1).n_already_done == 2
    phylosweep.copy(sorted(Path().glob("phylosweep-*.db")), "merged.db")
    assert stored("merged.db") == stored("whole.db")
    assert phylosweep.status(db="merged.db")[["done", "pending"]].to_numpy().tolist() == [[6, 0]]
    assert 'not "0/4"' in command(f"run {study} --shard 0/4").err


def test_shards_of_files_and_of_a_staged_study(caplog):
    for seed in range(3):
        write_alignment(f"loci/{seed}.fasta", n_taxa=4, n_sites=50, seed=seed)
    options = {"alignments": "loci", "workers": 1}
    study = write_study(FEW_MODELS)
    assert [phylosweep.run(study, shard=f"{i}/2", **options).n_computed for i in (1, 2)] == [2, 1]
    study, options = subsample_study(), {"only": {"strategy": "initial"}, "workers": 1}
    phylosweep.run(study, db="first.db", only={"strategy": "complete"}, workers=1)
    for each in ("whole.db", "1.db"):
        phylosweep.copy("first.db", each)
    phylosweep.run(study, db="whole.db", **options)
    assert phylosweep.run(study, db="1.db", shard="1/2", **options).n_already_done == 2
    assert "complete matrix itself" not in caplog.text
    phylosweep.run(study, db="2.db", shard="2/2", **options)
    assert "complete matrix itself" in caplog.text
    phylosweep.copy(["1.db", "2.db"], "merged.db")
    name = load_study(study).name
    assert stored("merged.db", "clade_support", name) == stored("whole.db", "clade_support", name)
    assert stored("merged.db", "clade_support", name)


def test_a_dry_run_comes_near_the_real_disk_use_and_stores_nothing():
    study = write_study(("replicates = 3", "replicates = 20"))
    found = phylosweep.run(study, dry_run=True, pilot_seconds=100).estimate
    assert [each.name for each in Path().iterdir()] == [study]
    phylosweep.run(study, replicates=1, workers=1)
    before = Path("phylosweep.db").stat().st_size
    phylosweep.run(study, workers=1)
    grown = Path("phylosweep.db").stat().st_size - before
    assert (found.n_sampled, found.n_stopped) == (15, 0)
    assert found.megabytes == pytest.approx(grown / 38 * 40 / 1e6, rel=0.3)
    assert found.cpu_hours > 0


def test_a_dry_run_stops_a_task_that_outlasts_it(command):
    large = ("taxa = 6", "taxa = 400"), ("sites = 150", "sites = 50000")
    finished = command(f"run {write_study(*large)} --dry-run --pilot-seconds 0.2")
    assert "6 tasks" in finished.out and "1 outlasted the pilot" in finished.out


@pytest.mark.parametrize("p", [0.02, 0.1, 0.3])
def test_the_pilots_bound_on_a_rates_variance_holds_about_95_times_in_100(p):
    hits = np.arange(31)
    holds = [variance_bound(30, 0, k / 30) >= p * (1 - p) for k in hits]
    assert stats.binom.pmf(hits, 30, p)[holds].sum() > 0.94
    wilson = stats.binomtest(3, 30, alternative="less").proportion_ci(method="wilson").high
    assert variance_bound(30, 0, 0.9) == pytest.approx(wilson * (1 - wilson))


def test_the_pilots_bound_on_a_means_variance_holds_95_times_in_100():
    pilots = np.random.default_rng(1).normal(0, 2, (4000, 10))
    holds = [variance_bound(10, error, None) >= 4 for error in stats.sem(pilots, axis=1)]
    assert np.mean(holds) == pytest.approx(0.95, abs=0.012)


def test_a_target_is_sized_on_other_data_and_resumes_to_the_same_count(monkeypatch):
    target = ("replicates = 3", "replicates = { mcse = 0.13, pilot = 12 }")
    only = ('["JC", "HKY+G"]', '["HKY+G"]'), ("sites = 150", "sites = 900\nshared_tree = true")
    study = write_study(target, FEW_MODELS, *only)
    writes, write = [], recording.write_tasks

    def interrupted(*arguments):
        if len(writes) == 14:
            raise KeyboardInterrupt
        writes.append(arguments)
        return write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(recording, "write_tasks", interrupted)
        phylosweep.run(study, workers=1)
    planned = phylosweep.status("small")["planned"].item()
    summary = phylosweep.run(study, workers=1)
    rates = phylosweep.sql("SELECT accuracy FROM criterion_accuracy WHERE study = 'small@pilot'")
    assert rates["accuracy"].tolist() == [1, 1]
    upper = 1.645**2 / (12 + 1.645**2)
    assert summary.replicates == planned == math.ceil(upper * (1 - upper) / 0.13**2)
    assert summary.n_already_done == 2
    data = phylosweep.sql("SELECT dataset_id, true_tree FROM study_datasets")
    assert (data["dataset_id"].nunique(), data["true_tree"].nunique()) == (12 + planned, 1)
    assert phylosweep.replay(data["dataset_id"].min()).matches


@pytest.mark.parametrize(
    ("measure", "analysis"),
    [
        ("agreement", 'kind = "select"\nmodels = "JC,K80"'),
        ("share", 'kind = "compare"\nmodels = ["JC", "K80"]\ntree = "true"'),
        ("bias", 'kind = "compare"\nmodels = ["JC", "K80"]\ntree = "true"'),
        ("topology_recovery", 'kind = "fit"\nmodel = "JC"\ntree = "nj"'),
        ("brier", 'kind = "support"\nmethod = "jackknife"\nreplicates = 10'),
    ],
)
def test_every_measure_can_size_a_study(measure, analysis, postgres_url, caplog):
    text = f"""name = "sized"\nreplicates = {{ mcse = 1e-5, of = "{measure}", pilot = 5, max = 2 }}
        data = {{ model = "JC", tree = "yule", taxa = 5, height = 0.2, sites = 40 }}
        [analyses.it]\n{analysis}"""
    assert phylosweep.run(write_study(text=text), db=postgres_url, workers=1).n_computed == 2
    assert "stops at its max of 2" in caplog.text


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ('replicates = { mcse = 0.1, of = "brier" }', "", 'No analysis gives brier. Set "of"'),
        ("replicates = { mcse = 0 }", "", "replicates.mcse has the value 0"),
        ("replicates = { error = 0.1 }", "", '"replicates.error" is not a setting'),
        ("time_limit = 0", "", "time_limit has the value 0"),
        ("", "--workers 2 --cluster c.toml", "Give either workers or cluster"),
        ("", "--name small@pilot", '"@" is kept for the names of archives and pilots'),
        ("", "--wait 0", "wait cannot be 0"),
        ("", "--dry-run --pilot-seconds -1", "Give 0 or more"),
    ],
)
def test_bad_settings_are_refused(command, change, options, message):
    finished = command(f"run {write_study(('replicates = 3', change))} {options}")
    assert finished.status == 2 and message in finished.err
    assert not Path("phylosweep.db").exists()


def test_status_gives_the_pace_of_the_latest_run(command, postgres_url):
    study = write_study(FEW_MODELS)
    for db in ("phylosweep.db", postgres_url):
        phylosweep.run(study, db=db, workers=1, only={"model": "JC"}, replicates=1)
        phylosweep.run(study, db=db, workers=1, only={"model": "JC"})
        [row] = phylosweep.status(db=db).itertuples()
        times = phylosweep.sql("SELECT started_at, ended_at FROM runs ORDER BY id", db=db)
        [minutes] = np.diff(times.to_numpy()[-1].astype("datetime64[us]")) / np.timedelta64(1, "m")
        assert (row.workers, row.tasks_per_minute) == (1, pytest.approx(2 / minutes))
        assert row.hours_left == pytest.approx(3 * minutes / 2 / 60)
    assert "tasks_per_minute" in command("status").out
