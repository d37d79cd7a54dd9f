"""What one dataset is, and what was run on it."""

import re
from collections.abc import Iterator

import pandas as pd

from phylosweep_dashboard.blocks import Block, Note, Text
from phylosweep_dashboard.part import Part
from phylosweep_store.queries.one_dataset import Place, rows

_LONG_NUMBER = re.compile(r"(?<=[{,:])\d+\.\d{4,}(?:e-?\d+)?")


def facts(part: Part, place: Place) -> "pd.Series[str]":
    names = "n_taxa, n_sites, n_patterns, alphabet, true_model, generating_model, true_tree, source"
    found = rows(part.store, place, "study_datasets", f"{names}, checksum", "analysis")
    return found.iloc[0].dropna()


def failures(part: Part, place: Place) -> Iterator[Block]:
    failed = rows(part.store, place, "task_failures", "analysis, reason", "analysis")
    if not failed.empty:
        yield Note("Some analyses of this dataset failed.", "warning")
        yield Text("\n".join(f"{name}: {reason}" for name, reason in failed.to_numpy()))


def analyses(part: Part, place: Place, *kinds: str) -> dict[str, str]:
    """The kind of each one that has results; only those of `kinds`, if any are given."""
    tasks = rows(part.store, place, "study_tasks", "analysis, kind, fit_set_id", "analysis_id")
    done = tasks[tasks["fit_set_id"].notna()][["analysis", "kind"]].to_numpy()
    return {name: kind for name, kind in done if not kinds or kind in kinds}


def rounded(model: str) -> str:
    """A model string with its longer values cut to four significant digits."""
    return _LONG_NUMBER.sub(lambda number: f"{float(number[0]):.4g}", model)
