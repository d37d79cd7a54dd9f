"""The pages and their sections. Nothing here or in a section needs Streamlit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from phylosweep_dashboard.blocks import Block, Figure, Table
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections import (
    accuracy,
    adequacy,
    agreement,
    bias,
    by_factor,
    calibration,
    confusion,
    diagnostics,
    disagreement,
    dissimilarity,
    errors,
    estimation,
    findings,
    fits,
    fitted_models,
    heuristic,
    loci,
    materials,
    preferences,
    signed_ranks,
    significance,
    spread,
    studies,
    support_trends,
)
from phylosweep_store.database import Store
from phylosweep_store.queries import outline
from phylosweep_store.queries.frames import Remembering


@dataclass(frozen=True)
class Section:
    title: str
    source: Callable[[Part], Iterator[Block]]
    needs: str | None = None
    """One of `outline.traits`, without which an analysis has nothing for it."""
    reported: bool = True
    """Whether reports and notebooks have it too."""
    advice: str = "Remove a filter, or run the study again to finish its tasks."
    """For when it gives nothing."""

    def blocks(self, part: Part) -> Iterator[Block]:
        """A figure or table gets the SQL read since the one before it, or else that one's."""
        asked = part.store.asked
        asked.clear()
        sql: tuple[str, ...] = ()
        for block in self.source(part):
            if isinstance(block, Figure | Table):
                sql = tuple(dict.fromkeys(asked)) or sql
                asked.clear()
                block = replace(block, sql=block.sql or sql)
            yield block


@dataclass(frozen=True)
class Page:
    title: str
    heading: str
    kinds: tuple[str, ...]
    preset: str
    """A study that fills the page."""
    sections: tuple[Section, ...]
    one_analysis: bool = True
    """Whether it shows one analysis at a time."""

    @property
    def script(self) -> Path:
        return Path(__file__).with_name("pages") / f"{self.title.lower()}.py"

    def analyses(self, store: Store, study: str) -> list[str]:
        rows = outline.analyses(store)
        suited = (rows["study"] == study) & rows["kind"].isin(self.kinds)
        return list(rows["analysis"][suited].unique())

    def parts(
        self,
        store: Remembering,
        study: str,
        filters: Mapping[str, list[str]] | None = None,
        choices: Mapping[str, str] | None = None,
    ) -> list[Part]:
        """One for each analysis, or one for them all; none if the study has nothing for it."""
        names = self.analyses(store, study)
        apart: list[str | None] = [*names] if self.one_analysis or not names else [None]
        return [Part(store, study, filters or {}, name, dict(choices or {})) for name in apart]

    def sections_for(self, part: Part) -> list[Section]:
        traits = {None, *outline.traits(part.store, part.study, part.analysis)}
        return [each for each in self.sections if each.needs in traits]


_MORE_CRITERIA = "It needs two or more `criteria` in the study file."

STUDIES = Page(
    "Studies",
    "Studies",
    ("select", "compare", "fit", "adequacy", "support"),
    "luo2010",
    (
        Section("Loci", loci.overview, "loci", reported=False),
        Section("Findings", findings.blocks),
        Section("Design", studies.design),
        Section("Data", materials.data),
        Section("Failures", studies.failures),
        Section("Cost", studies.cost),
        Section("Provenance", studies.runs),
        Section("All studies", studies.others, reported=False),
    ),
    one_analysis=False,
)
AGREEMENT = Page(
    "Agreement",
    "Agreement between criteria",
    ("select",),
    "luo2010",
    (
        Section("Heuristic search", heuristic.blocks, "heuristic"),
        Section("Agreement", agreement.blocks, advice=_MORE_CRITERIA),
        Section("Dissimilarity", dissimilarity.blocks, advice=_MORE_CRITERIA),
        Section("Loci", loci.blocks, "files"),
        Section(
            "Does it matter?",
            disagreement.blocks,
            "disagreement",
            advice="No `disagreement` analysis has results for this analysis and these filters.",
        ),
        Section("Accuracy", accuracy.blocks, "true model"),
        Section("By factor", by_factor.blocks, "true model"),
        Section("True and selected", confusion.blocks, "true model"),
        Section("Tests", significance.variance),
        Section("Datasets", loci.simulated, "simulated"),
    ),
)
BIAS = Page(
    "Bias",
    "Bias in choosing and fitting models",
    ("compare", "fit", "select", "adequacy"),
    "liu2023",
    (
        Section("AIC and rEKL", bias.blocks, "compare"),
        Section("Models and BIC", fitted_models.blocks, "fits"),
        Section("Preferences", preferences.blocks, "compare"),
        Section("Trees", estimation.trees, "fits"),
        Section("Parameters", estimation.parameters, "fits"),
        Section("Percentiles", spread.blocks, "fits"),
        Section("Datasets", fits.blocks, "fits"),
        Section("Under- and overfitting", errors.blocks, "true model"),
        Section("Recoveries", significance.recoveries, "true model"),
        Section("Models chosen", errors.chosen, "select"),
        Section("Estimates", errors.estimates, "true model"),
        Section("Adequacy", adequacy.blocks, "adequacy"),
    ),
)
CALIBRATION = Page(
    "Calibration",
    "The calibration of clade support",
    ("support",),
    "calibration",
    (
        Section("Reliability", calibration.blocks),
        Section("Scores", calibration.scores),
        Section("Method against method", support_trends.paired),
        Section("Taxa and characters", support_trends.sampled),
        Section("Wilcoxon tests", signed_ranks.blocks),
        Section("Trees", materials.estimated_trees),
        Section("Convergence", diagnostics.blocks),
    ),
    one_analysis=False,
)
PAGES = (STUDIES, AGREEMENT, BIAS, CALIBRATION)
