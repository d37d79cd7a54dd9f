"""What one dataset is, and the fits, tests and support runs on it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from phylosweep_dashboard.blocks import Block, Figure, Note, Table, Text, columns
from phylosweep_dashboard.charts import methods, ranking
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.part import Part
from phylosweep_store.queries.one_dataset import Place, rows
from phylosweep_store.records import DETAILED_SCORES, SCORED_CRITERIA

_SCORES = list(dict.fromkeys(["bic", *SCORED_CRITERIA, *DETAILED_SCORES]))
_SCORE_NAMES = Criteria.of(_SCORES)
_VERDICTS = {
    "correct": "The true model",
    "too_simple": "Too simple",
    "too_rich": "Too rich",
    "not_nested": "Not nested",
}
_ERROR = "Error, %"
_HYPOTHESES = {
    "frequencies": "Equal base frequencies",
    "ti_tv": "Equal Ti and Tv rates",
    "transitions": "One transition rate",
    "transversions": "Fewer transversion rates",
    "gamma": "Equal rates among sites",
    "invariable": "No invariable sites",
}
_LONG_NUMBER = re.compile(r"(?<=[{,:])\d+\.\d{4,}(?:e-?\d+)?")

Titled = Mapping[str, tuple[str, str | None]]
"""The title and printf format of each column."""

_TREE: Titled = {"rf_distance": ("RF distance", "%d"), "branch_score": ("Branch score", "%.4f")}
_SELECTIONS: Titled = {
    "selected_model": ("Model", None),
    "verdict": ("Verdict", None),
    "weight": ("Weight", "%.3f"),
    "n_in_95_set": ("95% set", "%d"),
    "note": ("Note", None),
}
_PREFERENCES: Titled = {
    "scope": ("Among", None),
    "selected_model": ("Model", None),
    "rekl_excess": ("rEKL excess", "%.2f"),
    **_TREE,
    "note": ("Note", None),
}
_STEPS: Titled = {
    "step": ("Step", "%d"),
    "hypothesis": ("Null hypothesis", None),
    "null_model": ("Null model", None),
    "alternative_model": ("Alternative", None),
    "statistic": ("2 Δ ln L", "%.2f"),
    "df": ("df", "%d"),
}
_COMPONENTS: Titled = {
    "model": ("Model", None),
    "component": ("Block or class", None),
    "weight": ("Weight", "%.3f"),
    "rate": ("Rate", "%.3f"),
    "n_short_edges": ("Short edges", "%d"),
    "true_block": ("True block", None),
    "fitted_model": ("Estimates", None),
}
_RUNS: Titled = {
    "model": ("Model", None),
    "n_samples": ("Samples", "%d"),
    "parsimony_length": ("Parsimony length", "%d"),
    "consistency_index": ("Consistency index", "%.3f"),
    "retention_index": ("Retention index", "%.3f"),
    "cpu_seconds": ("CPU seconds", "%.1f"),
}
_DIAGNOSTICS: Titled = {
    "n_steps": ("Steps", "%d"),
    "asdsf": ("ASDSF", "%.4f"),
    "min_ess": ("Least ESS", "%.0f"),
    "max_rhat": ("Largest R-hat", "%.3f"),
    "max_split_error": ("Largest split error", "%.4f"),
}


def facts(part: Part, place: Place) -> "pd.Series[str]":
    names = "n_taxa, n_sites, n_patterns, alphabet, true_model, generating_model, true_tree, source"
    found = rows(part.store, place, "study_datasets", f"{names}, checksum", "analysis")
    return found.iloc[0].dropna()


def failures(part: Part, place: Place) -> Iterator[Block]:
    failed = rows(part.store, place, "task_failures", "analysis, reason", "analysis")
    if not failed.empty:
        yield Note("Some analyses of this dataset failed.", "warning")
        yield Text("\n".join(f"{name}: {reason}" for name, reason in failed.to_numpy()))


def analyses(part: Part, place: Place) -> dict[str, str]:
    """The kind of each one that has results."""
    tasks = rows(part.store, place, "study_tasks", "analysis, kind, fit_set_id", "analysis_id")
    return dict(tasks[tasks["fit_set_id"].notna()][["analysis", "kind"]].to_numpy())


def fits(part: Part, place: Place) -> Iterator[Block]:
    kinds = {
        name: kind
        for name, kind in analyses(part, place).items()
        if kind in ("select", "fit", "compare")
    }
    analysis = yield from part.choose("analysis", "Analysis", list(kinds))
    true_model = facts(part, place).get("true_model")
    wanted = (
        "model, criterion, family, log_likelihood, n_parameters, converged, flags, fitted_model"
    )
    fitted = rows(
        part.store, place, "model_fits", f"{wanted}, {', '.join(_SCORES)}", "bic, model", analysis
    ).astype(dict.fromkeys(_SCORES, float))
    sql = tuple(part.store.asked[-1:])
    scores = {_SCORE_NAMES.names[x]: x for x in _SCORES if fitted[x].notna().any()}
    colours = dict(_SCORE_NAMES.colours)
    own = rows(part.store, place, "model_scores", "criterion, model, score", "criterion", analysis)
    for label, its in own.groupby("criterion"):
        if label not in _SCORES:  # A user's label might be the name of a column.
            scores[part.criteria.names[str(label)]] = column = f"score of {label}"
            fitted[column] = fitted["model"].map(its.set_index("model")["score"].astype(float))
            colours[column] = part.criteria.colours[str(label)]
    by = yield from part.choose("rank", "Rank by", list(scores) or ["BIC"])
    score = scores.get(by, "bic")
    fitted = fitted.sort_values(score, kind="stable", ignore_index=True)
    fitted[[*colours]] -= fitted[[*colours]].min()
    fitted["name"] = fitted["model"] + _chosen_by(part, fitted["criterion"])
    fitted["is_true"] = fitted["model"] == true_model
    if fitted["family"].nunique() > 1:
        yield Note("A ranking across families of models may mislead.", "warning")
    if fitted[score].count() > 1:
        chart = ranking.deltas(fitted, score, by, colours[score])
        caption = f"How far each model's {by} is above the lowest, on a square-root scale."
        yield Figure("ranking", "The best models", caption, chart)
    if is_judged := kinds[analysis] != "select":
        named = f"model, criterion, {', '.join(_TREE)}"
        trees = rows(part.store, place, "tree_accuracy", named, "model", analysis)
        trees["name"] = trees["model"] + _chosen_by(part, trees["criterion"])
        fitted = fitted.merge(trees[["name", *_TREE]].drop_duplicates("name"), "left", "name")
    yield replace(_ranked(fitted, scores), sql=(*sql, *part.store.asked[-1:] * is_judged))
    if kinds[analysis] == "select":
        yield from _selections(part, place, analysis)
        kept = fitted.dropna(subset="fitted_model")
        estimates = {"Model": kept["name"], "Estimates": kept["fitted_model"].map(rounded)}
        caption = (
            "A sweep keeps these only for a few models. The view `model_fits` has more digits."
        )
        yield Table("estimates", "Estimates", caption, columns(estimates), sql=sql)
    else:
        yield from _comparison(part, place, analysis)


def rounded(model: str) -> str:
    """A model string with its longer values cut to four significant digits."""
    return _LONG_NUMBER.sub(lambda number: f"{float(number[0]):.4g}", model)


def _chosen_by(part: Part, criteria: "pd.Series[str]") -> "pd.Series[str]":
    names = part.criteria.names
    notes = ["" if pd.isna(x) else f", chosen by {names.get(x, x)}" for x in criteria]
    return pd.Series(notes, criteria.index, str)


def _ranked(fitted: pd.DataFrame, scores: Mapping[str, str]) -> Table:
    deltas = {x: (f"Δ {title}", "%.2g" if x == "dt" else "%.2f") for title, x in scores.items()}
    titled: Titled = {
        "log_likelihood": ("ln L", "%.2f"),
        "n_parameters": ("K", "%d"),
        **deltas,
        **_TREE,
        "remarks": ("Cautions", None),
    }
    remarks = [
        ", ".join(["not converged"] * (not ok) + ([] if pd.isna(flags) else flags.split(",")))
        or None
        for ok, flags in fitted[["converged", "flags"]].to_numpy()
    ]
    leading = {"Rank": fitted.index + 1, "Model": ranking.labels(fitted)}
    caption = "Δ is a score less the lowest. K counts branch lengths too."
    if fitted["flags"].notna().any():
        caption += " Cautions name the kinds of estimate that lie on a bound."
    return _table(
        "fits", "Every fit", caption, leading, fitted.assign(remarks=pd.Series(remarks)), titled
    )


def _selections(part: Part, place: Place, analysis: str) -> Iterator[Block]:
    wanted = f"criterion, {', '.join(_SELECTIONS)}"
    chosen = rows(part.store, place, "model_selections", wanted, "criterion", analysis)
    if not chosen.empty:
        chosen = part.criteria.dress(chosen).assign(verdict=lambda x: x["verdict"].map(_VERDICTS))
        leading = {"Criterion": chosen["name"]}
        caption = "The 95% set counts the best models whose weights add up to 95%."
        yield _table(
            "selections", "What each criterion chose", caption, leading, chosen, _SELECTIONS
        )
    wanted = f"criterion, {', '.join(_STEPS)}, p_value, rejected"
    steps = rows(part.store, place, "hlrt_steps", wanted, "criterion, step", analysis)
    if not steps.empty:
        steps = part.criteria.dress(steps)
        rejected = steps["rejected"].astype(bool)
        steps["hypothesis"] = steps["hypothesis"].replace(_HYPOTHESES)
        steps["p"] = [_p_value(each) for each in steps["p_value"].astype(float)]
        steps["outcome"] = rejected.map({True: "Rejected", False: "Kept"})
        steps["next"] = steps["alternative_model"].where(rejected, steps["null_model"])
        more = {"p": ("P", None), "outcome": ("Null", None), "next": ("Leads to", None)}
        several = {"Criterion": steps["name"]} if steps["name"].nunique() > 1 else {}
        caption = "Each test's outcome decides which test comes next."
        yield _table("hlrt", "The hLRT's path", caption, several, steps, {**_STEPS, **more})


def _p_value(p: float) -> str:
    return "" if pd.isna(p) else "< 0.0001" if p < 1e-4 else f"{p:.4f}"


def _comparison(part: Part, place: Place, analysis: str) -> Iterator[Block]:
    wanted = f"criterion, {', '.join(_PREFERENCES)}"
    chosen = rows(part.store, place, "model_preferences", wanted, "criterion, scope", analysis)
    if not chosen.empty:
        chosen = part.criteria.dress(chosen)
        # Across families the excess misleads, as on the bias page.
        if chosen["scope"].nunique() > 2:
            chosen["rekl_excess"] = chosen["rekl_excess"].where(chosen["scope"] != "all")
        leading = {"Criterion": chosen["name"]}
        yield _table(
            "preferences", "What each criterion prefers", "", leading, chosen, _PREFERENCES
        )
    wanted = f"criterion, {', '.join(_COMPONENTS)}"
    parts = rows(
        part.store, place, "fit_components", wanted, "model, criterion, component", analysis
    )
    if not parts.empty:
        parts["model"] += _chosen_by(part, parts["criterion"])
        parts["fitted_model"] = parts["fitted_model"].map(rounded)
        caption = "A short edge has fewer than 5 expected substitutions."
        yield _table("components", "Blocks and classes", caption, {}, parts, _COMPONENTS)


def support(part: Part, place: Place) -> Iterator[Block]:
    wanted = f"analysis, method, converged, verdict, {', '.join([*_RUNS, *_DIAGNOSTICS])}"
    runs = rows(part.store, place, "support_runs", wanted, "analysis")
    runs["name"] = methods.names(runs)
    yield _table("runs", "Runs", "", {"Method": runs["name"]}, runs, _RUNS)
    chains = runs[runs["n_steps"].notna()]
    if not chains.empty:
        caption = "ASDSF is the average standard deviation of split frequencies among the chains."
        leading = {"Method": chains["name"]}
        yield _table("diagnostics", "MCMC diagnostics", caption, leading, chains, _DIAGNOSTICS)
        yield Text("\n".join(f"{x.analysis}. {x.verdict}" for x in chains.itertuples()))
    yield from _clades(part, place)


def _clades(part: Part, place: Place) -> Iterator[Block]:
    wanted = "analysis, method, taxa, clade_size, support, mcse, correct"
    found = rows(part.store, place, "clade_support", wanted, "support DESC, taxa, analysis")
    if found.empty:
        return
    found["name"] = methods.names(found)
    each = found.drop_duplicates("taxa").set_index("taxa")
    shares = 100 * found.pivot(index="taxa", columns="name", values="support").loc[each.index]
    shares = shares.sort_index(axis=1).add_suffix(", %")
    verdicts = [
        "Not scored" if pd.isna(x) else "Correct" if x else "Wrong" for x in each["correct"]
    ]
    cells = {
        "Verdict": verdicts if each["correct"].notna().any() else None,
        **{name: shares[name] for name in shares.columns},
        _ERROR: 100 * found["mcse"].astype(float).groupby(found["taxa"]).max().loc[each.index],
        "Size": each["clade_size"],
        "Taxa on the smaller side": [", ".join(json.loads(names)) for names in each.index],
    }
    caption = (
        "Every split with 1% support or more from any method; a blank is less. The error is the "
        "largest Monte Carlo standard error in the row."
    )
    formats = dict.fromkeys([*shares.columns, _ERROR], "%.1f")
    yield Table("clades", "Clades", caption, columns(cells), formats)


def _table(
    name: str,
    title: str,
    caption: str,
    leading: Mapping[str, object],
    found: pd.DataFrame,
    titled: Titled,
) -> Table:
    """Without the columns that are empty."""
    kept = {x: each for x, each in titled.items() if x in found and found[x].notna().any()}
    cells = {head: found[x].astype(float) if spec else found[x] for x, (head, spec) in kept.items()}
    formats = {head: spec for head, spec in kept.values() if spec}
    return Table(name, title, caption, columns({**leading, **cells}), formats)
