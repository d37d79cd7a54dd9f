"""The order and colour of the models of `fit` and `compare` analyses."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd

from phylosweep_dashboard.charts.criteria import Criteria

# Paul Tol's "bright" colours and then two of his "muted" ones, safe for colour-blind readers.
_COLOURS = ("#4477AA", "#66CCEE", "#AA3377", "#CCBB44", "#228833", "#EE6677", "#999999", "#882255")


def dress(rows: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """The rows in the order of `models`, which are the whole study's, with a `name` and `colour`.

    A row with no `model` is a chained fit, and takes after its `criterion`.
    """
    order = list(dict.fromkeys([*models, *rows["model"].dropna()]))
    colours = dict(zip(order, cycle(_COLOURS)))
    fixed = rows[rows["model"].notna()]
    fixed = fixed.sort_values("model", key=lambda names: names.map(order.index), kind="stable")
    fixed = fixed.assign(name=fixed["model"], colour=fixed["model"].map(colours))
    chained = rows[rows["model"].isna()]
    chained = Criteria.of(sorted(chained["criterion"])).dress(chained)
    chained = chained.assign(name=[f"Chosen by {name}" for name in chained["name"]])
    return pd.concat([fixed, chained])
