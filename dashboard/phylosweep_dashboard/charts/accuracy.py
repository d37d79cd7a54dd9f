"""Charts of the criteria against the true model, from the frames of the store's queries."""

from dataclasses import replace

import altair as alt
import pandas as pd

from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, dots, panels
from phylosweep_dashboard.charts.trends import Layout, trends
from phylosweep_store.queries import intervals

CORRECT = Measure("True model chosen")
DISTINCT = Measure("Distinct models in a condition", percent=False, limits=None)
WRONG_CHOICES = {"too_simple": "Too simple", "too_rich": "Too rich", "not_nested": "Not nested"}
CATEGORIES = {"none": "Equal rates", "+I": "+I", "+G": "+G", "+I+G": "+I+G"}

_SHARE = Measure("Share of datasets", limits=None)
_AXES = {
    "true_category": "True model's rate variation",
    "true_parameters": "True model's free parameters",
    "rate_category": "Chosen model's rate variation",
    "n_model_parameters": "Chosen model's free parameters, branch lengths aside",
}


def overall(accuracy: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    return dots(_rates(accuracy, "accuracy", criteria), CORRECT)


def precision(distinct: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    rows = criteria.dress(intervals.of_precision(distinct))
    rows = rows.assign(label=rows["name"], value=rows["distinct_models"])
    return dots(rows, DISTINCT)


def differences(paired: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    """Each pair with the more accurate criterion first and in its colour, the widest gap on top."""
    ahead = paired["difference"] >= 0
    first, second = paired["criterion_a"], paired["criterion_b"]
    rows = paired.assign(
        criterion=first.where(ahead, second),
        other=second.where(ahead, first).map(criteria.names),
        difference=paired["difference"].abs(),
    )
    rows = criteria.dress(intervals.of_difference(rows))
    rows = rows.assign(label=rows["name"] + " minus " + rows["other"], value=rows["difference"])
    rows = rows.sort_values("value", ascending=False, kind="stable")
    return dots(
        rows, Measure("Difference in accuracy, percentage points", limits=None), mark_zero=True
    )


def wrong_choices(verdicts: pd.DataFrame, criteria: Criteria) -> alt.FacetChart:
    rows = _in_panels(_rates(verdicts, "share", criteria), "verdict", WRONG_CHOICES)
    return panels(rows, Measure("Share of datasets"), n_beside="label")


def wrong_by_truth(verdicts: pd.DataFrame, of: str, criteria: Criteria) -> alt.FacetChart:
    """The wrong choices across a property `of` the true model."""
    rows = _in_panels(_rates(verdicts, "share", criteria), "verdict", WRONG_CHOICES)
    return _across(rows, rows[of], of, list(WRONG_CHOICES.values()))


def choices(shares: pd.DataFrame, of: str, criteria: Criteria) -> alt.FacetChart:
    """How the choices divide among the values `of` a property, beside the true models."""
    shares = shares.rename(columns={"value": "place"})
    rows = _rates(shares, "share", criteria)
    truth = (
        shares.dropna(subset="true_share").sort_values("n").drop_duplicates("place", keep="last")
    )
    truth = truth.assign(name="True models", colour=NEUTRAL, value=truth["true_share"])
    rows = pd.concat([rows, truth]).assign(panel="")
    return _across(rows, rows["place"], of, [""])


def _across(
    rows: pd.DataFrame, places: "pd.Series[str]", of: str, titles: list[str]
) -> alt.FacetChart:
    names = CATEGORIES if "category" in of else {x: f"{x:g}" for x in sorted(set(places))}
    if len(titles) > 1 and "category" in of:  # Short enough to lie flat in three panels.
        names = names | {"none": "None"}
    layout = Layout(_AXES[of], list(names.values()), titles, joined="category" not in of)
    if layout.joined:
        layout = replace(layout, n_across=1, height=190 if len(titles) == 1 else 110)
    return trends(rows.assign(level=[names[place] for place in places]), _SHARE, layout)


def recoveries(accuracy: pd.DataFrame, criteria: Criteria) -> alt.FacetChart:
    """Accuracy for each kind of rate variation in the true model."""
    rows = _in_panels(_rates(accuracy, "accuracy", criteria), "true_category", CATEGORIES)
    return panels(rows, CORRECT, n_beside="panel")


def _rates(rows: pd.DataFrame, column: str, criteria: Criteria) -> pd.DataFrame:
    rows = criteria.dress(intervals.of_rate(rows, column))
    return rows.assign(label=rows["name"], value=rows[column])


def _in_panels(rows: pd.DataFrame, column: str, titles: dict[str, str]) -> pd.DataFrame:
    return pd.concat(rows[rows[column] == key].assign(panel=title) for key, title in titles.items())
