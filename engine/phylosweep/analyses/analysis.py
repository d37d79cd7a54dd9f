"""What the runner knows of an analysis."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from phylosweep.sources.dataset import Dataset
from phylosweep_core.models.model import Model
from phylosweep_store.records import DatasetRecord, FitSetRecord, SelectionRecord


class Findings(NamedTuple):
    fit_set: FitSetRecord
    selections: tuple[SelectionRecord, ...]


class Analysis(Protocol):
    """The costly part, fitting, is kept apart from scoring, so new criteria reuse stored fits."""

    @property
    def kind(self) -> str: ...

    @property
    def settings(self) -> Mapping[str, Any]:
        """All that the fits depend on besides the dataset, as JSON values."""

    @property
    def criterion_keys(self) -> Mapping[str, str]:
        """What identifies each criterion and its settings, by label."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told before the run, such as that a criterion is left out."""

    def run(self, dataset: Dataset, key: str, true_model: Model | None) -> Findings:
        """Fit and score. `key` identifies the fits."""

    def rescore(
        self, dataset: DatasetRecord, fit_set: FitSetRecord, true_model: Model | None
    ) -> Findings:
        """Score fits that were made earlier under the same settings."""
