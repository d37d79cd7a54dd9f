"""What each program's module is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.models.model import Model
from phylosweep_core.trees.tree import Tree


@dataclass(frozen=True)
class Spelling:
    """A model as a program takes it."""

    text: str
    substitutions: tuple[str, ...] = ()
    """Each way in which the program's model is not the one asked for."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The rate file that `text` names, if any."""


@dataclass(frozen=True)
class Locus:
    """Its name and those of its taxa are plain words, which need no quotes in any format."""

    name: str
    alignment: Alignment
    spelling: Spelling
    comments: tuple[str, ...]
    tree: Tree | None
    """With its fitted lengths, if the likelihood is to be computed and nothing estimated."""


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    files: Mapping[str, str]


@dataclass(frozen=True)
class Program:
    title: str
    fewest_taxa: int
    spell: Callable[[Model, str, bool], Spelling]
    """Given the model, a name for its rate file, and whether it must give the fit's likelihood."""
    single: Callable[[Locus], Job]
    partitioned: Callable[[Sequence[Locus]], Job] | None
    """One analysis of all the loci, whose branch lengths are proportional."""
    reads_ambiguous_amino_acids: bool = True


def numbers(values: Iterable[float], separator: str) -> str:
    """An exponent has no "+", at which programs split their model strings."""
    return separator.join(f"{value:.8g}".replace("+", "") for value in values)


def rate_file(model: Model) -> str:
    """A protein model in PAML's format, with its fixed frequencies or else its matrix's."""
    square = np.zeros((20, 20))
    square[np.triu_indices(20, 1)] = model.matrix.exchangeabilities
    known = model.known_frequencies()
    rows = [square[:state, state] for state in range(1, 20)]
    frequencies = model.matrix.frequencies if known is None else known
    return "".join(numbers(row, " ") + "\n" for row in (*rows, (), frequencies))
