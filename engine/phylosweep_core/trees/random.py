"""Random trees, with taxa named t1 to tN and padded with zeros so that they sort in order.

The clock trees are rooted and the others unrooted. Heights and lengths are in expected
substitutions per site.
"""

import math

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.topology import renumbered
from phylosweep_core.trees.tree import Tree


def birth_death_tree(
    n_taxa: int,
    height: float,
    birth: float,
    death: float,
    sampling: float,
    rng: np.random.Generator,
) -> Tree:
    """A clock tree from a birth-death process with incomplete sampling, as PAML's evolver draws it.

    The process is conditioned on `n_taxa` and on a root of age 1, which is the unit of time for
    the two rates. All ages are then multiplied by `height`. `sampling` is the fraction of the
    living species that are in the tree.
    """
    from scipy.special import exprel

    _check(n_taxa, 2, height=height, birth=birth)
    if not 0 <= death < math.inf:
        raise PhylosweepError(f"death must be a finite number, 0 or more, not {death}.")
    if not 0 < sampling <= 1:
        raise PhylosweepError(f"sampling must be above 0 and at most 1, not {sampling}.")
    # PAML's inverse distribution function, rearranged so that it neither overflows when the rates
    # are far apart nor cancels when they are close.
    growth, u = birth - death, np.sort(rng.random(n_taxa - 2))
    ages = u / (1 / exprel(growth) + birth * sampling * (1 - u))
    if abs(growth) > 1e-100:
        ages = np.log1p(growth * ages) / growth
    return _clock_tree(height * np.append(np.minimum(ages, 1), 1), rng)


def yule_tree(n_taxa: int, height: float, rng: np.random.Generator) -> Tree:
    """A pure-birth clock tree, scaled so that its root is at `height`.

    The process runs from the root until just before the birth that would exceed `n_taxa`: the
    time spent with k lineages is exponential with rate k, for k = 2 to `n_taxa`. Scaling removes
    the birth rate.
    """
    _check(n_taxa, 2, height=height)
    ages = rng.exponential(1 / np.arange(n_taxa, 1, -1)).cumsum()
    return _clock_tree(height * (ages / ages[-1]), rng)


def coalescent_tree(n_taxa: int, theta: float, rng: np.random.Generator) -> Tree:
    """A genealogy from Kingman's coalescent, in which two tips are `theta` apart on average."""
    _check(n_taxa, 2, theta=theta)
    k = np.arange(n_taxa, 1, -1)
    return _clock_tree(rng.exponential(theta / (k * (k - 1))).cumsum(), rng)


def nonclock_tree(n_taxa: int, mean_branch_length: float, rng: np.random.Generator) -> Tree:
    """A uniformly drawn binary topology with independent exponential branch lengths."""
    _check(n_taxa, 3, mean_branch_length=mean_branch_length)
    tree = uniform_topology(n_taxa, rng)
    return tree.with_lengths(rng.exponential(mean_branch_length, tree.n_branches))


def log_spaced_tree(n_taxa: int, shortest: float, longest: float, rng: np.random.Generator) -> Tree:
    """A uniformly drawn binary topology with the branch lengths of Luo et al.'s (2010) tree G.

    The terminal branches get lengths from `shortest` to `longest`, evenly spaced on a log scale
    and in random order, and so do the inner ones. The one inner branch of four taxa gets the
    geometric mean. Tree G has 22 taxa and lengths from 0.001 to 0.1.
    """
    _check(n_taxa, 3, shortest=shortest, longest=longest)
    if shortest > longest:
        raise PhylosweepError(f"shortest ({shortest}) is above longest ({longest}). Swap them.")
    tree = uniform_topology(n_taxa, rng)
    terminal, inner = (np.geomspace(shortest, longest, count) for count in (n_taxa, n_taxa - 3))
    if n_taxa == 4:
        inner[0] = math.sqrt(shortest * longest)
    return tree.with_lengths(np.concatenate([rng.permutation(terminal), rng.permutation(inner)]))


def _clock_tree(ages: Floats, rng: np.random.Generator) -> Tree:
    """Join a random pair of lineages at each of the `ages`: (taxa - 1,), ascending."""
    n_taxa = len(ages) + 1
    parents = np.empty(2 * n_taxa - 2, dtype=np.intp)
    lineages = list(range(n_taxa))
    n_lineages = np.arange(n_taxa, 1, -1)
    picks = rng.integers(np.column_stack([n_lineages, n_lineages - 1]))
    for node, pair in enumerate(picks.tolist(), n_taxa):
        for pick in pair:
            parents[lineages.pop(pick)] = node
        lineages.append(node)
    node_ages = np.concatenate([np.zeros(n_taxa), ages])
    return Tree(_taxa(n_taxa), parents, node_ages[parents] - node_ages[:-1])


def uniform_topology(n_taxa: int, rng: np.random.Generator) -> Tree:
    """Attach each taxon to a random branch, which reaches every topology in exactly one way."""
    root = 2 * n_taxa - 3
    parents, branches = [root] * root, [0, 1, 2]
    for tip, pick in enumerate(rng.integers(np.arange(3, root, 2)).tolist(), 3):
        node, sibling = n_taxa + tip - 3, branches[pick]
        parents[node] = parents[sibling]
        parents[sibling] = parents[tip] = node
        branches += [tip, node]

    inner_children: list[list[int]] = [[] for _ in range(root + 1)]
    for node in range(n_taxa, root):
        inner_children[parents[node]].append(node)
    downward = [root]
    for node in downward:
        downward += inner_children[node]
    return renumbered(_taxa(n_taxa), [*range(n_taxa), *downward[::-1]], parents, [0.0] * root)


def _taxa(n_taxa: int) -> tuple[str, ...]:
    width = len(str(n_taxa))
    return tuple(f"t{number:0{width}}" for number in range(1, n_taxa + 1))


def _check(n_taxa: int, fewest_taxa: int, **positive: float) -> None:
    if n_taxa < fewest_taxa:
        raise PhylosweepError(f"This kind of tree needs at least {fewest_taxa} taxa, not {n_taxa}.")
    for name, value in positive.items():
        if not 0 < value < math.inf:
            raise PhylosweepError(f"{name} must be a finite number above 0, not {value}.")
