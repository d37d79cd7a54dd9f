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
    "dirichlet": "[10, 10, 10, 10]",
    "choice": '["JC", "HKY"]',
}


@dataclass(frozen=True)
class Draw:
    distribution: str
    values: tuple[Any, ...]
    whole: bool
    """Whether the setting counts something, so that a drawn number is rounded."""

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
        whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        return cls(distribution, tuple(whole), setting in ("sites", "taxa"))

    def sample(self, rng: np.random.Generator) -> Any:
        if self.distribution == "choice":
            return self.values[rng.integers(len(self.values))]
        if self.distribution == "dirichlet":
            return np.maximum(rng.dirichlet(self.values), 1e-6).tolist()
        low, high = self.values[0], self.values[1] + self.whole
        if self.distribution == "uniform":
            value = rng.uniform(low, high)
        else:
            value = low * (high / low) ** rng.random()
        return int(value) if self.whole else float(value)

    def extremes(self) -> list[Any]:
        """Values that stand for all that can be drawn, to check before any work."""
        if self.distribution == "dirichlet":
            return [[value / sum(self.values) for value in self.values]]
        return list(self.values)


def _suit(distribution: str, values: list[Any]) -> bool:
    if distribution == "choice":
        return True
    if not all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return False
    ordered = distribution == "dirichlet" or (len(values) == 2 and values[0] <= values[1])
    return ordered and (distribution == "uniform" or min(values) > 0)
