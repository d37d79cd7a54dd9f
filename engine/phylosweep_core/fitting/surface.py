"""The log-likelihood of single-matrix models over their shared coordinates."""

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.coordinates import GAMMA, Coordinates
from phylosweep_core.fitting.curvature import NUDGE, Curvature, affordable, mend_curvature
from phylosweep_core.fitting.optimiser import Point
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.likelihood.scores import branch_scores
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.model import Model


class ModelSurface:
    """The surface on which a model lies; all DNA models with as many categories share it."""

    def __init__(self, likelihood: Likelihood, coordinates: Coordinates, model: Model) -> None:
        self.likelihood, self.coordinates = likelihood, coordinates
        self._constants = coordinates.constants(model)

    def evaluate(self, coordinates: Floats) -> Point:
        model = self._at(coordinates)
        log_likelihood, gradient = self.likelihood.with_gradient(model.process)
        derivatives = model.derivatives(gradient, by_matrix=self.coordinates.has_frequencies)
        slopes = self.coordinates.gradient(coordinates, model.parameters, derivatives)
        return Point(coordinates, log_likelihood, slopes)

    def curvature(self, point: Point) -> Curvature:
        vector, layout, weights = point.coordinates, self.coordinates, self.likelihood.weights
        model = self._at(vector)
        scores = self._scores(vector, model)
        scores *= np.sqrt(weights)
        curvature: Floats = scores @ scores.T
        bends = model.branch_bends(self.likelihood.with_gradient(model.process)[1])
        mend_curvature(curvature, vector, bends, len(weights))
        # Scaling all exchangeabilities, or all frequencies, changes nothing; hold their sums still.
        for part in (layout.rates, layout.frequencies):
            curvature[part, part] += weights.sum()
        return affordable(curvature, vector[layout.branches], self.likelihood.patterns)

    def _scores(self, vector: Floats, model: SingleMatrix) -> Floats:
        """(coordinates, patterns): exact for branches, and by finite differences for the rest."""
        layout, likelihood = self.coordinates, self.likelihood
        scores = np.zeros((layout.size, likelihood.patterns.n_patterns))
        [by_length] = branch_scores(likelihood, model.process, model.generators[None])
        np.multiply(by_length, 2 * vector[layout.branches, None], scores[layout.branches])
        here = likelihood.pattern_log_likelihoods(model.process)
        for index in range(layout.branches.stop - layout.size, 0):
            if index != GAMMA or model.parameters.n_categories > 1:
                nudged = vector.copy()
                nudged[index] += NUDGE
                there = likelihood.pattern_log_likelihoods(self._at(nudged).process)
                scores[index] = (there - here) / NUDGE
        return scores

    def _at(self, vector: Floats) -> SingleMatrix:
        layout = self.coordinates
        parameters = layout.parameters(vector, self._constants)
        return SingleMatrix(parameters, layout.branch_lengths(vector), self._constants.spectrum)
