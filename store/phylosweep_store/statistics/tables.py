"""All the tests of Luo et al. (2010) that a study allows, as a few flat tables."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, get_args

import pandas as pd

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import Store
from phylosweep_store.queries.scope import Filters, factor_levels
from phylosweep_store.statistics.criteria import (
    Classification,
    Measure,
    compare_criteria,
    compare_recoveries,
)

log = logging.getLogger("phylosweep")


def significance_tests(
    store: Store, study: str, filters: Filters, by: str | None = None, analysis: str | None = None
) -> dict[str, pd.DataFrame]:
    """`anova`, `anova_means`, `lsd`, `homogeneity` and `homogeneity_pairs`.

    Each level of the factor `by` is tested alone. A test that cannot be made is only logged.
    """
    parts: list[tuple[dict[str, str], Filters]] = [({}, filters)]
    if by is not None:
        known = factor_levels(store, study)
        levels = filters.get(by) or known["level"][known["factor"] == by]
        levels = [levels] if isinstance(levels, str) else list(levels)
        parts = [({"level": level}, {**filters, by: level}) for level in levels]
    tables, refusals = defaultdict(list), {}
    for labels, part in parts:
        for subject in (*get_args(Measure), *get_args(Classification)):
            try:
                for name, rows in _tests(store, study, subject, part, analysis):
                    leading = labels | {"subject": subject}
                    tables[name].append(rows.assign(**leading)[[*leading, *rows.columns]])
            except PhylosweepError as error:
                refusals[str(error)] = subject
    for reason, subject in refusals.items():
        log.warning("No test of %s: %s", subject.replace("_", " "), reason)
    return {name: pd.concat(each, ignore_index=True) for name, each in tables.items()}


def _tests(
    store: Store, study: str, subject: Any, filters: Filters, analysis: str | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    if subject in get_args(Measure):
        anova = compare_criteria(store, study, subject, filters, analysis=analysis)
        yield from (("anova", anova.table), ("anova_means", anova.means), ("lsd", anova.lsd))
    else:
        result = compare_recoveries(store, study, subject, filters, analysis=analysis)
        yield "homogeneity", pd.DataFrame([result.overall])
        yield "homogeneity_pairs", result.pairs
