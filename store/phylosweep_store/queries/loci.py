"""The criteria's choices on each input file."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, scope


def choices(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """Rows of `task_selections`, failures included. Simulated datasets are left out."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT analysis, condition, dataset, replicate, n_taxa, n_sites, criterion, status,
               selected_model, converged
        FROM task_selections t
        WHERE {covered.where} AND analysis_id IN (
            SELECT analysis_id FROM tasks WHERE input_checksum IS NOT NULL
        )
        ORDER BY dataset, condition_id, replicate
    """
    return frame(store, query, covered.parameters)
