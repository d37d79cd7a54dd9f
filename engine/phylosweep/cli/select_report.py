"""How `select` reads in a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from phylosweep.api.results import DatasetResult, Results
from phylosweep.cli.output import print_table, show
from phylosweep.cli.reports import heading, print_caution
from phylosweep_store.records import SCORED_CRITERIA
from phylosweep_store.spellings import criterion_name

_N_RANKED, _N_COMMONEST = 10, 4
_STEP_COLUMNS = ("hypothesis", "null_model", "alternative_model", "lr_statistic", "df", "p_value")


def print_selection(results: Results, rows: str, top: int | None) -> None:
    has_many = len(results.loci) > 1
    has_tables = rows == "hlrt" or (rows == "fits" and (top is not None or not has_many))
    for each in results.datasets if has_tables else ():
        show(heading(each.name, each.dataset))
        if rows == "hlrt":
            steps = each.rows("hlrt_steps", results.ranked_by)
            table = [[*(s[c] for c in _STEP_COLUMNS), "rejected" * s["rejected"]] for s in steps]
            print_table([*_STEP_COLUMNS, "null"], table, {"lr_statistic": 3})
        else:
            _print_ranking(each, results.ranked_by, _N_RANKED if top is None else top)
        show()
        _print_choices(each)
        print_caution(each.rows("model_fits", results.ranked_by)[0])
        show()
    if results.datasets and (has_many or not has_tables):
        _print_loci(results)
    for line in omissions(results):
        show(textwrap.fill(line, 100, subsequent_indent="  "))


def omissions(results: Results) -> Iterator[str]:
    """The criteria that were left out, and the models that a heuristic skipped."""
    chosen = [s for each in results.datasets for s in each.selections.values() if not s.failed]
    notes = [each.note for each in chosen if each.note]
    for note in dict.fromkeys([*results.notes, *notes]):
        yield f"Left out: {note}"
    skipped = {name: models for name, models in results.skipped.items() if models}
    if len(skipped) == 1:
        [(name, models)] = skipped.items()
        yield f"The heuristic skipped {len(models)} models for {name}: {', '.join(models)}."
    elif skipped:
        counts = [*map(len, skipped.values())]
        span = "-".join(map(str, sorted({min(counts), max(counts)})))
        yield f"The heuristic skipped {span} models in each of {len(counts)} loci."


def _print_ranking(result: DatasetResult, by: str, top: int) -> None:
    rows, scores = result.rows("model_fits", by), result.scores(by)
    lowest = scores[rows[0]["model"]].value or 0.0
    others = [name for name in SCORED_CRITERIA if name in result.selections and name != by]
    table = []
    for place, row in enumerate(rows, start=1):
        chosen_by = [c for c, s in result.selections.items() if s.selected_model == row["model"]]
        if chosen_by or not top or place <= top:
            score = scores[row["model"]]
            table.append(
                [
                    place,
                    *(row[name] for name in ("model", "log_likelihood", "n_parameters")),
                    score.value,
                    None if score.value is None else score.value - lowest,
                    score.weight,
                    "*" if score.in_95_set else "",
                    *(row[name if name == "dt" else f"{name}_delta"] for name in others),
                    " ".join(criterion_name(name) for name in chosen_by),
                ]
            )
    beside = ["DT risk" if name == "dt" else f"d{criterion_name(name)}" for name in others]
    columns = ["rank", "model", "lnL", "K", criterion_name(by), "delta", "weight", "95%", *beside]
    digits = dict.fromkeys(columns, 2) | {"lnL": 3, "weight": 3, "DT": 5, "DT risk": 5}
    print_table([*columns, "chosen by"], table, digits | {"delta": 5} if by == "dt" else digits)
    if len(table) < len(rows):
        show(f"{len(rows) - len(table)} more models; --top 0 shows all.")


def _print_choices(result: DatasetResult) -> None:
    fitted = {fit.model: fit.fitted_model for fit in result.fit_set.fits}
    table = [
        [criterion_name(name), each.selected_model, each.weight, each.n_in_95_set]
        for name, each in result.selections.items()
        if each.selected_model
    ]
    if table:
        print_table(["criterion", "choice", "weight", "models in 95% set"], table, {"weight": 3})
        show()
    for model in dict.fromkeys(str(row[1]) for row in table):
        show(f"{model} = {fitted[model]}")


def _print_loci(results: Results) -> None:
    """A line for each. The criterion that ranks comes first, and the others are set against it."""
    loci = results.datasets
    criteria = sorted(loci[0].selections, key=lambda name: name != results.ranked_by)
    choices = {c: [each.selections[c].selected_model for each in loci] for c in criteria}
    first, *others = criteria
    table = []
    for each, (own, *rest) in zip(loci, zip(*choices.values(), strict=True), strict=True):
        marked = [f"{model}{' *' * (model != own)}" if model else "none" for model in rest]
        sizes = each.dataset.n_taxa, each.dataset.n_sites
        table.append([each.name, *sizes, own or "none", each.selections[first].weight, *marked])
    headings = [
        "locus",
        "taxa",
        "sites",
        criterion_name(first),
        "weight",
        *map(criterion_name, others),
    ]
    print_table(headings, table, {"weight": 2})
    if others:
        n_disputed = sum(len({*row} - {None}) > 1 for row in zip(*choices.values(), strict=True))
        show(
            f"\nThe criteria disagree on {n_disputed:,} of {len(loci):,} loci. "
            f"* marks a choice other than {criterion_name(first)}'s."
        )
    if len(loci) > 1:
        show()
        _print_tallies(choices)
    show("\n--top 10 ranks each locus's models, and --format csv gives every fit.")


def _print_tallies(choices: Mapping[str, Sequence[str | None]]) -> None:
    first, table = next(iter(choices)), []
    for name, models in choices.items():
        counts = Counter(filter(None, models))
        n_same = sum(a == b for a, b in zip(models, choices[first], strict=True) if a)
        commonest = ", ".join(f"{model} ({n})" for model, n in counts.most_common(_N_COMMONEST))
        table.append([criterion_name(name), counts.total(), n_same, len(counts), commonest])
    print_table(
        ["criterion", "loci", f"same as {criterion_name(first)}", "models", "chosen most often"],
        table,
    )
