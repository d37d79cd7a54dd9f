"""Datasets from a user's simulator. They are stored, since the store cannot make them again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from phylosweep.formats.alignments import parse_alignment
from phylosweep.keys import content_key, random_stream
from phylosweep.methods.functions import Own, described, function_key, returned_by
from phylosweep.sources.dataset import Dataset
from phylosweep.sources.simulation import drawn_tree, n_taxa_of
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.models.model import Model
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import InputRecord, ParameterValues

INPUTS = ("tree", "newick", "taxa", "n_sites", "model", "rng")


@dataclass(frozen=True, eq=False)
class OwnSimulation:
    function: Own
    tree: Tree | Mapping[str, Any]
    """A given tree, or the kind of a random one with its settings."""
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
        return n_taxa_of(self.tree) * self.sites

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
    content: bytes | None = field(default=None, repr=False)
    """The stored output, with which the function is not run."""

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
        tree, _ = drawn_tree(simulation.tree, simulation.shared_tree, self.seed, rng)
        inputs = {
            "tree": lambda: tree,
            "newick": lambda: newick(tree),
            "taxa": lambda: tree.taxa,
            "n_sites": lambda: simulation.sites,
            "model": lambda: model,
            "rng": lambda: rng,
        }
        output = None if self.content else simulation.function(inputs)
        with returned_by(simulation.function):
            content = self.content or _fasta(output, tree.taxa)
            alignment = parse_alignment(content, "its sequences as FASTA", simulation.alphabet)
        lengths = ParameterValues(tree_length=tree.branch_lengths.sum())
        provenance = {
            "key": self.key,
            "source": simulation.settings,
            "seed": self.seed,
            "replicate": self.replicate,
            "input": InputRecord.of(content),
            "true_tree": newick(tree),
            "true_model": model and model.family.name,
            "generating_model": model and model.name,
            "truth": ParameterValues.of(model.parameters(), tree) if model else lengths,
        }
        return Dataset("the simulated data", alignment.sorted_by_taxon(), provenance, tree)


def _fasta(output: object, taxa: tuple[str, ...]) -> bytes:
    if isinstance(output, Alignment):
        output = dict(zip(output.taxa, output.sequences(), strict=True))
    if not isinstance(output, Mapping):
        raise PhylosweepError(f"it is {described(output)}. Return a dict of sequences by taxon.")
    if odd := sorted(map(str, output.keys() ^ set(taxa))):
        raise PhylosweepError(f"it differs from the tree in the taxa {quoted_list(odd)}.")
    for name in taxa:
        if not isinstance(output[name], str) or ">" in output[name]:
            raise PhylosweepError(f'the sequence of "{name}" is not a string of states.')
    return "".join(f">{name}\n{output[name]}\n" for name in sorted(taxa)).encode(errors="replace")
