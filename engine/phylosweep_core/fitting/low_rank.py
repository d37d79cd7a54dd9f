"""A curvature whose cost grows only in proportion to the number of branches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from phylosweep_core.arrays import Floats, Indices

_MAX_RANK = 64
_KEPT_RANK = 40


@dataclass(eq=False)
class LowRank:
    """The positive definite matrix diag(base) + vectors.T @ diag(weights) @ vectors."""

    base: Floats
    vectors: Floats
    """(rank, coordinates)"""
    weights: Floats

    __array_ufunc__ = None  # So that NumPy leaves `array @ self` to `__rmatmul__`.

    @classmethod
    def like(cls, matrix: Floats, directions: Floats) -> Self:
        """With the same diagonal, and almost the same product with each row of `directions`."""
        products = directions @ matrix
        vectors = 0.99 * np.linalg.solve(np.linalg.cholesky(products @ directions.T), products)
        return cls(matrix.diagonal() - (vectors**2).sum(0), vectors, np.ones(len(vectors)))

    def __rmatmul__(self, rows: Floats) -> Floats:
        return np.asarray(rows * self.base + (rows @ self.vectors.T * self.weights) @ self.vectors)

    def dot(self, vector: Floats) -> Floats:
        return self.__rmatmul__(vector)

    def diagonal(self) -> Floats:
        return np.asarray(self.base + self.weights @ self.vectors**2)

    def copy(self) -> Self:
        return replace(self)  # The arrays are replaced, and never changed.

    def add(self, vectors: Floats, weights: Floats) -> None:
        """Add more terms. Past a limit, keep the directions that differ most from the base."""
        self.vectors = np.vstack([self.vectors, vectors])
        self.weights = np.concatenate([self.weights, weights])
        if len(self.weights) > _MAX_RANK:
            roots = np.sqrt(self.base)
            q, r = np.linalg.qr((self.vectors / roots).T)
            values, axes = np.linalg.eigh(r * self.weights @ r.T)
            values = np.maximum(values, 1e-9 - 1)
            kept = abs(np.log1p(values)).argsort()[-_KEPT_RANK:]
            self.vectors, self.weights = (q @ axes[:, kept]).T * roots, values[kept]

    def tied(self, basis: Floats) -> "LowRank":
        head = len(self.base) - len(basis)
        base = np.concatenate([self.base[:head], self.base[head:] @ basis])
        vectors = np.hstack([self.vectors[:, :head], self.vectors[:, head:] @ basis])
        return LowRank(base, vectors, self.weights)

    def solve(self, gradient: Floats, free: Indices) -> Floats:
        """By Woodbury's identity."""
        roots = np.sqrt(self.base[free])
        vectors, scaled = self.vectors[:, free] / roots, gradient / roots
        small = np.eye(len(vectors)) + self.weights[:, None] * (vectors @ vectors.T)
        amounts = np.linalg.solve(small, self.weights * (vectors @ scaled))
        return np.asarray((scaled - amounts @ vectors) / roots)
