"""`demo`: a small slice of the four papers' studies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from phylosweep.study.design import Filters
from phylosweep.study.loading import load_study
from phylosweep.study.presets import preset_path
from phylosweep.sweep.runner import run_study
from phylosweep.sweep.summary import RunSummary
from phylosweep.sweep.workers import Workers
from phylosweep_store.database import open_writer
from phylosweep_store.location import Location


@dataclass(frozen=True)
class Slice:
    preset: str
    replicates: int
    only: Filters
    tables: tuple[str, ...]
    """The tables of `summary` that answer the study's question."""
    by: str | None = None
    shown: Filters | None = None
    """The levels that those tables are of, if not all."""
    tests: bool = False
    """Whether significance tests are among the tables."""
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Smaller settings, where even one of the preset's datasets would take too long."""

    @property
    def study(self) -> str:
        """A name of its own, so that the demo never touches a study of the user's."""
        return f"demo-{self.preset}"


_BRIEF_MCMC = {"split_error": 0.05, "ess": 30, "budget": 0.35}

SLICES = (
    Slice("luo2010", 4, {"simulation": ["I-2", "I-4"]}, ("accuracy", "agreement")),
    Slice("luo2010-hlrt", 4, {"simulation": ["I-2"]}, ("recoveries",)),
    Slice("luo2010-codon", 1, {"theta": ["0.4"]}, ("agreement",)),
    Slice("lefort2017", 10, {}, ("heuristic",), by="alphabet"),
    Slice(
        "liu2023",
        10,
        {"mispartitioned": ["0", "0.25", "0.5"]},
        ("aic_bias",),
        by="condition",
        shown={"mispartitioned": ["0"]},
    ),
    Slice(
        "simmons2004",
        3,
        {"guide": ["parsimony"], "order": ["B"]},
        ("support_runs", "support_scores", "against_ideal", "between_methods"),
        tests=True,
        changes={
            "data": {
                "max_taxa": 20,
                "max_sites": 4000,
                "starting_taxa": 8,
                "starting_sites": 400,
                "min_clade_size": 3,
                "max_runs": 2,
                "guides": {"bayesian": _BRIEF_MCMC},
            },
            "analyses": {"parsimony": {"replicates": 200}, "bayesian": _BRIEF_MCMC},
        },
    ),
    Slice(
        "calibration",
        5,
        {},
        ("support_runs", "calibration_band", "support_scores"),
        changes={
            "data": {"taxa": 8},
            "analyses": {
                "true_model": _BRIEF_MCMC,
                "too_simple": _BRIEF_MCMC,
                "jackknife": {"replicates": 200},
            },
        },
    ),
)


def demo(
    *, db: Location = None, workers: int | None = None, progress: bool = False
) -> list[RunSummary]:
    """Run the slices. A later run of a whole preset in the same store reuses what it can."""
    summaries = []
    with Workers(workers) as pool, open_writer(db) as store:
        for each in reversed(SLICES):  # The dashboard opens on the study that ran last.
            overrides = {"name": each.study, "replicates": each.replicates, **each.changes}
            study = load_study(preset_path(each.preset), overrides)
            study = replace(study, conditions=study.matching(each.only))
            summaries.append(run_study(study, study.conditions, store, pool, progress))
    return summaries[::-1]
