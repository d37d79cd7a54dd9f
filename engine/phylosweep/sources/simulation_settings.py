"""`[data]` with `source = "simulated"`. A value is used only if the model or tree has it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from operator import call
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Interval, Len

from phylosweep.formats.rows import MAX_TAXA
from phylosweep.methods.code import Finder, on_disk
from phylosweep.methods.functions import Options, Own, require_used
from phylosweep.references import given_tree, matrix_keys, own_matrices
from phylosweep.sources.own_simulation import INPUTS, TREE_INPUTS, OwnSimulation
from phylosweep.sources.simulation import TREE_KINDS, SimulatedBlock, Simulation, n_taxa_of
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.errors import PhylosweepError, located
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.models.generating import generating_model
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.splits import rf_distance
from phylosweep_core.trees.topology import canonical, on_taxa
from phylosweep_core.trees.tree import Tree

MAX_CELLS = 10**9

Positive = Annotated[float, Gt(0)]
Reading = Callable[..., Any]
"""Calls a function that reads files, with these arguments, or remembers what it gave."""


@dataclass(frozen=True, kw_only=True)
class _SiteSettings:
    """What a block takes from the whole simulation unless it has its own."""

    model: str | None = None
    sites: Annotated[int, Ge(1)] | None = None
    rates: Annotated[tuple[Positive, ...], Len(6, 6)] | None = None
    kappa: Positive | None = None
    ts_tv: Positive | None = None
    frequencies: tuple[Positive, ...] | None = None
    p_inv: Annotated[float, Interval(ge=0, lt=1)] | None = None
    shape: Annotated[float, Ge(0.01)] | None = None


@dataclass(frozen=True, kw_only=True)
class BlockSettings(_SiteSettings):
    tree: str | None = None
    mean_branch_length: Positive | None = None
    scale: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class SimulationSettings(_SiteSettings):
    tree: str | None = None
    blocks: dict[str, BlockSettings] = field(default_factory=dict)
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
    branch_prior: str = "gammadir"
    min_informative_sites: Annotated[int, Ge(0)] = 0
    gaps: Annotated[float, Interval(ge=0, lt=1)] = 0.0
    shared_tree: bool = False
    stream: str | None = None
    simulator: str | None = None
    options: Options | None = None

    def resolve(
        self, folder: Path, find: Finder = on_disk, read: Reading = call
    ) -> Simulation | OwnSimulation:
        if self.simulator is None:
            require_used(self.options, ())
            return self.ours(folder, read)
        function = Own.of(find(self.simulator, folder), INPUTS, self.options, seed=None)
        require_used(self.options, [function])
        unused = ("blocks", "omega", "min_informative_sites", "gaps")
        for name in unused if self.tree else (*unused, "shared_tree"):
            if getattr(self, name):
                raise PhylosweepError(f"{name} does not apply to your own simulator. Remove it.")
        for name in function.inputs:
            setting = "tree" if name in TREE_INPUTS else name
            if setting in ("tree", "model") and getattr(self, setting) is None:
                raise PhylosweepError(f'{function} asks for "{name}". Give "{setting}" a value.')
        stand_in = replace(self, model=self.model or "JC", tree=self.tree or "(a:1,b:1,c:1);")
        checked = stand_in.ours(folder, read)
        return OwnSimulation(
            function,
            self._tree(folder, read, rooted=True) if self.tree else None,
            checked.blocks["all"].sites,
            checked.model if self.model else None,
            self.shared_tree,
            self.stream,
            checked.matrix_keys,
        )

    def ours(self, folder: Path, read: Reading = call) -> Simulation:
        if len(self.blocks) == 1:
            raise PhylosweepError("There is only one block. Add another, or do without blocks.")
        matrices, tree = read(own_matrices, self.matrices, folder), self._tree(folder, read)
        blocks = {}
        for name, settings in (self.blocks or {"all": BlockSettings()}).items():
            with located(f'block "{name}"' if self.blocks else None):
                blocks[name] = self._block(settings, matrices, tree, folder, read)
        models = [block.model for block in blocks.values()]
        if len({model.alphabet for model in models}) > 1:
            raise PhylosweepError("The blocks mix DNA and protein. Use one alphabet.")
        n_taxa = n_taxa_of(tree)
        sizes = [block.sites for block in blocks.values()]
        if min(sizes) < 1 or sum(sizes) > MAX_CELLS // n_taxa:
            raise PhylosweepError(
                f"Cannot simulate {sum(sizes):,} sites for {n_taxa:,} taxa. Ask for at least one "
                f"site, and at most {MAX_CELLS:,} taxa x sites."
            )
        keys, informative = matrix_keys(models, matrices), self.min_informative_sites
        if informative > sum(sizes):
            raise PhylosweepError(f"min_informative_sites is above sites ({sum(sizes)}). Lower it.")
        return Simulation(
            blocks,
            tree,
            self.omega,
            self.shared_tree,
            self.stream,
            keys,
            informative,
            gaps=self.gaps,
        )

    def _block(
        self,
        own: BlockSettings,
        matrices: Mapping[str, Matrix],
        tree: object,
        folder: Path,
        read: Reading,
    ) -> SimulatedBlock:
        values = {each.name: getattr(self, each.name) for each in fields(_SiteSettings)}
        if own.kappa or own.ts_tv:
            values["kappa"] = values["ts_tv"] = None
        values |= {name: value for name in values if (value := getattr(own, name)) is not None}
        for name in ("model", "sites"):
            if values[name] is None:
                raise PhylosweepError(f'"{name}" is missing. Give it a value.')
        model, sites = parse_model(values.pop("model"), matrices=matrices), values.pop("sites")
        # Going through its name makes the stored string exactly the model that was simulated.
        model = parse_model(generating_model(model, **values).name, matrices=matrices)
        if self.omega is not None and (model.alphabet != DNA or sites % 3):
            raise PhylosweepError("omega needs a DNA model and a multiple of 3 sites.")
        block = SimulatedBlock(model, sites, None, own.mean_branch_length, own.scale)
        if own.tree is None:
            return block
        if not isinstance(tree, Tree):
            raise PhylosweepError("On a random tree, use scale or mean_branch_length, not a tree.")
        lengths = read(given_tree, own.tree, folder, (), needs_lengths=True)
        lengths = canonical(on_taxa(lengths, tree.taxa, "its tree", "the simulation's tree"))
        if rf_distance(lengths, tree):
            raise PhylosweepError(
                "Its tree has another topology. Blocks may differ only in lengths."
            )
        return replace(block, tree=lengths)

    def _tree(self, folder: Path, read: Reading, rooted: bool = False) -> Tree | dict[str, Any]:
        text = self.tree or next((each.tree for each in self.blocks.values() if each.tree), None)
        if text is None:
            raise PhylosweepError('"tree" is missing. Give it a value.')
        if text not in TREE_KINDS:
            tree: Tree = read(
                given_tree, text, folder, (*TREE_KINDS,), needs_lengths=True, rooted=rooted
            )
            return tree
        generate, names = TREE_KINDS[text]
        values = {name: getattr(self, name) for name in names}
        if "branch_prior" in values:
            values["branch_prior"] = str(BranchPrior.parse(self.branch_prior))
        if lacking := [name for name, value in values.items() if value is None]:
            raise PhylosweepError(f'A "{text}" tree needs a value for: {", ".join(lacking)}.')
        generate(3, *list(values.values())[1:], np.random.default_rng(0))  # It checks the values.
        return {"kind": text} | values
