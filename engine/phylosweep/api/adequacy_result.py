"""What `adequacy` gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from phylosweep.api.results import Results
from phylosweep.api.tables import frame, share
from phylosweep_store.adequacy_records import STATISTICS, verdict
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.rows import Row

if TYPE_CHECKING:
    import pandas as pd

RATE_COLUMNS = ("statistic", "n", "n_rejected", "rejection_rate", "mcse")


@dataclass(frozen=True)
class AdequacyResults:
    tested: Results

    @property
    def tests(self) -> "pd.DataFrame":
        """`model_adequacy`: a row for each statistic on each locus."""
        return frame(self.tested.rows("model_adequacy"), VIEW_COLUMNS["model_adequacy"])

    @property
    def rates(self) -> "pd.DataFrame":
        """For each `statistic`: `n` loci, `n_rejected`, `rejection_rate` and `mcse`."""
        return frame(self.rate_rows(), RATE_COLUMNS)

    @property
    def verdicts(self) -> dict[str, str]:
        """A sentence for each locus."""
        return {each.name: verdict(each.fit_set.adequacy) for each in self.tested.datasets}

    @property
    def failures(self) -> Mapping[str, str]:
        """Why each locus that has no result failed, by name."""
        return self.tested.failures

    def rate_rows(self) -> list[Row]:
        loci = self.tested.datasets
        tests, n = [test for each in loci for test in each.fit_set.adequacy], len(loci)
        counts = {s: sum(t.rejected for t in tests if t.statistic == s) for s in STATISTICS if n}
        return [
            dict(zip(RATE_COLUMNS, (name, n, count, *share(count, n)), strict=True))
            for name, count in counts.items()
        ]

    def __repr__(self) -> str:
        lines = [f"{name}: {sentence}" for name, sentence in self.verdicts.items()]
        return "\n".join([*lines, *self.failures.values()])
