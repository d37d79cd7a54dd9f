"""The support runs on one dataset, and each clade's support by every method."""

import json
from collections.abc import Iterator

import pandas as pd

from phylosweep_dashboard.blocks import (
    Block,
    Table,
    Text,
    Titled,
    columns,
    titled_table,
)
from phylosweep_dashboard.charts import methods
from phylosweep_dashboard.part import Part
from phylosweep_store.queries.one_dataset import Place, rows

_ERROR = "Error, %"
_RUNS: Titled = {
    "model": ("Model", None),
    "n_samples": ("Samples", "%d"),
    "parsimony_length": ("Parsimony length", "%d"),
    "consistency_index": ("Consistency index", "%.3f"),
    "retention_index": ("Retention index", "%.3f"),
    "cpu_seconds": ("CPU seconds", "%.1f"),
}
_DIAGNOSTICS: Titled = {
    "n_steps": ("Steps", "%d"),
    "asdsf": ("ASDSF", "%.4f"),
    "min_ess": ("Least ESS", "%.0f"),
    "max_rhat": ("Largest R-hat", "%.3f"),
    "max_split_error": ("Largest split error", "%.4f"),
}


def blocks(part: Part, place: Place) -> Iterator[Block]:
    wanted = f"analysis, method, converged, verdict, {', '.join([*_RUNS, *_DIAGNOSTICS])}"
    runs = rows(part.store, place, "support_runs", wanted, "analysis")
    runs["n_samples"] = runs["n_samples"].replace(0, None)  # A method may give only values.
    runs["name"] = methods.names(runs)
    yield titled_table("runs", "Runs", "", {"Method": runs["name"]}, runs, _RUNS)
    chains = runs[runs["n_steps"].notna()]
    if not chains.empty:
        caption = "ASDSF is the average standard deviation of split frequencies among the chains."
        leading = {"Method": chains["name"]}
        yield titled_table(
            "diagnostics", "MCMC diagnostics", caption, leading, chains, _DIAGNOSTICS
        )
        yield Text("\n".join(f"{x.analysis}. {x.verdict}" for x in chains.itertuples()))
    yield from _clades(part, place)


def _clades(part: Part, place: Place) -> Iterator[Block]:
    wanted = "analysis, method, taxa, clade_size, support, mcse, correct"
    found = rows(part.store, place, "clade_support", wanted, "support DESC, taxa, analysis")
    if found.empty:
        return
    found["name"] = methods.names(found)
    each = found.drop_duplicates("taxa").set_index("taxa")
    shares = 100 * found.pivot(index="taxa", columns="name", values="support").loc[each.index]
    shares = shares.sort_index(axis=1).add_suffix(", %")
    verdicts = [
        "Not scored" if pd.isna(x) else "Correct" if x else "Wrong" for x in each["correct"]
    ]
    cells = {
        "Verdict": verdicts if each["correct"].notna().any() else None,
        **{name: shares[name] for name in shares.columns},
        _ERROR: 100 * found["mcse"].astype(float).groupby(found["taxa"]).max().loc[each.index],
        "Size": each["clade_size"],
        "Taxa on the smaller side": [", ".join(json.loads(names)) for names in each.index],
    }
    caption = (
        "Every split with 1% support or more from any method; a blank is less. The error is the "
        "largest Monte Carlo standard error in the row."
    )
    formats = dict.fromkeys([*shares.columns, _ERROR], "%.1f")
    yield Table("clades", "Clades", caption, columns(cells), formats)
