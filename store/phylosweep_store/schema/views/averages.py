"""Model-averaged estimates, and the importance of each parameter (Posada and Buckley 2004).

The parameters are jModelTest's. Each column is a subquery over one dataset's fits and there is no
GROUP BY, so any filter is applied before the work and the first rows come at once.
"""

from phylosweep_store.records import FREQUENCIES, RATES
from phylosweep_store.schema.tables import PARAMETER_BITS
from phylosweep_store.schema.views.per_dataset import WEIGHT
from phylosweep_store.schema.views.per_task import DATASET

_HAS_KAPPA = "substr(f.model, 1, 3) IN ('K80', 'HKY')"
_ENDED = "replace(f.model || '+', '+FO+', '+F+')"
_FAMILIES = {
    "all": "TRUE",
    "kappa": _HAS_KAPPA,
    "rates": f"NOT {_HAS_KAPPA}",
    "protein+F": f"f.freq_a IS NULL AND replace({_ENDED}, '+F+', '') <> {_ENDED}",
    "i": "f.inverse_shape IS NULL",
    "g": "f.p_inv IS NULL",
    "ig": "f.p_inv IS NOT NULL AND f.inverse_shape IS NOT NULL",
}
"""Kinds of model within which a parameter has one meaning."""

_TI_TV = """f.rate_ag * (f.freq_a * f.freq_g + f.freq_c * f.freq_t)
    / nullif((f.freq_a + f.freq_g) * (f.freq_c + f.freq_t), 0)"""

AVERAGED = {
    **{name: (name, "all", f"f.{name}") for name in FREQUENCIES},
    "frequencies": ("tree_length", "protein+F", "NULL"),
    "kappa": ("rate_ag", "kappa", "f.rate_ag"),
    "ti_tv": ("rate_ag", "kappa", _TI_TV),
    **{name: (name, "rates", f"f.{name}") for name in RATES[:-1]},
    "p_inv_i": ("p_inv", "i", "f.p_inv"),
    "shape_g": ("shape", "g", "f.shape"),
    "inverse_shape_g": ("shape", "g", "f.inverse_shape"),
    "p_inv_ig": ("p_inv", "ig", "f.p_inv"),
    "shape_ig": ("shape", "ig", "f.shape"),
    "inverse_shape_ig": ("shape", "ig", "f.inverse_shape"),
    "tree_length": ("tree_length", "all", "f.tree_length"),
}
"""For each parameter: what a fit must have estimated, in which family, and the value."""

_NEGLIGIBLE = "1e-200"
"""Smaller weights are left out of a mean, since PostgreSQL refuses a product that underflows."""


def averages(keys: str, rankings: str, weighted_fits: str) -> str:
    """The query that gives `keys` and the averages for each row of the tables in `rankings`.

    `weighted_fits` selects that row's fits, with the columns of the table `fits` and a `weight`.
    """
    listed = ", ".join(
        f"('{name}', {PARAMETER_BITS[free]}, '{family}')"
        for name, (free, family, _) in AVERAGED.items()
    )
    families = " ".join(f"WHEN '{name}' THEN {rule}" for name, rule in _FAMILIES.items())
    values = " ".join(f"WHEN '{name}' THEN {each[-1]}" for name, each in AVERAGED.items())
    value = f"CASE p.parameter {values} END"
    having = f"""FROM ({weighted_fits}) f
        WHERE f.estimated & p.mask <> 0 AND f.weight IS NOT NULL AND CASE p.family {families} END"""
    return f"""
WITH p (parameter, mask, family) AS (VALUES {listed})
SELECT {keys}, p.parameter,
       (SELECT sum(f.weight) {having}) AS importance,
       (SELECT sum(f.weight * {value}) / sum(f.weight) {having}
        AND f.weight > {_NEGLIGIBLE} AND {value} IS NOT NULL) AS estimate,
       CASE WHEN p.parameter IN ('shape_g', 'shape_ig') THEN
           (SELECT coalesce(sum(f.weight), 0) {having} AND f.shape IS NULL)
       END AS infinite_weight,
       (SELECT count(*) {having}) AS n_fits,
       NOT EXISTS (SELECT 1 {having} AND NOT f.converged) AS converged
FROM {rankings}
CROSS JOIN p
WHERE EXISTS (SELECT 1 {having})
"""


MODEL_AVERAGES = averages(
    f"{DATASET}, k.label AS criterion",
    "study_tasks t JOIN criteria k ON k.analysis_id = t.analysis_id AND t.kind = 'select'",
    f"""SELECT f.*, {WEIGHT} AS weight FROM fits f
        LEFT JOIN criterion_scores x ON x.fit_set_id = f.fit_set_id
             AND x.criterion_key = k.criterion_key AND x.model = f.model
        WHERE f.fit_set_id = t.fit_set_id""",
)

VIEWS = {"model_averages": MODEL_AVERAGES}
