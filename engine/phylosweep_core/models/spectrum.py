"""Transition probabilities of a reversible rate matrix, and derivatives back through them.

Every array may have leading axes, written `...`, which hold separate matrices: the blocks of a
partition or the classes of a mixture.
"""

from functools import cache

import numpy as np

from phylosweep_core.arrays import Floats, Indices

_EQUAL_EIGENVALUES = 1e-7


class Spectrum:
    """The rate matrix Q = A diag(eigenvalues) B, scaled to one substitution per unit time."""

    def __init__(self, exchangeabilities: Floats, frequencies: Floats) -> None:
        """`exchangeabilities`: (..., pairs), the upper triangle. `frequencies`: (..., states)."""
        n_states = frequencies.shape[-1]
        self._cells, pairs, apart, self._identity = _pair_layout(n_states)
        self._square = (*frequencies.shape, n_states)
        self._frequencies = frequencies[..., None]
        self._symmetric = exchangeabilities.take(pairs, axis=-1) * apart
        self._leaving = self._symmetric @ self._frequencies
        self._mean_rate = self._leaving.mT @ self._frequencies
        roots = np.sqrt(self._frequencies)
        similar = self._symmetric * (roots * roots.mT) - self._identity * self._leaving
        eigenvalues, vectors = np.linalg.eigh(similar / self._mean_rate)
        self._eigenvalues = eigenvalues[..., None]
        self._a, self._b = vectors / roots, (vectors * roots).mT
        projectors = self._a.mT[..., None] * self._b[..., None, :]
        self._projectors = projectors.reshape(*frequencies.shape, -1)

    @property
    def rate_matrix(self) -> Floats:
        """(..., states, states)"""
        return np.asarray(self._a @ (self._eigenvalues * self._b))

    def decays(self, times: Floats) -> Floats:
        """exp(eigenvalue x time) - 1: (..., states, times), from `times`: (..., times).

        Leaving out the 1 keeps the small probabilities of short branches accurate.
        """
        exponents: Floats = self._eigenvalues * times[..., None, :]
        return np.expm1(exponents, out=exponents)

    def transitions(self, decays: Floats) -> Floats:
        """(..., times, from state, to state)"""
        flat: Floats = decays.mT @ self._projectors
        flat += self._identity.ravel()
        return np.abs(flat, out=flat).reshape(*flat.shape[:-1], *self._identity.shape)

    def by_time(self, decays: Floats, by_transition: Floats, order: int = 1) -> Floats:
        """Sum `by_transition` against the transitions' `order`th derivative by time: (..., times).

        `by_transition` is a derivative by the transitions, in their shape.
        """
        along = self._projectors @ by_transition.reshape(*by_transition.shape[:-2], -1).mT
        along *= decays + 1
        return np.asarray(self._eigenvalues.mT**order @ along)[..., 0, :]

    def by_parameters(
        self, times: Floats, decays: Floats, by_transition: Floats
    ) -> tuple[Floats, Floats]:
        """Derivatives by the exchangeabilities and by the frequencies, each taken as free."""
        by_q = self._by_rate_matrix(times, decays, by_transition)
        by_flow = (by_q - by_q.diagonal(0, -2, -1)[..., None]) / self._mean_rate
        # Q is divided by its mean rate, so any change also takes a little from every entry.
        by_scale = self._frequencies.mT @ (by_flow * self._symmetric).sum(-2)[..., None]
        by_scale /= self._mean_rate
        by_flow -= by_scale * self._frequencies
        by_cell = by_flow * self._frequencies.mT
        by_pairs = (by_cell + by_cell.mT).reshape(*self._square[:-2], -1).take(self._cells, axis=-1)
        return by_pairs, (by_flow * self._symmetric).sum(-2) - (by_scale * self._leaving)[..., 0]

    def _by_rate_matrix(self, times: Floats, decays: Floats, by_transition: Floats) -> Floats:
        """B^T (sum over times of H * F) A^T, where H = A^T G B^T and G is `by_transition`.

        F_ij = (e_i - e_j) / (l_i - l_j) with e = exp(l t), or t e_i where the eigenvalues l are
        equal. Each term depends on one eigenvalue, so the times are summed before anything else.
        """
        a, b = self._a, self._b
        flat = by_transition.reshape(*by_transition.shape[:-2], -1)
        cube = (*self._square, self._square[-1])
        summed = (decays @ flat).reshape(cube)
        summed_slope = ((decays + 1) * times[..., None, :] @ flat).reshape(cube)
        columns = a.mT[..., None, :]
        with_own = (columns @ summed)[..., 0, :] @ b.mT
        with_other = (summed @ b[..., None])[..., 0] @ a
        weighted = (columns @ summed_slope)[..., 0, :] @ b.mT
        gaps = self._eigenvalues - self._eigenvalues.mT
        np.divide(with_own - with_other.mT, gaps, weighted, where=abs(gaps) > _EQUAL_EIGENVALUES)
        return np.asarray(b.mT @ weighted @ a.mT)


@cache
def _pair_layout(n_states: int) -> tuple[Indices, Indices, Floats, Floats]:
    """Each pair's cell in a flat matrix, each cell's pair, 1 off the diagonal, and 1 on it."""
    rows, columns = np.triu_indices(n_states, 1)
    pairs, identity = np.zeros((n_states, n_states), np.intp), np.eye(n_states)
    pairs[rows, columns] = pairs[columns, rows] = np.arange(len(rows))
    return rows * n_states + columns, pairs, 1 - identity, identity
