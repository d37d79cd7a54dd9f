"""Datasets from a user's simulator. They are stored, since the store cannot make them again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.trees import parse_tree
from phylosweep.keys import content_key, random_stream
from phylosweep.methods.functions import Inputs, Own, described, function_key, returned_by
from phylosweep.methods.inputs import as_tree
from phylosweep.references import require_lengths
from phylosweep.sources.dataset import Dataset
from phylosweep.sources.simulation import drawn_tree, n_taxa_of
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.models.model import Model
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import DatasetRecord, InputRecord, ParameterValues

TREE_INPUTS = ("tree", "newick", "taxa")
INPUTS = (*TREE_INPUTS, "n_sites", "model", "rng")


@dataclass(frozen=True, eq=False)
class OwnSimulation:
    function: Own
    tree: Tree | Mapping[str, Any] | None
    """A given tree, the kind of a random one with its settings, or None if it makes its own."""
    sites: int
    model: Model | None
    """With every value fixed. It counts as the truth, whatever the function does with it."""
    shared_tree: bool
    stream: str | None
    matrix_keys: Mapping[str, str]
    n_blocks: int = 1

    @property
    def alphabet(self) -> str | None:
        return self.model.alphabet.name if self.model else None

    @property
    def bulk(self) -> float:
        return (n_taxa_of(self.tree) if self.tree else 1) * self.sites

    @cached_property
    def settings(self) -> dict[str, Any]:
        settings = {
            "source": "simulated",
            "simulator": function_key(self.function),
            "model": self.model and self.model.name,
            "sites": self.sites,
            "matrices": self.matrix_keys,
            "tree": newick(self.tree) if isinstance(self.tree, Tree) else self.tree,
            "shared_tree": self.shared_tree and not isinstance(self.tree, Tree),
            "stream": self.stream,
        }
        return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class OwnRecipe:
    simulation: OwnSimulation
    seed: int
    replicate: int
    name: str
    stored: DatasetRecord | None = field(default=None, repr=False)
    """With the stored output, the function is not run."""

    @property
    def content(self) -> bytes | None:
        return self.stored.input.content if self.stored and self.stored.input else None

    @property
    def may_vary(self) -> bool:
        """A user's simulator might not give the same data twice."""
        return self.stored is None

    @cached_property
    def key(self) -> str:
        return content_key(self.simulation.settings, self.seed, self.replicate)

    @property
    def true_model(self) -> Model | None:
        return self.simulation.model and self.simulation.model.family

    def packed(self) -> "OwnRecipe":
        return self

    def load(self) -> Dataset:
        simulation, model = self.simulation, self.simulation.model
        rng = random_stream("dataset", simulation.settings, self.seed, self.replicate)
        given = simulation.tree
        drawn = drawn_tree(given, simulation.shared_tree, self.seed, rng)[0] if given else None
        content, text = self.content, self.stored and self.stored.true_tree
        output = None if content else simulation.function(self._inputs(drawn, rng))
        with returned_by(simulation.function):
            if not (content and text):
                content, text = _checked(output, drawn)
            alignment = parse_alignment(content, "its sequences as FASTA", simulation.alphabet)
        # Its own tree is read from the stored text, so that later analyses get the same digits.
        tree = drawn if drawn and text == newick(drawn) else parse_tree(text, "its tree")
        lengths = ParameterValues(tree_length=tree.branch_lengths.sum())
        provenance = {
            "key": self.key,
            "source": simulation.settings,
            "seed": self.seed,
            "replicate": self.replicate,
            "input": InputRecord.of(content),
            "true_tree": text,
            "true_model": model and model.family.name,
            "generating_model": model and model.name,
            "truth": ParameterValues.of(model.parameters(), tree) if model else lengths,
        }
        return Dataset("the simulated data", alignment.sorted_by_taxon(), provenance, tree)

    def _inputs(self, tree: Tree | None, rng: np.random.Generator) -> Inputs:
        simulation = self.simulation
        inputs = {"n_sites": lambda: simulation.sites, "model": lambda: simulation.model}
        of_tree = tree and {
            "tree": lambda: tree,
            "newick": lambda: newick(tree),
            "taxa": lambda: tree.taxa,
        }
        return {**inputs, **(of_tree or {}), "rng": lambda: rng}


def _checked(output: object, tree: Tree | None) -> tuple[bytes, str]:
    """Its sequences as FASTA, and the true tree as Newick."""
    output, own = output if isinstance(output, tuple) and len(output) == 2 else (output, None)
    if isinstance(output, Alignment):
        output = dict(zip(output.taxa, output.sequences(), strict=True))
    if not isinstance(output, Mapping):
        raise PhylosweepError(f"it is {described(output)}. Return a dict of sequences by taxon.")
    if own is not None:
        tree = as_tree(own, sorted(map(str, output)))
        require_lengths(tree, "its tree")
    if tree is None:
        raise PhylosweepError('it has no tree. Return (sequences, newick), or give "tree" a value.')
    if odd := sorted(map(str, output.keys() ^ set(tree.taxa))):
        raise PhylosweepError(f"it differs from the tree in the taxa {quoted_list(odd)}.")
    for name in tree.taxa:
        if not isinstance(output[name], str) or ">" in output[name]:
            raise PhylosweepError(f'the sequence of "{name}" is not a string of states.')
    fasta = "".join(f">{name}\n{output[name]}\n" for name in sorted(tree.taxa))
    return fasta.encode(errors="replace"), newick(tree)
