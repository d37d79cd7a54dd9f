"""The fits of a study, as another study looks for one to simulate from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_store.database import Store
from phylosweep_store.plans import DEFINITION
from phylosweep_store.schema.tables import (
    analyses,
    conditions,
    criteria,
    fit_sets,
    selections,
    studies,
    tasks,
)


@dataclass(frozen=True, eq=False)
class Origin:
    """A task of an analysis that fits models."""

    condition: str
    analysis: str
    definition: Mapping[str, Any]
    choices: Mapping[str, str | None]
    """The model that each criterion chose, by its label."""
    dataset: str
    dataset_id: int
    fit_key: str
    failure: str | None
    """If it failed, the two fields before mean nothing."""


def origins(store: Store, study: str) -> list[Origin]:
    fitted = (studies.c.name == study) & analyses.c.kind.in_(("select", "fit", "compare"))
    planned = analyses.join(conditions).join(studies)
    done = planned.join(tasks).outerjoin(fit_sets, fit_sets.c.id == tasks.c.fit_set_id)
    is_choice = sa.and_(
        selections.c.fit_set_id == tasks.c.fit_set_id,
        selections.c.criterion_key == criteria.c.criterion_key,
    )
    chosen = planned.join(tasks).join(criteria).join(selections, is_choice)
    with store.reading() as connection:
        if study not in (names := connection.scalars(sa.select(studies.c.name)).all()):
            advice = suggestion(study, names) if names else "It is empty."
            raise PhylosweepError(f'The store has no study "{study}". {advice}')

        def rows(source: sa.Join, *columns: sa.ColumnElement[Any]) -> list[Any]:
            query = sa.select(analyses.c.id, *columns).select_from(source).where(fitted)
            return list(connection.execute(query.order_by(analyses.c.id, columns[0])))

        plans = {
            number: (label, name, settings.get(DEFINITION, {}))
            for number, label, name, settings in rows(
                planned, conditions.c.label, analyses.c.name, analyses.c.settings
            )
        }
        choices: dict[tuple[int, str], dict[str, str | None]] = {}
        for number, dataset, label, model in rows(
            chosen, tasks.c.dataset, criteria.c.label, selections.c.selected_model
        ):
            choices.setdefault((number, dataset), {})[label] = model
        found = rows(done, tasks.c.dataset, tasks.c.dataset_id, fit_sets.c.key, tasks.c.failure)
    return [Origin(*plans[row[0]], choices.get(row[:2], {}), *row[1:]) for row in found]
