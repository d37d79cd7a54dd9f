"""A simulation after checking, and the alignments that it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from phylosweep.keys import random_stream
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.simulation.codons import simulate_codons
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.simulation.gaps import missing_runs, with_gaps
from phylosweep_core.trees import random
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.topology import canonical
from phylosweep_core.trees.tree import Tree

REVISION = 1
"""Raise this when a change makes the same settings and seed give other data."""


def _prior_tree(n_taxa: int, branch_prior: str, rng: np.random.Generator) -> Tree:
    tree = random.uniform_topology(n_taxa, rng)
    return tree.with_lengths(BranchPrior.parse(branch_prior).draw(tree.n_branches, rng))


TREE_KINDS: dict[str, tuple[Callable[..., Tree], tuple[str, ...]]] = {
    "birth-death": (random.birth_death_tree, ("taxa", "height", "birth", "death", "sampling")),
    "yule": (random.yule_tree, ("taxa", "height")),
    "coalescent": (random.coalescent_tree, ("taxa", "theta")),
    "nonclock": (random.nonclock_tree, ("taxa", "mean_branch_length")),
    "log-spaced": (random.log_spaced_tree, ("taxa", "shortest", "longest")),
    "prior": (_prior_tree, ("taxa", "branch_prior")),
}
"""Each generator with the settings that it takes, in order."""


def drawn_tree(
    tree: Tree | Mapping[str, Any], is_shared: bool, seed: int, rng: np.random.Generator
) -> tuple[Tree, np.random.Generator]:
    """A given tree or a random one, and the stream that goes on to draw any further lengths."""
    if isinstance(tree, Tree):
        return tree, rng
    generate, names = TREE_KINDS[tree["kind"]]
    rng = random_stream("tree", tree, seed) if is_shared else rng
    return generate(*(tree[name] for name in names), rng), rng


def n_taxa_of(tree: Tree | Mapping[str, Any]) -> int:
    return tree.n_taxa if isinstance(tree, Tree) else int(tree["taxa"])


@dataclass(frozen=True, eq=False)
class SimulatedBlock:
    """A run of sites with its own model and, on the simulation's topology, its own lengths."""

    model: Model
    """With every value fixed."""
    sites: int
    tree: Tree | None = None
    mean_branch_length: float | None = None
    """Draw the lengths afresh from an exponential distribution."""
    scale: float | None = None

    @property
    def settings(self) -> dict[str, Any]:
        settings = vars(self) | {"model": self.model.name, "tree": self.tree and newick(self.tree)}
        return {name: value for name, value in settings.items() if value}

    def own_tree(self, tree: Tree, rng: np.random.Generator) -> Tree:
        tree = self.tree or tree
        if self.mean_branch_length:
            tree = canonical(tree)
            tree = tree.with_lengths(rng.exponential(self.mean_branch_length, tree.n_branches))
        return tree.with_lengths(self.scale * tree.branch_lengths) if self.scale else tree


@dataclass(frozen=True, eq=False)
class Simulation:
    blocks: Mapping[str, SimulatedBlock]
    """By name, in the order of their sites."""
    tree: Tree | Mapping[str, Any]
    """A given tree, or the kind of a random one with its settings."""
    omega: float | None
    shared_tree: bool
    stream: str | None
    matrix_keys: Mapping[str, str]
    informative: int = 0
    """The fewest informative sites that its source accepts."""
    attempt: int = 0
    """How many draws of this replicate had fewer."""
    gaps: float = 0.0
    """The share of the sites that each taxon lacks."""

    @property
    def model(self) -> Model | None:
        """The one model of all the sites, if there is a single block."""
        return next(iter(self.blocks.values())).model if len(self.blocks) == 1 else None

    @property
    def alphabet(self) -> str:
        return next(iter(self.blocks.values())).model.alphabet.name

    @property
    def n_blocks(self) -> int:
        return len(self.blocks)

    @property
    def bulk(self) -> float:
        """Its cells, each of which counts for more if it has more states than DNA."""
        n_taxa = n_taxa_of(self.tree)
        return n_taxa * sum(b.sites * b.model.alphabet.n_states / 4 for b in self.blocks.values())

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Only what bears on the data, so that other settings never redraw them."""
        blocks = [[name, block.settings] for name, block in self.blocks.items()]
        settings = {
            "source": "simulated",
            "revision": REVISION,
            **(
                {"blocks": blocks} if len(blocks) > 1 else next(iter(self.blocks.values())).settings
            ),
            "matrices": self.matrix_keys,
            "omega": self.omega,
            "tree": newick(self.tree) if isinstance(self.tree, Tree) else self.tree,
            "shared_tree": self.shared_tree and not isinstance(self.tree, Tree),
            "stream": self.stream,
            "min_informative_sites": self.informative,
            "attempt": self.attempt,
            "gaps": self.gaps,
        }
        return {name: value for name, value in settings.items() if value}

    def run(self, seed: int, replicate: int) -> tuple[Alignment, list[Tree]]:
        """The alignment, and the tree of each block."""
        rng = random_stream("dataset", self.settings, seed, replicate)
        tree, tree_rng = drawn_tree(self.tree, self.shared_tree, seed, rng)
        trees = [block.own_tree(tree, tree_rng) for block in self.blocks.values()]
        parts = [self._sites(*pair, rng) for pair in zip(self.blocks.values(), trees, strict=True)]
        whole = replace(parts[0], codes=np.hstack([part.codes for part in parts]))
        if self.gaps:
            whole = with_gaps(whole, missing_runs(whole.n_taxa, whole.n_sites, self.gaps, rng))
        return whole, trees

    @cached_property
    def _parameters(self) -> dict[SimulatedBlock, Parameters]:
        """The same objects for every replicate, which lets the simulator keep its tables."""
        return {block: block.model.parameters() for block in self.blocks.values()}

    def _sites(self, block: SimulatedBlock, tree: Tree, rng: np.random.Generator) -> Alignment:
        parameters = self._parameters[block]
        if self.omega is None:
            return simulate_alignment(tree, parameters, block.model.alphabet, block.sites, rng)
        return simulate_codons(tree, parameters, self.omega, block.sites // 3, rng)
