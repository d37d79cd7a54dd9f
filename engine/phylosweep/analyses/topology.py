"""Where an analysis gets its tree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phylosweep.analyses.analysis import Context, Workbench
from phylosweep.analyses.fittable import require_fittable, warn_once
from phylosweep.keys import random_stream
from phylosweep.references import given_tree
from phylosweep.sources.dataset import Dataset
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.search.inference import Inference
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.nj import neighbor_joining
from phylosweep_core.trees.restriction import restricted
from phylosweep_core.trees.topology import canonical, on_taxa
from phylosweep_core.trees.tree import Tree

_METHODS = ("bionj", "nj", "ml", "true")


@dataclass(frozen=True, eq=False)
class Topology:
    choice: Tree | str
    """A given tree, or a method."""
    label: str
    keep_lengths: bool
    seed: int

    @classmethod
    def of(cls, text: str, keep_lengths: bool, context: Context) -> Self:
        """From a method's name, a file's, or Newick text."""
        if text == "true" and not context.is_simulated:
            raise PhylosweepError("Only simulated data have a true tree. Use bionj, ml or a file.")
        if keep_lengths and text in _METHODS[:-1]:
            raise PhylosweepError("Branch lengths can be kept only from a given tree. Give one.")
        tree = (
            text if text in _METHODS else given_tree(text, context.folder, _METHODS, keep_lengths)
        )
        return cls(tree, "the tree" if "(" in text else text, keep_lengths, context.seed)

    @property
    def is_searched(self) -> bool:
        return self.choice == "ml"

    @property
    def settings(self) -> dict[str, str | bool]:
        tree = (
            newick(self.choice, self.keep_lengths) if isinstance(self.choice, Tree) else self.choice
        )
        return {"tree": tree, "keep_lengths": self.keep_lengths}

    def fixed_tree(self, dataset: Dataset) -> Tree:
        """The tree to fit on. Before a search, that is BioNJ's."""
        require_fittable(dataset, n_moving=4 * self.is_searched)
        warn_once(dataset)
        taxa = dataset.alignment.taxa
        tree = dataset.true_tree if self.choice == "true" else self.choice
        if not isinstance(tree, Tree):
            join = neighbor_joining if tree == "nj" else bionj
            tree = join(pairwise_distances(dataset.patterns), taxa)
        return canonical(on_taxa(restricted(tree, taxa), taxa, self.label, dataset.label))

    def inference(self, bench: Workbench, part: Dataset | None = None) -> Inference:
        """The one that analyses of the dataset, or of this `part`, share with these settings."""
        dataset = part or bench.dataset

        def stream(model: str) -> np.random.Generator:
            return random_stream("search", dataset.record.checksum, self.seed, model)

        def make() -> Inference:
            tree = self.fixed_tree(dataset)
            return Inference(dataset.alignment, tree, stream, self.is_searched, self.keep_lengths)

        key = Inference, dataset.alignment.taxa, self.seed, *self.settings.values()
        return bench.shared(key, make)
