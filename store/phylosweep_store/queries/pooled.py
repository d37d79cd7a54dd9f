"""Rates of `select` analyses over the conditions of a study, as `pooling` describes."""

from collections.abc import Mapping, Sequence
from typing import get_args

import pandas as pd

from phylosweep_core.criteria.verdict import Verdict
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.pooling import Pooling, means, only_measure
from phylosweep_store.queries.scope import Filters
from phylosweep_store.schema.views.per_task import CAVEAT_COUNTS

_PAIR = ["criterion_a", "criterion_b"]
_ACCURACY = {"accuracy": "CAST(correct AS INTEGER)"}


def accuracy(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion`, `n`, `accuracy`, `mcse`. Without a true model, n is 0 and the rest NaN."""
    rows = _pooled(store, study, filters, by, "task_selections", ["criterion"], _ACCURACY)
    return only_measure(rows, "accuracy")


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
    return only_measure(rows, "accuracy")


def agreement(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `agreement`, `mcse`, `dissimilarity`."""
    measure = {"agreement": "CAST(same_model AS INTEGER)"}
    rows = only_measure(
        _pooled(store, study, filters, by, "task_pairs", _PAIR, measure), "agreement"
    )
    return rows.assign(dissimilarity=1 - rows["agreement"])


def differences(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `difference` (paired, in accuracy, a less b), `mcse`."""
    rows = _pooled(store, study, filters, by, "task_pairs", _PAIR, {"difference": "difference"})
    return only_measure(rows, "difference")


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


def _pooled(
    store: Store,
    study: str,
    filters: Filters | None,
    by: str | None,
    view: str,
    subject: Sequence[str],
    measures: Mapping[str, str],
) -> pd.DataFrame:
    """The mean of each measure over the tasks that made a choice."""
    chosen = {
        name: f"CASE WHEN status = 'selected' THEN {value} END" for name, value in measures.items()
    }
    return means(store, study, filters, by, Pooling(view, subject, chosen, CAVEAT_COUNTS))
