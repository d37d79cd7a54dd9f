"""The fits on each dataset, for finding the odd ones."""

from collections.abc import Iterator

from phylosweep_dashboard.blocks import Block, Figure, Heading, Table, columns, dataset_columns
from phylosweep_dashboard.charts.points import about, points
from phylosweep_dashboard.grid import Grid
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import comparison

_MOST = 1000


def blocks(part: Part) -> Iterator[Block]:
    rows = comparison.first_fits(part.store, part.study, part.filters, part.analysis, _MOST)
    if rows.empty:
        return
    yield Heading("Which datasets stand out?")
    fixed = rows["model"].where(rows["criterion"].isna())
    rows = Grid(part, None, None).of_models(rows.assign(fitted=rows["model"], model=fixed))
    extent = f"The first {_MOST:,} fits, by replicate; filter to see others." * (len(rows) == _MOST)
    if not (both := rows.dropna(subset=["bias", "branch_score"])).empty:
        both = both.assign(x=both["bias"], y=both["branch_score"], about=about(both))
        yield Figure(
            "fit_points",
            "Each fit",
            f"The mean of the horizontal values is the bias of AIC. {extent}",
            points(both, "rEKL minus AIC", "Branch score"),
            opens_datasets=True,
        )
    rows = rows.sort_values("branch_score", ascending=False, kind="stable")
    cells = {
        **dataset_columns(rows),
        "Criterion": rows["criterion"].map(part.criteria.names),
        "Model": rows["fitted"],
        "rEKL minus AIC": rows["bias"],
        "Branch score": rows["branch_score"],
        "RF distance": rows["rf_distance"],
        "Converged": rows["converged"].astype(bool),
        "Flags": rows["flags"],
    }
    yield Table(
        "fits",
        "Fits, the worst tree first",
        extent,
        columns(cells).dropna(axis="columns", how="all"),
        {"rEKL minus AIC": "%.1f", "Branch score": "%.4f"},
        list(rows["dataset_id"]),
    )
