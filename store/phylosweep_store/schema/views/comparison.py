"""Views of `fit` and `compare` analyses, with the measures of Liu et al. (2023)."""

from phylosweep_store.schema.views.aggregates import TRUE_MODEL, count, counts, mean, rate
from phylosweep_store.schema.views.per_task import (
    CAVEATS,
    CONDITION,
    DATASET,
    SELECTION_STATUS,
    TASK,
)

# A failed task has no fits, so it borrows their names (the aliases that end in "n") from a task
# that succeeded. That is how a failure comes to be counted against every model.
TASK_FITS = f"""
SELECT {TASK}, t.kind,
       CASE WHEN t.fit_set_id IS NOT NULL OR en.criterion IS NULL THEN fn.model END AS model,
       en.criterion, en.family,
       CASE WHEN t.fit_set_id IS NULL THEN 'failed' ELSE 'fitted' END AS status,
       f.converged, flags.content AS flags, f.n_short_edges, f.aic, f.bic,
       e.rekl, e.true_deviance, e.expected_true_deviance,
       e.rf_distance, CAST(e.rf_distance = 0 AS INTEGER) AS topology_recovered, e.branch_score
FROM study_tasks t
LEFT JOIN fit_details en ON en.fit_set_id = coalesce(t.fit_set_id, (
    SELECT fit_set_id FROM tasks WHERE analysis_id = t.analysis_id AND fit_set_id IS NOT NULL
    ORDER BY dataset, replicate LIMIT 1
))
LEFT JOIN fits fn ON fn.fit_set_id = en.fit_set_id AND fn.position = en.position
LEFT JOIN fit_details e ON e.fit_set_id = t.fit_set_id AND e.position = en.position
LEFT JOIN fits f ON f.fit_set_id = e.fit_set_id AND f.position = e.position
LEFT JOIN texts flags ON flags.id = f.flags_id
WHERE t.kind IN ('fit', 'compare')
"""

TREE_ACCURACY = f"""
SELECT {DATASET}, model, criterion, family, converged, flags, n_short_edges,
       rf_distance, topology_recovered, branch_score
FROM task_fits t
WHERE rf_distance IS NOT NULL
"""

FIXED_MODEL = "CASE WHEN criterion IS NULL THEN model END"
"""Chained fits are summed up by their criterion, whose model differs among datasets."""

RAW_BIAS = "rekl - aic"
BIAS = "(rekl - expected_true_deviance) - (aic - true_deviance)"


def fit_caveat_counts(measure: str) -> dict[str, str]:
    """The counts that go beside a mean over `task_fits`, and the rows that each one counts."""
    return {
        "n_undefined": f"status = 'fitted' AND {measure} IS NULL",
        "n_failed": "status = 'failed'",
        "n_unconverged": f"{measure} IS NOT NULL AND NOT converged",
        "n_flagged": f"{measure} IS NOT NULL AND flags IS NOT NULL",
    }


def beside_bias(value: str) -> str:
    """The value on just the datasets that have a bias, so that all of the means share one n."""
    return f"CASE WHEN {RAW_BIAS} IS NOT NULL THEN {value} END"


AIC_BIAS = f"""
SELECT {CONDITION}, {TRUE_MODEL}, {FIXED_MODEL} AS model, criterion, family,
       count({RAW_BIAS}) AS n,
       avg({beside_bias("aic")}) AS mean_aic, avg({beside_bias("rekl")}) AS rekl,
       {mean(BIAS, "bias")},
       {mean(RAW_BIAS, "raw_bias", "raw_mcse")},
       avg({beside_bias("bic")}) AS mean_bic,
       avg({beside_bias("n_short_edges")}) AS mean_short_edges,
       {counts(fit_caveat_counts(RAW_BIAS))}
FROM task_fits t
WHERE kind = 'compare'
GROUP BY {CONDITION}, {FIXED_MODEL}, criterion, family
"""

# Chained fits may repeat a model, and then the first stands for them all.
TASK_PREFERENCES = f"""
SELECT {TASK}, k.name AS criterion, k.scope,
       {SELECTION_STATUS},
       x.selected_model, e.family, x.score, x.converged, x.note,
       e.rekl - (
           SELECT min(rekl) FROM fit_details
           WHERE fit_set_id = t.fit_set_id AND k.scope IN ('all', family)
       ) AS rekl_excess,
       e.rf_distance, CAST(e.rf_distance = 0 AS INTEGER) AS topology_recovered, e.branch_score
FROM study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id
LEFT JOIN selections x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
LEFT JOIN fit_details e ON e.fit_set_id = t.fit_set_id AND e.position = (
    SELECT min(position) FROM fits WHERE fit_set_id = t.fit_set_id AND model = x.selected_model
)
WHERE t.kind = 'compare'
"""

MODEL_PREFERENCES = f"""
SELECT {DATASET}, criterion, scope, selected_model, family, score, converged, note,
       rekl_excess, rf_distance, topology_recovered, branch_score
FROM task_preferences t
WHERE status IN ('selected', 'undefined')
"""

CANDIDATES = """(
    SELECT t.*, candidate.model
    FROM task_preferences t
    LEFT JOIN (
        SELECT DISTINCT analysis_id, model, family FROM task_fits
        WHERE kind = 'compare' AND status = 'fitted'
    ) candidate ON candidate.analysis_id = t.analysis_id AND t.scope IN ('all', candidate.family)
)"""
"""`task_preferences` with a row for each `model` in the scope, so that a share of 0 has a row."""

_N = count("status = 'selected'")
_PREFERRED = count("selected_model = model")

CRITERION_PREFERENCES = f"""
SELECT {CONDITION}, {TRUE_MODEL}, criterion, scope, model, {_N} AS n, {_PREFERRED} AS n_selected,
       {rate(_PREFERRED, _N, "share")},
       {CAVEATS}
FROM {CANDIDATES} t
GROUP BY {CONDITION}, criterion, scope, model
"""

_RECOVERY = rate(
    "sum(topology_recovered)", "count(rf_distance)", "topology_recovery", "topology_recovery_mcse"
)

CRITERION_PERFORMANCE = f"""
SELECT {CONDITION}, {TRUE_MODEL}, criterion, scope, {_N} AS n,
       {mean("rekl_excess", "rekl_excess", "rekl_excess_mcse")},
       {mean("branch_score", "branch_score", "branch_score_mcse")},
       {_RECOVERY},
       {CAVEATS}
FROM task_preferences t
GROUP BY {CONDITION}, criterion, scope
"""

VIEWS = {
    "task_fits": TASK_FITS,
    "task_preferences": TASK_PREFERENCES,
    "tree_accuracy": TREE_ACCURACY,
    "model_preferences": MODEL_PREFERENCES,
    "aic_bias": AIC_BIAS,
    "criterion_preferences": CRITERION_PREFERENCES,
    "criterion_performance": CRITERION_PERFORMANCE,
}
