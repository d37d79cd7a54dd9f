"""The kinds of analysis, and what the pages and the report make of each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from phylosweep_dashboard.blocks import Block
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.report import analyses
from phylosweep_dashboard.sections import (
    adequacy,
    averages,
    dataset_fits,
    dataset_support,
    disagreement,
    disagreement_trees,
    headlines,
)
from phylosweep_store.database import Store
from phylosweep_store.queries import outline
from phylosweep_store.queries.one_dataset import Place

DatasetSource = Callable[[Part, Place], Iterator[Block]]


@dataclass(frozen=True)
class Kind:
    question: str
    """For a study that has no description."""
    pages: tuple[str, ...]
    """The titles of those that have its results."""
    dataset_tabs: Mapping[str, DatasetSource]
    methods: Callable[[pd.DataFrame], Iterator[str]]
    findings: Callable[[Part], Iterator[str]] | None
    """None if a study's analyses of this kind are told together."""
    tab: str | None = None
    """The one that has all its results, if one does."""
    is_chosen: bool = True
    """Whether its pages offer it as an analysis, and not as a tab of the one that it builds on."""


# A kind comes after those that it can build on, and a study is known by its last.
KINDS = {
    "fit": Kind(
        "What do the fitted models estimate?",
        ("Bias",),
        {"Fits": dataset_fits.blocks},
        analyses.fitting,
        headlines.fits,
    ),
    "select": Kind(
        "Which model does each criterion choose?",
        ("Agreement", "Bias"),
        {"Fits": dataset_fits.blocks, "Averages": averages.blocks},
        partial(analyses.fitting, verb="selected"),
        headlines.selection,
    ),
    "compare": Kind(
        "Which of the models do the criteria prefer?",
        ("Bias",),
        {"Fits": dataset_fits.blocks},
        analyses.fitting,
        headlines.fits,
    ),
    "disagreement": Kind(
        "Does the choice of criterion change the tree?",
        ("Agreement",),
        {"Disagreement": disagreement_trees.blocks},
        analyses.disagreement,
        disagreement.findings,
        tab="Does it matter?",
        is_chosen=False,
    ),
    "adequacy": Kind(
        "Could the model have made the data?",
        ("Bias",),
        {"Adequacy": adequacy.of_dataset},
        analyses.adequacy,
        adequacy.findings,
        tab="Adequacy",
    ),
    "support": Kind(
        "How well are the clades supported?",
        ("Calibration",),
        {"Support": dataset_support.blocks},
        analyses.support,
        None,
    ),
}


def kinds_of(store: Store, study: str) -> list[Kind]:
    rows = outline.analyses(store)
    own = set(rows["kind"][rows["study"] == study])
    return [kind for name, kind in KINDS.items() if name in own]


def question(store: Store, study: str) -> str:
    """The study's description, or else the question of the kind that it is known by."""
    description = outline.study_list(store).set_index("study")["description"][study]
    return description or next((kind.question for kind in kinds_of(store, study)[::-1]), "")
