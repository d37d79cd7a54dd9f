"""What `support` gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from phylosweep.api.tables import frame
from phylosweep_core.mcmc.posterior import Posterior
from phylosweep_store import rows
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.records import DatasetRecord, FitSetRecord
from phylosweep_store.support_records import SupportRecord

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class SupportResult:
    name: str
    dataset: DatasetRecord
    fit_set: FitSetRecord
    tree: str
    """The consensus, or the tree that was asked for, as Newick with support values."""
    shortest_trees: tuple[str, ...] = ()
    """Newick; only for parsimony. This and `posterior` come only with a new run on one locus."""
    posterior: Posterior | None = None
    written: tuple[Path, ...] = ()

    @property
    def record(self) -> SupportRecord:
        """The run's summary: its consensus, verdict and diagnostics, or its parsimony length."""
        assert self.fit_set.support
        return self.fit_set.support

    @property
    def splits(self) -> "pd.DataFrame":
        """`clade_support`: every split at 0.01 or more, the best supported first."""
        return frame(self.rows(), VIEW_COLUMNS["clade_support"])

    @property
    def converged(self) -> bool:
        return self.record.converged

    def rows(self) -> list[rows.Row]:
        return rows.clade_support(self.name, self.dataset, self.fit_set)

    def __repr__(self) -> str:
        shown = repr(self.splits[["support", "mcse", "taxa"]])
        return "\n".join(filter(None, [shown, self.record.verdict]))


@dataclass(frozen=True, eq=False)
class SupportResults:
    """Those of several loci."""

    loci: Sequence[SupportResult]
    failures: Mapping[str, str]
    """Why each locus that has no result failed, by name."""
    written: tuple[Path, ...]

    @property
    def trees(self) -> dict[str, str]:
        """Each locus's `tree`, by name."""
        return {each.name: each.tree for each in self.loci}

    @property
    def splits(self) -> "pd.DataFrame":
        """`clade_support`, locus by locus."""
        return frame(self.rows(), VIEW_COLUMNS["clade_support"])

    @property
    def converged(self) -> bool:
        return all(each.converged for each in self.loci)

    def rows(self) -> list[rows.Row]:
        return [row for each in self.loci for row in each.rows()]

    def __repr__(self) -> str:
        shown = repr(self.splits[["dataset", "support", "mcse", "taxa"]])
        return "\n".join([shown, *self.failures.values()])
