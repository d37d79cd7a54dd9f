"""`summary`: what a study has found."""

import logging
from collections.abc import Callable, Mapping

import pandas as pd

from phylosweep.api.levels import as_levels
from phylosweep_store.database import Store, open_reader
from phylosweep_store.location import Location
from phylosweep_store.queries import (
    adequacy,
    calibration,
    comparison,
    disagreement,
    pooled,
    progress,
)
from phylosweep_store.queries.frames import Remembering
from phylosweep_store.queries.scope import Filters
from phylosweep_store.statistics.calibration import band_verdicts, reliability, wilcoxon_tests
from phylosweep_store.statistics.heuristic import summarise_heuristic
from phylosweep_store.statistics.tables import significance_tests

_TABLES: dict[str, Callable[[Store, str, Filters, str | None], pd.DataFrame]] = {
    "accuracy": pooled.accuracy,
    "differences": pooled.differences,
    "verdicts": pooled.verdicts,
    "recoveries": pooled.recoveries,
    "agreement": pooled.agreement,
    "concordance": pooled.concordance,
    "disagreement": disagreement.outcomes,
    "heuristic": summarise_heuristic,
    "aic_bias": comparison.aic_bias,
    "preferences": comparison.preferences,
    "performance": comparison.performance,
    "trees": comparison.trees,
    "adequacy": adequacy.rates,
    "support_runs": calibration.runs,
    "calibration": reliability,
    "calibration_band": band_verdicts,
    "support_scores": calibration.scores,
}


def summary(
    study: str,
    *,
    db: Location = None,
    only: Mapping[str, object] | None = None,
    by: str | None = None,
    tests: bool = False,
    analysis: str | None = None,
) -> dict[str, pd.DataFrame]:
    """The study's measures, pooled over its conditions or over each level of the factor `by`.

    Only the tables that apply are given. `tests` adds the significance tests of Luo et al. (2010),
    for the one analysis with several criteria or else for the named `analysis`. For clade support
    it adds the Wilcoxon tests of Simmons et al. (2004), which also compare the levels of `by`.
    """
    store, filters = Remembering.of(open_reader(db)), as_levels(only)
    tables = {name: table(store, study, filters, by) for name, table in _TABLES.items()}
    tables = {name: rows[rows["n"] > 0] for name, rows in tables.items() if len(rows)}
    if n_failed := progress.task_counts(store, study, filters)["failed"]:
        logging.getLogger("phylosweep").warning(
            "%s task(s) failed, and are left out. The view task_failures says why.", f"{n_failed:,}"
        )
    if tests and "calibration" in tables:
        tables |= wilcoxon_tests(store, study, filters, by)
    if tests and ("support_runs" not in tables or tables.keys() & {"accuracy", "agreement"}):
        tables |= significance_tests(store, study, filters, by, analysis)
    return {name: rows.reset_index(drop=True) for name, rows in tables.items() if len(rows)}
