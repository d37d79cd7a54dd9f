"""Registering a study's present definition."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.archiving import archive_outdated
from phylosweep_store.database import Store, retried
from phylosweep_store.plans import DEFINITION, AnalysisPlan, ConditionPlan, Registration, StudyPlan
from phylosweep_store.schema.tables import (
    analyses,
    conditions,
    criteria,
    factor_levels,
    studies,
    tasks,
)


@retried
def register_study(store: Store, plan: StudyPlan, *, accumulate: bool = False) -> Registration:
    """Make the store's study match `plan`, moving results that no longer fit to an archive.

    With `accumulate`, the plan adds conditions, criteria and files to the study, and what it
    does not mention stays. Give different settings different condition labels then, since an
    analysis whose key has changed is still archived.
    """
    with store.writing() as connection:
        old = connection.execute(sa.select(studies).where(studies.c.name == plan.name)).first()
        if old and old.archived:
            raise PhylosweepError(
                f'"{plan.name}" is an archive of earlier results. Give the study another name.'
            )
        if old and old.definition and accumulate:
            raise PhylosweepError(
                f'"{plan.name}" was run from a study file, so a command cannot add to it. Choose '
                "another name with --study."
            )
        archive, moved = (
            archive_outdated(connection, old.id, plan, accumulate) if old else (None, ())
        )
        study_id = _save_study(connection, plan)
        analysis_ids = {}
        for position, condition in enumerate(plan.conditions, start=1):
            place = _accumulated_place(connection, study_id, condition) if accumulate else position
            condition_id = _save_condition(connection, study_id, condition, place)
            for analysis in condition.analyses:
                analysis_ids[condition.label, analysis.name] = _save_analysis(
                    connection, condition_id, analysis, accumulate
                )
        connection.execute(
            sa.delete(conditions).where(
                conditions.c.study_id == study_id,
                ~sa.exists().where(analyses.c.condition_id == conditions.c.id),
            )
        )
    return Registration(study_id, analysis_ids, archive, moved)


def _save_study(connection: sa.Connection, plan: StudyPlan) -> int:
    values = {
        "description": plan.description,
        "seed": None if plan.seed is None else str(plan.seed),
        "definition": plan.definition,
        "archived": False,
    }
    return save_row(connection, studies, {"name": plan.name}, values)


def _accumulated_place(connection: sa.Connection, study_id: int, plan: ConditionPlan) -> int:
    query = sa.select(conditions.c.label, conditions.c.position).filter_by(study_id=study_id)
    places: dict[str, int] = {row.label: row.position for row in connection.execute(query)}
    return places.get(plan.label, max(places.values(), default=0) + 1)


def _save_condition(
    connection: sa.Connection, study_id: int, plan: ConditionPlan, position: int
) -> int:
    factors = {factor: str(level) for factor, level in plan.factors.items()}
    condition_id = save_row(
        connection,
        conditions,
        {"study_id": study_id, "label": plan.label},
        {"position": position, "factors": factors},
    )
    levels = [{"factor": factor, "level": level} for factor, level in factors.items()]
    replace_list(connection, factor_levels, {"condition_id": condition_id}, levels)
    return condition_id


def _save_analysis(
    connection: sa.Connection, condition_id: int, plan: AnalysisPlan, accumulate: bool
) -> int:
    values = {
        "kind": plan.kind,
        "key": plan.key,
        "settings": {**plan.settings, DEFINITION: plan.definition},
        "n_planned": int(plan.n_tasks),
        "criteria_hash": None if accumulate else plan.criteria_hash,
        "heuristic": plan.heuristic,
        "comparison_key": plan.comparison_key,
    }
    identity = {"condition_id": condition_id, "name": plan.name}
    analysis_id = save_row(connection, analyses, identity, values)
    keys = dict(plan.criteria)
    if accumulate:
        keys = _stored_criteria(connection, analysis_id) | keys
        _plan_earlier_files(connection, analysis_id, plan)
    rows = [_criterion_row(plan, label, key) for label, key in keys.items()]
    replace_list(connection, criteria, {"analysis_id": analysis_id}, rows)
    return analysis_id


def _criterion_row(plan: AnalysisPlan, label: str, key: str) -> dict[str, Any]:
    name, scope = label.split(":") if plan.kind == "compare" else (None, None)
    return {"label": label, "criterion_key": key, "name": name, "scope": scope}


def _stored_criteria(connection: sa.Connection, analysis_id: int) -> dict[str, str]:
    query = sa.select(criteria).filter_by(analysis_id=analysis_id).order_by(criteria.c.position)
    return {row.label: row.criterion_key for row in connection.execute(query)}


def _plan_earlier_files(connection: sa.Connection, analysis_id: int, plan: AnalysisPlan) -> None:
    names = connection.scalars(sa.select(tasks.c.dataset).filter_by(analysis_id=analysis_id))
    n_planned = int(plan.n_tasks) + sum(name not in plan.files for name in names)
    connection.execute(sa.update(analyses).filter_by(id=analysis_id).values(n_planned=n_planned))


def save_row(
    connection: sa.Connection, table: sa.Table, identity: dict[str, Any], values: Mapping[str, Any]
) -> int:
    """Update the row with this identity, or else insert it, and return its id."""
    update = sa.update(table).filter_by(**identity).returning(table.c.id)
    row_id = connection.scalar(update, values)
    if row_id is None:
        row_id = connection.scalar(sa.insert(table).returning(table.c.id), {**identity, **values})
    assert isinstance(row_id, int)
    return row_id


def replace_list(
    connection: sa.Connection, table: sa.Table, owner: dict[str, int], rows: list[dict[str, Any]]
) -> None:
    connection.execute(sa.delete(table).filter_by(**owner))
    if rows:
        numbered = [{**row, **owner, "position": n} for n, row in enumerate(rows, start=1)]
        connection.execute(sa.insert(table), numbered)
