"""Alphabets: the states of a model and the symbols that stand for sets of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phylosweep_core.arrays import Floats


@dataclass(frozen=True)
class Alphabet:
    """A symbol's code is its position in `symbols`: the states, the ambiguities, then missing."""

    name: str
    states: str
    ambiguities: Mapping[str, str] = field(compare=False, repr=False)
    """The states that each ambiguous symbol allows."""
    synonyms: Mapping[str, str] = field(compare=False, repr=False)
    """Other accepted characters, each with the symbol that it is read as."""

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def symbols(self) -> str:
        return self.states + "".join(self.ambiguities) + "-"

    @property
    def missing(self) -> int:
        """The code of gaps and unknown characters, which allow every state."""
        return len(self.symbols) - 1

    @cached_property
    def allowed_states(self) -> Floats:
        """(codes, states): 1 where the code allows the state, otherwise 0."""
        sets = [*self.states, *self.ambiguities.values(), self.states]
        return np.array([[state in each for state in self.states] for each in sets], dtype=float)


DNA = Alphabet(
    "dna",
    "ACGT",
    ambiguities={
        "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC",
        "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG",
    },
    synonyms={"U": "T"} | dict.fromkeys("NX?.~", "-"),
)  # fmt: skip

PROTEIN = Alphabet(
    "protein",
    "ARNDCQEGHILKMFPSTWYV",
    ambiguities={"B": "DN", "Z": "EQ", "J": "IL"},
    synonyms=dict.fromkeys("X?.~*UO", "-"),
)

ALPHABETS = {alphabet.name: alphabet for alphabet in (DNA, PROTEIN)}
