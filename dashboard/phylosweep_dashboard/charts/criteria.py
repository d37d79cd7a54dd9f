"""The spelling, order and colour of criteria."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import pandas as pd

# Okabe and Ito's colours, and then Paul Tol's: both sets are safe for colour-blind readers.
_STANDARD = {
    "aic": ("AIC", "#E69F00"),
    "aicc": ("AICc", "#D55E00"),
    "bic": ("BIC", "#0072B2"),
    "dt": ("DT", "#56B4E9"),
    "hlrt": ("hLRT", "#009E73"),
}
_COMPARING = {
    "partition_bic": ("Partition BIC", "#56B4E9"),
    "marginal_aic": ("Marginal AIC", "#009E73"),
    "cv": ("CV", "#CC79A7"),
    "cv_corrected": ("Corrected CV", "#AA4499"),
    "eic": ("EIC", "#999933"),
    "rekl": ("rEKL", "#888888"),
}
"""Those of `compare` analyses, which never share a chart with DT or the hLRT."""
_KNOWN = _STANDARD | _COMPARING
_OTHER_COLOURS = ("#CC79A7", "#999933", "#AA4499", "#44AA99", "#CC6677", "#888888", "#DDCC77")
_STANDARD_WORD = re.compile(rf"(?<![^\W_])({'|'.join(_STANDARD)})(?![^\W\d_])")


@dataclass(frozen=True)
class Criteria:
    """How to show each label. The standard criteria come first, then the user's own."""

    names: dict[str, str]
    colours: dict[str, str]

    @classmethod
    def of(cls, labels: Iterable[str]) -> Self:
        given = list(dict.fromkeys(labels))
        standard = {label: _KNOWN[label][1] for label in _KNOWN if label in given}
        others = [label for label in given if label not in standard]
        colours = standard | dict(zip(others, cycle(_OTHER_COLOURS)))
        names = {label: _spelled(label) for label in colours}
        if len(set(names.values())) < len(names):  # As with the labels "bic" and "BIC".
            names = {label: label for label in colours}
        return cls(names, colours)

    def ordered(self, labels: Iterable[str]) -> list[str]:
        present = set(labels)
        return [label for label in self.names if label in present]

    def dress(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows in order of `criterion`, with its `name` and `colour`."""
        places = {label: place for place, label in enumerate(self.names)}
        rows = rows.sort_values("criterion", key=lambda labels: labels.map(places), kind="stable")
        labels = rows["criterion"]
        return rows.assign(name=labels.map(self.names), colour=labels.map(self.colours))


def _spelled(label: str) -> str:
    if label in _KNOWN:
        return _KNOWN[label][0]
    return _STANDARD_WORD.sub(lambda word: _STANDARD[word[0]][0], label)
