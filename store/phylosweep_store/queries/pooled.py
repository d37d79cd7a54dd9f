"""Rates of `select` analyses over the conditions of a study, as `pooling` describes."""

from typing import get_args

import pandas as pd

from phylosweep_core.criteria.verdict import Verdict
from phylosweep_core.models.strings import model_like
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import lookup
from phylosweep_store.queries.outcomes import Outcomes, outcomes, pairs, selections
from phylosweep_store.queries.pooling import only_measure
from phylosweep_store.queries.scope import Filters

_PAIR = ["criterion_a", "criterion_b"]


def accuracy(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion`, `n`, `accuracy`, `mcse`. Without a true model, n is 0 and the rest NaN."""
    return _accuracy(selections(store, study, filters, by), [])


def recoveries(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`accuracy` for each `true_category`: the true model's rate variation, such as "+I+G"."""
    rows = _accuracy(_with_truth(selections(store, study, filters, by)), ["true_category"])
    return rows.drop(columns="n_failed")  # A failed task has no dataset, and so no category.


def agreement(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `agreement`, `mcse`, `dissimilarity`."""
    found = pairs(store, study, filters, by)
    rows = found.rates(_PAIR, {"agreement": found.rows["same_model"].astype(float)})
    return only_measure(rows, "agreement").assign(dissimilarity=1 - rows["mean"])


def differences(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion_a`, `criterion_b`, `n`, `difference` (paired, in accuracy, a less b), `mcse`."""
    found = pairs(store, study, filters, by)
    rows = found.rates(_PAIR, {"difference": found.rows["difference"].astype(float)})
    return only_measure(rows, "difference")


def verdicts(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`criterion`, `verdict`, `n`, `share`, `mcse`."""
    return _verdicts(selections(store, study, filters, by), [])


def verdicts_by_truth(store: Store, study: str, filters: Filters | None, of: str) -> pd.DataFrame:
    """`verdicts` for each value `of` `true_category`, or of `true_parameters`, their number."""
    return _verdicts(_with_truth(selections(store, study, filters, None)), [of])


def choices(store: Store, study: str, filters: Filters | None, of: str) -> pd.DataFrame:
    """The `share` of each `criterion`'s choices with each `value` of a column.

    `of` is `rate_category` or `n_model_parameters`. `true_share` is that of the true models.
    """
    found = selections(store, study, filters, None)
    rows = _with_truth(found, keep_unknown=True).rows
    truth = rows["true_category" if of == "rate_category" else "true_parameters"]
    values = {str(value): value for value in sorted({*rows[of].dropna(), *truth.dropna()})}

    def shares(column: "pd.Series[str]") -> pd.DataFrame:
        measures = {name: _is(column, value) for name, value in values.items()}
        return found.rates(["criterion"], measures or {"": _is(column, "")})

    table = shares(rows[of]).rename(columns={"measure": "value", "mean": "share"})
    return table.assign(value=table["value"].map(values), true_share=shares(truth)["mean"])


def models(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """The `share` of each `criterion`'s `n` choices that went to each `selected_model`."""
    found = selections(store, study, filters, None)
    chosen = found.rows["selected_model"]
    measures = {model: chosen == model for model in sorted(chosen.dropna().unique())}
    table = found.rates(["criterion"], measures or {"": chosen == ""})
    return table.rename(columns={"measure": "selected_model", "mean": "share"})


def confusion(store: Store, study: str, filters: Filters | None, criterion: str) -> pd.DataFrame:
    """The `share` of each `true_model`'s `n` datasets for each `selected_model`, if above 0.

    `example` is one of those datasets.
    """
    found = selections(store, study, filters, None)
    rows = found.rows[(found.rows["criterion"] == criterion) & found.rows["verdict"].notna()]
    chosen = rows["selected_model"]
    measures = {model: chosen == model for model in chosen.unique()} or {"": chosen == ""}
    table = found.having(rows).rates(["true_model"], measures)
    table = table.rename(columns={"measure": "selected_model", "mean": "share"})
    keys = ["analysis", "true_model", "selected_model"]
    examples = rows.groupby(keys, as_index=False).agg(
        example=("example", "min"), verdict=("verdict", "first")
    )
    return table.merge(examples) if len(rows) else table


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
    most = lookup(store, query, {"study": study}).set_index("name")["n_criteria"]
    found = outcomes(store, study, filters, by, "task_concordance", "n_models")
    numbers = range(1, max(most, default=1) + 1)
    rows = found.rates([], {str(number): found.rows["n_models"] == number for number in numbers})
    rows = rows.rename(columns={"measure": "n_models", "mean": "share"}).astype({"n_models": int})
    return rows[rows["n_models"] <= rows["analysis"].map(most)].reset_index(drop=True)


def _accuracy(found: Outcomes, apart: list[str]) -> pd.DataFrame:
    rows = found.rates(["criterion", *apart], {"accuracy": _is(found.rows["verdict"], "correct")})
    return only_measure(rows, "accuracy")


def _verdicts(found: Outcomes, apart: list[str]) -> pd.DataFrame:
    measures = {name: _is(found.rows["verdict"], name) for name in get_args(Verdict)}
    rows = found.rates(["criterion", *apart], measures)
    return rows.rename(columns={"measure": "verdict", "mean": "share"})


def _is(column: "pd.Series[str]", value: object) -> "pd.Series[float]":
    return (column == value).astype(float).where(column.notna())


def _with_truth(found: Outcomes, keep_unknown: bool = False) -> Outcomes:
    names = found.rows["true_model"]
    models = {name: model_like(name) for name in names[found.rows["verdict"].notna()].unique()}
    rows = found.rows.assign(
        true_category=names.map({name: x.rate_category for name, x in models.items()}),
        true_parameters=names.map({name: x.n_parameters for name, x in models.items()}),
    )
    return found.having(rows if keep_unknown else rows[names.isin(models)])
