"""The likelihood of site patterns on one topology, as a function of transition probabilities.

The kernel knows nothing of models. Each category of each block brings its own matrix for every
branch, which covers gamma rates, mixtures and partitions for any number of states.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import cycle, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.plan import Plan
from phylosweep_core.likelihood.pruning import Pruning
from phylosweep_core.likelihood.threads import n_threads, side_by_side
from phylosweep_core.trees.tree import Tree

T = TypeVar("T")

TILE_CELLS = 3_000_000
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


@dataclass(eq=False)
class _Tile:
    """Some of the patterns, with buffers for transitions of one shape."""

    patterns: slice
    plan: Plan
    constant_states: Floats
    pruning: Pruning
    is_scaled: bool = False

    def sites(self, process: Process) -> _Sites:
        if not self.is_scaled:
            if sites := _unscaled_sites(process, self.plan, self.pruning, self.constant_states):
                return sites
            self.is_scaled = True
        return _scaled_sites(process, self.plan, self.pruning, self.constant_states)


class Likelihood:
    """Evaluates any number of processes on fixed patterns and a fixed topology."""

    def __init__(self, patterns: SitePatterns, tree: Tree, tile_cells: int = TILE_CELLS) -> None:
        assert patterns.taxa == tree.taxa
        self.patterns, self.tree = patterns, tree
        self.weights = patterns.weights
        """(patterns,): replace to resample the sites."""
        self._slices = _tile_slices(patterns, tile_cells)
        self._plans = side_by_side(partial(Plan, tree, patterns), self._slices)
        self._rounds: dict[tuple[int, ...], list[list[_Tile]]] = {}

    def pattern_log_likelihoods(self, process: Process) -> Floats:
        """(patterns,)"""
        logs = self._each_tile(process, lambda tile: tile.sites(process).log_likelihoods)
        return np.concatenate(list(logs))

    def with_gradient(self, process: Process) -> tuple[float, Process]:
        """The log-likelihood and its derivative by every entry of `process`, in two passes."""

        def of_tile(tile: _Tile) -> tuple[float, Process]:
            sites, weights = tile.sites(process), self.weights[tile.patterns]
            shares = weights / sites.likelihoods
            flat = sites.partials.reshape(len(shares), -1)
            by_root, by_invariable = (
                np.zeros(process.root.shape),
                np.zeros(process.invariable.shape),
            )
            for block, rows in tile.plan.blocks:
                shares[rows].dot(sites.constant_states[rows], by_invariable[block])
                shares[rows].dot(flat[rows], by_root[block].ravel())
            _by_root(process, tile.plan, sites, shares, out=sites.partials)
            gradient = Process(tile.pruning.backward(), by_root, by_invariable)
            return float(weights.dot(sites.log_likelihoods)), gradient

        return reduce(_added, self._each_tile(process, of_tile))

    def visit_branches(
        self, process: Process, visit: Callable[[slice, int, Floats, Floats], None]
    ) -> None:
        """Call `visit(patterns, branch, outside, inside)` for every branch in every tile.

        Both partials are (patterns, categories, states) and refer to the state at the branch's
        upper end. They are scaled so that their product is the posterior probability of that
        category and state; the invariable class takes the rest. Tiles may be visited at once.
        """

        def of_tile(tile: _Tile) -> None:
            sites = tile.sites(process)
            by_root = np.empty_like(sites.partials)
            _by_root(process, tile.plan, sites, 1 / sites.likelihoods, out=by_root)
            for branch, outside, inside in tile.pruning.branches(by_root):
                visit(tile.patterns, branch, outside, inside)

        list(self._each_tile(process, of_tile))

    def map_tiles(self, process: Process, job: Callable[[slice], T]) -> Iterator[T]:
        """`job(patterns)` for each tile, with only one result for each thread held at a time."""
        return self._each_tile(process, lambda tile: job(tile.patterns))

    def _each_tile(self, process: Process, job: Callable[[_Tile], T]) -> Iterator[T]:
        """The results come in the order of the tiles, so threads do not change a digit of a sum."""
        shape = process.transitions.shape
        if shape not in self._rounds:
            self._rounds[shape] = self._bind(shape)
        for tiles in self._rounds[shape]:
            yield from side_by_side(job, tiles)

    def _bind(self, shape: tuple[int, ...]) -> list[list[_Tile]]:
        """Rounds of a tile for each thread. Each round uses the same memory as the one before."""
        width = min(n_threads(), len(self._plans))
        memory = np.empty((width, max(Pruning.size_needed(plan, shape) for plan in self._plans)))
        allowed, constant = self.patterns.alphabet.allowed_states, self.patterns.constant_states
        tiles = [
            _Tile(own, plan, constant[own], Pruning(plan, allowed, shape, lane))
            for own, plan, lane in zip(self._slices, self._plans, cycle(memory), strict=False)
        ]
        return [tiles[at : at + width] for at in range(0, len(tiles), width)]


def _tile_slices(patterns: SitePatterns, tile_cells: int) -> list[slice]:
    """One tile, or an even number of about equal work, so that threads can share them."""
    codes = patterns.codes
    n_tiles = -(-codes.size * patterns.alphabet.n_states // tile_cells)
    if n_tiles == 1:
        return [slice(0, patterns.n_patterns)]
    # Patterns are sorted, and one that is much like the last adds few rows to a plan.
    work = np.cumsum((codes[:, 1:] != codes[:, :-1]).sum(axis=0) + len(codes) / 8)
    shares = np.linspace(0, work.max(initial=0), n_tiles + n_tiles % 2, endpoint=False)
    cuts = sorted({*work.searchsorted(shares).tolist(), patterns.n_patterns})
    return [slice(low, high) for low, high in pairwise(cuts)]


def _added(one: tuple[float, Process], other: tuple[float, Process]) -> tuple[float, Process]:
    (total, a), (more, b) = one, other
    return total + more, Process(
        a.transitions + b.transitions, a.root + b.root, a.invariable + b.invariable
    )


def _unscaled_sites(
    process: Process, plan: Plan, pruning: Pruning, constant: Floats
) -> _Sites | None:
    """The fast path, which gives None if a site came near underflow."""
    partials, _ = pruning.inside(process.transitions, scaled=False)
    likelihoods = _weigh(plan, partials, process.root) + _weigh(plan, constant, process.invariable)
    if likelihoods.min() < _UNDERFLOW:
        return None
    return _Sites(np.log(likelihoods), likelihoods, None, constant, partials)


def _scaled_sites(process: Process, plan: Plan, pruning: Pruning, constant: Floats) -> _Sites:
    partials, log_scales = pruning.inside(process.transitions, scaled=True)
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
    for block, rows in plan.blocks:
        np.dot(flat[rows], block_weights[block].ravel(), sums[rows])
    return sums


def _by_root(process: Process, plan: Plan, sites: _Sites, shares: Floats, out: Floats) -> None:
    """The derivative by the root's partials of the site likelihoods weighted by `shares`."""
    flat = out.reshape(len(out), -1)
    for block, rows in plan.blocks:
        np.dot(shares[rows, None], process.root[block].reshape(1, -1), flat[rows])
    if sites.category_scales is not None:
        out *= sites.category_scales
