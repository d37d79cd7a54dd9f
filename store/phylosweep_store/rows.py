"""Records as rows, with no database: what the commands print, and what the store writes."""

from collections.abc import Mapping
from typing import Any

from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.records import (
    SCORED_CRITERIA,
    DatasetRecord,
    FitRecord,
    FitSetRecord,
    Score,
    SelectionRecord,
)
from phylosweep_store.sides import quoted, smaller_side

Row = dict[str, Any]

_UNDEFINED = Score()
SCORE_COLUMNS = {name: (name, f"{name}_weight", f"{name}_in_95_set") for name in SCORED_CRITERIA}
"""The columns that hold the fields of a `Score`."""


def model_fits(name: str, dataset: DatasetRecord, fit_set: FitSetRecord, **known: Any) -> list[Row]:
    """The rows of the view `model_fits`. Columns such as `study` are None unless `known`."""
    shared: Row = vars(dataset) | {"dataset": name} | known
    best = {criterion: fit_set.best_score(criterion) for criterion in SCORED_CRITERIA}
    rows = [shared | fit_values(fit) for fit in fit_set.fits]
    for row in rows:
        for criterion, lowest in best.items():
            row[f"{criterion}_delta"] = None if row[criterion] is None else row[criterion] - lowest
    return [_with_columns("model_fits", row) for row in rows]


def fit_components(
    name: str, dataset: DatasetRecord, fit_set: FitSetRecord, **known: Any
) -> list[Row]:
    """The rows of the view `fit_components`."""
    shared: Row = vars(dataset) | {"dataset": name} | known
    rows = [
        shared
        | fit_values(fit)
        | vars(each)
        | vars(each.estimates)
        | {"model": fit.model, "component": each.name, "component_model": each.model}
        for fit in fit_set.fits
        for each in (fit.details.components if fit.details else ())
    ]
    return [_with_columns("fit_components", row) for row in rows]


def model_selections(
    name: str, dataset: DatasetRecord, selections: Mapping[str, SelectionRecord], **known: Any
) -> list[Row]:
    """The rows of the view `model_selections`, from selections by their criterion's label."""
    shared: Row = vars(dataset) | {"dataset": name} | known
    return [
        _with_columns("model_selections", shared | selection_values(each) | {"criterion": label})
        for label, each in selections.items()
    ]


def hlrt_steps(
    name: str, dataset: DatasetRecord, selections: Mapping[str, SelectionRecord]
) -> list[Row]:
    """The rows of the view `hlrt_steps`."""
    shared: Row = vars(dataset) | {"dataset": name}
    return [
        _with_columns(
            "hlrt_steps",
            shared
            | vars(step)
            | {"criterion": label, "step": number, "lr_statistic": step.statistic},
        )
        for label, selection in selections.items()
        for number, step in enumerate(selection.steps, start=1)
    ]


def clade_support(
    name: str, dataset: DatasetRecord, fit_set: FitSetRecord, **known: Any
) -> list[Row]:
    """The rows of the view `clade_support`, in which `taxa` is JSON text."""
    if not (run := fit_set.support):
        return []
    shared: Row = vars(dataset) | vars(run) | {"dataset": name} | known
    names, rows = [quoted(each) for each in run.taxa], []
    for clade in run.clades:
        side = [names[tip] for tip in smaller_side(clade.split, len(names))]
        row = shared | vars(clade) | {"taxa": f"[{','.join(side)}]", "clade_size": len(side)}
        rows.append(_with_columns("clade_support", row))
    return rows


def fit_values(fit: FitRecord) -> Row:
    row = vars(fit) | vars(fit.estimates)
    if fit.details:
        row |= vars(fit.details)
    for criterion, (value, weight, in_95_set) in SCORE_COLUMNS.items():
        score = fit.scores.get(criterion, _UNDEFINED)
        row[value], row[weight], row[in_95_set] = score.value, score.weight, score.in_95_set
    return row


def selection_values(selection: SelectionRecord) -> Row:
    return vars(selection) | {"correct": selection.correct}


def _with_columns(view: str, row: Row) -> Row:
    return {column: row.get(column) for column in VIEW_COLUMNS[view]}
