"""Splits that programs print, in the form that the core uses."""


def as_split(side, taxa):
    """The bit mask of the side without the first taxon, from the members of either side."""
    mask = sum(1 << taxa.index(member) for member in side)
    return mask ^ (1 << len(taxa)) - 1 if mask & 1 else mask
