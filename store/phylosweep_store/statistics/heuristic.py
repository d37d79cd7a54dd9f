"""A heuristic search against the exhaustive one, as in Table 1 of Lefort et al. (2017)."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.intervals import of_mean, of_rate
from phylosweep_store.queries.scope import Filters, grouped_by_level, scope

CONFIDENCE = 0.95

_MEASURES = ("same_model", "loss", "heuristic_fits", "exhaustive_fits", "speed_up")
_SUMMARY = (
    "n",
    "n_different",
    *(f"{name}{end}" for name in _MEASURES for end in ("", "_low", "_high")),
    "heuristic_cpu_seconds",
    "exhaustive_cpu_seconds",
    "n_undefined",
    "n_failed",
    "n_unconverged",
)


def summarise_heuristic(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """A row for each heuristic analysis and criterion, and each `level` of the factor `by`.

    Five measures come with 95% intervals, in columns that end in `_low` and `_high`: `same_model`
    (Wilson's interval); the mean `loss` per taxon per site on the `n_different` datasets, and the
    mean `heuristic_fits` and `exhaustive_fits` (Student's); and the median `speed_up` (from order
    statistics). A dataset that several conditions share counts once, with its mean.
    """
    covered = scope(store, study, filters, by)
    query = (
        f"SELECT {covered.level} AS level, t.* FROM heuristic_comparison t WHERE {covered.where}"
    )
    keys = ["level", "analysis", "criterion"]
    groups = frame(store, query, covered.parameters).groupby(keys, dropna=False)
    rows = [(*group, *_summary(tasks)) for group, tasks in groups]
    return grouped_by_level(store, study, by, pd.DataFrame(rows, columns=[*keys, *_SUMMARY]))


def _summary(tasks: pd.DataFrame) -> tuple[float, ...]:
    compared = tasks[tasks["status"] == "selected"]
    different = compared[compared["same_model"] == 0]

    def by_dataset(column: str, rows: pd.DataFrame = compared) -> "pd.Series[float]":
        return rows[column].astype(float).groupby(rows["dataset_id"]).mean()

    same, loss = by_dataset("same_model"), by_dataset("loss_per_taxon_per_site", different)
    quick, full = by_dataset("heuristic_cpu_seconds"), by_dataset("exhaustive_cpu_seconds")
    return (
        len(same),
        len(loss),
        *_proportion(same),
        *_mean(loss),
        *_mean(by_dataset("heuristic_fits")),
        *_mean(by_dataset("exhaustive_fits")),
        *_median((full / quick)[quick > 0]),
        quick.sum(),
        full.sum(),
        tasks["dataset_id"][tasks["status"] == "undefined"].nunique(),
        (tasks["status"] == "failed").sum(),
        compared["dataset_id"][compared["converged"] == 0].nunique(),
    )


def _proportion(sample: "pd.Series[float]") -> tuple[float, float, float]:
    if sample.empty:
        return math.nan, math.nan, math.nan
    rate = pd.DataFrame({"n": [len(sample)], "rate": sample.mean(), "mcse": 0.0})
    [(p, low, high)] = of_rate(rate, "rate")[["rate", "low", "high"]].to_numpy()
    return p, low, high


def _mean(sample: "pd.Series[float]") -> tuple[float, float, float]:
    row = pd.DataFrame({"n": [len(sample)], "mean": sample.mean(), "mcse": sample.sem()})
    [(mean, low, high)] = of_mean(row, "mean")[["mean", "low", "high"]].to_numpy()
    return mean, low, high


def _median(sample: "pd.Series[float]") -> tuple[float, float, float]:
    if sample.empty:
        return math.nan, math.nan, math.nan
    interval = stats.quantile_test(sample.to_numpy()).confidence_interval(CONFIDENCE)
    low, high = np.asarray(interval)
    return sample.median(), float(low), float(high)
