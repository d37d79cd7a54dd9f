"""The log-likelihood of a composite model on one topology."""

import numpy as np

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.composite_coordinates import CompositeCoordinates
from phylosweep_core.fitting.curvature import NUDGE, Curvature, affordable, mend_curvature
from phylosweep_core.fitting.optimiser import Point
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.likelihood.scores import branch_scores


class CompositeSurface:
    def __init__(self, likelihood: Likelihood, coordinates: CompositeCoordinates) -> None:
        self.likelihood, self.coordinates = likelihood, coordinates

    def evaluate(self, coordinates: Floats) -> Point:
        layout, single = self.coordinates, self.coordinates.single
        components, vectors = layout.components(coordinates)
        log_likelihood, by_process = self.likelihood.with_gradient(components.process())
        gradient, rates = np.zeros(layout.size), layout.rates(coordinates)
        by_extra = np.empty(len(vectors))
        for at, (own, by_weight) in enumerate(components.split(by_process)):
            part = components.parts[at]
            derivatives = part.derivatives(own, by_matrix=single.has_frequencies)
            slopes = single.gradient(vectors[at], part.parameters, derivatives)
            slopes[single.branches] *= rates[at]
            layout.add_gradient(gradient, at, slopes)
            by_log_rate = derivatives.branch_lengths.dot(part.branch_lengths)
            by_extra[at] = by_weight if layout.is_mixture else by_log_rate
        if layout.is_mixture:
            roots = coordinates[layout.extras]
            by_extra = (by_extra - by_extra.dot(components.weights)) * (
                2 * roots / roots.dot(roots)
            )
            gradient[layout.extras] = by_extra
        elif layout.has_rates:
            gradient[layout.extras] = layout.by_rate_coordinates(rates, by_extra)
        return Point(coordinates, log_likelihood, gradient)

    def pattern_log_likelihoods(self, vector: Floats) -> Floats:
        process = self.coordinates.components(vector)[0].process()
        return self.likelihood.pattern_log_likelihoods(process)

    def curvature(self, point: Point) -> Curvature:
        """The outer product of the patterns' scores, a block at a time."""
        vector, layout, likelihood = point.coordinates, self.coordinates, self.likelihood
        components, rates = layout.components(vector)[0], layout.rates(vector)
        process = components.process()
        generators = components.generators(rates)
        by_length = branch_scores(likelihood, process, generators[:, 0], components.n_classes)
        others = [np.arange(layout.n_lengths, layout.size)] if layout.is_mixture else layout.free
        by_other = self._finite_differences(vector, others)
        curvature = np.zeros((layout.size, layout.size))
        for block, patterns in enumerate(likelihood.patterns.block_slices):
            lengths = np.arange(layout.n_lengths)
            lengths = lengths if layout.is_mixture else lengths[layout.length_slice(block)]
            own = by_length[..., patterns].reshape(len(lengths), -1) * (2 * vector[lengths, None])
            scores = np.vstack([own, by_other[: len(others[block]), patterns]])
            places = np.concatenate([lengths, others[block]])
            if layout.has_rates:
                by_rate = layout.lengths(vector) @ by_length[0, :, patterns]
                scores, places = (
                    np.vstack([scores, by_rate]),
                    np.append(places, layout.extras.start + block),
                )
            scores *= np.sqrt(likelihood.weights[patterns])
            curvature[np.ix_(places, places)] += scores @ scores.T

        bends = np.zeros(layout.n_lengths)
        for at, (own_gradient, _) in enumerate(
            components.split(likelihood.with_gradient(process)[1])
        ):
            part = components.parts[at]
            bends[layout.length_slice(at)] += rates[at] ** 2 * part.branch_bends(own_gradient)
        mend_curvature(curvature, vector, bends, len(likelihood.weights))
        for places, multipliers in layout.scale_free_sums():
            stiffness = likelihood.weights.sum() * np.outer(multipliers, multipliers)
            curvature[np.ix_(places, places)] += stiffness
        if len(components.parts) > 1:
            return curvature
        return affordable(curvature, vector[: layout.n_lengths], likelihood.patterns)

    def _finite_differences(self, vector: Floats, others: list[Indices]) -> Floats:
        """(coordinates of a block, patterns). Blocks share none, so one pass nudges them all."""
        here = self.pattern_log_likelihoods(vector)
        scores = np.empty((max(map(len, others)), len(here)))
        for row in range(len(scores)):
            nudged = vector.copy()
            nudged[[each[row] for each in others if row < len(each)]] += NUDGE
            scores[row] = (self.pattern_log_likelihoods(nudged) - here) / NUDGE
        return scores
