"""What every method that analyses a dataset may ask for, and the trees that it may return."""

from collections.abc import Callable, Sequence

from phylosweep.formats.trees import parse_tree
from phylosweep.keys import random_stream
from phylosweep.methods.functions import Inputs, described
from phylosweep.sources.dataset import Dataset
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.topology import on_taxa
from phylosweep_core.trees.tree import Tree

DATA_INPUTS = ("sequences", "taxa", "n_sites", "distances", "alignment", "patterns", "rng")


def data_inputs(data: Callable[[], Dataset], *stream: object) -> Inputs:
    """`stream` says what the random numbers are for."""
    return {
        "sequences": lambda: dict(
            zip(data().alignment.taxa, data().alignment.sequences(), strict=True)
        ),
        "taxa": lambda: data().alignment.taxa,
        "n_sites": lambda: data().alignment.n_sites,
        "distances": lambda: pairwise_distances(data().patterns),
        "alignment": lambda: data().alignment,
        "patterns": lambda: data().patterns,
        "rng": lambda: random_stream(data().record.checksum, *stream),
    }


def as_tree(value: object, taxa: Sequence[str], is_ours: bool = False) -> Tree:
    """From Newick text or a `Tree`. One that is not ours goes through the reader's checks."""
    if isinstance(value, Tree) and not is_ours:
        try:
            value = newick(value)
        except (LookupError, TypeError, AttributeError):
            raise PhylosweepError("its nodes do not form a tree. Return Newick text.") from None
    if not isinstance(value, str | Tree):
        raise PhylosweepError(f"a tree is {described(value)}. Return Newick text.")
    tree = parse_tree(value, "its tree") if isinstance(value, str) else value
    return on_taxa(tree, taxa, "its tree")
