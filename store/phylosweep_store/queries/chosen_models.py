"""One criterion's choice for each locus of a study."""

import pandas as pd

from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import lookup
from phylosweep_store.queries.scope import require


def chosen_models(
    store: Store,
    criterion: str,
    *,
    study: str | None,
    condition: str | None,
    analysis: str | None,
    locus: str | None,
) -> pd.DataFrame:
    """A row for each task, failed ones included. What is None must have only one candidate.

    Conditions may be several as long as no locus is in two, as when files were added by calls with
    different settings.
    """
    query = """
        SELECT DISTINCT s.name FROM studies s
        JOIN conditions c ON c.study_id = s.id JOIN analyses a ON a.condition_id = c.id
        WHERE a.kind = 'select' AND (NOT s.archived OR s.name = :study) ORDER BY s.name
    """
    studies = lookup(store, query, {"study": study})["name"].tolist()
    if not studies:
        raise PhylosweepError("The store has no selections. Run select with --db first.")
    if study is None:
        _require_one("study", studies)
    study = studies[0] if study is None else study
    require("study with selections", study, studies)
    query = """
        SELECT t.study, t.condition, t.analysis, t.dataset, t.replicate, t.dataset_id, t.reason,
               k.label AS criterion, fs.key AS fit_key, x.selected_model, x.note
        FROM study_tasks t
        JOIN criteria k ON k.analysis_id = t.analysis_id
        LEFT JOIN fit_sets fs ON fs.id = t.fit_set_id
        LEFT JOIN selections x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
        WHERE t.study = :study AND t.kind = 'select'
        ORDER BY t.condition_id, t.dataset, t.replicate
    """
    rows = lookup(store, query, {"study": study}).rename(columns={"dataset": "locus"})
    if criterion not in set(rows["criterion"]):
        criterion = criterion.lower()
    wanted = {"condition": condition, "analysis": analysis, "locus": locus, "criterion": criterion}
    for column, value in wanted.items():
        if value is not None:
            require(column, value, rows[column].unique().tolist())
            rows = rows[rows[column] == value]
    repeated = rows[rows.duplicated(["locus", "replicate"], keep=False)]
    for column in ("condition", "analysis"):
        _require_one(column, repeated[column].unique().tolist())
    return rows.astype(object).where(rows.notna(), None)


def _require_one(kind: str, names: list[str]) -> None:
    if len(names) > 1:
        raise PhylosweepError(
            f"More than one {kind} has chosen models: {quoted_list(names)}. Name one with --{kind}."
        )
