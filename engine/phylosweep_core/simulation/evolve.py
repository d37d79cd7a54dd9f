"""Evolve sites down a tree under the same `Process` that the likelihood evaluates."""

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import Alphabet
from phylosweep_core.arrays import Codes, Floats, Indices
from phylosweep_core.likelihood.kernel import Process
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.tree import Tree


def simulate_alignment(
    tree: Tree, parameters: Parameters, alphabet: Alphabet, n_sites: int, rng: np.random.Generator
) -> Alignment:
    """Independent sites, each drawing its own rate category, from a stationary root."""
    process = SingleMatrix(parameters, tree.branch_lengths).process
    return Alignment(tree.taxa, evolve(tree, process, n_sites, rng), alphabet)


def evolve(
    tree: Tree, process: Process, n_sites: int, rng: np.random.Generator, block: int = 0
) -> Codes:
    """(taxa, sites): the states at the tips, for sites of one block."""
    n_states = process.root.shape[-1]
    starts = np.append(process.root[block], process.invariable[block])
    drawn = rng.choice(len(starts), n_sites, p=starts / starts.sum())
    tips = np.tile((drawn % n_states).astype(np.uint8), (tree.n_taxa, 1))
    variable = np.flatnonzero(drawn < process.root[block].size)
    # A site is tracked as its row, category x states + state, in each branch's stacked matrices.
    rows = {tree.root: drawn[variable]}
    category_rows = rows[tree.root] // n_states * n_states
    for node in range(tree.root, tree.n_taxa - 1, -1):
        above = rows.pop(node)
        for child in tree.children[node]:
            matrices = process.transitions[block, child].reshape(-1, n_states)
            below = _cross_branch(matrices, above, rng)
            if child < tree.n_taxa:
                tips[child, variable] = below - category_rows
            else:
                rows[child] = below
    return tips


def _cross_branch(matrices: Floats, rows: Indices, rng: np.random.Generator) -> Indices:
    """Most sites keep their state, so one draw finds those that change and then picks the state."""
    n_rows, n_states = matrices.shape
    own = np.arange(n_rows)
    changes = matrices.copy()
    changes[own, own % n_states] = 0
    thresholds = changes.cumsum(axis=1)
    draws = rng.random(len(rows))
    changed = np.flatnonzero(draws < thresholds[:, -1].take(rows))
    before, after = rows[changed], rows.copy()
    states = (draws[changed, None] < thresholds[before]).argmax(axis=1)
    after[changed] = before - before % n_states + states
    return after
