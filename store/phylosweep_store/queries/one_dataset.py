"""Finding one dataset, and reading its rows of the views."""

from dataclasses import asdict, dataclass

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame, lookup
from phylosweep_store.schema.tables import LARGEST_ID


@dataclass(frozen=True)
class Place:
    """A dataset in one of the conditions that use it."""

    study: str
    condition: str
    dataset: str
    replicate: int
    dataset_id: int


def places(store: Store, dataset_id: int) -> list[Place]:
    """Everywhere that the dataset has results, with archives last."""
    query = """
        SELECT t.study, t.condition, t.dataset, t.replicate, t.dataset_id
        FROM study_tasks t JOIN studies s ON s.name = t.study
        WHERE t.dataset_id = :id AND t.fit_set_id IS NOT NULL
        ORDER BY s.archived, t.study, t.condition_id, t.dataset, t.replicate
    """
    if not 0 < dataset_id <= LARGEST_ID:
        return []
    return _places(lookup(store, query, {"id": dataset_id}))


def conditions(store: Store, study: str) -> list[str]:
    """Those that have results, in the study's order."""
    query = """
        SELECT c.label FROM studies s JOIN conditions c ON c.study_id = s.id
        WHERE s.name = :study AND EXISTS (
            SELECT 1 FROM analyses a JOIN tasks t ON t.analysis_id = a.id
            WHERE a.condition_id = c.id AND t.fit_set_id IS NOT NULL
        )
        ORDER BY c.position
    """
    return list(lookup(store, query, {"study": study})["label"])


def in_condition(store: Store, study: str, condition: str) -> list[Place]:
    query = """
        SELECT study, condition, dataset, replicate, dataset_id FROM study_tasks
        WHERE study = :study AND condition = :condition AND fit_set_id IS NOT NULL
        ORDER BY replicate, dataset
    """
    return _places(lookup(store, query, {"study": study, "condition": condition}))


def rows(
    store: Store, place: Place, view: str, columns: str, order: str, analysis: str | None = None
) -> pd.DataFrame:
    """The dataset's rows of a view. `view`, `columns` and `order` are SQL, and never a user's."""
    query = f"""
        SELECT {columns}
        FROM {view}
        WHERE study = :study AND condition = :condition
        AND dataset = :dataset AND replicate = :replicate
        {"" if analysis is None else "AND analysis = :analysis"}
        ORDER BY {order}
    """
    return frame(store, query, asdict(place) | {"analysis": analysis})


def _places(found: pd.DataFrame) -> list[Place]:
    return [Place(*row) for row in found.drop_duplicates().itertuples(index=False)]
