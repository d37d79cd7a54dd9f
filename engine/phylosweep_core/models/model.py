"""A model: which parameters it estimates and which it fixes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from phylosweep_core.alignments.alphabet import Alphabet
from phylosweep_core.arrays import Floats
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.parameters import Parameters

FrequencyMode = Literal["equal", "ml", "counted", "matrix", "fixed"]
"""Where frequencies come from; "matrix" is an empirical matrix's published set."""


@dataclass(frozen=True)
class Model:
    """A substitution model. Of the last four fields, those that are not None are fixed."""

    matrix: Matrix
    frequency_mode: FrequencyMode
    invariable: bool = False
    n_categories: int = 1
    """Discrete gamma categories; 1 without +G."""
    rates: tuple[float, ...] | None = None
    """One exchangeability for each pair of states, with GT = 1."""
    frequencies: tuple[float, ...] | None = None
    p_inv: float | None = None
    shape: float | None = None

    def __str__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def alphabet(self) -> Alphabet:
        return self.matrix.alphabet

    @property
    def gamma(self) -> bool:
        return self.n_categories > 1

    @cached_property
    def name(self) -> str:
        """The canonical name. DNA frequencies are ML estimates unless it says `+F`."""
        is_dna = bool(self.matrix.rate_classes)
        return self.spelled(
            {
                "equal": "" if is_dna else "+FQ",
                "ml": "" if is_dna else "+FO",
                "counted": "+F",
                "matrix": "",
                "fixed": "+F" + _braces(self.frequencies),
            }[self.frequency_mode]
        )

    @cached_property
    def family(self) -> "Model":
        """The model with no value fixed, and with its frequencies estimated in the usual way.

        `HKY+F+G4`, `HKY+G4` and `HKY{2}+F{.1,.2,.3,.4}+G4{0.5}` are one family, which is what a
        criterion must choose to be correct.
        """
        mode = self.frequency_mode
        if mode in ("ml", "counted", "fixed"):
            mode = "ml" if self.matrix.rate_classes else "counted"
        return Model(self.matrix, mode, self.invariable, self.n_categories)

    @cached_property
    def without_invariable(self) -> "Model":
        return replace(self, invariable=False, p_inv=None)

    @cached_property
    def without_gamma(self) -> "Model":
        return replace(self, n_categories=1, shape=None)

    @cached_property
    def without_rate_variation(self) -> "Model":
        return self.without_gamma.without_invariable

    @cached_property
    def rate_variation(self) -> tuple[float | None, int, float | None]:
        """Equal for models that differ only in their matrix and frequencies."""
        return self._p_inv, self.n_categories, self._shape

    @property
    def rate_category(self) -> str:
        """The kind of rate variation: "none", "+I", "+G" or "+I+G"."""
        return "+I" * self.invariable + "+G" * self.gamma or "none"

    @cached_property
    def n_parameters(self) -> int:
        """Free parameters, branch lengths aside. Counted frequencies are free parameters."""
        return (
            self.matrix.n_rates * (self.rates is None)
            + (self.alphabet.n_states - 1) * (self.frequency_mode in ("ml", "counted"))
            + (self.invariable and self.p_inv is None)
            + (self.gamma and self.shape is None)
        )

    def contains(self, other: "Model") -> bool:
        """Whether `other` is nested in this model, so that it can never fit better.

        Counted frequencies contain no other set, because they are not free to move.
        """
        return (
            (self.frequency_mode == "ml" or self._frequencies == other._frequencies)
            and (self._p_inv is None or self._p_inv == other._p_inv)
            and (not other.gamma or self.n_categories == other.n_categories)
            and (self._shape is None or self._shape == other._shape)
            and (
                self.matrix.contains(other.matrix)
                if self.rates is None
                else self.rates == other.rates
            )
        )

    def known_exchangeabilities(self) -> Floats | None:
        """The exchangeabilities, unless some are to be estimated."""
        if self.rates is None and self.matrix.n_rates:
            return None
        return np.array(self.rates or self.matrix.exchangeabilities or (1.0,) * 6)

    def known_frequencies(self) -> Floats | None:
        """The frequencies, unless they are to come from the data."""
        if self.frequency_mode == "equal":
            return np.full(self.alphabet.n_states, 1 / self.alphabet.n_states)
        if self.frequency_mode == "matrix":
            return np.array(self.matrix.frequencies)
        return None if self.frequencies is None else np.array(self.frequencies)

    def parameters(self) -> Parameters:
        """The values of a model that leaves nothing to estimate, as a simulation needs."""
        rates, frequencies = self.known_exchangeabilities(), self.known_frequencies()
        if rates is None or frequencies is None or self._p_inv is None or self._shape is None:
            wanted = {
                "rates": rates, "frequencies": frequencies,
                "p_inv": self._p_inv, "shape": self._shape,
            }  # fmt: skip
            lacking = ", ".join(name for name, value in wanted.items() if value is None)
            raise PhylosweepError(
                f'The model "{self}" has no value for: {lacking}. Give values in braces, as in '
                "GTR{1,2,1,1,2}+F{0.3,0.2,0.2,0.3}+I{0.2}+G4{0.5}."
            )
        return Parameters(rates, frequencies, self._p_inv, self._shape, self.n_categories)

    def with_frequencies(self, values: Sequence[float]) -> "Model":
        """The model with its frequencies fixed. They may miss a sum of 1 by rounding."""
        states, total = self.alphabet.states, sum(values)
        if len(values) != len(states):
            raise PhylosweepError(f"{self} takes {len(states)} frequencies, in the order {states}.")
        if min(values) <= 0:
            raise PhylosweepError(f"Frequencies must be above 0. Raise {min(values):g} a little.")
        if abs(total - 1) > 0.02:
            raise PhylosweepError(f"Frequencies must sum to 1, not to {total:g}.")
        scaled = tuple(value / total for value in values)
        return replace(self, frequency_mode="fixed", frequencies=scaled)

    def with_values(self, values: Parameters) -> "Model":
        """The model with every free parameter fixed at `values`."""
        estimated = self.frequency_mode in ("ml", "counted")
        rates = values.exchangeabilities
        return replace(
            self,
            frequency_mode="fixed" if estimated else self.frequency_mode,
            frequencies=tuple(values.frequencies.tolist()) if estimated else self.frequencies,
            rates=tuple((rates / rates[-1]).tolist()) if self.matrix.n_rates else None,
            p_inv=values.p_inv if self.invariable else None,
            shape=values.shape if self.gamma else None,
        )

    def with_values_for_iqtree(self, values: Parameters) -> str:
        """The model and its values as a string that both IQ-TREE and phylosweep accept."""
        fixed = self.with_values(values)
        if math.isinf(values.shape):
            fixed = replace(fixed, n_categories=1, shape=None)
        if self.frequency_mode == "equal" and self.matrix.name.startswith("TPM"):
            return fixed.spelled("+FQ")  # IQ-TREE 2.0 would otherwise count their frequencies.
        return fixed.name

    @property
    def _frequencies(self) -> tuple[str, tuple[float, ...] | None]:
        return self.frequency_mode, self.frequencies

    @property
    def _p_inv(self) -> float | None:
        return self.p_inv if self.invariable else 0.0

    @property
    def _shape(self) -> float | None:
        return self.shape if self.gamma else math.inf

    def spelled(self, frequency_term: str) -> str:
        """The model's string with this term for its frequencies."""
        matrix = self.matrix
        text = (self.frequency_mode == "equal" and matrix.equal_frequency_name) or matrix.name
        if self.rates is not None:
            by_class = dict(zip(matrix.rate_classes, self.rates, strict=True))
            del by_class[matrix.rate_classes[-1]]
            text += _braces(by_class.values())
        text += frequency_term
        if self.invariable:
            text += "+I" + _braces(None if self.p_inv is None else [self.p_inv])
        if self.gamma:
            text += f"+G{self.n_categories}" + _braces(None if self.shape is None else [self.shape])
        return text


def _braces(values: Iterable[float] | None) -> str:
    if values is None:
        return ""
    # IQ-TREE splits a model string at every "+", even in an exponent.
    return "{" + ",".join(f"{value:.8g}" for value in values).replace("+", "") + "}"
