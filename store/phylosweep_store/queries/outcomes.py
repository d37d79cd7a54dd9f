"""Rates of outcomes that take few values, pooled as `pooling` describes.

SQL counts the outcomes in each condition of the whole study. Filters and factors are applied to
those counts, so a reader that remembers them answers any choice of levels with no further scan.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.pooling import pool
from phylosweep_store.queries.scope import Filters, conditions, grouped_by_level, shares_datasets
from phylosweep_store.schema.views.per_task import CAVEAT_COUNTS


@dataclass(frozen=True)
class Outcomes:
    store: Store
    study: str
    by: str | None
    rows: pd.DataFrame
    """`n_tasks` with each outcome, by `dataset_id` too if conditions share datasets."""

    def having(self, rows: pd.DataFrame) -> Self:
        return replace(self, rows=rows)

    def rates(
        self, subject: Sequence[str], measures: Mapping[str, "pd.Series[float] | pd.Series[bool]"]
    ) -> pd.DataFrame:
        """As `pooling.means`, over the tasks that made a choice. Measures are NaN if unknown."""
        rows, keys = self.rows, ["level", "analysis", *subject]
        chose = (rows["status"] == "selected").to_numpy(bool)
        values = np.column_stack([each.to_numpy(float) for each in measures.values()])
        known = rows["n_tasks"].to_numpy(float)[:, None] * (chose[:, None] & ~np.isnan(values))
        values = np.nan_to_num(values)
        status, unconverged = rows["status"], (rows["converged"] == 0) & chose
        flags = pd.concat([status == "undefined", status == "failed", unconverged], axis="columns")
        caveats = flags.to_numpy(int) * rows["n_tasks"].to_numpy(int)[:, None]
        labels = rows[[*keys, "condition_id"]]
        if "dataset_id" in rows:
            # Conditions that share datasets form one stratum, which the first of them names.
            datasets = rows.groupby([*keys, "dataset_id"], dropna=False, as_index=False)
            labels = datasets.agg({"condition_id": "min"})
            sums, known, caveats = (
                _sums(x, datasets.ngroup()) for x in (known * values, known, caveats)
            )
            values, known = sums / np.maximum(known, 1), np.minimum(known, 1)
            caveats[:, [0, 2]] = np.minimum(caveats[:, [0, 2]], 1)
        strata = labels.groupby([*keys, "condition_id"], dropna=False, as_index=False)
        numbers = strata.ngroup()
        moments = np.stack([_sums(known * values**power, numbers) for power in range(3)], axis=2)
        counts = pd.DataFrame(_sums(caveats, numbers), columns=list(CAVEAT_COUNTS))
        by_measure = {name: moments[:, place] for place, name in enumerate(measures)}
        pooled = pool(pd.DataFrame(strata.size())[keys], by_measure, counts)
        return grouped_by_level(self.store, self.study, self.by, pooled)


def outcomes(
    store: Store, study: str, filters: Filters | None, by: str | None, view: str, columns: str
) -> Outcomes:
    """The tasks of a view with a `status`, counted by these columns. `example` is one dataset."""
    kept = conditions(store, study, filters, by)
    keys = f"condition_id, analysis, {columns}, status, converged"
    keys += ", dataset_id" * shares_datasets(store, study)
    query = f"""
        SELECT {keys},
               count(*) AS n_tasks, min(dataset_id) AS example
        FROM {view} WHERE study = :study
        GROUP BY {keys}
    """
    rows = frame(store, query, {"study": study})
    return Outcomes(store, study, by, rows.merge(kept, on="condition_id"))


def selections(store: Store, study: str, filters: Filters | None, by: str | None) -> Outcomes:
    columns = "criterion, true_model, selected_model, verdict, rate_category, n_model_parameters"
    return outcomes(store, study, filters, by, "task_selections", columns)


def pairs(store: Store, study: str, filters: Filters | None, by: str | None) -> Outcomes:
    columns = "criterion_a, criterion_b, same_model, difference"
    return outcomes(store, study, filters, by, "task_pairs", columns)


def _sums(values: np.ndarray, groups: "pd.Series[int]") -> np.ndarray:
    return pd.DataFrame(values).groupby(groups.to_numpy()).sum().to_numpy(copy=True)
