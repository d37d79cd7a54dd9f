"""Where an analysis gets its tree."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from phylosweep.analyses.analysis import Context, Workbench
from phylosweep.analyses.fittable import require_fittable, warn_once
from phylosweep.keys import random_stream
from phylosweep.methods.code import names_function
from phylosweep.methods.functions import BuiltIn, Function, Options, Own, function_key, returned_by
from phylosweep.methods.inputs import DATA_INPUTS, as_tree, data_inputs
from phylosweep.references import given_tree, is_newick, require_lengths
from phylosweep.sources.dataset import Dataset
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.nj import neighbor_joining
from phylosweep_core.trees.restriction import restricted
from phylosweep_core.trees.topology import canonical
from phylosweep_core.trees.tree import Tree

if TYPE_CHECKING:
    from phylosweep_core.search.inference import Inference

_BIONJ = BuiltIn("bionj", bionj)
_FUNCTIONS = {"bionj": _BIONJ, "nj": BuiltIn("nj", neighbor_joining), "ml": _BIONJ}
"""A search starts from BioNJ's tree, and goes on under each model."""
_METHODS = (*_FUNCTIONS, "true")


@dataclass(frozen=True, eq=False)
class Topology:
    choice: Tree | str | Own
    """A given tree, or a method."""
    label: str
    keep_lengths: bool
    seed: int

    @classmethod
    def of(
        cls, text: str, keep_lengths: bool, context: Context, options: Options | None = None
    ) -> Self:
        """From a method's name, a user's function's, a file's, or Newick text."""
        if names_function(text):
            own = context.own(text, DATA_INPUTS, options, _METHODS)
            return cls(own, text, keep_lengths, context.seed)
        if text == "true" and not context.is_simulated:
            raise PhylosweepError("Only simulated data have a true tree. Use bionj, ml or a file.")
        if keep_lengths and text in _METHODS[:-1]:
            raise PhylosweepError("Branch lengths can be kept only from a given tree. Give one.")
        tree = (
            text if text in _METHODS else given_tree(text, context.folder, _METHODS, keep_lengths)
        )
        return cls(tree, "the tree" if is_newick(text) else text, keep_lengths, context.seed)

    @property
    def is_searched(self) -> bool:
        return self.choice == "ml"

    @property
    def settings(self) -> dict[str, str | bool]:
        tree = self.choice
        if not isinstance(tree, str):
            tree = function_key(tree) if isinstance(tree, Own) else newick(tree, self.keep_lengths)
        return {"tree": tree, "keep_lengths": self.keep_lengths}

    def tree(self, bench: Workbench, part: Dataset | None = None) -> Tree:
        """The tree to fit the dataset, or this `part` of it, on. It is built once."""
        dataset = part or bench.dataset
        key = Tree, dataset.alignment.taxa, *self.settings.values()
        return bench.shared(key, lambda: self.fixed_tree(dataset))

    def fixed_tree(self, dataset: Dataset) -> Tree:
        """Before a search, that is BioNJ's."""
        require_fittable(dataset, n_moving=4 * self.is_searched)
        warn_once(dataset)
        taxa = dataset.alignment.taxa
        tree = dataset.true_tree if self.choice == "true" else self.choice
        assert tree is not None
        if not isinstance(tree, Tree):
            tree = self._built(_FUNCTIONS[tree] if isinstance(tree, str) else tree, dataset)
        return canonical(restricted(tree, taxa, self.label, dataset.label))

    def _built(self, function: Function, dataset: Dataset) -> Tree:
        result = function(data_inputs(lambda: dataset, "tree", function.name, self.seed))
        with returned_by(function):
            tree = as_tree(result, dataset.alignment.taxa, isinstance(function, BuiltIn))
            if self.keep_lengths:
                require_lengths(tree, "its tree")
        return tree

    def inference(self, bench: Workbench, part: Dataset | None = None) -> "Inference":
        """The one that analyses of the dataset, or of this `part`, share with these settings."""
        from phylosweep_core.search.inference import Inference

        dataset = part or bench.dataset

        def stream(model: str) -> np.random.Generator:
            return random_stream("search", dataset.record.checksum, self.seed, model)

        def make() -> Inference:
            tree = self.tree(bench, dataset)
            return Inference(
                dataset.alignment,
                tree,
                stream,
                self.is_searched,
                self.keep_lengths,
                dataset.patterns,
            )

        key = Inference, dataset.alignment.taxa, self.seed, *self.settings.values()
        return bench.shared(key, make)
