"""Criteria applied to one dataset's fits, whether those are fresh or stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from phylosweep.analyses.analysis import Workbench
from phylosweep.analyses.criteria import SCORES, Choice, Criterion
from phylosweep.methods.code import OwnError
from phylosweep.methods.functions import Own
from phylosweep.methods.inputs import DATA_INPUTS, data_inputs
from phylosweep_core.arrays import Floats
from phylosweep_core.criteria.ranking import Ranking
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_store.records import FitRecord, SelectionRecord

INPUTS = ("fits", "site_log_likelihoods", *DATA_INPUTS)


@dataclass(eq=False)
class Scoring:
    bench: Workbench
    key: str
    """Of the fits."""
    fits: Sequence[Fit]
    n_sites: int
    _outcomes: dict[str, Ranking | Choice] = field(default_factory=dict)

    @cached_property
    def rankings(self) -> Mapping[str, Ranking]:
        outcomes = {name: self._outcome(each, self.fits) for name, each in SCORES.items()}
        return {name: each for name, each in outcomes.items() if isinstance(each, Ranking)}

    def selection(self, criterion: Criterion) -> SelectionRecord:
        if obstacle := criterion.obstacle([fit.model for fit in self.fits]):
            return SelectionRecord(criterion_key=criterion.key, note=obstacle)
        return self.bench.shared((self.key, criterion.key), lambda: self._selected(criterion))

    def completed(self, fit: Fit) -> Fit:
        """Counted protein frequencies are not stored, since the data give them again."""
        if fit.model.frequency_mode != "counted" or is_whole(fit):
            return fit
        counted = self.bench.dataset.patterns.counted_frequencies
        return replace(fit, parameters=replace(fit.parameters, frequencies=counted))

    def _selected(self, criterion: Criterion) -> SelectionRecord:
        pool = self._as_stored if criterion.is_own else self.fits
        fits = [fit for fit in pool if criterion.admits(fit.model)]
        try:
            return criterion.record(fits, self._outcome(criterion, fits), self.bench.true_model)
        except OwnError as error:
            return SelectionRecord(criterion_key=criterion.key, note=str(error), failed=True)

    def _outcome(self, criterion: Criterion, fits: Sequence[Fit]) -> Ranking | Choice:
        if criterion.key not in self._outcomes:
            function = criterion.function
            seed = function.seed if isinstance(function, Own) else None
            inputs = {
                **data_inputs(lambda: self.bench.dataset, "criterion", function.name, seed),
                "n_sites": lambda: self.n_sites,
                "site_log_likelihoods": lambda: np.array([*map(self._at_sites, fits)]),
            }
            self._outcomes[criterion.key] = criterion.apply(fits, inputs)
        return self._outcomes[criterion.key]

    @cached_property
    def _as_stored(self) -> list[Fit]:
        """The same digits in the same order, so that it cannot matter when a criterion is added."""
        fits = [FitRecord.of(fit, {}).to_fit(fit.model, fit.tree) for fit in self.fits]
        return sorted(map(self.completed, fits), key=lambda f: (f.n_parameters, f.model.name))

    @cached_property
    def _likelihood(self) -> Likelihood:
        return Likelihood(self.bench.dataset.patterns, self.fits[0].tree)

    def _at_sites(self, fit: Fit) -> Floats:
        """(sites,), from one pass over the tree."""
        if not is_whole(fit):
            raise OwnError(
                f"The frequencies of {fit.model} are not stored, so it has no site likelihoods. "
                "Use +F in place of +FO."
            )

        def at_patterns() -> Floats:
            process = SingleMatrix(fit.parameters, fit.tree.branch_lengths).process
            return self._likelihood.pattern_log_likelihoods(process).copy()

        values = self.bench.shared((self.key, fit.model), at_patterns)
        return values[self.bench.dataset.patterns.site_patterns]


def is_whole(fit: Fit) -> bool:
    """Whether it has its frequencies, which a stored protein fit may lack."""
    return not np.isnan(fit.parameters.frequencies).any()
