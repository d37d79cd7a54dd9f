"""Whether the criteria of a study differ, by the tests of Luo et al. (2010).

The paper tests each simulation alone, which `filters` does. `analysis` may be left out when only
one has several criteria.
"""

from typing import Literal

import pandas as pd

from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.scope import Filters, Scope, require, scope
from phylosweep_store.statistics.anova import Anova, randomised_block_anova
from phylosweep_store.statistics.homogeneity import Homogeneity, homogeneity

Measure = Literal["accuracy", "precision", "dissimilarity"]
Classification = Literal["rate_category", "parameter_count"]

_MEASURES = {
    "accuracy": "criterion AS treatment, accuracy AS value FROM criterion_accuracy",
    "precision": "criterion AS treatment, distinct_models AS value FROM criterion_accuracy",
    "dissimilarity": """criterion_a || '-' || criterion_b AS treatment, dissimilarity AS value
        FROM criterion_agreement""",
}
_CATEGORIES = {"rate_category": "rate_category", "parameter_count": "n_model_parameters"}


def compare_criteria(
    store: Store,
    study: str,
    measure: Measure,
    filters: Filters | None = None,
    *,
    analysis: str | None = None,
    alpha: float = 0.05,
) -> Anova:
    """ANOVA and LSD: criteria (pairs, for dissimilarity) are treatments, conditions blocks."""
    require("measure", measure, list(_MEASURES))
    covered = _independent_conditions(store, study, filters, analysis)
    query = f"SELECT condition, n, {_MEASURES[measure]} t WHERE {covered.where}"
    rows = frame(store, query, covered.parameters)
    if measure == "precision":
        _require_equal_replicates(rows["n"][rows["n"] > 0])
    rows["value"] = rows["value"].astype(float).where(rows["n"] > 0)
    if measure == "accuracy" and rows["value"].isna().all():
        raise PhylosweepError(f'"{study}" has no true models, so its accuracy is unknown.')
    values = rows.pivot(index="condition", columns="treatment", values="value")
    return randomised_block_anova(values, alpha)


def compare_recoveries(
    store: Store,
    study: str,
    classification: Classification,
    filters: Filters | None = None,
    *,
    analysis: str | None = None,
    alpha: float = 0.05,
) -> Homogeneity:
    """Whether the criteria's correct recoveries divide alike among kinds of model.

    Like the paper, this treats the criteria as independent samples though they share datasets.
    """
    require("classification", classification, list(_CATEGORIES))
    covered = _independent_conditions(store, study, filters, analysis)
    query = f"""
        SELECT criterion, {_CATEGORIES[classification]} AS category, sum(n_recovered) AS n
        FROM {classification}_bias t
        WHERE {covered.where}
        GROUP BY criterion, category
    """
    rows = frame(store, query, covered.parameters)
    if not rows["n"].any():
        raise PhylosweepError(f'"{study}" has no correct recoveries of a true model to compare.')
    counts = rows.pivot(index="criterion", columns="category", values="n").fillna(0).astype(int)
    return homogeneity(counts.loc[:, counts.any()], alpha)


def _independent_conditions(
    store: Store, study: str, filters: Filters | None, analysis: str | None
) -> Scope:
    covered = scope(store, study, filters)
    covered = Scope(
        f"{covered.where} AND t.analysis = :analysis",
        covered.level,
        covered.parameters | {"analysis": _analysis_name(store, covered, analysis)},
    )
    query = f"""
        SELECT min(condition) AS one, max(condition) AS other FROM study_tasks t
        WHERE {covered.where} AND dataset_id IS NOT NULL
        GROUP BY dataset_id HAVING min(condition) <> max(condition) LIMIT 1
    """
    shared = frame(store, query, covered.parameters)
    if len(shared):
        raise PhylosweepError(
            f"The conditions {quoted_list(shared.iloc[0])} share datasets, which the test would "
            "count twice. Filter to one level of the factors that only change the analysis."
        )
    return covered


def _analysis_name(store: Store, covered: Scope, analysis: str | None) -> str:
    query = f"""
        SELECT DISTINCT analysis FROM study_tasks t
        WHERE {covered.where} AND kind = 'select'
          AND analysis_id IN (SELECT analysis_id FROM criteria WHERE position = 2)
    """
    names: list[str] = sorted(frame(store, query, covered.parameters)["analysis"])
    if not names:
        raise PhylosweepError("These conditions have no results under two or more criteria.")
    if analysis is None and len(names) > 1:
        raise PhylosweepError(f"Name the analysis to test: {quoted_list(names)}.")
    require("analysis", analysis or names[0], names)
    return analysis or names[0]


def _require_equal_replicates(counts: "pd.Series[int]") -> None:
    if counts.nunique() > 1:
        raise PhylosweepError(
            "Precision grows with the number of replicates, and here that ranges from "
            f"{counts.min()} to {counts.max()}. Finish the study, or filter to equal conditions."
        )
