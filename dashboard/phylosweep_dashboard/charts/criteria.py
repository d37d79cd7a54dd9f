"""The spelling, order and colour of criteria."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from phylosweep_dashboard.charts.colours import CRITERIA, completed
from phylosweep_store.spellings import criterion_name


@dataclass(frozen=True)
class Criteria:
    """How to show each label. The standard criteria come first, then the user's own."""

    names: dict[str, str]
    colours: dict[str, str]

    @classmethod
    def of(cls, labels: Iterable[str]) -> Self:
        given = list(dict.fromkeys(labels))
        ordered = [*(label for label in CRITERIA if label in given), *given]
        colours = completed({label: CRITERIA.get(label) for label in ordered})
        names = {label: criterion_name(label) for label in colours}
        if len(set(names.values())) < len(names):  # As with the labels "bic" and "BIC".
            names = {label: label for label in colours}
        return cls(names, colours)

    def ordered(self, labels: Iterable[str]) -> list[str]:
        present = set(labels)
        return [label for label in self.names if label in present]

    def pairs(self, rows: pd.DataFrame) -> "pd.Series[str]":
        """As in "AIC and BIC", from `criterion_a` and `criterion_b`."""
        return rows["criterion_a"].map(self.names) + " and " + rows["criterion_b"].map(self.names)

    def dress(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows in order of `criterion`, with its `name` and `colour`."""
        places = {label: place for place, label in enumerate(self.names)}
        rows = rows.sort_values("criterion", key=lambda labels: labels.map(places), kind="stable")
        labels = rows["criterion"]
        return rows.assign(name=labels.map(self.names), colour=labels.map(self.colours))
