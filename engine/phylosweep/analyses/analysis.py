"""What the runner knows of an analysis, and what an analysis is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from phylosweep.keys import content_key
from phylosweep.sources.dataset import Dataset, Recipe
from phylosweep_core.models.model import Model
from phylosweep_store.records import DatasetRecord, FitSetRecord, SelectionRecord

T = TypeVar("T")

Stored = Mapping[str, tuple[DatasetRecord, FitSetRecord]]
"""Fits that need only scoring, by key."""


class Findings(NamedTuple):
    dataset: DatasetRecord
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

    @property
    def needs(self) -> tuple["Analysis", ...]:
        """The analyses whose findings on the same dataset it will ask for."""

    def run(self, bench: "Workbench", key: str) -> Findings:
        """Fit and score. `key` identifies the fits."""

    def rescore(
        self, dataset: DatasetRecord, fit_set: FitSetRecord, true_model: Model | None
    ) -> Findings:
        """Score fits that were made earlier under the same settings."""


@dataclass(frozen=True)
class Context:
    """What is known, before any work, of the study in which an analysis's settings stand."""

    folder: Path = Path()
    seed: int = 1
    alphabet: str | None = None
    """None if it may differ among the datasets."""
    is_simulated: bool = False
    n_blocks: int = 1
    """Of simulated data."""
    earlier: Mapping[str, Analysis] = field(default_factory=dict)
    """The analyses listed before this one, by name."""


def settings_key(analysis: Analysis) -> str:
    return content_key(analysis.kind, analysis.settings)


def fit_key(dataset_key: str, of_settings: str) -> str:
    return content_key(dataset_key, of_settings)


class Workbench:
    """One dataset, made only if it is needed, and all that its analyses have done with it."""

    def __init__(self, recipe: Recipe, stored: Stored) -> None:
        self._recipe, self._fitted = recipe, dict(stored)
        self._shared: dict[Hashable, Any] = {}

    @cached_property
    def dataset(self) -> Dataset:
        return self._recipe.load()

    @property
    def true_model(self) -> Model | None:
        return self._recipe.true_model

    def findings(self, analysis: Analysis) -> Findings:
        key = fit_key(self._recipe.key, settings_key(analysis))
        if key in self._fitted:
            return analysis.rescore(*self._fitted[key], self.true_model)
        findings = analysis.run(self, key)
        self._fitted[key] = findings.dataset, findings.fit_set
        return findings

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Work that several analyses or conditions would otherwise each repeat."""
        if key not in self._shared:
            self._shared[key] = make()
        made: T = self._shared[key]
        return made
