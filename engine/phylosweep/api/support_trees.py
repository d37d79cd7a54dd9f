"""The tree on which `support` puts its values."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from phylosweep.methods.code import names_function
from phylosweep.references import tree_as_written
from phylosweep.sources.dataset import Dataset
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.support.consensus import supported_newick
from phylosweep_core.support.frequencies import SplitSupport
from phylosweep_core.trees.restriction import restricted
from phylosweep_core.trees.tree import Tree
from phylosweep_store.support_records import SupportRecord


@dataclass(frozen=True, eq=False)
class Drawing:
    """The consensus, unless it is the method's best tree or one that the user has written."""

    is_best: bool = False
    label: str = ""
    written: Tree | None = None

    @classmethod
    def of(cls, tree: str | None, method: str) -> Self:
        if tree == "best" and names_function(method):
            raise PhylosweepError(f"{method} has no best tree. Give a file, or take the consensus.")
        if tree == "best" and method == "mcmc":
            raise PhylosweepError("The MCMC has no best tree. Give a file, or take the consensus.")
        if tree is None or tree == "best":
            return cls(is_best=tree == "best")
        return cls(False, *tree_as_written(tree, Path(), ["best"]))

    def given(self, whole: Dataset, usable: Dataset) -> Tree | None:
        """The user's tree on a locus's taxa, rooted as it was written unless it had to be pruned.

        It may lack the sequences that are not usable, as our own trees do.
        """
        if self.written is None:
            return None
        with suppress(PhylosweepError):
            return restricted(self.written, whole.alignment.taxa, self.label, whole.label)
        return restricted(self.written, usable.alignment.taxa, self.label, usable.label)

    def newick(self, record: SupportRecord, given: Tree | None) -> str:
        if given is None:
            return (self.is_best and record.best_tree) or record.consensus
        values = {clade.split: clade.support for clade in record.clades}
        return supported_newick(given, SplitSupport(record.taxa, record.n_samples, values, {}))
