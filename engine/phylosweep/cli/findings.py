"""How a study's results read in a terminal."""

from collections.abc import Iterable, Mapping

import pandas as pd

from phylosweep.cli.output import print_table, show

TITLES = {
    "accuracy": "Accuracy: how often each criterion chose the true model",
    "differences": "Paired differences in accuracy (a less b)",
    "verdicts": "How each criterion's choices relate to the true model",
    "recoveries": "Accuracy by the true model's kind of rate variation",
    "agreement": "Agreement: how often two criteria chose the same model",
    "concordance": "How many different models the criteria named",
    "disagreement": "What the criteria's different choices did to the tree",
    "heuristic": "Heuristic against exhaustive search, with 95% intervals",
    "aic_bias": "The bias of AIC, rEKL - E(AIC): positive means that AIC is too optimistic",
    "preferences": "How often each criterion preferred each model, of all or within a family",
    "performance": "How good each criterion's choices were; compare rEKL only within a family",
    "trees": "Estimated trees against the true one",
    "adequacy": "Adequacy: how often each statistic rejected the model, at P <= 0.05",
    "support_runs": "Support runs, with the diagnostics of the worst",
    "calibration": "Calibration: the share of clades that are correct, with 95% intervals",
    "calibration_band": "Bins of support outside the simultaneous 95% band around the ideal",
    "support_scores": "Brier scores and wrong clades from 70% and 95%, with 95% intervals",
    "against_ideal": "Wilcoxon tests against the ideal: z < 0 means that support is too high",
    "between_methods": "Wilcoxon tests between methods: z < 0 means that a is nearer the ideal",
    "between_levels": "Wilcoxon tests between levels: z < 0 means that a is nearer the ideal",
    "anova": "Randomised-block analysis of variance, with conditions as blocks",
    "anova_means": "Means over the conditions; precision is the number of distinct models chosen",
    "lsd": "Least significant differences",
    "homogeneity": "Chi-square homogeneity of the correct recoveries",
    "homogeneity_pairs": "The same for each pair of criteria, with Bonferroni's correction",
}

_WIDE = {
    "verdicts": ("verdict", "share"),
    "recoveries": ("true_category", "accuracy"),
    "preferences": ("model", "share"),
}
_CAVEATS = ("n_undefined", "n_failed", "n_unconverged", "n_flagged", "n_unscored")


def print_findings(tables: Mapping[str, pd.DataFrame], names: Iterable[str]) -> None:
    for name in names:
        if name in tables:
            rows = _widened(tables[name], *_WIDE[name]) if name in _WIDE else tables[name]
            rows = _tidied(_SHORTENED[name](rows) if name in _SHORTENED else rows)
            show(f"\n{TITLES[name]}")
            values = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
            shares = ("accuracy", "agreement", "dissimilarity", "difference", "share", "mcse")
            print_table(list(rows.columns), values, dict.fromkeys((*shares, "rejection_rate"), 3))


def _tidied(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that say nothing."""
    silent = [name for name in _CAVEATS if name in rows and not rows[name].any()]
    silent += [name for name in rows.columns if rows[name].isna().all()]
    if "analysis" in rows and rows["analysis"].nunique() == 1:
        silent.append("analysis")
    for side in ("", "_a", "_b"):
        analysis, method, converged = (name + side for name in ("analysis", "method", "converged"))
        if method in rows and rows[method].equals(rows[analysis]):
            silent.append(analysis)
        if converged in rows and rows[converged].all():
            silent.append(converged)
    return rows.drop(columns=silent)


def _widened(rows: pd.DataFrame, across: str, value: str) -> pd.DataFrame:
    keys = [name for name in rows.columns if name not in (across, value, "mcse", "n")]
    cells = [
        f"{v:.3f} +- {e:.3f} (n={n})".replace(" +- nan", "")
        for v, e, n in rows[[value, "mcse", "n"]].itertuples(False)
    ]
    rows = rows.assign(cell=cells).fillna({"level": "(none)"})  # The pivot would drop those rows.
    wide = rows.pivot_table("cell", keys, across, "first", sort=False)
    return wide.reset_index().sort_values(keys, key=lambda column: column.factorize()[0])


def _with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    measures = [name.removesuffix("_low") for name in rows.columns if name.endswith("_low")]
    for name in measures:
        triples = rows[[name, f"{name}_low", f"{name}_high"]].itertuples(False)
        rows = rows.assign(**{name: [_interval(*triple) for triple in triples]})
    return rows.loc[:, ~rows.columns.str.endswith(("_low", "_high", "_cpu_seconds"))]


def _interval(value: float, low: float, high: float) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3g}" + (f" ({low:.3g} to {high:.3g})" if low < high else "")


def _calibration(rows: pd.DataFrame) -> pd.DataFrame:
    def span(name: str) -> list[str]:
        limits = rows[[f"{name}_low", f"{name}_high"]].itertuples(False)
        return [f"{low:.2f} to {high:.2f}" for low, high in limits]

    rates = rows[["fraction_correct", "low", "high"]].round(3).itertuples(False)
    return rows.loc[:, :"converged"].assign(
        support=span("bin"),
        n=rows["n"],
        mean=rows["mean_support"].round(3),
        correct=[_interval(*each) for each in rates],
        ideal_band=span("band"),
        outside=rows["inside"].map({True: None, False: "*"}),
    )


def _support_scores(rows: pd.DataFrame) -> pd.DataFrame:
    return _with_intervals(rows.filter(regex="^(?!full_brier|.*_mcse$)").round(3))


_SHORTENED = {
    "heuristic": _with_intervals,
    "calibration": _calibration,
    "support_scores": _support_scores,
}
"""For the terminal. CSV and JSON have every column."""
