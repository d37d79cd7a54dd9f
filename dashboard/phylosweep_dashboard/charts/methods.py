"""The spelling and colour of support methods, and the names of their series."""

import pandas as pd

from phylosweep_dashboard.charts.colours import METHODS, completed
from phylosweep_store.spellings import method_name


def names(rows: pd.DataFrame, suffix: str = "") -> list[str]:
    """From `analysis`, `method` and, if it is there, `converged`; each may have a `suffix`."""
    converged = rows.get(f"converged{suffix}", [True] * len(rows))
    series = zip(rows[f"analysis{suffix}"], rows[f"method{suffix}"], converged, strict=True)
    return [_name(analysis, method) + ", unconverged" * (not ok) for analysis, method, ok in series]


def dress(rows: pd.DataFrame) -> pd.DataFrame:
    """With each series' `name` and `colour`, and a `label` that no other series has."""
    labels = names(rows)
    if "level" in rows:
        labels = [f"{name}, {level}" for name, level in zip(labels, rows["level"], strict=True)]
    if rows["reference"].nunique() > 1:
        labels = [f"{name}, {kind}" for name, kind in zip(labels, rows["reference"], strict=True)]
    series = [*zip(rows["analysis"], rows["method"], strict=True)]
    colours = _colours(set(series))
    return rows.assign(name=names(rows), label=labels, colour=[colours[each] for each in series])


def _colours(series: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A method's own colour goes to the analysis that is named after it, or else to the first."""
    unused: dict[str, str] = dict(METHODS)
    ordered = sorted(series, key=lambda each: (each[0] != each[1], each))
    return completed({each: unused.pop(each[1], None) for each in ordered}, METHODS.values())


def _name(analysis: str, method: str) -> str:
    return method_name(method) if analysis == method else f"{analysis} ({method_name(method)})"
