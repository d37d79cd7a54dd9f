"""Splits that programs print, in the form that the core uses."""

from phylosweep_core.trees.splits import split_of


def as_split(side, taxa):
    """The bit mask of the side without the first taxon, from the members of either side."""
    return split_of(sum(1 << taxa.index(member) for member in side), (1 << len(taxa)) - 1)
