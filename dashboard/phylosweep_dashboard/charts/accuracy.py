"""Charts of the criteria against the true model, from the frames of the store's queries."""

import altair as alt
import pandas as pd

from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.charts.estimates import Measure, dots, panels
from phylosweep_store.queries import intervals

_CORRECT = Measure("True model chosen")
_VERDICTS = {"too_simple": "Too simple", "too_rich": "Too rich", "not_nested": "Not nested"}
_CATEGORIES = {"none": "Equal rates", "+I": "+I", "+G": "+G", "+I+G": "+I+G"}


def overall(accuracy: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    return dots(_rates(accuracy, "accuracy", criteria), _CORRECT)


def by_level(accuracy: pd.DataFrame, criteria: Criteria) -> alt.FacetChart:
    """A panel for each criterion and a row for each `level`, in the order given."""
    rows = _rates(accuracy.assign(place=pd.factorize(accuracy["level"])[0]), "accuracy", criteria)
    rows = rows.assign(panel=rows["name"], label=rows["level"]).sort_values("place", kind="stable")
    return panels(rows, _CORRECT, n_beside="label", written=rows["panel"].nunique() <= 3)


def precision(distinct: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    rows = criteria.dress(intervals.of_precision(distinct))
    rows = rows.assign(label=rows["name"], value=rows["distinct_models"])
    return dots(rows, Measure("Distinct models in a condition", percent=False, limits=None))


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
    rows = _in_panels(_rates(verdicts, "share", criteria), "verdict", _VERDICTS)
    return panels(rows, Measure("Share of datasets"), n_beside="label")


def recoveries(accuracy: pd.DataFrame, criteria: Criteria) -> alt.FacetChart:
    """Accuracy for each kind of rate variation in the true model."""
    rows = _in_panels(_rates(accuracy, "accuracy", criteria), "true_category", _CATEGORIES)
    return panels(rows, _CORRECT, n_beside="panel")


def _rates(rows: pd.DataFrame, column: str, criteria: Criteria) -> pd.DataFrame:
    rows = criteria.dress(intervals.of_rate(rows, column))
    return rows.assign(label=rows["name"], value=rows[column])


def _in_panels(rows: pd.DataFrame, column: str, titles: dict[str, str]) -> pd.DataFrame:
    return pd.concat(rows[rows[column] == key].assign(panel=title) for key, title in titles.items())
