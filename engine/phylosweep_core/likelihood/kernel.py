"""The likelihood of site patterns on one topology, as a function of transition probabilities.

The kernel knows nothing of models. Each category of each block brings its own matrix for every
branch, which covers gamma rates, mixtures and partitions for any number of states.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.plan import Plan
from phylosweep_core.likelihood.pruning import Pruning
from phylosweep_core.trees.tree import Tree

TILE_CELLS = 2_000_000
"""Patterns are taken in tiles of about this many taxa x patterns x states, to bound memory."""

_UNDERFLOW = 1e-250
"""Partials are at most 1, so a site likelihood above this has lost nothing to underflow."""


@dataclass(frozen=True, eq=False)
class Process:
    """What the likelihood depends on. A gradient has the same form."""

    transitions: Floats
    """(blocks, branches, categories, from state, to state)"""
    root: Floats
    """(blocks, categories, states): the category's weight times the state's frequency."""
    invariable: Floats
    """(blocks, states): the probability that a site is invariable and in this state."""


class _Sites(NamedTuple):
    """One tile's site likelihoods. The last three are all divided by one scale per pattern."""

    log_likelihoods: Floats
    likelihoods: Floats
    category_scales: Floats | None
    """(patterns, categories, 1): what the root's partials have been multiplied by."""
    constant_states: Floats
    """(patterns, states)"""
    partials: Floats


class Likelihood:
    """Evaluates any number of processes on fixed patterns and a fixed topology."""

    def __init__(self, patterns: SitePatterns, tree: Tree, tile_cells: int = TILE_CELLS) -> None:
        assert patterns.taxa == tree.taxa
        self.patterns, self.tree = patterns, tree
        self.weights = patterns.weights
        """(patterns,): replace to resample the sites."""
        n_tiles = -(-patterns.codes.size * patterns.alphabet.n_states // tile_cells)
        n_tiles = min(n_tiles, patterns.n_patterns)
        cuts = [patterns.n_patterns * tile // n_tiles for tile in range(n_tiles + 1)]
        self._tiles = [slice(low, high) for low, high in pairwise(cuts)]
        self._plans = [
            Plan(tree, patterns.codes[:, tile], patterns.blocks[tile], patterns.n_blocks)
            for tile in self._tiles
        ]
        self._collectors = [plan.collectors() for plan in self._plans]
        self._bound: dict[tuple[int, ...], tuple[Floats, Floats, list[Pruning]]] = {}
        self._scaled: set[Pruning] = set()

    def pattern_log_likelihoods(self, process: Process) -> Floats:
        """(patterns,)"""
        return np.concatenate([sites.log_likelihoods for *_, sites in self._inside(process)])

    def log_likelihood(self, process: Process) -> float:
        return float(self.weights @ self.pattern_log_likelihoods(process))

    def with_gradient(self, process: Process) -> tuple[float, Process]:
        """The log-likelihood and its derivative by every entry of `process`, in two passes."""
        total = 0.0
        gradient = Process(
            np.zeros(process.transitions.shape),
            np.zeros(process.root.shape),
            np.zeros(process.invariable.shape),
        )
        for tile, plan, pruning, sites in self._inside(process):
            weights = self.weights[tile]
            total += float(weights @ sites.log_likelihoods)
            shares = weights / sites.likelihoods
            flat = sites.partials.reshape(len(shares), -1)
            for block, _, rows in plan.levels[-1].segments:
                gradient.invariable[block] += shares[rows] @ sites.constant_states[rows]
                gradient.root[block] += (shares[rows] @ flat[rows]).reshape(process.root.shape[1:])
            _by_root(process, plan, sites, shares, out=sites.partials)
            by_transition = self._bound[process.transitions.shape][1]
            if len(process.root) > 1:
                by_transition.fill(0)  # A tile need not reach every block.
            pruning.backward()
            np.add(gradient.transitions, by_transition, gradient.transitions)
        return total, gradient

    def branch_partials(self, process: Process) -> Iterator[tuple[slice, int, Floats, Floats]]:
        """(patterns, branch, outside, inside) for every branch in every tile of patterns.

        Both partials are (patterns, categories, states) and refer to the state at the branch's
        upper end. They are scaled so that their product is the posterior probability of that
        category and state; the invariable class takes the rest.
        """
        for tile, plan, pruning, sites in self._inside(process):
            by_root = np.empty_like(sites.partials)
            _by_root(process, plan, sites, 1 / sites.likelihoods, out=by_root)
            for branch, outside, inside in pruning.branches(by_root):
                yield tile, branch, outside, inside

    def _inside(self, process: Process) -> Iterator[tuple[slice, Plan, Pruning, _Sites]]:
        """Prune each tile in turn. Tiles share memory, so finish with one before the next."""
        transitions, _, prunings = self._bind(process.transitions.shape)
        transitions[...] = process.transitions
        for tile, plan, pruning in zip(self._tiles, self._plans, prunings, strict=True):
            constant = self.patterns.constant_states[tile]
            sites = None
            if pruning not in self._scaled:
                sites = _unscaled_sites(process, plan, pruning, constant)
            if sites is None:
                self._scaled.add(pruning)
                sites = _scaled_sites(process, plan, pruning, constant)
            yield tile, plan, pruning, sites

    def _bind(self, shape: tuple[int, ...]) -> tuple[Floats, Floats, list[Pruning]]:
        """Buffers for transitions of this shape: the matrices, their derivatives, the passes."""
        if shape not in self._bound:
            transitions, by_transition = np.zeros(shape), np.zeros(shape)
            memory = np.empty(max(map(Pruning.rows_needed, self._plans)) * shape[2] * shape[3])
            allowed = self.patterns.alphabet.allowed_states
            prunings = [
                Pruning(plan, collectors, allowed, transitions, by_transition, memory)
                for plan, collectors in zip(self._plans, self._collectors, strict=True)
            ]
            self._bound[shape] = transitions, by_transition, prunings
        return self._bound[shape]


def _unscaled_sites(
    process: Process, plan: Plan, pruning: Pruning, constant: Floats
) -> _Sites | None:
    """The fast path, which gives None if a site came near underflow."""
    partials, _ = pruning.inside(scaled=False)
    likelihoods = _weigh(plan, partials, process.root) + _weigh(plan, constant, process.invariable)
    if likelihoods.min() < _UNDERFLOW:
        return None
    return _Sites(np.log(likelihoods), likelihoods, None, constant, partials)


def _scaled_sites(process: Process, plan: Plan, pruning: Pruning, constant: Floats) -> _Sites:
    partials, log_scales = pruning.inside(scaled=True)
    assert log_scales is not None
    shifts = log_scales.max(axis=1)
    # A site that may be invariable needs a scale at which that term stays finite.
    np.maximum(shifts, -300, out=shifts, where=_weigh(plan, constant, process.invariable) > 0)
    category_scales = np.exp(log_scales - shifts[:, None])[..., None]
    partials *= category_scales
    constant = constant * np.exp(np.minimum(-shifts, 300))[:, None]
    likelihoods = _weigh(plan, partials, process.root) + _weigh(plan, constant, process.invariable)
    likelihoods += 1e-300  # Impossible sites get a very low score, not a warning.
    return _Sites(np.log(likelihoods) + shifts, likelihoods, category_scales, constant, partials)


def _weigh(plan: Plan, values: Floats, block_weights: Floats) -> Floats:
    """(patterns,): each pattern's values summed against the weights of its block."""
    flat, sums = values.reshape(len(values), -1), np.empty(len(values))
    for block, _, rows in plan.levels[-1].segments:
        np.dot(flat[rows], block_weights[block].ravel(), sums[rows])
    return sums


def _by_root(process: Process, plan: Plan, sites: _Sites, shares: Floats, out: Floats) -> None:
    """The derivative by the root's partials of the site likelihoods weighted by `shares`."""
    flat = out.reshape(len(out), -1)
    for block, _, rows in plan.levels[-1].segments:
        np.dot(shares[rows, None], process.root[block].reshape(1, -1), flat[rows])
    if sites.category_scales is not None:
        out *= sites.category_scales
