"""The trees that the criteria's different choices give for one dataset."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from phylosweep_core.trees.splits import splits
from phylosweep_dashboard.blocks import Block, Figure, Note, Table, columns
from phylosweep_dashboard.charts import trees
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections.dataset import analyses
from phylosweep_dashboard.sections.dataset_trees import MOST_TAXA
from phylosweep_dashboard.supplied import engine
from phylosweep_store.disagreement_records import (
    OUTCOMES,
    SUPPORT_NAMES,
    elsewhere,
    seriousness,
)
from phylosweep_store.queries.one_dataset import Place, rows
from phylosweep_store.sides import smaller_side

_NUMBERS = {
    "rf_distance": ("RF distance", "%d"),
    "n_supported": ("Both support", "%d"),
    "n_supported_only_a": ("Only a", "%d"),
    "n_supported_only_b": ("Only b", "%d"),
    "n_conflicts": ("In conflict", "%d"),
    "support_change": ("Largest change", "%+.2f"),
    "support_change_mcse": ("Its error", "%.3f"),
    "branch_score": ("Branch score", "%.4f"),
    "tree_length_a": ("Length a", "%.3f"),
    "tree_length_b": ("Length b", "%.3f"),
}
_NAME_OR_SUPPORT = re.compile(r"('[^']*')|\)([^:,;)]+):[^,)]+")


def blocks(part: Part, place: Place) -> Iterator[Block]:
    names = list(analyses(part, place, "disagreement"))
    analysis = yield from part.choose("comparison", "Analysis", names)
    pairs = pairs_on(part, place, analysis)
    if pairs.empty:
        yield Note("No two criteria chose different models for this dataset.", "info")
        return
    yield table(part, pairs, {}, "pairs", "Each pair of criteria that chose differently.")
    yield from facing(part, pairs)


def pairs_on(part: Part, place: Place, analysis: str) -> pd.DataFrame:
    """Those with two trees, the most serious first."""
    order = "criterion_a, criterion_b"
    found = rows(part.store, place, "criterion_disagreements", "*", order, analysis)
    pairs = found.dropna(subset="tree_a").to_dict("records")
    return pd.DataFrame(sorted(pairs, key=seriousness, reverse=True))


def table(
    part: Part, pairs: pd.DataFrame, leading: Mapping[str, object], name: str, caption: str
) -> Table:
    cells = {
        **leading,
        "Verdict": pairs["outcome"].map(OUTCOMES),
        **{f"Choice {x}": [_title(part, row, x) for row in pairs.to_dict("records")] for x in "ab"},
        **{title: pairs[column].astype(float) for column, (title, _) in _NUMBERS.items()},
        "Converged": None if pairs["converged"].all() else pairs["converged"].astype(bool),
    }
    caption += " The counts are of supported splits, and the change is in support, from a to b."
    return Table(name, "How the trees differ", caption, columns(cells), dict(_NUMBERS.values()))


def facing(part: Part, pairs: pd.DataFrame) -> Iterator[Block]:
    """The two trees of one of a dataset's pairs, and the splits that only one supports."""
    options: dict[frozenset[str], dict[Any, Any]] = {}
    for row in pairs.to_dict("records"):
        options.setdefault(frozenset((row["model_a"], row["model_b"])), row)
    named = {f"{x['model_a']} and {x['model_b']}": x for x in options.values()}
    pair = named[(yield from part.choose("models", "Models", list(named)))]
    if pair["n_taxa"] > MOST_TAXA:
        yield Note(f"Trees of over {MOST_TAXA:,} taxa are not drawn.", "info")
    else:
        caption = (
            f"Each model's ML tree, unrooted, without branches of no length. Numbers are "
            f"{SUPPORT_NAMES[pair['support_method']]} support in percent, rounded down, from "
            f"{pair['n_samples']:,} resamples that the models share. A split is supported at "
            f"{100 * pair['threshold']:g}% or more."
        )
        shown = trees.Pair.of(*(_shown(_title(part, pair, x), pair[f"tree_{x}"]) for x in "ab"))
        chart = trees.facing(shown, to_scale=False)
        yield Figure("disputed_trees", OUTCOMES[pair["outcome"]], caption, chart)
    if differing := json.loads(pair["differing_splits"]):
        percents = {"Left, %": "support_a", "Right, %": "support_b", "Error, %": "mcse"}
        cells = {
            "Supported by": [pair[f"model_{each['supported_in']}"] for each in differing],
            **{title: [100 * each[x] for each in differing] for title, x in percents.items()},
            "In the other tree": list(map(elsewhere, differing)),
            "Taxa on the smaller side": [", ".join(each["taxa"]) for each in differing],
        }
        yield Table(
            "disputed_splits",
            "Splits that only one model supports",
            "The error is the Monte Carlo standard error of the difference.",
            columns(cells),
            dict.fromkeys(percents, "%.1f"),
        )


def _title(part: Part, pair: Mapping[Any, Any], side: str) -> str:
    return f"{part.criteria.names[pair[f'criterion_{side}']]}: {pair[f'model_{side}']}"


def _shown(title: str, newick: str) -> trees.Shown:
    """The parser drops labels, so the support is read from a copy that has it for lengths."""
    parse = engine().parse_tree
    labelled = parse(_NAME_OR_SUPPORT.sub(lambda x: x[1] or f"):{x[2]}", newick))
    inner = [*zip(splits(labelled), labelled.branch_lengths.tolist(), strict=True)]
    support = {
        frozenset(labelled.taxa[tip] for tip in smaller_side(split, labelled.n_taxa)): value
        for split, value in inner[labelled.n_taxa :]
    }
    return trees.Shown(title, parse(newick), support)
