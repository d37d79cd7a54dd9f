"""What the runner knows of an analysis, and what an analysis is given."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from phylosweep.keys import content_key
from phylosweep.methods.code import Finder, on_disk
from phylosweep.methods.functions import Options, Own
from phylosweep.sources.dataset import Dataset, Recipe
from phylosweep_core.models.model import Model
from phylosweep_store.records import DatasetRecord, FitSetRecord, SelectionRecord

T = TypeVar("T")

Stored = Mapping[str, tuple[DatasetRecord, FitSetRecord]]
"""Fits that need only scoring, by key."""

FITTED_WITH = "fitted_with"
"""Among the settings of fits that were taken from a larger set: all the models of that set. Among
those of results that build on such fits: that list, or None, for each analysis that they need.

Models start from each other's estimates, so their company moves the last digits of a fit.
"""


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
        self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: "Workbench"
    ) -> Findings:
        """Score fits that were made earlier under the same settings."""


@runtime_checkable
class Narrowable(Protocol):
    """An analysis whose fits can be taken from those of more models."""

    def is_in(self, settings: Mapping[str, Any]) -> bool:
        """Whether fits made under these settings include all that it needs."""

    def narrow(self, dataset: DatasetRecord, wider: FitSetRecord, bench: "Workbench") -> Findings:
        """Its findings from those fits, under a key that says where they came from."""

    def widened(self, models: Sequence[str]) -> Analysis:
        """The analysis that fits these models, and scores nothing."""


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
    find: Finder = on_disk
    may_narrow: bool = True
    """Whether fits may be taken from those of more models."""

    def own(
        self, text: str, offered: Collection[str], options: Options | None, taken: Collection[str]
    ) -> Own:
        """The user's function that `text` names."""
        return Own.of(self.find(text, self.folder), offered, options, self.seed, taken)


def settings_of(analysis: Analysis, company: Sequence[object] = ()) -> Mapping[str, Any]:
    """Those of its results. `company` is what `FITTED_WITH` describes."""
    return {**analysis.settings, FITTED_WITH: company} if any(company) else analysis.settings


def settings_key(analysis: Analysis, company: Sequence[object] = ()) -> str:
    return content_key(analysis.kind, settings_of(analysis, company))


def company_of(fit_set: FitSetRecord) -> list[str]:
    """The models among which these fits were made."""
    return fit_set.settings.get(FITTED_WITH) or sorted(fit.model for fit in fit_set.fits)


def fit_key(dataset_key: str, of_settings: str) -> str:
    return content_key(dataset_key, of_settings)


class Workbench:
    """One dataset, made only if it is needed, and all that its analyses have done with it."""

    def __init__(self, recipe: Recipe, stored: Stored) -> None:
        self._recipe, self._fitted = recipe, dict(stored)
        self._found: dict[Analysis, Findings] = {}
        self._shared: dict[Hashable, Any] = {}

    @property
    def dataset(self) -> Dataset:
        return self.shared(Dataset, self._recipe.load)

    @property
    def true_model(self) -> Model | None:
        return self._recipe.true_model

    def findings(self, analysis: Analysis) -> Findings:
        if analysis not in self._found:
            self._found[analysis] = self._find(analysis)
        return self._found[analysis]

    def knowing(self, stored: Stored) -> "Workbench":
        """A bench with the same dataset and shared work, but only these fits."""
        other = copy(self)
        other._fitted, other._found = dict(stored), {}
        return other

    def _find(self, analysis: Analysis) -> Findings:
        company = [self.findings(x).fit_set.settings.get(FITTED_WITH) for x in analysis.needs]
        key = fit_key(self._recipe.key, settings_key(analysis, company))
        if key in self._fitted:
            return analysis.rescore(*self._fitted[key], self)
        findings = self._narrowed(analysis) or analysis.run(self, key)
        if any(company):
            settings = settings_of(analysis, company)
            findings = findings._replace(fit_set=replace(findings.fit_set, settings=settings))
        self._fitted[findings.fit_set.key] = findings.dataset, findings.fit_set
        return findings

    def _narrowed(self, analysis: Analysis) -> Findings | None:
        if not (self._fitted and isinstance(analysis, Narrowable)):
            return None
        wider = [each for each in self._fitted.values() if analysis.is_in(each[1].settings)]
        wider.sort(key=lambda each: (len(each[1].fits), each[1].key))
        return analysis.narrow(*wider[0], self) if wider else None

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Work that several analyses or conditions would otherwise each repeat."""
        if key not in self._shared:
            self._shared[key] = make()
        made: T = self._shared[key]
        return made
