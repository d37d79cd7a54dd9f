"""Views of the results on each dataset."""

from phylosweep_store.records import DETAILED_SCORES, PARAMETERS, SCORED_CRITERIA
from phylosweep_store.schema.tables import PARAMETER_BITS
from phylosweep_store.schema.views.per_task import DATASET, pair_status

STUDY_DATASETS = f"""
SELECT {DATASET}, d.alphabet, d.n_patterns, d.generating_model, tree.content AS true_tree,
       source.content AS source, d.seed, d.checksum,
       topology.content AS topology, fs.n_candidates, fs.n_fits, fs.skipped, fs.cpu_seconds,
       fs.run_id
FROM study_tasks t
JOIN fit_sets fs ON fs.id = t.fit_set_id
JOIN datasets d ON d.id = t.dataset_id
JOIN texts source ON source.id = d.source_id
JOIN texts topology ON topology.id = fs.topology_id
LEFT JOIN texts tree ON tree.id = d.true_tree_id
"""

_SCORES = ",\n       ".join(
    f"f.{name}, f.{name} - fs.best_{name} AS {name}_delta, f.{name}_weight, f.{name}_in_95_set"
    for name in SCORED_CRITERIA
)

MODEL_FITS = f"""
SELECT {DATASET}, f.model, f.log_likelihood, f.n_parameters, f.converged,
       {_SCORES},
       {", ".join(f"f.{name}" for name in PARAMETERS)},
       strings.fitted_model, strings.tree, f.n_short_edges, flags.content AS flags,
       e.model_string, e.family, e.criterion,
       {", ".join(f"e.{name}" for name in DETAILED_SCORES)}, e.rekl_mcse
FROM study_tasks t
JOIN fit_sets fs ON fs.id = t.fit_set_id
JOIN fits f ON f.fit_set_id = t.fit_set_id
LEFT JOIN fit_strings strings ON strings.fit_set_id = f.fit_set_id AND strings.position = f.position
LEFT JOIN texts flags ON flags.id = f.flags_id
LEFT JOIN fit_details e ON e.fit_set_id = f.fit_set_id AND e.position = f.position
"""


def _score(suffix: str, column: str) -> str:
    cases = " ".join(f"WHEN '{name}' THEN f.{name}{suffix}" for name in SCORED_CRITERIA)
    return f"CASE k.criterion_key {cases} ELSE x.{column} END"


SCORED_FITS = f"""study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id AND t.kind = 'select'
JOIN fits f ON f.fit_set_id = t.fit_set_id
LEFT JOIN criterion_scores x ON x.fit_set_id = f.fit_set_id AND x.criterion_key = k.criterion_key
                            AND x.model = f.model
WHERE (k.criterion_key IN {SCORED_CRITERIA} OR x.model IS NOT NULL)"""
"""Each fit `f` under each criterion `k` that scores it."""
WEIGHT = _score("_weight", "weight")

MODEL_SCORES = f"""
SELECT {DATASET}, k.label AS criterion, f.model, {_score("", "value")} AS score,
       {WEIGHT} AS weight, {_score("_in_95_set", "in_95_set")} AS in_95_set, f.converged
FROM {SCORED_FITS}
UNION ALL
SELECT {DATASET}, k.name, f.model, x.value, x.weight, x.in_95_set, f.converged
FROM study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id AND k.scope = 'all'
JOIN criterion_scores x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
JOIN fits f ON f.fit_set_id = x.fit_set_id AND f.model = x.model
"""

COMPONENTS = """study_tasks t
JOIN fit_details e ON e.fit_set_id = t.fit_set_id
JOIN fits f ON f.fit_set_id = e.fit_set_id AND f.position = e.position
JOIN components m ON m.fit_set_id = e.fit_set_id AND m.position = e.position"""

FIT_COMPONENTS = f"""
SELECT {DATASET}, f.model, e.criterion, e.family, f.converged,
       m.name AS component, m.model AS component_model, m.weight, m.rate, m.n_short_edges,
       {", ".join(f"m.{name}" for name in PARAMETERS)},
       m.fitted_model, m.tree, m.true_block
FROM {COMPONENTS}
"""

MODEL_SELECTIONS = f"""
SELECT {DATASET}, criterion, selected_model, correct, verdict, rate_category, n_model_parameters,
       score, weight, n_in_95_set, converged, note
FROM task_selections t
WHERE status IN ('selected', 'undefined')
"""

HLRT_STEPS = f"""
SELECT {DATASET}, k.label AS criterion, x.step, x.hypothesis, x.null_model, x.alternative_model,
       x.statistic AS lr_statistic, x.df, x.p_value, x.rejected
FROM study_tasks t
JOIN criteria k ON k.analysis_id = t.analysis_id
JOIN selection_steps x ON x.fit_set_id = t.fit_set_id AND x.criterion_key = k.criterion_key
"""


def _value(prefix: str, names: tuple[str, ...] = PARAMETERS) -> str:
    cases = " ".join(f"WHEN '{name}' THEN {prefix}{name}" for name in names)
    return f"CASE p.parameter {cases} END"


_PARAMETER_BITS = ", ".join(f"('{name}', {bit})" for name, bit in PARAMETER_BITS.items())
_WITH_WEIGHT = (*PARAMETERS, "weight")

PARAMETER_ERRORS = f"""
WITH p (parameter, mask) AS (VALUES {_PARAMETER_BITS}, ('weight', 0))
SELECT {DATASET}, model, criterion, component, converged, parameter, truth, estimate,
       estimate - truth AS error
FROM (
    SELECT t.*, f.model, CAST(NULL AS TEXT) AS criterion, CAST(NULL AS TEXT) AS component,
           f.converged, p.parameter, d.inverse_shape AS true_inverse_shape,
           {_value("d.")} AS truth,
           {_value("f.")} AS estimate
    FROM study_tasks t
    JOIN datasets d ON d.id = t.dataset_id
    JOIN fits f ON f.fit_set_id = t.fit_set_id
    CROSS JOIN p
    WHERE f.estimated & p.mask <> 0
    UNION ALL
    SELECT t.*, f.model, e.criterion, m.name, f.converged, p.parameter, m.true_inverse_shape,
           {_value("m.true_", _WITH_WEIGHT)},
           {_value("m.", _WITH_WEIGHT)}
    FROM {COMPONENTS}
    CROSS JOIN p
    WHERE m.estimated & p.mask <> 0 OR p.parameter = 'weight'
) t
WHERE truth IS NOT NULL OR (parameter = 'shape' AND true_inverse_shape = 0)
"""

TASK_FAILURES = f"""
SELECT {DATASET}, reason FROM study_tasks t WHERE reason IS NOT NULL
"""

# The aliases that end in "e" are the exhaustive analysis's.
HEURISTIC_COMPARISON = f"""
SELECT {DATASET}, a.heuristic, ae.name AS exhaustive_analysis, k.label AS criterion,
       {pair_status("x", "xe", failed="t.reason IS NOT NULL OR te.failure IS NOT NULL")},
       x.selected_model AS heuristic_model, xe.selected_model AS exhaustive_model,
       x.selected_model = xe.selected_model AS same_model,
       (x.score - xe.score) / t.n_taxa / t.n_sites AS loss_per_taxon_per_site,
       fs.n_fits AS heuristic_fits, fse.n_fits AS exhaustive_fits,
       fs.cpu_seconds AS heuristic_cpu_seconds, fse.cpu_seconds AS exhaustive_cpu_seconds,
       x.converged AND xe.converged AS converged
FROM study_tasks t
JOIN analyses a ON a.id = t.analysis_id AND a.heuristic IS NOT NULL
JOIN analyses ae ON ae.condition_id = a.condition_id AND ae.heuristic IS NULL
                AND ae.comparison_key = a.comparison_key
JOIN criteria k ON k.analysis_id = a.id
LEFT JOIN tasks te ON te.analysis_id = ae.id AND te.dataset = t.dataset
                  AND te.replicate = t.replicate
LEFT JOIN fit_sets fs ON fs.id = t.fit_set_id
LEFT JOIN fit_sets fse ON fse.id = te.fit_set_id
LEFT JOIN selections x ON x.fit_set_id = fs.id AND x.criterion_key = k.criterion_key
LEFT JOIN selections xe ON xe.fit_set_id = fse.id AND xe.criterion_key = k.criterion_key
WHERE k.criterion_key IN (SELECT criterion_key FROM criteria WHERE analysis_id = ae.id)
"""

VIEWS = {
    "study_datasets": STUDY_DATASETS,
    "model_fits": MODEL_FITS,
    "model_scores": MODEL_SCORES,
    "fit_components": FIT_COMPONENTS,
    "model_selections": MODEL_SELECTIONS,
    "hlrt_steps": HLRT_STEPS,
    "parameter_errors": PARAMETER_ERRORS,
    "task_failures": TASK_FAILURES,
    "heuristic_comparison": HEURISTIC_COMPARISON,
}
