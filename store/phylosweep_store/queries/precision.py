"""Luo et al.'s precision: how many distinct models a criterion chooses in a condition."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, scope


def precision(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """`distinct_models`, the mean over `n_conditions`, for each analysis and criterion.

    It grows with the datasets in a condition, which range from `n_least` to `n_most` and number
    `n` in all. `mcse` is the jackknife's, which depends only on how many models were chosen once.
    Conditions that share datasets are taken to err together, which is on the safe side.
    """
    covered = scope(store, study, filters)
    query = f"""
        WITH chosen AS (
            SELECT analysis, criterion, condition_id, dataset_id, selected_model
            FROM task_selections t
            WHERE {covered.where} AND status = 'selected'
        ), sizes AS (
            SELECT analysis, criterion, count(DISTINCT dataset_id) AS n
            FROM chosen
            GROUP BY analysis, criterion
        ), models AS (
            SELECT analysis, criterion, condition_id, count(*) AS n, min(dataset_id) AS stratum
            FROM chosen
            GROUP BY analysis, criterion, condition_id, selected_model
        ), counts AS (
            SELECT analysis, criterion, min(stratum) AS stratum, sum(n) AS n, count(*) AS n_models,
                   CAST(count(*) FILTER (WHERE n = 1) AS DOUBLE PRECISION) AS once
            FROM models
            GROUP BY analysis, criterion, condition_id
        ), strata AS (
            SELECT analysis, criterion, count(*) AS n_conditions, sum(n_models) AS n_models,
                   min(n) AS n_least, max(n) AS n_most,
                   sum(sqrt(once * (n - once) * (n - 1)) / n) AS error
            FROM counts
            GROUP BY analysis, criterion, stratum
        )
        SELECT analysis, criterion, n, sum(n_conditions) AS n_conditions,
               min(n_least) AS n_least, max(n_most) AS n_most,
               CAST(sum(n_models) AS DOUBLE PRECISION) / sum(n_conditions) AS distinct_models,
               sqrt(sum(error * error)) / sum(n_conditions) AS mcse
        FROM strata JOIN sizes USING (analysis, criterion)
        GROUP BY analysis, criterion, n
        ORDER BY analysis, criterion
    """
    return frame(store, query, covered.parameters)
