"""Rates pooled over the conditions of a study, for each analysis name.

`filters` keeps some levels of factors, and `by` names a factor whose levels stay apart, in a
column `level`. Each dataset counts once in `n` and in the rate, with its mean over the conditions
that share it. Conditions are fixed by design, so `mcse` comes from the sample variance within
them; it is NaN for one dataset. `n_undefined`, `n_failed` and `n_unconverged` count tasks.
"""

import math
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from phylosweep_core.arrays import Floats
from phylosweep_core.criteria.verdict import Verdict
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, Scope, grouped_by_level, scope
from phylosweep_store.schema.views.per_task import CAVEAT_COUNTS, CAVEATS

_PAIR = ["criterion_a", "criterion_b"]
_ACCURACY = {"accuracy": "CAST(correct AS INTEGER)"}


def accuracy(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion`, `n`, `accuracy`, `mcse`. Without a true model, n is 0 and the rest NaN."""
    rows = _pooled(store, study, filters, by, "task_selections", ["criterion"], _ACCURACY)
    return _single(rows, "accuracy")


def recoveries(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`accuracy` for each `true_category`: the true model's rate variation, such as "+I+G"."""
    view = """(
        SELECT *, CASE WHEN true_model LIKE '%+I+G%' THEN '+I+G'
                       WHEN true_model LIKE '%+G%' THEN '+G'
                       WHEN true_model LIKE '%+I' THEN '+I'
                       ELSE 'none' END AS true_category
        FROM task_selections WHERE true_model IS NOT NULL
    )"""
    rows = _pooled(store, study, filters, by, view, ["criterion", "true_category"], _ACCURACY)
    return _single(rows, "accuracy")


def agreement(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `agreement`, `mcse`, `dissimilarity`."""
    measure = {"agreement": "CAST(same_model AS INTEGER)"}
    rows = _single(_pooled(store, study, filters, by, "task_pairs", _PAIR, measure), "agreement")
    return rows.assign(dissimilarity=1 - rows["agreement"])


def differences(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `difference` (paired, in accuracy, a less b), `mcse`."""
    rows = _pooled(store, study, filters, by, "task_pairs", _PAIR, {"difference": "difference"})
    return _single(rows, "difference")


def verdicts(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion`, `verdict`, `n`, `share`, `mcse`."""
    measures = {name: f"CAST(verdict = '{name}' AS INTEGER)" for name in get_args(Verdict)}
    rows = _pooled(store, study, filters, by, "task_selections", ["criterion"], measures)
    return rows.rename(columns={"measure": "verdict", "mean": "share"})


def concordance(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`n_models` (from 1 to the analysis's number of criteria), `n`, `share`, `mcse`."""
    query = """
        SELECT a.name, max(k.position) AS n_criteria
        FROM studies s
        JOIN conditions c ON c.study_id = s.id
        JOIN analyses a ON a.condition_id = c.id
        JOIN criteria k ON k.analysis_id = a.id
        WHERE s.name = :study AND a.kind = 'select'
        GROUP BY a.name
    """
    most = frame(store, query, {"study": study}).set_index("name")["n_criteria"]
    measures = {
        str(number): f"CAST(n_models = {number} AS INTEGER)"
        for number in range(1, max(most, default=1) + 1)
    }
    rows = _pooled(store, study, filters, by, "task_concordance", [], measures)
    rows = rows.rename(columns={"measure": "n_models", "mean": "share"}).astype({"n_models": int})
    return rows[rows["n_models"] <= rows["analysis"].map(most)].reset_index(drop=True)


def _single(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows.drop(columns="measure").rename(columns={"mean": name})


def _pooled(
    store: Store,
    study: str,
    filters: Filters | None,
    by: str | None,
    view: str,
    subject: Sequence[str],
    measures: Mapping[str, str],
) -> pd.DataFrame:
    """The mean of each measure, an SQL expression, for each value of the `subject` columns."""
    covered, keys = scope(store, study, filters, by), ["analysis", *subject]
    strata = frame(store, _strata_query(covered, view, keys, measures), covered.parameters)
    rows = [
        (
            *group,
            name,
            *_stratified_mean(
                each[[f"n_{name}", f"sum_{name}", f"squares_{name}"]].to_numpy(float)
            ),
            *each[list(CAVEAT_COUNTS)].sum(),
        )
        for group, each in strata.groupby(["level", *keys], dropna=False)
        for name in measures
    ]
    columns = ["level", *keys, "measure", "n", "mean", "mcse", *CAVEAT_COUNTS]
    return grouped_by_level(store, study, by, pd.DataFrame(rows, columns=columns))


def _strata_query(
    covered: Scope, view: str, keys: Sequence[str], measures: Mapping[str, str]
) -> str:
    """Conditions that share datasets form one stratum, which the first of them names."""
    group = ", ".join(["level", *keys])
    means = ", ".join(
        f"avg(CASE WHEN status = 'selected' THEN {value} END) AS y_{name}"
        for name, value in measures.items()
    )
    moments = ", ".join(
        f"count(y_{name}) AS n_{name}, sum(y_{name}) AS sum_{name}, "
        f"sum(y_{name} * y_{name}) AS squares_{name}"
        for name in measures
    )
    return f"""
        SELECT {group}, {moments}, {", ".join(f"sum({n}) AS {n}" for n in CAVEAT_COUNTS)}
        FROM (
            SELECT {covered.level} AS level, {", ".join(keys)}, min(condition_id) AS stratum,
                   {means}, {CAVEATS}
            FROM {view} t
            WHERE {covered.where}
            GROUP BY dataset_id, {group}
        ) datasets
        GROUP BY {group}, stratum
    """


def _stratified_mean(strata: Floats) -> tuple[int, float, float]:
    """n, mean and standard error, from (strata, 3): counts, sums and sums of squares."""
    strata = strata[strata[:, 0] > 0]
    if not len(strata):
        return 0, math.nan, math.nan
    total, mean = strata[:, 0].sum(), strata[:, 1].sum() / strata[:, 0].sum()
    n, sums, squares = _collapse_single_datasets(strata).T
    if total == 1:
        return 1, mean, math.nan
    variances = np.maximum(squares - sums**2 / n, 0) / (n - 1)
    return int(total), mean, math.sqrt((n * variances).sum()) / total


def _collapse_single_datasets(strata: Floats) -> Floats:
    """A stratum of one shows no variance, so those are merged, which errs on the safe side."""
    strata = strata[np.argsort(strata[:, 0], kind="stable")]
    n_single = int((strata[:, 0] == 1).sum())
    if not n_single:
        return strata
    merged = max(n_single, 2)
    return np.vstack([strata[:merged].sum(axis=0), strata[merged:]])
