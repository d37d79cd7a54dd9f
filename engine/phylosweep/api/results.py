"""What `select` and `fit` give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from phylosweep.api.tables import frame
from phylosweep.sources.locus import Locus
from phylosweep_store import rows
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.records import DatasetRecord, FitSetRecord, Score, SelectionRecord

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class DatasetResult:
    name: str
    dataset: DatasetRecord
    fit_set: FitSetRecord
    selections: Mapping[str, SelectionRecord]
    """By criterion."""

    def rows(self, view: str, ranked_by: str = "bic") -> list[rows.Row]:
        own = {
            "model_adequacy": self.fit_set.adequacy,
            "criterion_disagreements": self.fit_set.disagreements,
        }
        if view in own:
            merged = (vars(self.dataset) | vars(x) | {"dataset": self.name} for x in own[view])
            return [{name: row.get(name) for name in VIEW_COLUMNS[view]} for row in merged]
        if view == "model_selections":
            return rows.model_selections(self.name, self.dataset, self.selections)
        if view == "model_averages":
            from phylosweep_store.averaging import model_averages

            return model_averages(self.name, self.dataset, self.fit_set, self.selections)
        if view == "hlrt_steps":
            return rows.hlrt_steps(self.name, self.dataset, self.selections)
        if view == "fit_components":
            return rows.fit_components(self.name, self.dataset, self.fit_set)
        fits = rows.model_fits(self.name, self.dataset, self.fit_set)
        by = {model: score.value for model, score in self.scores(ranked_by).items()}
        return sorted(
            fits, key=lambda r: (by[r["model"]] is None, by[r["model"]], r["n_parameters"])
        )

    def scores(self, criterion: str) -> dict[str, Score]:
        """By model, under one of our criteria or the user's."""
        own = self.selections[criterion].scores if criterion in self.selections else {}
        fits = self.fit_set.fits
        return {f.model: f.scores.get(criterion) or own.get(f.model, Score()) for f in fits}


@dataclass(frozen=True)
class Results:
    """The tables are pandas frames with the columns of the SQL views of the same meaning."""

    datasets: Sequence[DatasetResult] = field(repr=False)
    failures: Mapping[str, str]
    """Why each alignment has no result, or none from a criterion of the user's, by name."""
    notes: tuple[str, ...]
    loci: Mapping[str, Locus] = field(default_factory=dict, repr=False)
    """Where each came from, by name."""
    n_reused: int = 0
    """The number of loci whose fits the store already had."""
    ranked_by: str = "bic"

    @property
    def fits(self) -> "pd.DataFrame":
        """`model_fits`, the best first for each alignment."""
        return self._frame("model_fits")

    @property
    def selections(self) -> "pd.DataFrame":
        """`model_selections`: each criterion's choice."""
        return self._frame("model_selections")

    @property
    def averages(self) -> "pd.DataFrame":
        """`model_averages`: each parameter's weighted mean and importance, by criterion."""
        return self._frame("model_averages")

    @property
    def hlrt_steps(self) -> "pd.DataFrame":
        return self._frame("hlrt_steps")

    @property
    def components(self) -> "pd.DataFrame":
        """`fit_components`: the blocks or classes of a `fit`, each with its own tree."""
        return self._frame("fit_components")

    @property
    def skipped(self) -> dict[str, tuple[str, ...]]:
        """The candidates that a heuristic did not fit, for each alignment."""
        return {each.name: each.fit_set.skipped for each in self.datasets}

    def rows(self, view: str) -> list[rows.Row]:
        return [row for each in self.datasets for row in each.rows(view, self.ranked_by)]

    def __repr__(self) -> str:
        shown = self.selections[["dataset", "criterion", "selected_model"]]
        if shown.empty:
            shown = self.fits[["dataset", "log_likelihood", "fitted_model"]]
        return "\n".join([repr(shown), *self.failures.values()])

    def _frame(self, view: str) -> "pd.DataFrame":
        return frame(self.rows(view), VIEW_COLUMNS[view])
