"""Luo et al.'s precision: how many distinct models a criterion chooses in a condition."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.outcomes import selections
from phylosweep_store.queries.scope import Filters, grouped_by_level

_KEYS = ["level", "analysis", "criterion"]


def precision(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`distinct_models`, the mean over `n_conditions`, for each analysis and criterion.

    It grows with the datasets in a condition, which range from `n_least` to `n_most` and number
    `n` in all. `mcse` is the jackknife's, which depends only on how many models were chosen once.
    Conditions that share datasets are taken to err together, which is on the safe side.
    """
    rows = selections(store, study, filters, by).rows
    rows = rows[rows["status"] == "selected"]
    models = rows.groupby([*_KEYS, "condition_id", "selected_model"], dropna=False).agg(
        n=("n_tasks", "sum"), stratum=("example", "min")
    )
    counts = (
        models.assign(once=models["n"] == 1)
        .groupby([*_KEYS, "condition_id"], dropna=False)
        .agg(n=("n", "sum"), models=("n", "size"), once=("once", "sum"), stratum=("stratum", "min"))
    )
    n, once = counts["n"].astype(float), counts["once"]
    errors = ((once * (n - once) * (n - 1)) ** 0.5 / n).rename("error").to_frame()
    errors = (
        errors.assign(stratum=counts["stratum"]).groupby([*_KEYS, "stratum"], dropna=False).sum()
    )
    table = (
        counts.reset_index()
        .groupby(_KEYS, dropna=False, as_index=False)
        .agg(
            n=("n", "sum"),
            n_conditions=("n", "size"),
            n_least=("n", "min"),
            n_most=("n", "max"),
            distinct_models=("models", "mean"),
        )
    )
    squares = (errors["error"] ** 2).groupby(_KEYS, dropna=False).sum().to_numpy(float)
    table["mcse"] = squares**0.5 / table["n_conditions"]
    if "dataset_id" in rows:
        table["n"] = rows.groupby(_KEYS, dropna=False)["dataset_id"].nunique().to_numpy()
    return grouped_by_level(store, study, by, table)
