"""How often models were rejected, and on which datasets."""

import pandas as pd

from phylosweep_store.adequacy_records import STATISTICS
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, grouped_by_level, scope
from phylosweep_store.schema.views.adequacy import TESTS
from phylosweep_store.schema.views.aggregates import clustered, count, ratio


def rates(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`adequacy_rates` pooled over conditions. A dataset that several of them share counts once."""
    covered = scope(store, study, filters, by)
    query = f"""
        SELECT analysis, level, statistic, CAST(sum(n) AS INTEGER) AS n,
               {clustered("n_rejected", "n", "rejection_rate", "mcse")},
               CAST(sum(n_failed) AS INTEGER) AS n_failed,
               CAST(sum(n_unconverged) AS INTEGER) AS n_unconverged
        FROM (
            SELECT analysis, level, statistic, CAST(count(rejected) > 0 AS INTEGER) AS n,
                   coalesce({ratio(count("rejected"), "count(rejected)")}, 0) AS n_rejected,
                   count(reason) AS n_failed,
                   CAST({count("NOT converged")} > 0 AS INTEGER) AS n_unconverged
            FROM (
                SELECT t.analysis, {covered.level} AS level, named.statistic, t.dataset_id,
                       t.reason, x.rejected, x.converged
                FROM {TESTS}
                WHERE {covered.where}
            ) tests
            GROUP BY analysis, level, statistic, dataset_id
        ) datasets
        GROUP BY analysis, level, statistic
    """
    rows = frame(store, query, covered.parameters)
    rows = rows.sort_values("statistic", key=lambda names: names.map(STATISTICS.index))
    return grouped_by_level(store, study, by, rows)


def worst(
    store: Store, study: str, filters: Filters | None, analysis: str | None, most: int
) -> pd.DataFrame:
    """The `most` tasks with the lowest overall P values, and a column for each statistic's."""
    covered = scope(store, study, filters)
    task = "condition, dataset_id, dataset, replicate, n_taxa, n_sites, model, converged"
    p_values = (f"max(p_value) FILTER (WHERE statistic = '{x}') AS {x}" for x in STATISTICS)
    query = f"""
        SELECT {task},
               {", ".join(p_values)}
        FROM model_adequacy t
        WHERE {covered.where} AND analysis = :analysis
        GROUP BY {task}
        ORDER BY overall, replicate, dataset, condition LIMIT :most
    """
    return frame(store, query, covered.parameters | {"analysis": analysis, "most": most})
