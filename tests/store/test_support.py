"""Storing support runs, and their views."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep_store import rows as light
from phylosweep_store import sides
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.queries import progress
from phylosweep_store.reads import stored_fits
from phylosweep_store.studies import register_study
from phylosweep_store.support_records import CladeRecord
from phylosweep_store.tallies import BIN_EDGES
from phylosweep_store.writes import write_tasks
from tests.store import supported
from tests.store.generated import condition, rows, study, values


def ratio_and_error(parts, wholes):
    """The textbook ratio estimator over clusters."""
    parts, wholes = np.array(parts, float), np.array(wholes, float)
    ratio, n = parts.sum() / wholes.sum(), (wholes > 0).sum()
    if n == 1:
        return pytest.approx(ratio), None
    error = np.sqrt(((parts - ratio * wholes) ** 2).sum() * n / (n - 1)) / wholes.sum()
    return pytest.approx(ratio), pytest.approx(error, abs=1e-7)


def runs_behind(calibrated, row):
    place = row["condition"], row["analysis"], row["converged"]
    return [x.run for x in calibrated.tasks if (x.condition, x.analysis, x.run.converged) == place]


@given(st.integers(4, 3000).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, 2**n // 2 - 1))))
def test_a_side_is_the_smaller_and_gives_its_split_back(case):
    n_taxa, split = case[0], 2 * case[1]
    tips = sides.smaller_side(split, n_taxa)
    assert 2 * len(tips) < n_taxa or (2 * len(tips) == n_taxa and 0 not in tips)
    assert sides.split_of(sides.symbols(tips), n_taxa) == split


def test_runs_come_back_whole_and_writing_again_changes_nothing(store):
    tables = ("supports", "clades", "support_bins", "taxon_symbols", "texts")
    tasks = supported.run(store, supported.crossed(3))
    before = [values(store, f"SELECT * FROM {table}") for table in tables]
    supported.run(store, supported.crossed(3))
    assert [values(store, f"SELECT * FROM {table}") for table in tables] == before
    found = stored_fits(store, [task.result.fit_key for task in tasks])
    assert all(found[task.result.fit_key].fit_set == task.result.fit_set for task in tasks)


def test_rows_from_records_equal_rows_from_the_store(calibrated):
    for task in (calibrated.tasks[0], calibrated.tasks[-1]):
        where = "WHERE condition = ? AND analysis = ? AND replicate = ?"
        place = task.condition, task.analysis, task.result.task.replicate
        found = rows(calibrated.store, f"SELECT * FROM clade_support {where}", *place)
        known = {name: found[0][name] for name in VIEW_COLUMNS["clade_support"][:5]}
        records = task.result.dataset, task.result.fit_set
        assert found == light.clade_support("simulated", *records, **known)
        [row] = rows(calibrated.store, f"SELECT * FROM support_runs {where}", *place)
        run = task.result.fit_set.support
        expected = vars(run) | {"n_clades": len(run.clades)}
        assert all(row[name] == expected[name] for name in row.keys() & expected.keys())


def test_taxa_are_named_in_a_wide_alignment_and_a_run_may_have_no_clades(store):
    first, second = supported.run(store, study(condition(supported.analysis("mcmc", 2))))
    taxa = (*supported.TAXA, *(f"x{number}" for number in range(400)))
    chosen = [[0, 1, 2, 3], [59, 95, 127, 411], list(range(206, 412))]
    masks = [sum(1 << tip for tip in tips) for tips in chosen]
    masks[0] ^= (1 << len(taxa)) - 1
    wide = tuple(CladeRecord(mask, 1.0, 0.0) for mask in masks)
    for task, clades in ((first, wide), (second, ())):
        key, run = f"wide{len(clades)}", replace(task.run, taxa=taxa, clades=clades)
        fit_set = replace(task.result.fit_set, key=key, support=run)
        write_tasks(store, [replace(task.result, fit_key=key, fit_set=fit_set)])
        assert stored_fits(store, [key])[key].fit_set.support == run
    found = [json.loads(text) for (text,) in values(store, "SELECT taxa FROM clade_support")]
    assert found == [[taxa[tip] for tip in tips] for tips in chosen]
    query = "SELECT n, n_unscored, brier, full_brier FROM support_scores"
    assert {row[2:] for row in values(store, query)} == {(None, 1.0)}


def test_calibration_bins(calibrated):
    found = rows(calibrated.store, "SELECT * FROM support_calibration")
    assert sum(row["n"] for row in found) == sum(len(x.run.clades) for x in calibrated.tasks)
    assert {row["bin_low"] for row in found} == set(BIN_EDGES[:-1])
    assert {(row["converged"], row["n_failed"]) for row in found} == {(0, 1), (1, 1)}
    for row in found:
        low, high = row["bin_low"], row["bin_high"] + (row["bin_high"] == 1)
        groups = [
            [x for x in run.clades if low <= x.support < high]
            for run in runs_behind(calibrated, row)
        ]
        hits, sizes = [sum(x.correct for x in each) for each in groups], list(map(len, groups))
        assert (row["n"], row["n_datasets"]) == (sum(sizes), np.count_nonzero(sizes))
        assert (row["fraction_correct"], row["mcse"]) == ratio_and_error(hits, sizes)
        mean = np.mean([x.support for each in groups for x in each])
        assert row["mean_support"] == pytest.approx(mean)


def test_scores(calibrated):
    found = rows(calibrated.store, "SELECT * FROM support_scores")
    assert len(found) == 12
    for row in found:
        sums = defaultdict(list)
        for run in runs_behind(calibrated, row):
            squares = sum((x.support - x.correct) ** 2 for x in run.clades)
            sums["brier"].append((squares, len(run.clades)))
            sums["full_brier"].append((squares + 9 - sum(x.correct for x in run.clades), 9))
            for percent in (70, 95):
                wrong = [not x.correct for x in run.clades if x.support >= percent / 100]
                sums[f"wrong_{percent}"].append((sum(wrong), len(wrong)))
        for name, pairs in sums.items():
            assert (row[name], row[f"{name}_mcse"]) == ratio_and_error(*zip(*pairs, strict=True))


def test_unscored_clades_are_counted_and_left_out(store):
    plans = [supported.analysis(str(x), 5, method="bootstrap", reference=x) for x in
             ("reference tree", None)]  # fmt: skip
    tasks = supported.run(store, study(condition(*plans)))
    judged = [x.correct for task in tasks if task.run.reference for x in task.run.clades]
    silent = judged.count(None)
    assert 0 < silent < len(judged)
    query = "SELECT reference, n, n_unscored FROM support_scores"
    assert values(store, query) == [("reference tree", len(judged) - silent, silent)]
    assert values(store, "SELECT sum(n) FROM support_calibration") == [(len(judged) - silent,)]
    assert values(store, "SELECT count(*) FROM support_runs") == [(10,)]


def test_changed_settings_archive_the_runs(store):
    supported.run(store, study(condition(supported.analysis("mcmc", 3))))
    query = "SELECT study, taxa, support FROM clade_support"
    before = values(store, query)
    register_study(store, study(condition(supported.analysis("mcmc", 3, power=2))))
    assert values(store, query) == [("study@1", *row[1:]) for row in before]


def test_progress_counts_unconverged_runs(calibrated):
    unconverged = sum(not task.run.converged for task in calibrated.tasks)
    assert progress.task_counts(calibrated.store, "supported") == {
        "planned": 240, "done": 232, "failed": 8, "pending": 0, "unconverged": unconverged,
    }  # fmt: skip
