"""Whether the tested models could have made the data."""

from collections.abc import Iterator
from dataclasses import fields

import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.blocks import (
    Block,
    Figure,
    Heading,
    Note,
    Table,
    Text,
    columns,
    dataset_columns,
)
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, dots, panels
from phylosweep_dashboard.part import Part
from phylosweep_store.adequacy_records import LEVEL, STATISTICS, AdequacyRecord, verdict
from phylosweep_store.queries import adequacy, intervals, one_dataset

_MOST_LISTED = 500
_MOST_PANELS = 24
_REJECTED = Measure("Model rejected")
_NAMES = {name: name.capitalize() for name in STATISTICS}
_MEANINGS = (
    "Multinomial is Goldman's statistic of fit, patterns counts the distinct columns, and "
    "composition compares the taxa. Overall allows for making the three tests."
)


def blocks(part: Part) -> Iterator[Block]:
    yield Heading("Could the model have made the data?")
    factors = [name for name, levels in part.factors.items() if len(levels) <= _MOST_PANELS]
    by = (yield from part.choose("panels", "Panels", factors)) if factors else None
    rates = part.rows(adequacy.rates, by=by)
    if (rows := _drawn(rates)).empty:
        return
    if by:
        rows = rows.assign(panel=f"{by} = " + rows["level"].fillna("(none)"))
    yield Figure(
        "adequacy",
        "How often the model was rejected",
        f"At P ≤ {LEVEL}, so a true model is rejected about {LEVEL:.0%} of the time. Bars are 95% "
        f"intervals. {_MEANINGS}",
        panels(rows, _REJECTED, n_beside="panel") if by else dots(rows, _REJECTED),
    )
    yield from (Note(each, "warning") for each in _caveats(rates))
    yield _datasets(part)


def findings(part: Part) -> Iterator[str]:
    rates = part.rows(adequacy.rates)
    if not (rows := _drawn(rates)).empty:
        overall, *others = _REJECTED.written(rows)
        each = "; ".join(f"{x} in {rate}" for x, rate in zip(STATISTICS[1:], others, strict=True))
        yield (
            f"Of {figures.span(rows['n'])} datasets tested at the {LEVEL:.0%} level, the model was "
            f"rejected in {overall}. By statistic: {each}."
        )
        yield from _caveats(rates)


def of_dataset(part: Part, place: one_dataset.Place) -> Iterator[Block]:
    names = [each.name for each in fields(AdequacyRecord)]
    wanted = f"analysis, {', '.join(names)}"
    rows = one_dataset.rows(part.store, place, "model_adequacy", wanted, "analysis")
    rows = rows.sort_values(["analysis", "statistic"], key=_in_order)
    for analysis, own in rows.groupby("analysis"):
        tests = [AdequacyRecord(**{x: row[x] for x in names}) for _, row in own.iterrows()]
        yield Text(f"{analysis}: " * (rows["analysis"].nunique() > 1) + verdict(tests))
    measured = rows[["observed", "expected", "sd"]].where(rows["statistic"] != "overall")
    cells = {
        "Analysis": rows["analysis"] if rows["analysis"].nunique() > 1 else None,
        "Model": rows["model"],
        "Statistic": rows["statistic"].map(_NAMES),
        "Observed": measured["observed"],
        "Expected": measured["expected"],
        "SD": measured["sd"],
        "P": rows["p_value"],
        "Error of P": rows["mcse"],
        "Samples": rows["n_samples"],
    }
    formats = dict.fromkeys(["Observed", "Expected", "SD"], "%.1f")
    yield Table(
        "adequacy",
        "The data beside samples from the fitted model",
        _MEANINGS,
        columns(cells),
        formats | {"P": _p_format(rows[["p_value"]]), "Error of P": "%.3f"},
    )


def _p_format(p_values: pd.DataFrame) -> str:
    """The places that the least needs, so that they all line up."""
    return "%.5f" if (p_values.astype(float) < 0.001).any(axis=None) else "%.3f"


def _in_order(column: "pd.Series[str]") -> "pd.Series[str] | pd.Series[int]":
    return column.map(STATISTICS.index) if column.name == "statistic" else column


def _drawn(rates: pd.DataFrame) -> pd.DataFrame:
    rows = intervals.of_rate(rates[rates["n"] > 0], "rejection_rate")
    labels = rows["statistic"].map(_NAMES)
    return rows.assign(label=labels, value=rows["rejection_rate"], colour=NEUTRAL)


def _caveats(rates: pd.DataFrame) -> Iterator[str]:
    counts = rates[rates["statistic"] == "overall"][["n_failed", "n_unconverged"]].sum()
    if counts["n_failed"]:
        yield f"Tests that failed, and are left out: {counts['n_failed']:,}."
    if counts["n_unconverged"]:
        yield f"Tests with an unconverged fit, which are counted: {counts['n_unconverged']:,}."


def _datasets(part: Part) -> Table:
    rows = adequacy.worst(part.store, part.study, part.filters, part.analysis, _MOST_LISTED)
    cells = {
        **dataset_columns(rows),
        "Taxa": rows["n_taxa"],
        "Sites": rows["n_sites"],
        "Model": rows["model"],
        **{title: rows[name] for name, title in _NAMES.items()},
        "Converged": None if rows["converged"].all() else rows["converged"].astype(bool),
    }
    caption = (
        f"The lowest first, and at most {_MOST_LISTED}. The view `model_adequacy` has them all, "
        "with their Monte Carlo errors."
    )
    formats = dict.fromkeys(_NAMES.values(), _p_format(rows[list(_NAMES)]))
    ids = list(rows["dataset_id"])
    return Table("adequacy_tests", "P values by dataset", caption, columns(cells), formats, ids)
