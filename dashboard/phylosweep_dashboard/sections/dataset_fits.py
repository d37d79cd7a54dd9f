"""The models fitted to one dataset, and what each criterion made of them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from phylosweep_dashboard.blocks import Block, Figure, Note, Table, Titled, columns, titled_table
from phylosweep_dashboard.charts import ranking
from phylosweep_dashboard.charts.accuracy import WRONG_CHOICES
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections.dataset import analyses, facts, rounded
from phylosweep_store.queries.one_dataset import Place, rows
from phylosweep_store.records import DETAILED_SCORES, SCORED_CRITERIA

_SCORES = list(dict.fromkeys(["bic", *SCORED_CRITERIA, *DETAILED_SCORES]))
_SCORE_NAMES = Criteria.of(_SCORES)
_VERDICTS = {"correct": "The true model", **WRONG_CHOICES}
_HYPOTHESES = {
    "frequencies": "Equal base frequencies",
    "ti_tv": "Equal Ti and Tv rates",
    "transitions": "One transition rate",
    "transversions": "Fewer transversion rates",
    "gamma": "Equal rates among sites",
    "invariable": "No invariable sites",
}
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
    "lr_statistic": ("2 Δ ln L", "%.2f"),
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


def blocks(part: Part, place: Place) -> Iterator[Block]:
    kinds = analyses(part, place, "select", "fit", "compare")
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
    return titled_table(
        "fits", "Every fit", caption, leading, fitted.assign(remarks=pd.Series(remarks)), titled
    )


def _selections(part: Part, place: Place, analysis: str) -> Iterator[Block]:
    wanted = f"criterion, {', '.join(_SELECTIONS)}"
    chosen = rows(part.store, place, "model_selections", wanted, "criterion", analysis)
    if not chosen.empty:
        chosen = part.criteria.dress(chosen).assign(verdict=lambda x: x["verdict"].map(_VERDICTS))
        leading = {"Criterion": chosen["name"]}
        caption = "The 95% set counts the best models whose weights add up to 95%."
        yield titled_table(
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
        yield titled_table("hlrt", "The hLRT's path", caption, several, steps, {**_STEPS, **more})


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
        yield titled_table(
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
        yield titled_table("components", "Blocks and classes", caption, {}, parts, _COMPONENTS)
