"""Evolve sites down a tree under the same `Process` that the likelihood evaluates."""

from functools import lru_cache

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import Alphabet
from phylosweep_core.arrays import Codes, Floats, Indices
from phylosweep_core.likelihood.kernel import Process
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.tree import Tree

_BATCH_CELLS = 1 << 16
"""So many draws at once hide the cost of a call, and still stay in cache."""


def simulate_alignment(
    tree: Tree, parameters: Parameters, alphabet: Alphabet, n_sites: int, rng: np.random.Generator
) -> Alignment:
    """Independent sites, each drawing its own rate category, from a stationary root."""
    return Alignment(tree.taxa, _simulator(tree, parameters).tips(n_sites, rng), alphabet)


@lru_cache(maxsize=1)
def _simulator(tree: Tree, parameters: Parameters) -> "Simulator":
    """Replicates on one tree share it, since it costs more than a short alignment does."""
    return Simulator(tree, SingleMatrix(parameters, tree.branch_lengths).process)


def evolve(
    tree: Tree, process: Process, n_sites: int, rng: np.random.Generator, block: int = 0
) -> Codes:
    """(taxa, sites): the states at the tips, for sites of one block."""
    arrays = process.transitions, process.root, process.invariable
    return Simulator(tree, Process(*(array[[block]] for array in arrays))).tips(n_sites, rng)


class Simulator:
    """After the root, each branch in turn takes one draw for each variable site.

    Most sites keep their state, so that draw both finds those that change and picks the new state.
    """

    def __init__(self, tree: Tree, process: Process) -> None:
        """`process` has one block. Its transitions, which can be large, are overwritten."""
        self._tree, self._levels = tree, _levels(tree)
        n_categories, self._n_states = process.root.shape[1:]
        self._n_rows = n_categories * self._n_states
        starts = np.append(process.root, process.invariable)
        self._starts = (starts / starts.sum()).cumsum()[None]
        """(1, rows + states): cumulative, over a branch's rows and then the invariable states."""
        changes = process.transitions.reshape(-1, self._n_states**2)
        changes[:, :: self._n_states + 1] = 0
        changes = changes.reshape(-1, self._n_states)
        self._thresholds = changes.cumsum(axis=1, out=changes)
        """(branches x categories x states, states): the chance of a change to any state so far."""
        self._leaving = self._thresholds[:, -1].copy()

    def tips(self, n_sites: int, rng: np.random.Generator) -> Codes:
        """(taxa, sites)"""
        drawn = _first_above(self._starts, np.zeros(n_sites, np.intp), rng.random(n_sites))
        at_root, is_variable = (drawn % self._n_states).astype(np.uint8), drawn < self._n_rows
        if is_variable.all():
            return self._descend(at_root, drawn - at_root, rng)
        tips = np.tile(at_root, (self._tree.n_taxa, 1))
        tips[:, is_variable] = self._descend(
            at_root[is_variable], (drawn - at_root)[is_variable], rng
        )
        return tips

    def _descend(self, at_root: Codes, category_rows: Indices, rng: np.random.Generator) -> Codes:
        """A batch is several branches or a part of one, so its size has no effect on the draws."""
        tree, n_sites = self._tree, len(at_root)
        states = np.empty((tree.root + 1, n_sites), np.uint8)
        states[tree.root] = at_root
        size = max(1, _BATCH_CELLS // (n_sites + 1))
        for level in self._levels:
            for first in range(0, len(level), size):
                batch = level[first : first + size]
                parents, branch_rows = tree.parents[batch], self._n_rows * batch[:, None]
                for start in range(0, n_sites, _BATCH_CELLS):
                    sites = slice(start, start + _BATCH_CELLS)
                    passing = states[parents, sites]
                    self._cross(passing, branch_rows + category_rows[sites], rng)
                    states[batch, sites] = passing
        return states[: tree.n_taxa]

    def _cross(self, states: Codes, rows: Indices, rng: np.random.Generator) -> None:
        """Change `states`, (branches, sites), in place. `rows` are where their matrices begin."""
        rows += states
        draws = rng.random(rows.size)
        changed = (draws < self._leaving.take(rows.ravel(), mode="wrap")).nonzero()[0]
        states.put(changed, _first_above(self._thresholds, rows.take(changed), draws[changed]))


def _levels(tree: Tree) -> list[Indices]:
    """The branches from the root down, cut wherever one hangs from another of its own level."""
    levels: list[list[int]] = [[]]
    latest: set[int] = set()
    for node in range(tree.root, tree.n_taxa - 1, -1):
        if node in latest:
            levels.append([])
            latest.clear()
        levels[-1] += tree.children[node]
        latest.update(tree.children[node])
    return [np.array(level) for level in levels]


def _first_above(thresholds: Floats, rows: Indices, draws: Floats) -> Indices:
    """For each draw, the first column of its row that exceeds it, or the last, by bisection."""
    flat, width = thresholds.ravel(), thresholds.shape[1]
    starts = rows * width
    cells = starts.copy()
    while half := width // 2:
        cells += half * (flat[half - 1 :].take(cells) <= draws)
        width -= half
    return np.asarray(cells - starts)
