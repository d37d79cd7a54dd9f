"""Views that sum up each condition, with the measures of Luo et al. (2010)."""

from typing import get_args

from phylosweep_core.criteria.verdict import Verdict
from phylosweep_store.schema.views.aggregates import TRUE_MODEL, count, rate, ratio
from phylosweep_store.schema.views.per_task import CAVEATS, CONDITION

_N = count("status = 'selected'")

CONDITION_FACTORS = """
SELECT s.name AS study, c.label AS condition, c.id AS condition_id, c.position, l.factor, l.level
FROM studies s
JOIN conditions c ON c.study_id = s.id
JOIN factor_levels l ON l.condition_id = c.id
"""

STUDY_PROGRESS = f"""
SELECT {CONDITION}, planned, done, failed, planned - done - failed AS pending
FROM (
    SELECT s.name AS study, c.label AS condition, a.name AS analysis, c.factors,
           CASE WHEN count(t.dataset) > a.n_planned THEN count(t.dataset)
                ELSE a.n_planned END AS planned,
           count(*) FILTER (
               WHERE t.failure IS NULL
                 AND t.criteria_hash = coalesce(a.criteria_hash, t.criteria_hash)
           ) AS done,
           count(t.failure) AS failed
    FROM studies s
    JOIN conditions c ON c.study_id = s.id
    JOIN analyses a ON a.condition_id = c.id
    LEFT JOIN tasks t ON t.analysis_id = a.id
    GROUP BY s.name, c.label, a.name, c.factors, a.n_planned
) t
"""

CRITERION_ACCURACY = f"""
SELECT {CONDITION}, {TRUE_MODEL}, criterion, {_N} AS n,
       {rate(count("correct"), "count(correct)", "accuracy")},
       count(DISTINCT selected_model) AS distinct_models,
       {CAVEATS}
FROM task_selections t
GROUP BY {CONDITION}, criterion
"""

CRITERION_AGREEMENT = f"""
SELECT {CONDITION}, {TRUE_MODEL}, criterion_a, criterion_b, {_N} AS n,
       {rate(count("same_model"), _N, "agreement")},
       {ratio(count("NOT same_model"), _N)} AS dissimilarity,
       {CAVEATS}
FROM task_pairs t
GROUP BY {CONDITION}, criterion_a, criterion_b
"""

CRITERION_DIFFERENCES = f"""
SELECT {CONDITION}, true_model, criterion_a, criterion_b, n, n_only_a, n_only_b,
       {ratio("n_only_a - n_only_b", "n")} AS difference,
       sqrt(n_only_a + n_only_b - (n_only_a - n_only_b) * {ratio("n_only_a - n_only_b", "n")})
           / n AS mcse,
       n_undefined, n_failed, n_unconverged
FROM (
    SELECT {CONDITION}, {TRUE_MODEL}, criterion_a, criterion_b, count(difference) AS n,
           {count("difference = 1")} AS n_only_a, {count("difference = -1")} AS n_only_b,
           {CAVEATS}
    FROM task_pairs t
    GROUP BY {CONDITION}, criterion_a, criterion_b
) t
"""

_NAMING_THAT_MANY = count("status = 'selected' AND t.n_models = k.position")

# The positions of the criteria serve as the numbers 1, 2, 3..., so that a share of 0 has a row.
CRITERION_CONCORDANCE = f"""
SELECT {CONDITION}, {TRUE_MODEL}, k.position AS n_models, {_N} AS n,
       {_NAMING_THAT_MANY} AS n_datasets,
       {rate(_NAMING_THAT_MANY, _N, "share")},
       {count("status = 'selected' AND NOT all_defined")} AS n_partial,
       {CAVEATS}
FROM task_concordance t
JOIN criteria k ON k.analysis_id = t.analysis_id
GROUP BY {CONDITION}, k.position
"""

_VERDICT_SHARES = ",\n       ".join(
    rate(count(f"verdict = '{name}'"), "count(verdict)", f"share_{name}", f"mcse_{name}")
    for name in get_args(Verdict)
)

SELECTION_ERRORS = f"""
SELECT {CONDITION}, {TRUE_MODEL}, criterion, count(verdict) AS n,
       {_VERDICT_SHARES},
       {CAVEATS}
FROM task_selections t
GROUP BY {CONDITION}, criterion
"""


def _bias(category: str) -> str:
    """How a criterion's selections, and its correct ones, divide among the values of a column."""
    return f"""
SELECT {CONDITION}, true_model, criterion, {category}, n, n_selected,
       {rate("n_selected", "n", "share")},
       n_correct, n_recovered,
       {rate("n_recovered", "n_correct", "recovered_share", "recovered_mcse")},
       n_undefined, n_failed, n_unconverged
FROM (
    SELECT {CONDITION}, criterion, {category}, n_selected, n_recovered,
           CASE WHEN min(first_model) OVER w = max(last_model) OVER w
                THEN min(first_model) OVER w END AS true_model,
           sum(n_selected) OVER w AS n, sum(n_recovered) OVER w AS n_correct,
           sum(n_undefined) OVER w AS n_undefined, sum(n_failed) OVER w AS n_failed,
           sum(n_unconverged) OVER w AS n_unconverged
    FROM (
        SELECT {CONDITION}, criterion, {category},
               min(true_model) AS first_model, max(true_model) AS last_model,
               {_N} AS n_selected, {count("correct")} AS n_recovered,
               {CAVEATS}
        FROM task_selections t
        GROUP BY {CONDITION}, criterion, {category}
    ) t
    WINDOW w AS (PARTITION BY {CONDITION}, criterion)
) t
WHERE n_selected > 0
"""


VIEWS = {
    "condition_factors": CONDITION_FACTORS,
    "study_progress": STUDY_PROGRESS,
    "criterion_accuracy": CRITERION_ACCURACY,
    "criterion_agreement": CRITERION_AGREEMENT,
    "criterion_differences": CRITERION_DIFFERENCES,
    "criterion_concordance": CRITERION_CONCORDANCE,
    "selection_errors": SELECTION_ERRORS,
    "rate_category_bias": _bias("rate_category"),
    "parameter_count_bias": _bias("n_model_parameters"),
}
