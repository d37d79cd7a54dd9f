"""Transition probabilities of a reversible rate matrix, and derivatives back through them.

The matrices are so small that the time goes into calls. Hence `dot`, which is quicker than `@`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats, Indices

_EQUAL_EIGENVALUES = 1e-7


class Spectrum:
    """The rate matrix Q = A diag(eigenvalues) B, scaled to one substitution per unit time."""

    def __init__(self, exchangeabilities: Floats, frequencies: Floats) -> None:
        """`exchangeabilities`: (pairs,), the upper triangle. `frequencies`: (states,)."""
        n_states = len(frequencies)
        self._layout, self._frequencies = _layout(n_states), frequencies
        symmetric = exchangeabilities.take(self._layout.pairs) * self._layout.apart
        leaving = symmetric.dot(frequencies)
        self._scale = 1 / float(leaving.dot(frequencies))
        self._symmetric, self._leaving = symmetric, leaving
        roots = np.sqrt(frequencies)
        similar = symmetric * roots[:, None].dot(roots[None])
        similar.ravel()[:: n_states + 1] = -leaving
        eigenvalues, vectors = np.linalg.eigh(similar)
        self._eigenvalues = eigenvalues * self._scale
        self._a_transposed, self._b = vectors.T / roots, vectors.T * roots
        self._projectors = (self._a_transposed[..., None] * self._b[:, None]).reshape(n_states, -1)

    @property
    def rate_matrix(self) -> Floats:
        """(states, states)"""
        return np.asarray((self._a_transposed.T * self._eigenvalues).dot(self._b))

    def decays(self, times: Floats) -> Floats:
        """exp(eigenvalue x time) - 1: (states, times).

        Leaving out the 1 keeps the small probabilities of short branches accurate.
        """
        exponents: Floats = self._eigenvalues[:, None].dot(times[None])
        return np.expm1(exponents, exponents)

    def transitions(self, decays: Floats) -> Floats:
        """(times, from state, to state)"""
        flat: Floats = decays.T.dot(self._projectors)
        flat += self._layout.flat_identity
        return np.abs(flat, flat).reshape(-1, *self._b.shape)

    def by_time(self, decays: Floats, by_transition: Floats, order: int = 1) -> Floats:
        """Sum `by_transition` against the transitions' `order`th derivative by time: (times,).

        `by_transition` is a derivative by the transitions, in their order.
        """
        along = self._projectors.dot(by_transition.reshape(-1, self._b.size).T)
        along *= decays + 1.0
        return np.asarray((self._eigenvalues**order).dot(along))

    def by_parameters(
        self, times: Floats, decays: Floats, by_transition: Floats
    ) -> tuple[Floats, Floats]:
        """Derivatives by the exchangeabilities and by the frequencies, each taken as free."""
        frequencies, by_q = self._frequencies, self._by_rate_matrix(times, decays, by_transition)
        by_flow = (by_q.T - by_q.diagonal()) * self._scale  # (to state, from state)
        by_frequency = np.vecdot(by_flow, self._symmetric)
        # Q is divided by its mean rate, so any change also takes a little from every entry.
        by_scale = float(frequencies.dot(by_frequency)) * self._scale
        by_cell = (by_flow - by_scale * frequencies).T * frequencies
        by_pairs = (by_cell + by_cell.T).take(self._layout.cells)
        return by_pairs, by_frequency - 2 * by_scale * self._leaving

    def _by_rate_matrix(self, times: Floats, decays: Floats, by_transition: Floats) -> Floats:
        """B^T (sum over times of H * F) A^T, where H = A^T G B^T and G is `by_transition`.

        F_ij = (e_i - e_j) / (l_i - l_j) with e = exp(l t), or t e_i where the eigenvalues l are
        equal. Each term depends on one eigenvalue, so the times are summed before anything else.
        """
        a_transposed, b = self._a_transposed, self._b
        factors = np.concatenate([decays, (decays + 1.0) * times])
        summed = factors.dot(by_transition.reshape(-1, b.size)).reshape(-1, len(b))
        terms = (a_transposed @ summed.dot(b.T).reshape(-1, *b.shape)).take(self._layout.terms)
        weighted, gaps = terms[2], self._eigenvalues[:, None] - self._eigenvalues
        np.divide(terms[0] - terms[1], gaps, weighted, where=abs(gaps) > _EQUAL_EIGENVALUES)
        return np.asarray(b.T.dot(weighted).dot(a_transposed))


class _Layout(NamedTuple):
    cells: Indices
    """(pairs,): each one's place in a flat matrix."""
    pairs: Indices
    """(states, states): each cell's pair."""
    apart: Floats
    """1 off the diagonal."""
    flat_identity: Floats
    terms: Indices
    """(3, states, states): where H_ij is weighed by e_i, e_j and t e_i, among all such sums."""


@cache
def _layout(n: int) -> _Layout:
    rows, columns = np.triu_indices(n, 1)
    pairs, identity = np.zeros((n, n), np.intp), np.eye(n)
    pairs[rows, columns] = pairs[columns, rows] = np.arange(len(rows))
    i, j = np.indices((n, n))
    terms = (np.array([i, j, n + i]) * n + i) * n + j
    return _Layout(rows * n + columns, pairs, 1 - identity, identity.ravel(), terms)
