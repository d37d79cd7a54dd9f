"""Views of `adequacy` analyses."""

from phylosweep_store.adequacy_records import LEVEL, STATISTICS
from phylosweep_store.schema.views.aggregates import TRUE_MODEL, count, rate
from phylosweep_store.schema.views.per_task import CONDITION, DATASET

MODEL_ADEQUACY = f"""
SELECT {DATASET}, x.model, x.criterion, x.statistic, x.observed, x.expected, x.sd,
       x.p_value, x.mcse, x.uncentred_p_value, x.rejected, x.n_samples, x.converged
FROM study_tasks t
JOIN adequacy_tests x ON x.fit_set_id = t.fit_set_id
"""

_NAMES = " UNION ALL ".join(f"SELECT '{name}' AS statistic" for name in STATISTICS)
TESTS = f"""study_tasks t
JOIN ({_NAMES}) named ON t.kind = 'adequacy'
LEFT JOIN adequacy_tests x ON x.fit_set_id = t.fit_set_id AND x.statistic = named.statistic"""
"""Each task with each statistic, so that a task that failed is counted."""

_N, _UNCENTRED = "count(x.rejected)", count(f"x.uncentred_p_value <= {LEVEL}")

ADEQUACY_RATES = f"""
SELECT {CONDITION}, {TRUE_MODEL}, named.statistic, {_N} AS n,
       {rate(count("x.rejected"), _N, "rejection_rate")},
       {rate(_UNCENTRED, _N, "uncentred_rate", "uncentred_mcse")},
       count(t.reason) AS n_failed, {count("NOT x.converged")} AS n_unconverged
FROM {TESTS}
GROUP BY {CONDITION}, named.statistic
"""

VIEWS = {"model_adequacy": MODEL_ADEQUACY, "adequacy_rates": ADEQUACY_RATES}
