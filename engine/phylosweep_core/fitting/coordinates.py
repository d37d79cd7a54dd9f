"""One vector of coordinates for all single-matrix models, in which each model is a subspace.

The vector is [branch lengths | exchangeabilities | frequencies | gamma | p_inv]. Lengths,
exchangeabilities and frequencies all govern counts, so they enter as square roots: the curvature of
a Poisson likelihood is then the same everywhere, and a count of zero is an ordinary optimum. The
last two are log(1 + 1 / shape) and -log(1 - p_inv), which are 0 in the models that lack them.

An empirical matrix keeps its exchangeabilities out of the vector, and its frequencies too unless
some candidate estimates them by ML.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.optimiser import Subspace
from phylosweep_core.likelihood.single_matrix import Derivatives
from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.models.spectrum import Spectrum

MIN_BRANCH_LENGTH = 1e-6
MAX_BRANCH_LENGTH = {"dna": 10.0, "protein": 20.0}
"""Twenty states saturate more slowly than four: real proteins have estimates just above 10."""

MIN_SHAPE = 0.02
MAX_P_INV = 1 - 1e-6
GAMMA, P_INV = -2, -1
MAX_GAMMA = math.log1p(1 / MIN_SHAPE)

_SMALLEST_SHARE = 1e-6
"""Exchangeabilities and frequencies stay above this fraction of their typical size."""

_RATE_OFFSET = 0.05
"""Added under the root, which has no slope at 0 and would hide a small value's wish to grow.
Branch lengths have one substitution in the whole alignment added for the same reason."""

_Column = tuple[list[int], float, float, float]
"""A free value: the coordinates that it sets, its bounds and its longest step."""


class Constants(NamedTuple):
    """What a model needs that is not in the vector."""

    n_categories: int
    rates: Floats | None = None
    frequencies: Floats | None = None
    spectrum: Spectrum | None = None


class Coordinates:
    """Converts between the vector and parameters, for one alignment and one topology."""

    def __init__(
        self,
        patterns: SitePatterns,
        n_branches: int,
        estimates_frequencies: bool,
        fixed_lengths: Floats | None = None,
    ) -> None:
        self._patterns = patterns
        self.has_rates = patterns.alphabet == DNA
        self.has_frequencies = self.has_rates or estimates_frequencies
        self.branches = slice(0, n_branches)
        self.rates = slice(n_branches, n_branches + 6 * self.has_rates)
        n_frequencies = patterns.alphabet.n_states * self.has_frequencies
        self.frequencies = slice(self.rates.stop, self.rates.stop + n_frequencies)
        self.size = self.frequencies.stop + 2
        self._matrix_parts: dict[Model, tuple[Floats, list[_Column]]] = {}
        self._length_offset = 1 / patterns.weights.sum()
        self.branch_limits = np.full((3, n_branches), 0.25)
        self.branch_limits[:2] = self.of_lengths(
            np.array([[MIN_BRANCH_LENGTH], [MAX_BRANCH_LENGTH[patterns.alphabet.name]]])
            if fixed_lengths is None
            else np.maximum(fixed_lengths, MIN_BRANCH_LENGTH)
        )

    def of_lengths(self, branch_lengths: Floats) -> Floats:
        return np.asarray(np.sqrt(branch_lengths + self._length_offset))

    def branch_lengths(self, vector: Floats) -> Floats:
        return self.lengths_of(vector[self.branches])

    def lengths_of(self, roots: Floats) -> Floats:
        return np.asarray(roots * roots - self._length_offset)

    def fixed_values(self, model: Model) -> tuple[Floats | None, Floats | None]:
        """The model's exchangeabilities and frequencies, each None if the optimiser finds it."""
        counted = model.frequency_mode == "counted"
        return (
            model.known_exchangeabilities(),
            self._patterns.counted_frequencies if counted else model.known_frequencies(),
        )

    def constants(self, model: Model) -> Constants:
        if self.has_rates:
            return Constants(model.n_categories)
        rates, frequencies = self.fixed_values(model)
        if self.has_frequencies or rates is None or frequencies is None:
            return Constants(model.n_categories, rates)
        return Constants(model.n_categories, rates, frequencies, Spectrum(rates, frequencies))

    def parameters(self, vector: Floats, constants: Constants) -> Parameters:
        n_categories, rates, frequencies, _ = constants
        if rates is None:
            rates = vector[self.rates] ** 2 - _RATE_OFFSET
        if frequencies is None:
            roots = vector[self.frequencies]
            frequencies = roots * roots / roots.dot(roots)
        variance = math.expm1(vector[GAMMA])
        shape = 1 / variance if variance > 0 else math.inf
        return Parameters(rates, frequencies, abs(math.expm1(-vector[P_INV])), shape, n_categories)

    def estimates(self, vector: Floats, model: Model) -> Parameters:
        """The parameters to report: fixed ones exactly as given, and GT = 1 for DNA."""
        values = self.parameters(vector, Constants(model.n_categories, *self.fixed_values(model)))
        rates = values.exchangeabilities
        return replace(
            values,
            exchangeabilities=rates / rates[-1] if self.has_rates else rates,
            p_inv=model.p_inv or values.p_inv,
            shape=model.shape or values.shape,
        )

    def vector_of(self, parameters: Parameters, branch_lengths: Floats) -> Floats:
        vector = np.empty(self.size)
        vector[self.branches] = self.of_lengths(branch_lengths)
        if self.has_rates:
            vector[self.rates] = _roots(parameters.exchangeabilities, _RATE_OFFSET)
        if self.has_frequencies:
            vector[self.frequencies] = _roots(parameters.frequencies, 0)
        vector[GAMMA:] = math.log1p(1 / parameters.shape), -math.log1p(-parameters.p_inv)
        return vector

    def gradient(self, vector: Floats, parameters: Parameters, by: Derivatives) -> Floats:
        gradient = np.zeros(self.size)
        gradient[self.branches] = by.branch_lengths
        if self.has_rates:
            gradient[self.rates] = by.exchangeabilities
        if self.has_frequencies:
            roots = vector[self.frequencies]
            centred = by.frequencies - by.frequencies.dot(parameters.frequencies)
            gradient[self.frequencies] = centred / roots.dot(roots)
        gradient *= vector + vector
        gradient[GAMMA] = by.variance * math.exp(vector[GAMMA])
        # On a large tree the slope at p_inv = 0 can be 1e100, which would swamp the curvature.
        gradient[P_INV] = min(by.p_inv * (1 - parameters.p_inv), 1e3 / self._length_offset)
        return gradient

    def subspace(self, model: Model) -> Subspace:
        key = model.without_rate_variation
        if key not in self._matrix_parts:
            self._matrix_parts[key] = self._matrix_part(model)
        offset, columns = self._matrix_parts[key][0].copy(), self._matrix_parts[key][1].copy()
        if model.shape is not None:
            offset[GAMMA] = math.log1p(1 / model.shape)
        elif model.gamma:
            columns.append(([GAMMA], 0, MAX_GAMMA, 0.7))
        if model.p_inv is not None:
            offset[P_INV] = -math.log1p(-model.p_inv)
        elif model.invariable:
            columns.append(([P_INV], 0, self.max_p_inv, 0.5))
        basis = np.zeros((self.size, len(columns)))
        for column, (members, *_) in enumerate(columns):
            for member in members:
                basis[member, column] = 1
        limits = np.array([column[1:] for column in columns]).reshape(-1, 3).T
        lower, upper, max_step = np.concatenate([self.branch_limits, limits], axis=1)
        tail = slice(self.branches.stop, None)
        return Subspace(basis[tail], offset[tail], lower, upper, max_step)

    @cached_property
    def max_p_inv(self) -> float:
        """The coordinate at the share of constant sites, which no estimate of p_inv can exceed."""
        weights = self._patterns.weights
        constant = weights @ self._patterns.constant_states.any(axis=1) / weights.sum()
        return -math.log1p(-min(constant, MAX_P_INV))

    def _matrix_part(self, model: Model) -> tuple[Floats, list[_Column]]:
        """A vector with the fixed exchangeabilities and frequencies, and the free ones."""
        offset = np.zeros(self.size)
        rates, frequencies = self.fixed_values(model)
        columns: list[_Column] = []
        for values, part, classes, shift in (
            (rates, self.rates, model.matrix.rate_classes, _RATE_OFFSET),
            (frequencies, self.frequencies, range(model.alphabet.n_states), 0.0),
        ):
            if values is None:
                for each in range(max(classes) + 1):
                    members = [part.start + at for at, own in enumerate(classes) if own == each]
                    columns.append((members, math.sqrt(_SMALLEST_SHARE + shift), 1e3, 0.5))
            elif part.stop > part.start:
                offset[part] = _roots(values, shift)
        return offset, columns


def _roots(values: Floats, shift: float) -> Floats:
    """Only ratios matter among these values, so their coordinates are kept at a mean of about 1."""
    typical = (np.sqrt(values).sum() / len(values)) ** 2
    return np.asarray(np.sqrt(values * ((1 - shift) / typical) + shift))
