"""Estimates and their intervals as text."""

import math

import pandas as pd


def with_interval(value: float, low: float, high: float, spec: str, unit: str = "") -> str:
    """As in "62% (55 to 69)". A `unit` of "%" multiplies by 100; what is unknown is left out."""
    if math.isnan(value):
        return ""
    scale = 100 if unit == "%" else 1
    text = f"{value * scale:{spec}}{unit}"
    if math.isnan(low) or math.isnan(high):
        return text
    return f"{text} ({low * scale:{spec}} to {high * scale:{spec}})"


def column(rows: pd.DataFrame, names: list[str], spec: str, unit: str = "") -> list[str]:
    """`with_interval` for each row, given the columns of the value and its two limits."""
    numbers = rows[names].to_numpy(float)
    return [with_interval(value, low, high, spec, unit) for value, low, high in numbers]


def percent_spec(sizes: "pd.Series[int]") -> str:
    """Tenths of a percent only where there are datasets enough to tell them apart."""
    return "z.1f" if sizes.max() >= 1000 else "z.0f"


def span(counts: "pd.Series[int]") -> str:
    """The one count, or the range where they differ."""
    least, most = int(counts.min()), int(counts.max())
    return f"{most:,}" if least == most else f"{least:,} to {most:,}"
