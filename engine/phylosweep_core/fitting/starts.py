"""Cold starts: where to begin when no similar model has been fitted."""

import math

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.coordinates import GAMMA, P_INV, Coordinates
from phylosweep_core.fitting.optimiser import Point, Subspace
from phylosweep_core.fitting.surface import ModelSurface
from phylosweep_core.models.parameters import Parameters


def from_nothing(surface: ModelSurface, subspace: Subspace) -> Floats:
    """Equal rates and counted frequencies.

    A tree's own lengths are not used: they may be absent, or in years.
    """
    parameters = Parameters(np.ones(6), surface.likelihood.patterns.counted_frequencies)
    vector = surface.coordinates.vector_of(parameters, np.zeros(1))
    return with_new_lengths(surface, subspace, vector)


def with_new_lengths(surface: ModelSurface, subspace: Subspace, vector: Floats) -> Floats:
    """The branch lengths are forgotten, and grown from even ones by rounds of approximate EM."""
    layout, n_sites = surface.coordinates, surface.likelihood.weights.sum()
    vector, lengths = vector.copy(), np.full(layout.branches.stop, 0.05)
    for _ in range(3):
        vector[layout.branches] = layout.of_lengths(lengths)
        vector = subspace.nearest(vector)
        slopes = surface.evaluate(vector).gradient[layout.branches] / (2 * vector[layout.branches])
        # A slope is about (changes seen on the branch) / length - sites.
        lengths = layout.branch_lengths(vector) * np.maximum(1 + slopes / n_sites, 0.02)
    vector[layout.branches] = layout.of_lengths(lengths)
    return vector


def adding_invariable(layout: Coordinates, plain: Point) -> Floats:
    """From the summit without +I. Near p_inv = 0 the slope can be too steep to steer by."""
    vector = plain.coordinates.copy()
    if plain.gradient[P_INV] > 0:
        vector[P_INV] = -math.log1p(0.6 * math.expm1(-layout.max_p_inv))
    return vector


def gamma_for_invariable(invariable: Point) -> Floats:
    """From the summit with +I alone: gamma rates of about the same variance."""
    vector = invariable.coordinates.copy()
    vector[GAMMA], vector[P_INV] = min(1.4 * vector[P_INV], 2.0), 0
    return vector
