"""All that the store has of one dataset, for making it again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import Store
from phylosweep_store.plans import DEFINITION
from phylosweep_store.reads import stored_dataset
from phylosweep_store.schema import tables
from phylosweep_store.schema.tables import analyses, conditions, fit_sets, studies, tasks


@dataclass(frozen=True)
class StoredTask:
    study: str
    condition: str
    analysis: str
    definition: Mapping[str, Any]
    fit_key: str


def tasks_on(store: Store, dataset_id: int) -> list[StoredTask]:
    """Those with results, of which there is at least one."""
    names = studies.c.name, conditions.c.label, analyses.c.name.label("analysis")
    query = (
        sa.select(*names, analyses.c.settings, fit_sets.c.key)
        .select_from(tasks.join(analyses).join(conditions).join(studies))
        .join(fit_sets, fit_sets.c.id == tasks.c.fit_set_id)
        .where(tasks.c.dataset_id == (dataset_id if 0 < dataset_id <= tables.LARGEST_ID else 0))
        .order_by(studies.c.name, conditions.c.position, analyses.c.id)
    )
    with store.reading() as connection:
        rows = connection.execute(query).all()
    if not rows:
        raise PhylosweepError(
            f"No study has results on a dataset {dataset_id}. Take the number from the column "
            "dataset_id of a view, such as study_datasets."
        )
    return [StoredTask(s, c, a, given.get(DEFINITION, {}), key) for s, c, a, given, key in rows]


def origin_of(store: Store, dataset_key: str) -> tuple[Mapping[str, Any], bytes | None]:
    """The settings of a dataset's source, and the content of its file if it has one."""
    if (dataset := stored_dataset(store, dataset_key)) is None:
        raise PhylosweepError("The complete matrix is no longer in the store. Run its study again.")
    return dataset.source, dataset.input.content if dataset.input else None


def selections_of(store: Store, fit_key: str) -> dict[str, dict[str, Any]]:
    """The stored columns, by the criterion's key."""
    query = sa.select(tables.selections).join(fit_sets).where(fit_sets.c.key == fit_key)
    with store.reading() as connection:
        rows = [row._asdict() for row in connection.execute(query)]
    return {r["criterion_key"]: {k: v for k, v in r.items() if k != "fit_set_id"} for r in rows}
