"""The log-likelihood of single-matrix models over their shared coordinates."""

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.coordinates import GAMMA, Coordinates
from phylosweep_core.fitting.optimiser import Point
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.spectrum import Spectrum

_NUDGE = 1e-4


class ModelSurface:
    """The surface on which a model lies; all DNA models with as many categories share it."""

    def __init__(self, likelihood: Likelihood, coordinates: Coordinates, model: Model) -> None:
        self.likelihood, self.coordinates = likelihood, coordinates
        self._n_categories = model.n_categories
        self._rates = self._frequencies = self._spectrum = None
        if not coordinates.has_rates:
            self._rates, frequencies = coordinates.fixed_values(model)
            if not coordinates.has_frequencies:
                assert self._rates is not None and frequencies is not None
                self._frequencies, self._spectrum = frequencies, Spectrum(self._rates, frequencies)

    def evaluate(self, coordinates: Floats) -> Point:
        model = self._at(coordinates)
        log_likelihood, gradient = self.likelihood.with_gradient(model.process)
        derivatives = model.derivatives(gradient, by_matrix=self._spectrum is None)
        slopes = self.coordinates.gradient(coordinates, model.parameters, derivatives)
        return Point(coordinates, log_likelihood, slopes)

    def curvature(self, point: Point) -> Floats:
        """The outer product of the patterns' scores, mended for having few patterns per branch.

        The diagonal is raised to the exact second derivative, and the rest is shrunk towards 0.
        """
        vector, layout, weights = point.coordinates, self.coordinates, self.likelihood.weights
        model = self._at(vector)
        scores = self._scores(vector, model) * np.sqrt(weights)
        curvature = scores @ scores.T
        diagonal = curvature.diagonal() + 1
        bends = model.branch_bends(self.likelihood.with_gradient(model.process)[1])
        diagonal[layout.branches] -= np.minimum(bends, 0) * (2 * vector[layout.branches]) ** 2
        curvature *= 1 - min(0.5, 6 * len(bends) / len(weights))
        np.fill_diagonal(curvature, diagonal)
        # Scaling all exchangeabilities, or all frequencies, changes nothing; hold their sums still.
        for part in (layout.rates, layout.frequencies):
            curvature[part, part] += weights.sum()
        return curvature

    def _scores(self, vector: Floats, model: SingleMatrix) -> Floats:
        """(coordinates, patterns): exact for branches, and by finite differences for the rest."""
        layout, likelihood = self.coordinates, self.likelihood
        scores = np.zeros((layout.size, likelihood.patterns.n_patterns))
        model.branch_scores(likelihood, out=scores[layout.branches])
        scores[layout.branches] *= 2 * vector[layout.branches, None]
        here = likelihood.pattern_log_likelihoods(model.process)
        for index in range(layout.branches.stop - layout.size, 0):
            if index != GAMMA or self._n_categories > 1:
                nudged = vector.copy()
                nudged[index] += _NUDGE
                there = likelihood.pattern_log_likelihoods(self._at(nudged).process)
                scores[index] = (there - here) / _NUDGE
        return scores

    def _at(self, vector: Floats) -> SingleMatrix:
        layout = self.coordinates
        parameters = layout.parameters(vector, self._n_categories, self._rates, self._frequencies)
        return SingleMatrix(parameters, layout.branch_lengths(vector), self._spectrum)
