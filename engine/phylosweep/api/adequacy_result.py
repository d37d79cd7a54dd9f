"""What `adequacy` gives back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from phylosweep.api.results import DatasetResult
from phylosweep_store.adequacy_records import STATISTICS, verdict
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.rows import Row

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class AdequacyResults:
    datasets: Sequence[DatasetResult] = field(repr=False)
    failures: Mapping[str, str]
    """Why each locus that has no result failed, by name."""

    @property
    def tests(self) -> "pd.DataFrame":
        """`model_adequacy`: a row for each statistic on each locus."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=list(VIEW_COLUMNS["model_adequacy"]))

    @property
    def rates(self) -> "pd.DataFrame":
        """For each `statistic`: `n` loci, `n_rejected`, `rejection_rate` and `mcse`."""
        import pandas as pd

        return pd.DataFrame(self.rate_rows())

    @property
    def verdicts(self) -> dict[str, str]:
        """A sentence for each locus."""
        return {each.name: verdict(each.fit_set.adequacy) for each in self.datasets}

    def rows(self) -> list[Row]:
        merged = (
            vars(each.dataset) | vars(test) | {"dataset": each.name}
            for each in self.datasets
            for test in each.fit_set.adequacy
        )
        return [{name: row.get(name) for name in VIEW_COLUMNS["model_adequacy"]} for row in merged]

    def rate_rows(self) -> list[Row]:
        tests, n = [t for each in self.datasets for t in each.fit_set.adequacy], len(self.datasets)
        counts = {s: sum(t.rejected for t in tests if t.statistic == s) for s in STATISTICS if n}
        return [
            {"statistic": name, "n": n, "n_rejected": count, "rejection_rate": count / n}
            | {"mcse": math.sqrt(count * (n - count) / n**3)}
            for name, count in counts.items()
        ]

    def __repr__(self) -> str:
        lines = [f"{name}: {sentence}" for name, sentence in self.verdicts.items()]
        return "\n".join([*lines, *self.failures.values()])
