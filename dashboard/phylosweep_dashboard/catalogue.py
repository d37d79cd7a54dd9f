"""The pages and their sections. Nothing here or in a section needs Streamlit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from phylosweep_dashboard.blocks import Block, Figure, Table
from phylosweep_dashboard.kinds import KINDS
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
    """One of `Part.traits`, without which an analysis has nothing for it."""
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
    preset: str
    """A study that fills the page."""
    sections: tuple[Section, ...]
    one_analysis: bool = True
    """Whether it shows one analysis at a time."""

    @property
    def kinds(self) -> list[str]:
        """Those of the analyses that it shows."""
        if self.title == STUDIES.title:
            return list(KINDS)
        return [name for name, kind in KINDS.items() if kind.is_chosen and self.title in kind.pages]

    @property
    def script(self) -> Path:
        return Path(__file__).with_name("pages") / f"{self.title.lower()}.py"

    def studies(self, store: Store) -> list[str]:
        """Those that it has anything for, but for archives. The one that ran last is first."""
        rows, listed = outline.analyses(store), outline.study_list(store)
        suited = listed["study"].isin(rows["study"][rows["kind"].isin(self.kinds)])
        return list(listed["study"][suited & ~listed["archived"]])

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
        return [each for each in self.sections if each.needs in {None, *part.traits}]


STUDIES = Page(
    "Studies",
    "Studies",
    "luo2010",
    (
        Section("Loci", findings.with_loci, "loci", reported=False),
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
    "luo2010",
    (
        Section("Heuristic search", heuristic.blocks, "heuristic"),
        Section(
            "Does it matter?",
            disagreement.blocks,
            "disagreement",
            advice="No `disagreement` analysis has results for this analysis and these filters.",
        ),
        Section("Agreement", agreement.blocks, "criteria"),
        Section("Dissimilarity", dissimilarity.blocks, "criteria and factors"),
        Section("Loci", loci.blocks, "files"),
        Section("Accuracy", accuracy.blocks, "true model"),
        Section("By factor", by_factor.blocks, "true model"),
        Section("True and selected", confusion.blocks, "true model"),
        Section("Tests", significance.variance, "criteria and factors"),
        Section("Datasets", loci.simulated, "simulated"),
    ),
)
BIAS = Page(
    "Bias",
    "Bias in choosing and fitting models",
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
    "calibration",
    (
        Section("Reliability", calibration.blocks, "judged"),
        Section("Scores", calibration.scores, "judged"),
        Section("Wilcoxon tests", signed_ranks.blocks, "judged"),
        Section("Trees", materials.estimated_trees),
        Section("Method against method", support_trends.paired),
        Section("Taxa and characters", support_trends.sampled),
        Section("Convergence", diagnostics.blocks),
    ),
    one_analysis=False,
)
PAGES = (STUDIES, AGREEMENT, BIAS, CALIBRATION)
