"""The analyses of variance and the homogeneity tests of Luo et al. (2010)."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, TypeVar, get_args

import pandas as pd

from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard.blocks import Block, Figure, Heading, Table, Text, columns
from phylosweep_dashboard.charts.accuracy import CATEGORIES
from phylosweep_dashboard.charts.estimates import Measure
from phylosweep_dashboard.charts.trends import Layout, trends
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import intervals
from phylosweep_store.statistics import criteria as tests
from phylosweep_store.statistics.anova import Anova
from phylosweep_store.statistics.homogeneity import Homogeneity

T = TypeVar("T")

_TOGETHER = "(all together)"
_MOST_LEVELS = 16
_KINDS = {"rate_category": "Rate category", "parameter_count": "Number of free parameters"}
_FORMATS = dict.fromkeys(("P", "Adjusted P", "P of blocks"), "%.2g")
_FORMATS |= dict.fromkeys(("F", "Chi-square", "Least expected"), "%.1f")
_FORMATS |= dict.fromkeys(("A minus B", "Standard error", "LSD"), "%.3f")


def variance(part: Part) -> Iterator[Block]:
    yield Heading("Do the criteria differ by more than chance?")
    levels = yield from _choose_levels(part)
    found = yield from _tested(part, levels, tests.compare_criteria, get_args(tests.Measure))
    if found:
        caption = (
            "The treatments are the criteria, or for dissimilarity their pairs, and the blocks are "
            "the conditions."
        )
        yield _table("anova", "Randomised-block analysis of variance", caption, found, _anova)
        caption = (
            "Fisher's LSD at 5%. P is not corrected for the number of pairs. Accuracy and "
            "dissimilarity are shares. Precision counts the distinct models chosen, so lower is "
            "better."
        )
        yield _table("lsd", "Least significant differences", caption, found, partial(_lsd, part))


def recoveries(part: Part) -> Iterator[Block]:
    yield Heading("Do the criteria recover the same kinds of model?")
    whole = yield from _tested(part, {"": {}}, tests.compare_recoveries, tuple(_KINDS))
    for (_, kind), result in whole.items():
        shares = _shares(part, kind, result)
        layout = Layout(_KINDS[kind], list(shares["level"].unique()), [""], joined=False)
        yield Figure(
            f"recovered_{kind}",
            f"Correct recoveries: {_KINDS[kind].lower()}",
            "How each criterion's correct choices divide among the kinds of true model, with 95% "
            "intervals. n counts the correct choices.",
            trends(shares, Measure("Share of correct recoveries", limits=None), layout),
        )
    if not whole:
        return
    levels = yield from _choose_levels(part)
    if found := (yield from _tested(part, levels, tests.compare_recoveries, tuple(_KINDS))):
        caption = (
            "Of all the criteria, and of each pair with Bonferroni's adjustment. P is rough where "
            "the least expected count is below 5. The criteria are treated as independent."
        )
        rows = partial(_homogeneity, part)
        yield _table("homogeneity", "Chi-square tests of homogeneity", caption, found, rows)


def _choose_levels(part: Part) -> Generator[Block, None, dict[str, dict[str, list[str]]]]:
    """The further filters of each test, by its label."""
    # With one factor, a level would be a single block.
    factors = [
        name
        for name, levels in part.factors.items()
        if len(part.factors) > 1 and len(levels) <= _MOST_LEVELS
    ]
    by = yield from part.choose("tests_by", "Test apart by", [_TOGETHER, *factors])
    return {"": {}} if by == _TOGETHER else {level: {by: [level]} for level in part.factors[by]}


def _tested(
    part: Part,
    levels: dict[str, dict[str, list[str]]],
    test: Callable[..., T],
    subjects: tuple[str, ...],
) -> Generator[Block, None, dict[tuple[str, str], T]]:
    """Results by level and subject. A test that cannot be made says why."""
    found, refusals = {}, []
    for level, narrower in levels.items():
        for subject in subjects:
            filters = {**part.filters, **narrower}
            try:
                found[level, subject] = test(
                    part.store, part.study, subject, filters, analysis=part.analysis
                )
            except PhylosweepError as error:
                refusals.append(str(error))
    yield from (Text(f"Not tested: {reason}") for reason in dict.fromkeys(refusals))
    return found


def _table(
    name: str,
    title: str,
    caption: str,
    found: dict[tuple[str, str], T],
    cells: Callable[[T], dict[str, Any]],
) -> Table:
    parts = [
        columns({"Level": level or None, "Of": _KINDS.get(of, of.capitalize())} | cells(result))
        for (level, of), result in found.items()
    ]
    rows = pd.concat(parts, ignore_index=True)
    return Table(name, title, caption, rows, {x: _FORMATS[x] for x in _FORMATS if x in rows})


def _anova(result: Anova) -> dict[str, Any]:
    treatments, blocks, residual = (row for _, row in result.table.iterrows())
    return {
        "Blocks": [blocks["df"] + 1],
        "df": f"{treatments['df']}, {residual['df']}",
        "F": treatments["f"],
        "P": treatments["p_value"],
        "P of blocks": blocks["p_value"],
    }


def _lsd(part: Part, result: Anova) -> dict[str, Any]:
    names = part.criteria.names
    names = {f"{a}-{b}": f"{names[a]} and {names[b]}" for a in names for b in names} | names
    rows = result.lsd
    return {
        "A": rows["treatment_a"].map(names),
        "B": rows["treatment_b"].map(names),
        "A minus B": rows["difference"],
        "Standard error": rows["standard_error"],
        "LSD": rows["least_significant"],
        "P": rows["p_value"],
    }


def _homogeneity(part: Part, result: Homogeneity) -> dict[str, Any]:
    names, pairs = part.criteria.names, result.pairs
    compared = pairs["group_a"].map(names) + " and " + pairs["group_b"].map(names)
    rows = pd.concat([pd.DataFrame([result.overall]), pairs], ignore_index=True)
    return {
        "Criteria": ["All", *compared],
        "n": rows["n"],
        "Chi-square": rows["statistic"],
        "df": rows["df"],
        "P": rows["p_value"],
        "Adjusted P": rows["adjusted_p_value"],
        "Least expected": rows["smallest_expected"],
    }


def _shares(part: Part, kind: str, result: Homogeneity) -> pd.DataFrame:
    counts = result.counts[result.counts.any(axis=1)]
    labels: dict[Any, str] = CATEGORIES
    if kind == "parameter_count":
        labels = {n: str(int(n)) for n in sorted(counts.columns.tolist(), key=int)}
    rows = pd.DataFrame(
        {"criterion": name, "level": label, "n": row.sum(), "value": row[key] / row.sum()}
        for name, row in counts.iterrows()
        for key, label in labels.items()
        if key in row
    )
    rows = part.criteria.dress(intervals.of_rate(rows.assign(mcse=0.0), "value"))
    return rows.assign(panel="")
