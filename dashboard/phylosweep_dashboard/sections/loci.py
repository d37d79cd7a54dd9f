"""The model that each criterion chose for each input file, or simulated dataset."""

import re
from collections.abc import Iterator

import pandas as pd

from phylosweep_dashboard.blocks import Block, Heading, Note, Table, Text, columns, dataset_columns
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import loci

_TASK = ["dataset", "condition", "replicate"]
_NO_MODEL = {"undefined": "no choice", "failed": "failed", "pending": "pending"}
_MOST = 500
_SITE_RATES = re.compile(r"\+[IG][^+]*")
_CAPTION = "Weight is the first criterion's confidence in its choice. Other choices are shaded."
_KINDS = {"All": "all", "The criteria disagree": "disputed", "A criterion is wrong": "wrong"}


def overview(part: Part) -> Iterator[Block]:
    """For a page of all the analyses. It takes one at a time, under one condition."""
    choices = loci.choices(part.store, part.study, part.filters)
    for column in ("analysis", "condition") if len(choices) else ():
        options = list(choices[column].unique())
        chosen = yield from part.choose(f"loci_{column}", column.title(), options)
        choices = choices[choices[column] == chosen]
    if (selected := choices.dropna(subset="selected_model")).empty:
        yield Note("No locus has a result yet. The Failures tab gives any reasons.")
        return
    if selected["criterion"].nunique() > 1:
        yield Text(_verdict(selected.groupby("dataset")["selected_model"].agg(_differences)))
    yield _table(part, choices, "loci", "Which model does each locus need?", _CAPTION)
    yield _tally(part, selected)


def blocks(part: Part) -> Iterator[Block]:
    choices = part.rows(loci.choices)
    if not choices.empty:
        yield Heading("What was chosen for each locus?")
        yield _table(part, choices, "loci", "Loci by criteria", _CAPTION)


def simulated(part: Part) -> Iterator[Block]:
    yield Heading("What was chosen for each dataset?")
    kind = yield from part.choose("where", "Datasets", list(_KINDS))
    choices = loci.first_choices(
        part.store, part.study, part.filters, part.analysis, _KINDS[kind], _MOST
    )
    if choices.empty:
        yield Note("There are no such datasets.")
    else:
        caption = f"At most {_MOST}, the first replicates first; filter to see others."
        yield _table(part, choices, "datasets", "Datasets by criteria", caption)


def _table(part: Part, choices: pd.DataFrame, name: str, title: str, caption: str) -> Table:
    """For loci the leading criterion comes first, and the others are set against it."""
    choices = choices.assign(
        shown=choices["selected_model"].fillna(choices["status"].map(_NO_MODEL)),
        converged=choices["converged"].astype("boolean"),
    )
    tasks = choices.groupby(_TASK, sort=False)
    rows = tasks[["dataset_id", "true_model", "n_taxa", "n_sites"]].first()
    shown, models, weights = (
        choices.pivot(index=_TASK, columns="criterion", values=each).reindex(rows.index)
        for each in ("shown", "selected_model", "weight")
    )
    named = tasks["selected_model"].nunique().astype("Int64")
    places = rows.index.to_frame().rename_axis([None] * len(_TASK))
    is_real, converged = name == "loci", tasks["converged"].min()
    is_compared = is_real and choices["criterion"].nunique() > 1
    cells = {
        **dataset_columns(places, "Locus" if is_real else "Dataset"),
        "Taxa": rows["n_taxa"].astype("Int64"),
        "Sites": rows["n_sites"].astype("Int64"),
        "True model": rows["true_model"] if rows["true_model"].notna().any() else None,
    }
    last = {
        "Models named": None if is_real else named.where(named > 0),
        "Differ in": tasks["selected_model"].agg(_differences) if is_compared else None,
        "Converged": None if is_real and converged.all() else converged,
    }
    labels, shaded = (
        _leading_first(part, choices) if is_real else part.criteria.ordered(choices["criterion"]),
        {},
    )
    for label in labels:
        heading = part.criteria.names[label]
        heading += " (criterion)" * (heading in {*cells, *last, "Weight"})
        cells[heading] = shown[label]
        if is_real and label == labels[0]:
            cells["Weight"] = weights[label].astype(float)
        elif is_real:
            shaded[heading] = list(models[label].notna() & (models[label] != models[labels[0]]))
    ids, formats = list(rows["dataset_id"]), {"Weight": "%.2f"} if is_real else {}
    return Table(name, title, caption, columns(cells | last), formats, ids, shaded=shaded)


def _leading_first(part: Part, choices: pd.DataFrame) -> list[str]:
    return sorted(part.criteria.ordered(choices["criterion"]), key=lambda label: label != "bic")


def _differences(models: "pd.Series[str]") -> str:
    """Which parts of the named models are not all the same."""
    names = models.dropna().unique()
    matrices = {_SITE_RATES.sub("", name) for name in names}
    site_rates = {"".join(_SITE_RATES.findall(name)) for name in names}
    differing = (len(matrices) > 1, len(site_rates) > 1)
    return {(True, True): "both", (True, False): "matrix", (False, True): "site rates"}.get(
        differing, ""
    )


def _verdict(differences: "pd.Series[str]") -> str:
    def count(*kinds: str) -> int:
        return int(differences.isin([*kinds, "both"]).sum())

    if not (n_disputed := count("matrix", "site rates")):
        return f"No two criteria disagree on any of the {len(differences):,} loci with results."
    return (
        f"The criteria disagree on {n_disputed:,} of {len(differences):,} loci: about the matrix "
        f"(exchange rates and frequencies) on {count('matrix'):,}, and about site rates (+I, +G) "
        f"on {count('site rates'):,}."
    )


def _tally(part: Part, chosen: pd.DataFrame) -> Table:
    labels = _leading_first(part, chosen)
    counts = pd.crosstab(chosen["selected_model"], chosen["criterion"])
    counts = counts.sort_values(labels, ascending=False, kind="stable")
    cells = {part.criteria.names[label]: counts[label] for label in labels}
    rows = columns({"Chosen model": counts.index.to_series()} | cells)
    return Table("loci_by_model", "Loci by model", "How many loci each was chosen for.", rows)
