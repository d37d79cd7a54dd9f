"""The main results of the analyses, in sentences computed from the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts import methods
from phylosweep_dashboard.grid import Grid
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import calibration, comparison, intervals, pooled
from phylosweep_store.statistics.calibration import band_verdicts
from phylosweep_store.statistics.heuristic import summarise_heuristic

_MOST_TIES_NAMED = 2


def _rates(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The highest first, each with its `figure`."""
    rows = intervals.of_rate(rows, column).sort_values(column, ascending=False, kind="stable")
    spec = figures.percent_spec(rows["n"])
    return rows.assign(figure=figures.column(rows, [column, "low", "high"], spec, "%"))


def _listed(rows: pd.DataFrame) -> str:
    return "; ".join(f"{name} in {x}" for name, x in zip(rows["name"], rows["figure"], strict=True))


def _leading(rows: pd.DataFrame, column: str, others: str) -> str:
    """The first row's `name`, with those of the rows that tie with it."""
    first, *tied = rows["name"][np.isclose(rows[column], rows[column].iloc[0])]
    if len(tied) > _MOST_TIES_NAMED:
        return f"{first} (tied with {len(tied)} other {others})"
    return f"{first} (tied with {'; '.join(tied)})" if tied else str(first)


def selection(part: Part) -> Iterator[str]:
    accuracy = part.criteria.dress(part.estimates(pooled.accuracy))
    if accuracy.empty:
        yield from _commonest_models(part)
    else:
        n, rates = figures.span(accuracy["n"]), _listed(_rates(accuracy, "accuracy"))
        yield f"Of {n} datasets, the true model was chosen by {rates}."
        verdicts = _rates(part.criteria.dress(part.estimates(pooled.verdicts)), "share")
        for verdict, words in (("too_rich", "rich"), ("too_simple", "simple")):
            rows = verdicts[(verdicts["verdict"] == verdict) & (verdicts["share"] > 0)]
            if not rows.empty:
                name, figure = _leading(rows, "share", "criteria"), rows["figure"].iloc[0]
                yield f"Too {words} a model was chosen most often by {name}, in {figure}."
    if not (pairs := part.estimates(pooled.agreement)).empty:
        yield from _agreement(part, _rates(pairs, "agreement"))


def _commonest_models(part: Part) -> Iterator[str]:
    shares = part.criteria.dress(part.estimates(pooled.models))
    for name, rows in shares.groupby("name", sort=False):
        rows = _rates(rows.assign(name=rows["selected_model"]), "share")
        model, top = _leading(rows, "share", "models"), rows.iloc[0]
        yield f"{name!s} chose {model} most often, for {top['figure']} of {top['n']:,} datasets."


def _agreement(part: Part, pairs: pd.DataFrame) -> Iterator[str]:
    pairs = pairs.assign(name=part.criteria.pairs(pairs))
    ends = {" most often,": pairs, " least often,": pairs[::-1]}
    if np.allclose(pairs["agreement"], pairs["agreement"].iloc[0]):
        ends = {"": pairs}
    for words, rows in ends.items():
        name, top = _leading(rows, "agreement", "pairs"), rows.iloc[0]
        yield f"{name} agreed{words} on {top['figure']} of {top['n']:,} datasets."


def fits(part: Part) -> Iterator[str]:
    grid = Grid(part, None, None)
    rows = grid.of_models(grid.estimates(comparison.BIAS))
    if not (rows := intervals.of_mean(rows[rows["measure"] == "bias"], "mean")).empty:
        worst = rows.iloc[rows["mean"].abs().argmax()]
        figure = figures.with_interval(worst["mean"], worst["low"], worst["high"], "z.1f")
        n_biased = ((rows["low"] > 0) | (rows["high"] < 0)).sum()
        yield (
            f"The interval for the bias of AIC excludes 0 for {n_biased} of {len(rows)} models. "
            f"The largest bias is that of {worst['name']}, {figure}, on {worst['n']:,} datasets."
        )
    rows = grid.of_models(grid.estimates(comparison.TREES))
    if not (rows := rows[rows["measure"] == "topology_recovery"]).empty:
        n = figures.span(rows["n"])
        yield f"Of {n} datasets, the true topology was found: {_listed(_rates(rows, 'mean'))}."


def heuristic(part: Part) -> Iterator[str]:
    rows = summarise_heuristic(part.store, part.study, part.filters)
    rows = part.criteria.dress(rows[rows["n"] > 0])
    same = figures.column(rows, ["same_model", "same_model_low", "same_model_high"], ".0f", "%")
    for row, figure in zip(rows.itertuples(), same, strict=True):
        yield (
            f"By {row.name}, the search {row.analysis} chose the same model as the exhaustive one "
            f"on {figure} of {row.n:,} datasets, with {row.heuristic_fits:.1f} fits in place of "
            f"{row.exhaustive_fits:.3g}."
        )


def support(part: Part) -> Iterator[str]:
    series = band_verdicts(part.store, part.study, part.filters)
    rows = series[series["converged"]]
    if not rows.empty:
        strong = ["n_95", "wrong_95", "wrong_95_low", "wrong_95_high"]
        scores = calibration.scores(part.store, part.study, part.filters)
        rows = rows.merge(scores[[*calibration.SERIES, *strong]], on=calibration.SERIES)
        wrong = figures.column(rows, strong[1:], figures.percent_spec(rows["n_95"]), "%")
        named = rows.assign(name=methods.names(rows), figure=wrong)
        for row in named.to_dict("records"):
            found = "showed no departure from calibration"
            if not row["inside"]:
                found = (
                    f"was not calibrated: of {row['n_bins']} bins, it was too high in "
                    f"{row['n_too_high']} and too low in {row['n_too_low']}"
                )
            said = f"Support from {row['name']} {found} "
            said += f"({row['n']:,} clades, by the {row['reference']})."
            if row["n_95"]:
                said += f"\nOf the {row['n_95']:,} with 95% support or more, "
                said += f"{row['figure']} were wrong."
            yield said
    if not series["converged"].all():
        yield "Runs that did not converge are left out here. The calibration page has them."
    if (rows["reference"] == "reference tree").any():
        yield (
            "The reference tree is itself an estimate, and subsamples overlap, so these verdicts "
            "are less sure than they look."
        )
