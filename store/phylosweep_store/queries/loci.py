"""The criteria's choices on each dataset."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, scope

_COLUMNS = """analysis, condition, dataset_id, dataset, replicate, n_taxa, n_sites, true_model,
    criterion, status, selected_model, weight, converged"""
# Other analyses may have scored the same fits by other criteria.
_OURS = """fit_set_id = t.fit_set_id
    AND criterion_key IN (SELECT criterion_key FROM criteria WHERE analysis_id = t.analysis_id)"""

KINDS = {
    "all": "TRUE",
    "wrong": f"EXISTS (SELECT 1 FROM selections WHERE NOT correct AND {_OURS})",
    "disputed": f"""(
        SELECT min(selected_model) <> max(selected_model) FROM selections
        WHERE {_OURS}
    )""",
}
"""Kinds of dataset to list."""


def choices(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """Rows of `task_selections`, failures included. Simulated datasets are left out."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT {_COLUMNS}
        FROM task_selections t
        WHERE {covered.where} AND analysis_id IN (
            SELECT analysis_id FROM tasks WHERE input_checksum IS NOT NULL
        )
        ORDER BY dataset, condition_id, replicate
    """
    return frame(store, query, covered.parameters)


def first_choices(
    store: Store, study: str, filters: Filters | None, analysis: str | None, kind: str, most: int
) -> pd.DataFrame:
    """Rows of `task_selections` for the `most` tasks of one of the `KINDS`, by replicate."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT {_COLUMNS}
        FROM (
            SELECT analysis_id, dataset, replicate FROM study_tasks t
            WHERE {covered.where} AND analysis = :analysis AND {KINDS[kind]}
            ORDER BY replicate, condition_id, dataset LIMIT :most
        ) listed
        JOIN task_selections USING (analysis_id, dataset, replicate)
        ORDER BY replicate, condition_id, dataset
    """
    return frame(store, query, covered.parameters | {"analysis": analysis, "most": most})
