"""How far each study has come, and why tasks failed."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, conditions, require_study, scope


def studies(store: Store, study: str | None = None) -> pd.DataFrame:
    """A row for each study, archives included, with its tasks and the cost of its runs."""
    if study is not None:
        require_study(store, study)
    query = f"""
        SELECT s.name AS study, s.description, s.archived,
               count(DISTINCT p.condition) AS conditions,
               coalesce(sum(p.planned), 0) AS planned, coalesce(sum(p.done), 0) AS done,
               coalesce(sum(p.failed), 0) AS failed, coalesce(sum(p.pending), 0) AS pending,
               (SELECT coalesce(sum(cpu_seconds), 0.0) FROM runs WHERE study_id = s.id)
                   AS cpu_seconds,
               (SELECT CAST(max(started_at) AS TEXT) FROM runs WHERE study_id = s.id) AS last_run
        FROM studies s
        LEFT JOIN study_progress p ON p.study = s.name
        {"" if study is None else "WHERE s.name = :study"}
        GROUP BY s.id
        ORDER BY s.name
    """
    return frame(store, query, {"study": study}).astype({"archived": bool})


def task_counts(store: Store, study: str, filters: Filters | None = None) -> dict[str, int]:
    """`planned`, `done`, `failed`, `pending` and `unconverged` tasks.

    The last are those in which some result rests on a fit or run that did not converge.
    """
    kept = conditions(store, study, filters, None)
    states = ("planned", "done", "failed", "pending")
    query = f"""
        SELECT condition, {", ".join(states)}, 0 AS unconverged
        FROM study_progress WHERE study = :study
        UNION ALL
        SELECT condition, 0, 0, 0, 0, count(*) FROM study_tasks t
        WHERE study = :study AND CASE kind
            WHEN 'select' THEN EXISTS (
                SELECT 1 FROM selections x
                WHERE x.fit_set_id = t.fit_set_id AND NOT x.converged AND x.criterion_key IN (
                    SELECT criterion_key FROM criteria WHERE analysis_id = t.analysis_id
                )
            )
            WHEN 'adequacy' THEN EXISTS (
                SELECT 1 FROM adequacy_tests WHERE fit_set_id = t.fit_set_id AND NOT converged
            )
            WHEN 'disagreement' THEN EXISTS (
                SELECT 1 FROM disagreements WHERE fit_set_id = t.fit_set_id AND NOT converged
            )
            WHEN 'support' THEN NOT (SELECT converged FROM supports WHERE fit_set_id = t.fit_set_id)
            ELSE (SELECT count(*) FROM fits WHERE fit_set_id = t.fit_set_id AND NOT converged) > 0
        END
        GROUP BY condition
    """
    rows = frame(store, query, {"study": study})
    rows = rows[rows["condition"].isin(kept["condition"])]
    return {state: int(rows[state].sum()) for state in (*states, "unconverged")}


def failures(
    store: Store, study: str | None = None, filters: Filters | None = None
) -> pd.DataFrame:
    """A row for each reason, the commonest first, with one dataset that it befell."""
    covered = None if study is None else scope(store, study, filters)
    query = f"""
        SELECT study, reason, count(*) AS n_tasks, min(dataset) AS example
        FROM task_failures t
        {f"WHERE {covered.where}" if covered else ""}
        GROUP BY study, reason
        ORDER BY study, n_tasks DESC, reason
    """
    return frame(store, query, covered.parameters if covered else None)
