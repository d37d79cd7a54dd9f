"""Whether the criteria's different choices change the tree, over a study's datasets."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.blocks import Block, Figure, Heading, Note, columns, dataset_columns
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, dots, panels
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections import disagreement_trees
from phylosweep_store.disagreement_records import OUTCOMES
from phylosweep_store.queries import disagreement, intervals
from phylosweep_store.queries.one_dataset import Place

_MOST = 500
_MEASURES = {
    "models": "Models differ",
    "topologies": "Topologies differ",
    "supported": "Supported splits differ",
}


def blocks(part: Part) -> Iterator[Block]:
    names = disagreement.built_on(part.store, part.study, part.filters, part.analysis)
    if not names:
        return
    yield Heading("Does the disagreement matter?")
    name = yield from part.choose("comparison", "Analysis", names)
    part = replace(part, analysis=name)
    shares = _shares(part)
    yield Figure(
        "outcomes",
        "What the choice of criterion does to the tree",
        "Each dataset counts once, by the pair of criteria whose trees differ most. Those on which "
        "the criteria agree are in n, and failed tasks are not.",
        dots(shares, Measure("Share of datasets")),
    )
    if n := shares["n_unconverged"].max():
        yield Note(f"On {n:,} of these datasets a fit did not converge.", "warning")
    if not (pairs := part.estimates(disagreement.by_pair)).empty:
        yield _by_pair(part, pairs)
    worst = disagreement.most_serious(part.store, part.study, part.filters, name, _MOST)
    if worst.empty:
        return
    caption = f"The pair that differs most on each dataset, for at most {_MOST} datasets."
    leading = dataset_columns(worst)
    table = disagreement_trees.table(part, worst, leading, "disagreements", caption)
    yield replace(table, dataset_ids=list(worst["dataset_id"]))
    labels = columns(leading).astype(str).agg(", ".join, axis="columns").tolist()
    label = yield from part.choose("disputed", "Dataset", labels)
    row = worst.iloc[labels.index(label)]
    place = Place(
        part.study, row["condition"], row["dataset"], int(row["replicate"]), int(row["dataset_id"])
    )
    yield from disagreement_trees.facing(part, disagreement_trees.pairs_on(part, place, name))


def findings(part: Part) -> Iterator[str]:
    if not (shares := _shares(part)).empty:
        written = figures.column(
            shares, ["value", "low", "high"], figures.percent_spec(shares["n"]), "%"
        )
        said = "; ".join(
            f"{x.lower()} in {y}" for x, y in zip(shares["label"], written, strict=True)
        )
        yield f"The criteria's choices on {shares['n'].max():,} datasets gave: {said}."


def _shares(part: Part) -> pd.DataFrame:
    rows = intervals.of_rate(part.estimates(disagreement.outcomes), "share")
    return rows.assign(label=rows["outcome"].map(OUTCOMES), value=rows["share"], colour=NEUTRAL)


def _by_pair(part: Part, rows: pd.DataFrame) -> Figure:
    rows = intervals.of_rate(rows, "mean").assign(
        label=part.criteria.pairs(rows),
        panel=rows["measure"].map(_MEASURES),
        value=rows["mean"],
        colour=NEUTRAL,
    )
    return Figure(
        "disagreement_pairs",
        "By pair of criteria",
        "Shares of the datasets on which both criteria made a choice, with 95% intervals.",
        panels(rows, Measure("Share of datasets"), n_beside="label"),
    )
