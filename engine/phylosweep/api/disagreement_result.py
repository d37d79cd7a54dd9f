"""What `disagreement` gives back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from phylosweep.api.results import DatasetResult, Results
from phylosweep.api.tables import frame, share
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.disagreement_records import OUTCOMES, seriousness
from phylosweep_store.rows import Row

if TYPE_CHECKING:
    import pandas as pd

_VIEW = VIEW_COLUMNS["criterion_disagreements"]
COLUMNS = {"pairs": _VIEW, "loci": _VIEW, "summary": ("outcome", "n_loci", "n", "share", "mcse")}


@dataclass(frozen=True)
class Disagreements:
    selection: Results
    """What `select` gives for the same loci."""
    compared: Results

    @property
    def pairs(self) -> "pd.DataFrame":
        """`criterion_disagreements`: a row for each pair of criteria on each locus."""
        return self._frame("pairs")

    @property
    def loci(self) -> "pd.DataFrame":
        """Of each locus's `pairs`, the one that differs most."""
        return self._frame("loci")

    @property
    def summary(self) -> "pd.DataFrame":
        """The share of `loci` with each outcome, among all that have a result."""
        return self._frame("summary")

    @property
    def failures(self) -> Mapping[str, str]:
        """Why each locus that has no result failed, by name."""
        return self.compared.failures

    def rows(self, table: str) -> list[Row]:
        """One of the three tables, without pandas."""
        by_locus = map(pair_rows, self.compared.datasets)
        if table == "pairs":
            return [row for pairs in by_locus for row in pairs]
        loci = [max(pairs, key=seriousness) for pairs in by_locus]
        if table == "loci" or not loci:
            return loci
        counts, n = Counter(each["outcome"] for each in loci), len(loci)
        rows = ((name, counts[name], n, *share(counts[name], n)) for name in OUTCOMES)
        return [dict(zip(COLUMNS["summary"], row, strict=True)) for row in rows]

    def __repr__(self) -> str:
        lines = [f"{each['dataset']}: {OUTCOMES[each['outcome']]}" for each in self.rows("loci")]
        return "\n".join([*lines, *self.failures.values()])

    def _frame(self, table: str) -> "pd.DataFrame":
        return frame(self.rows(table), COLUMNS[table])


def pair_rows(locus: DatasetResult) -> list[Row]:
    return locus.rows("criterion_disagreements")
