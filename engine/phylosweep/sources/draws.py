"""Settings that each replicate draws afresh, such as `sites = { log_uniform = [200, 2000] }`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from phylosweep_core.errors import PhylosweepError, suggestion

_EXAMPLES = {
    "uniform": "[0.1, 0.5]",
    "log_uniform": "[200, 2000]",
    "exponential": "[1]",
    "dirichlet": "[10, 10, 10, 10]",
    "choice": '["JC", "HKY"]',
}
_COUNTS = ("sites", "taxa")
_LEAST_SHAPE = 0.01
"""The simulator's. A lower draw is raised to it: four categories' rates are the same, to 1e-11."""
_ALMOST_ONE = 0.999999
"""Stands for the top of a uniform p_inv, which is never drawn."""
_EXPONENTIAL_REACH = 1e-12, 40
"""In means. A draw is beyond them about once in 1e12."""


@dataclass(frozen=True)
class Draw:
    distribution: str
    values: tuple[Any, ...]
    setting: str

    @property
    def whole(self) -> bool:
        """Whether the setting counts something, so that a drawn number is rounded."""
        return self.setting in _COUNTS

    @classmethod
    def of(cls, setting: str, table: Mapping[str, Any]) -> "Draw":
        if len(table) != 1:
            raise PhylosweepError(
                f"{setting} takes one distribution, as in {{ uniform = [1, 2] }}."
            )
        [(distribution, values)] = table.items()
        if distribution not in _EXAMPLES:
            raise PhylosweepError(
                f'{setting}: "{distribution}" is not a distribution. '
                + suggestion(distribution, _EXAMPLES)
            )
        if not (isinstance(values, list) and values and _suit(distribution, values)):
            raise PhylosweepError(
                f"{setting}: write it like {{ {distribution} = {_EXAMPLES[distribution]} }}."
            )
        if distribution == "exponential" and setting in _COUNTS:
            raise PhylosweepError(f"{setting}: an exponential draw can be 0. Use log_uniform.")
        whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        return cls(distribution, tuple(whole), setting)

    def sample(self, rng: np.random.Generator) -> Any:
        if self.distribution == "choice":
            return self.values[rng.integers(len(self.values))]
        if self.distribution == "dirichlet":
            return np.maximum(rng.dirichlet(self.values), 1e-6).tolist()
        if self.distribution == "exponential":
            return self._exponential(rng.standard_exponential())
        low, high = self.values[0], self.values[1] + self.whole
        if self.distribution == "uniform":
            value = rng.uniform(low, high)
        else:
            value = low * (high / low) ** rng.random()
        return self._number(value)

    def extremes(self) -> list[Any]:
        """Values that stand for all that can be drawn, to check before any work."""
        if self.distribution == "dirichlet":
            return [[value / sum(self.values) for value in self.values]]
        if self.distribution == "exponential":
            return [*map(self._exponential, _EXPONENTIAL_REACH)]
        if self.distribution == "uniform" and self.values[1] == 1 and self.setting == "p_inv":
            return [self.values[0], _ALMOST_ONE]
        return list(self.values)

    def _exponential(self, means: float) -> float:
        value = self.values[0] * float(np.clip(means, *_EXPONENTIAL_REACH))
        return self._number(max(value, _LEAST_SHAPE) if self.setting == "shape" else value)

    def _number(self, value: float) -> float:
        return int(value) if self.whole else float(value)


def _suit(distribution: str, values: list[Any]) -> bool:
    if distribution == "choice":
        return True
    if not all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return False
    if distribution == "exponential":
        return len(values) == 1 and values[0] > 0
    ordered = distribution == "dirichlet" or (len(values) == 2 and values[0] <= values[1])
    return ordered and (distribution == "uniform" or min(values) > 0)
