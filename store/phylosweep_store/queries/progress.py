"""How far each study has come, and why tasks failed."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import require_study


def studies(store: Store, study: str | None = None) -> pd.DataFrame:
    """A row for each study, archives included, with its tasks and the cost of its runs."""
    query = f"""
        SELECT s.name AS study, s.description, s.archived,
               count(DISTINCT p.condition) AS conditions,
               coalesce(sum(p.planned), 0) AS planned, coalesce(sum(p.done), 0) AS done,
               coalesce(sum(p.failed), 0) AS failed, coalesce(sum(p.pending), 0) AS pending,
               (SELECT coalesce(sum(cpu_seconds), 0.0) FROM runs WHERE study_id = s.id)
                   AS cpu_seconds,
               (SELECT max(started_at) FROM runs WHERE study_id = s.id) AS last_run
        FROM studies s
        LEFT JOIN study_progress p ON p.study = s.name
        {_only(store, study, "s.name")}
        GROUP BY s.id
        ORDER BY s.name
    """
    return frame(store, query, {"study": study}).astype({"archived": bool})


def failures(store: Store, study: str | None = None) -> pd.DataFrame:
    """A row for each reason, the commonest first, with one dataset that it befell."""
    query = f"""
        SELECT study, reason, count(*) AS n_tasks, min(dataset) AS example
        FROM task_failures
        {_only(store, study, "study")}
        GROUP BY study, reason
        ORDER BY study, n_tasks DESC, reason
    """
    return frame(store, query, {"study": study})


def _only(store: Store, study: str | None, column: str) -> str:
    if study is None:
        return ""
    require_study(store, study)
    return f"WHERE {column} = :study"
