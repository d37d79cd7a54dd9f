"""The views that the others are built on. They keep failed and unscored tasks, with a `status`."""

from phylosweep_store.schema.views.aggregates import counts

STUDY_TASKS = """
SELECT s.name AS study, c.label AS condition, a.name AS analysis, c.factors,
       t.dataset_id, t.dataset, t.replicate, d.true_model, d.n_taxa, d.n_sites,
       c.id AS condition_id, a.id AS analysis_id, a.kind, t.fit_set_id, t.failure AS reason
FROM studies s
JOIN conditions c ON c.study_id = s.id
JOIN analyses a ON a.condition_id = c.id
JOIN tasks t ON t.analysis_id = a.id
LEFT JOIN datasets d ON d.id = t.dataset_id
"""

CONDITION = "t.study, t.condition, t.analysis, t.factors"
DATASET = f"{CONDITION}, t.dataset_id, t.dataset, t.replicate, t.true_model, t.n_taxa, t.n_sites"
TASK = f"{DATASET}, t.condition_id, t.analysis_id"

CAVEAT_COUNTS = {
    "n_undefined": "status = 'undefined'",
    "n_failed": "status = 'failed'",
    "n_unconverged": "status = 'selected' AND NOT converged",
}
"""The counts that go beside every rate, and the rows that each one counts."""
CAVEATS = counts(CAVEAT_COUNTS)


def status(selected: str, scored: str, failed: str = "t.reason IS NOT NULL") -> str:
    """What became of a task, given the conditions for the first three outcomes."""
    return f"""CASE WHEN {selected} THEN 'selected'
            WHEN {scored} THEN 'undefined'
            WHEN {failed} THEN 'failed'
            ELSE 'pending' END AS status"""


SELECTION_STATUS = status("x.selected_model IS NOT NULL", "x.fit_set_id IS NOT NULL")


def pair_status(x: str, y: str, failed: str = "t.reason IS NOT NULL") -> str:
    """The status of two selections, taken together."""
    return status(
        f"{x}.selected_model IS NOT NULL AND {y}.selected_model IS NOT NULL",
        f"{x}.fit_set_id IS NOT NULL AND {y}.fit_set_id IS NOT NULL",
        failed,
    )


TASK_SELECTIONS = f"""
SELECT {TASK}, k.label AS criterion,
       {SELECTION_STATUS},
       x.selected_model, x.correct, x.verdict, x.rate_category, x.n_model_parameters,
       x.score, x.weight, x.n_in_95_set, x.converged, x.note
FROM study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id
LEFT JOIN selections x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
WHERE t.kind = 'select'
"""

TASK_PAIRS = f"""
SELECT {TASK}, ka.label AS criterion_a, kb.label AS criterion_b,
       {pair_status("xa", "xb")},
       xa.selected_model = xb.selected_model AS same_model,
       CAST(xa.correct AS INTEGER) - CAST(xb.correct AS INTEGER) AS difference,
       xa.converged AND xb.converged AS converged
FROM study_tasks t
JOIN criteria ka ON ka.analysis_id = t.analysis_id
LEFT JOIN selections xa ON xa.fit_set_id = t.fit_set_id AND xa.criterion_key = ka.criterion_key
JOIN criteria kb ON kb.analysis_id = t.analysis_id AND kb.label > ka.label
LEFT JOIN selections xb ON xb.fit_set_id = t.fit_set_id AND xb.criterion_key = kb.criterion_key
WHERE t.kind = 'select'
"""

_ALL_SCORED = "count(x.fit_set_id) = count(*)"

TASK_CONCORDANCE = f"""
SELECT {TASK},
       {status(f"{_ALL_SCORED} AND count(x.selected_model) > 0", _ALL_SCORED)},
       count(x.selected_model) AS n_criteria,
       count(DISTINCT x.selected_model) AS n_models,
       count(x.selected_model) = count(*) AS all_defined,
       count(*) FILTER (WHERE NOT x.converged) = 0 AS converged
FROM study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id
LEFT JOIN selections x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
WHERE t.kind = 'select'
GROUP BY {TASK}, t.reason
"""

VIEWS = {
    "study_tasks": STUDY_TASKS,
    "task_selections": TASK_SELECTIONS,
    "task_pairs": TASK_PAIRS,
    "task_concordance": TASK_CONCORDANCE,
}
