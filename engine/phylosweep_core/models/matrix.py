"""Substitution matrices: which exchangeabilities a model estimates, ties together or fixes."""

from dataclasses import dataclass, field

from phylosweep_core.alignments.alphabet import Alphabet


@dataclass(frozen=True)
class Matrix:
    """Pairs of states run along the upper triangle, row by row: AC, AG, AT, CG, CT, GT for DNA."""

    name: str
    alphabet: Alphabet
    rate_classes: tuple[int, ...] = ()
    """DNA: pairs with the same number share one estimated exchangeability."""
    equal_frequency_name: str = ""
    """DNA: the matrix's name when its frequencies are all equal."""
    exchangeabilities: tuple[float, ...] = field(default=(), repr=False)
    """Empirical matrices: the published value of each pair."""
    frequencies: tuple[float, ...] = field(default=(), repr=False)
    """Empirical matrices: the published frequencies."""

    @property
    def n_rates(self) -> int:
        """Free exchangeabilities: one class only sets the scale."""
        return max(self.rate_classes, default=0)

    def contains(self, other: "Matrix") -> bool:
        """Whether every value of `other` is also a value of this matrix."""
        if not (self.rate_classes and other.rate_classes):
            return self == other
        return len(set(zip(self.rate_classes, other.rate_classes, strict=True))) == self.n_rates + 1
