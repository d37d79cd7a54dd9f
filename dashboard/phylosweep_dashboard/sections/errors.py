"""How the criteria's choices, and the estimates that follow, differ from the truth."""

from collections.abc import Iterator
from dataclasses import replace

from phylosweep_dashboard.blocks import Block, Figure, Heading, Note
from phylosweep_dashboard.charts import accuracy as charts
from phylosweep_dashboard.charts.estimates import Measure
from phylosweep_dashboard.charts.trends import trends
from phylosweep_dashboard.grid import choose_grid
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import chosen_fits, intervals, pooled, progress
from phylosweep_store.queries.scope import conditions

_MOST_TASKS = 2000

_TOPICS = {
    "tree_length": (
        "Branch lengths",
        "The sum of the estimated branch lengths against the true sum. Below 0 it is too short.",
        Measure("Error in tree length", limits=None),
    ),
    "inverse_shape": (
        "Rate variation",
        "The variance of the gamma rates, 1 / shape, less the truth. It is 0 without +G.",
        Measure.plain("Error in 1 / shape", "z.3g"),
    ),
    "p_inv": (
        "Invariable sites",
        "The estimated proportion less the truth. It is 0 without +I.",
        Measure.plain("Error in proportion", "z.3g"),
    ),
    "frequencies": (
        "Base frequencies",
        "Over the four bases.",
        Measure.plain("Mean absolute error", "z.3g"),
    ),
}


def blocks(part: Part) -> Iterator[Block]:
    verdicts = part.estimates(pooled.verdicts)
    if verdicts.empty:
        return
    yield Heading("Do the criteria choose too little, or too much?")
    yield Figure(
        "wrong_choices",
        "Under- and overfitting",
        "The chosen model is nested in the true one (too simple), contains it (too rich), "
        "or neither. Bars are 95% intervals.",
        charts.wrong_choices(verdicts, part.criteria),
    )
    for of, words in (("true_category", "rate variation"), ("true_parameters", "free parameters")):
        yield Figure(
            f"wrong_by_{of}",
            f"By the true model's {words}",
            "",
            charts.wrong_by_truth(
                part.estimates(pooled.verdicts_by_truth, of=of), of, part.criteria
            ),
        )


def chosen(part: Part) -> Iterator[Block]:
    yield Heading("What kinds of model does each criterion prefer?")
    for of, title in (("rate_category", "Rate variation"), ("n_model_parameters", "Parameters")):
        if (rows := part.estimates(pooled.choices, of=of)).empty:
            return
        caption = "Share of each criterion's choices, with its 95% interval."
        if rows["true_share"].notna().any():
            caption += " The true models' own shares are in grey; the design fixes them."
        yield Figure(f"chosen_{of}", title, caption, charts.choices(rows, of, part.criteria))
    if not (rows := part.estimates(pooled.recoveries)).empty:
        yield Figure(
            "recoveries",
            "Correct recoveries by rate category",
            "By the true model's rate variation among sites.",
            charts.recoveries(rows, part.criteria),
        )


def estimates(part: Part) -> Iterator[Block]:
    yield Heading("How good are the chosen model's estimates?")
    grid = yield from choose_grid(part, in_panels=False)
    amounts = _amounts(part)
    amount = yield from part.choose("replicates", "Replicates", list(amounts))
    rows = grid.of(chosen_fits.errors, replicates=amounts[amount])
    if (rows := part.criteria.dress(rows[rows["n"] > 0])).empty:
        yield Note("The true values are not known here.")
    extent = "Bars are 95% intervals."
    if first := amounts[amount]:
        extent += f" Only the first {first:,} replicates of each condition are used."
    for name, (title, caption, measure) in _TOPICS.items():
        if not (its := rows[rows["measure"] == name]).empty:
            its = intervals.of_mean(its, "mean").assign(value=its["mean"])
            chart = trends(
                its, measure, replace(grid.layout, height=170, joined=False), mark_zero=True
            )
            yield Figure(f"error_{name}", title, f"{caption} {extent}", chart)


def _amounts(part: Part) -> dict[str, int | None]:
    """Finding each chosen fit is slow, so a large study opens on its first replicates."""
    if progress.task_counts(part.store, part.study)["done"] <= _MOST_TASKS:
        return {"All": None}
    first = max(_MOST_TASKS // len(conditions(part.store, part.study, None, None)), 2)
    return {f"The first {first}": first, "All": None}
