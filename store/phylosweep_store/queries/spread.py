"""The sampling distribution of the estimates in each block or class of a fitted model."""

import numpy as np
import pandas as pd
from scipy import stats

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame, lookup
from phylosweep_store.queries.scope import Filters, grouped_by_level, require, scope
from phylosweep_store.records import PARAMETERS
from phylosweep_store.schema.tables import PARAMETER_BITS
from phylosweep_store.schema.views.per_dataset import COMPONENTS

PERCENTILES = (5, 25, 50, 75, 95)

_SUMMARY = ["n", "truth", *(f"p{x}" for x in PERCENTILES), "median_low", "median_high"]


def estimated(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """`analysis`, `true_block`, and for each parameter whether it has estimates and a truth."""
    covered = scope(store, study, filters)
    flags = [
        f"count(CASE WHEN m.estimated & {bit} <> 0 THEN m.true_{name} END) > 0 AS {name}"
        for name, bit in PARAMETER_BITS.items()
    ]
    query = f"""
        SELECT analysis, coalesce(true_block, '') AS true_block, {", ".join(flags)}
        FROM {COMPONENTS}
        WHERE {covered.where} AND e.criterion IS NULL
        GROUP BY analysis, true_block
        ORDER BY min(m.number), true_block
    """
    return lookup(store, query, covered.parameters)


def percentiles(
    store: Store, study: str, filters: Filters | None, by: str | None, parameter: str, block: str
) -> pd.DataFrame:
    """For each `model`, `p5` to `p95` of its estimates for the true `block`, on `n` datasets.

    `truth` is NaN unless they share one. The median's 95% interval is from order statistics. A
    dataset with several estimates, from pooled conditions or from classes, counts with their mean.
    """
    require("parameter", parameter, list(PARAMETERS))
    covered = scope(store, study, filters, by)
    query = f"""
        SELECT {covered.level} AS level, analysis, f.model, min(m.true_{parameter}) AS truth,
               avg(m.{parameter}) AS estimate
        FROM {COMPONENTS}
        WHERE {covered.where} AND e.criterion IS NULL AND coalesce(true_block, '') = :block
          AND m.estimated & {PARAMETER_BITS[parameter]} <> 0
          AND m.{parameter} IS NOT NULL AND m.true_{parameter} IS NOT NULL
        GROUP BY level, analysis, f.model, dataset_id
    """
    keys = ["level", "analysis", "model"]
    groups = frame(store, query, covered.parameters | {"block": block}).groupby(keys, dropna=False)
    rows = [(*group, *_summary(each)) for group, each in groups]
    return grouped_by_level(store, study, by, pd.DataFrame(rows, columns=[*keys, *_SUMMARY]))


def _summary(rows: pd.DataFrame) -> tuple[float, ...]:
    values, truths = rows["estimate"].to_numpy(float), rows["truth"].to_numpy(float)
    truth = truths[0] if np.allclose(truths, truths[0]) else np.nan
    interval = np.asarray(stats.quantile_test(values).confidence_interval(0.95))
    return len(values), truth, *np.percentile(values, PERCENTILES), *interval
