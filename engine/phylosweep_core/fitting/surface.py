"""The log-likelihood of single-matrix models over their shared coordinates."""

from functools import reduce
from operator import iadd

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
        [by_length] = branch_scores(self.likelihood, model.process, model.generators[None])
        by_other = self._finite_differences(vector, model)

        def outer_product(tile: slice) -> Floats:
            scores = np.vstack([by_length[:, tile], by_other[:, tile]])
            scores[layout.branches] *= 2 * vector[layout.branches, None]
            scores *= np.sqrt(weights[tile])
            return np.asarray(scores @ scores.T)

        curvature = reduce(iadd, self.likelihood.map_tiles(model.process, outer_product))
        bends = model.branch_bends(self.likelihood.with_gradient(model.process)[1])
        mend_curvature(curvature, vector, bends, len(weights))
        # Scaling all exchangeabilities, or all frequencies, changes nothing; hold their sums still.
        for part in (layout.rates, layout.frequencies):
            curvature[part, part] += weights.sum()
        return affordable(curvature, vector[layout.branches], self.likelihood.patterns)

    def _finite_differences(self, vector: Floats, model: SingleMatrix) -> Floats:
        """(coordinates other than branches, patterns): the patterns' scores."""
        layout, likelihood = self.coordinates, self.likelihood
        scores = np.zeros((layout.size - layout.branches.stop, likelihood.patterns.n_patterns))
        here = likelihood.pattern_log_likelihoods(model.process)
        for index in range(-len(scores), 0):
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
