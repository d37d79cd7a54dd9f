"""One simulation's settings, and the alignments that they give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Interval, Len

from phylosweep.keys import random_stream
from phylosweep.references import given_tree, matrix_keys, own_matrices
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.generating import generating_model
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.codons import simulate_codons
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.trees import random
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree

REVISION = 1
"""Raise this when a change makes the same settings and seed give other data."""

MAX_CELLS = 10**9
MAX_TAXA = 100_000

TREE_KINDS: dict[str, tuple[Callable[..., Tree], tuple[str, ...]]] = {
    "birth-death": (random.birth_death_tree, ("taxa", "height", "birth", "death", "sampling")),
    "yule": (random.yule_tree, ("taxa", "height")),
    "coalescent": (random.coalescent_tree, ("taxa", "theta")),
    "nonclock": (random.nonclock_tree, ("taxa", "mean_branch_length")),
    "log-spaced": (random.log_spaced_tree, ("taxa", "shortest", "longest")),
}
"""Each generator with the settings that it takes, in order."""

Positive = Annotated[float, Gt(0)]


@dataclass(frozen=True)
class SimulationSettings:
    """`[data]` with `source = "simulated"`. A value is used only if the model or tree has it."""

    model: str
    sites: Annotated[int, Ge(1)]
    tree: str
    rates: Annotated[tuple[Positive, ...], Len(6, 6)] | None = None
    kappa: Positive | None = None
    ts_tv: Positive | None = None
    frequencies: tuple[Positive, ...] | None = None
    p_inv: Annotated[float, Interval(ge=0, lt=1)] | None = None
    shape: Annotated[float, Ge(0.01)] | None = None
    omega: Positive | None = None
    matrices: tuple[str, ...] = ()
    taxa: Annotated[int, Interval(ge=3, le=MAX_TAXA)] | None = None
    height: Positive | None = None
    birth: Positive = 1.0
    death: Annotated[float, Ge(0)] = 0.0
    sampling: Annotated[float, Interval(gt=0, le=1)] = 1.0
    theta: Positive | None = None
    mean_branch_length: Positive | None = None
    shortest: Positive | None = None
    longest: Positive | None = None
    shared_tree: bool = False
    stream: str | None = None

    def resolve(self, folder: Path) -> "Simulation":
        matrices = own_matrices(self.matrices, folder)
        values = {name: getattr(self, name) for name in _MODEL_VALUES}
        model = generating_model(parse_model(self.model, matrices=matrices), **values)
        # Going through its name makes the stored string exactly the model that was simulated.
        model = parse_model(model.name, matrices=matrices)
        if self.omega is not None and (model.alphabet != DNA or self.sites % 3):
            raise PhylosweepError("omega needs a DNA model and a multiple of 3 sites.")
        tree = self._tree(folder)
        n_taxa = tree.n_taxa if isinstance(tree, Tree) else tree["taxa"]
        if not 1 <= self.sites <= MAX_CELLS // n_taxa:
            raise PhylosweepError(
                f"Cannot simulate {self.sites:,} sites for {n_taxa:,} taxa. Ask for at least one "
                f"site, and at most {MAX_CELLS:,} taxa x sites."
            )
        keys = matrix_keys([model], matrices)
        return Simulation(model, self.sites, tree, self.omega, self.shared_tree, self.stream, keys)

    def _tree(self, folder: Path) -> Tree | dict[str, Any]:
        if self.tree not in TREE_KINDS:
            return given_tree(self.tree, folder, TREE_KINDS, needs_lengths=True)
        generate, names = TREE_KINDS[self.tree]
        values = {name: getattr(self, name) for name in names}
        if lacking := [name for name, value in values.items() if value is None]:
            raise PhylosweepError(f'A "{self.tree}" tree needs a value for: {", ".join(lacking)}.')
        generate(3, *list(values.values())[1:], np.random.default_rng(0))  # It checks the values.
        return {"kind": self.tree} | values


_MODEL_VALUES = ("rates", "kappa", "ts_tv", "frequencies", "p_inv", "shape")


@dataclass(frozen=True, eq=False)
class Simulation:
    model: Model
    """With every value fixed."""
    sites: int
    tree: Tree | Mapping[str, Any]
    """A given tree, or the kind of a random one with its settings."""
    omega: float | None
    shared_tree: bool
    stream: str | None
    matrix_keys: Mapping[str, str]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Only what bears on the data, so that other settings never redraw them."""
        given = isinstance(self.tree, Tree)
        settings = {
            "source": "simulated",
            "revision": REVISION,
            "model": self.model.name,
            "matrices": self.matrix_keys,
            "omega": self.omega,
            "sites": self.sites,
            "tree": newick(self.tree) if isinstance(self.tree, Tree) else self.tree,
            "shared_tree": self.shared_tree and not given,
            "stream": self.stream,
        }
        return {name: value for name, value in settings.items() if value}

    def run(self, seed: int, replicate: int) -> tuple[Alignment, Tree]:
        rng = random_stream("dataset", self.settings, seed, replicate)
        tree = self.tree
        if not isinstance(tree, Tree):
            generate, names = TREE_KINDS[tree["kind"]]
            tree_rng = random_stream("tree", tree, seed) if self.shared_tree else rng
            tree = generate(*(tree[name] for name in names), tree_rng)
        parameters = self.model.parameters()
        if self.omega is None:
            return simulate_alignment(tree, parameters, self.model.alphabet, self.sites, rng), tree
        return simulate_codons(tree, parameters, self.omega, self.sites // 3, rng), tree
