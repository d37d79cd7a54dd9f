"""The likelihood of one substitution matrix with +I and +G, and its derivatives by parameter."""

from functools import cache
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Process
from phylosweep_core.models.gamma import gamma_rates
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.models.spectrum import Spectrum

_NOTHING = np.empty(0)


class Derivatives(NamedTuple):
    """Of the log-likelihood. Frequencies are taken as free, not as summing to 1."""

    branch_lengths: Floats
    exchangeabilities: Floats
    frequencies: Floats
    variance: float
    """By 1 / shape."""
    p_inv: float


class SingleMatrix:
    """Parameters and branch lengths turned into the kernel's `Process`.

    Branch lengths count substitutions over all sites, so variable sites run 1 / (1 - p_inv) faster.
    """

    def __init__(
        self, parameters: Parameters, branch_lengths: Floats, spectrum: Spectrum | None = None
    ) -> None:
        """Pass `spectrum` to reuse that of the same exchangeabilities and frequencies."""
        self.parameters, self.branch_lengths = parameters, branch_lengths
        frequencies, n_categories = parameters.frequencies, parameters.n_categories
        self._variable = 1 - parameters.p_inv
        self.spectrum = spectrum or Spectrum(parameters.exchangeabilities, frequencies)
        rates, self._rate_slopes = gamma_rates(1 / parameters.shape, n_categories)
        self._rates = rates / self._variable
        self._times = branch_lengths[:, None].dot(self._rates[None]).ravel()
        self._decays = self.spectrum.decays(self._times)
        transitions = self.spectrum.transitions(self._decays)
        root = np.empty((1, n_categories, len(frequencies)))
        root[...] = frequencies * (self._variable / n_categories)
        self.process = Process(
            transitions.reshape(1, -1, n_categories, *transitions.shape[1:]),
            root,
            parameters.p_inv * frequencies[None],
        )

    def derivatives(self, gradient: Process, by_matrix: bool = True) -> Derivatives:
        """Without `by_matrix`, exchangeabilities and frequencies are skipped and left empty."""
        parameters, rates, by_transition = self.parameters, self._rates, gradient.transitions
        by_time = self.spectrum.by_time(self._decays, by_transition).reshape(-1, len(rates))
        by_rate = self.branch_lengths.dot(by_time)
        by_root, by_invariable = _mean(len(rates)).dot(gradient.root[0]), gradient.invariable[0]
        by_moving = by_invariable - by_root
        by_pairs = by_frequency = _NOTHING
        if by_matrix:
            by_pairs, by_frequency = self.spectrum.by_parameters(
                self._times, self._decays, by_transition
            )
            by_frequency += by_root + parameters.p_inv * by_moving
        return Derivatives(
            by_time.dot(rates),
            by_pairs,
            by_frequency,
            float(by_rate.dot(self._rate_slopes)) / self._variable,
            float(by_rate.dot(rates) / self._variable + by_moving.dot(parameters.frequencies)),
        )

    @property
    def generators(self) -> Floats:
        """(categories, states, states): each category's rate matrix per unit of branch length."""
        return self._rates[:, None, None] * self.spectrum.rate_matrix

    def transitions_over(self, lengths: Floats) -> Floats:
        """(lengths, categories, states, states): the process on branches of other lengths."""
        decays = self.spectrum.decays((lengths[:, None] * self._rates).ravel())
        return self.spectrum.transitions(decays).reshape(-1, *self.process.transitions.shape[2:])

    def branch_bends(self, gradient: Process) -> Floats:
        """(branches,): the weighted sum of L'' / L; less the squared scores, it is (ln L)''."""
        bends = self.spectrum.by_time(self._decays, gradient.transitions, order=2)
        return bends.reshape(-1, len(self._rates)) @ self._rates**2


@cache
def _mean(n: int) -> Floats:
    return np.full(n, 1 / n)
