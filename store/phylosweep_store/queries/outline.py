"""What a store and its studies hold, found without reading their results."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame


def study_list(store: Store) -> pd.DataFrame:
    """`study`, `description` and `archived`, the one that ran last first."""
    query = """
        SELECT name AS study, description, archived FROM studies s
        ORDER BY (SELECT coalesce(max(id), 0) FROM runs WHERE study_id = s.id) DESC, name
    """
    return frame(store, query).astype({"archived": bool})


def criteria(store: Store, study: str) -> pd.DataFrame:
    """`analysis` and `criterion` in the study's order, exhaustive analyses before heuristic."""
    query = """
        SELECT a.name AS analysis, k.label AS criterion
        FROM studies s
        JOIN conditions c ON c.study_id = s.id
        JOIN analyses a ON a.condition_id = c.id
        JOIN criteria k ON k.analysis_id = a.id
        WHERE s.name = :study AND a.kind = 'select'
        GROUP BY a.name, k.label
        ORDER BY count(a.heuristic) > 0, min(min(a.id)) OVER (PARTITION BY a.name), min(k.position)
    """
    return frame(store, query, {"study": study})
