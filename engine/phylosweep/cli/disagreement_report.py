"""How `disagreement` reads in a terminal."""

import json
import textwrap

from phylosweep.api.disagreement_result import Disagreements, pair_rows
from phylosweep.api.results import DatasetResult
from phylosweep.cli.output import print_table, show
from phylosweep.cli.reports import heading
from phylosweep_store.disagreement_records import OUTCOMES, SUPPORT_NAMES, elsewhere, seriousness
from phylosweep_store.rows import Row
from phylosweep_store.spellings import criterion_name

_MEASURES = ("RF", "branch score", "length a", "length b", "both", "only a", "only b", "conflict")
_FIELDS = (
    "rf_distance", "branch_score", "tree_length_a", "tree_length_b", "n_supported",
    "n_supported_only_a", "n_supported_only_b", "n_conflicts",
)  # fmt: skip
_DIGITS = {"branch score": 4, "length a": 3, "length b": 3, "support a": 3, "support b": 3}


def print_disagreements(found: Disagreements, rows: str) -> None:
    loci = found.rows("loci")
    if not loci:
        return
    if rows == "pairs":
        for each in found.compared.datasets:
            _print_locus(each)
    if rows == "loci":
        show("For each locus, the two chosen models whose trees differ most:\n")
        _print_pairs(loci, names_loci=True)
    if rows == "summary" or len(loci) > 1:
        _print_summary(found.rows("summary"))
    first = loci[0]
    key = (
        f"A split is supported at {first['threshold']:g} or more by the "
        f"{SUPPORT_NAMES[first['support_method']]}, from {first['n_samples']:,} resamples that the "
        "models share. Errors are Monte Carlo standard errors."
    )
    if rows != "summary" and any(each["tree_a"] for each in loci):
        key += (
            ' "Both", "only" and "conflict" count supported splits, and "change" is the largest '
            "in any split's support, from a to b."
        )
    show(textwrap.fill(key, 100))


def _print_locus(locus: DatasetResult) -> None:
    show(heading(locus.name, locus.dataset))
    pairs = pair_rows(locus)
    choices = {each[f"criterion_{x}"]: each[f"model_{x}"] for each in pairs for x in "ab"}
    table = [
        [model or "(none)", " ".join(criterion_name(c) for c in choices if choices[c] == model)]
        for model in dict.fromkeys(choices.values())
    ]
    print_table(["model", "chosen by"], table)
    show(f"\nVerdict: {OUTCOMES[max(pairs, key=seriousness)['outcome']]}.\n")
    distinct: dict[frozenset[str], Row] = {}
    for each in sorted(pairs, key=seriousness, reverse=True):
        if each["tree_a"]:
            distinct.setdefault(frozenset((each["model_a"], each["model_b"])), each)
    if distinct:
        _print_pairs(list(distinct.values()), names_loci=False)
    for each in distinct.values():
        _print_splits(each)
    trees = {each[f"model_{x}"]: each[f"tree_{x}"] for each in distinct.values() for x in "ab"}
    for model, tree in trees.items():
        show(f"The ML tree under {model}:\n{tree}\n")


def _print_pairs(pairs: list[Row], names_loci: bool) -> None:
    table = []
    for each in pairs:
        named = [each["dataset"], OUTCOMES[each["outcome"]], each["model_a"], each["model_b"]]
        change = "{support_change:+.3f} +/- {support_change_mcse:.3f}"
        measures = [*(each[name] for name in _FIELDS), each["tree_a"] and change.format(**each)]
        table.append([*named[not names_loci :], *(x if each["tree_a"] else None for x in measures)])
    columns = ["locus", "verdict", "model a", "model b", *_MEASURES, "change"]
    print_table(columns[not names_loci :], table, _DIGITS)
    show()


def _print_splits(pair: Row) -> None:
    table = [
        [
            pair[f"model_{each['supported_in']}"],
            *(each[name] for name in ("support_a", "support_b", "mcse")),
            elsewhere(each),
            ", ".join(each["taxa"]),
        ]
        for each in json.loads(pair["differing_splits"])
    ]
    if table:
        show(f"Splits that only one of {pair['model_a']} (a) and {pair['model_b']} (b) supports:")
        columns = ["supported by", "support a", "support b", "error", "in the other", "taxa"]
        print_table(columns, table, _DIGITS | {"error": 3})
        show()


def _print_summary(rows: list[Row]) -> None:
    table = [
        [OUTCOMES[x["outcome"]], x["n_loci"], x["n"], 100 * x["share"], 100 * x["mcse"]]
        for x in rows
        if x["n_loci"] or x["outcome"] != "undefined"
    ]
    print_table(["verdict", "loci", "of", "%", "error"], table, {"%": 1, "error": 1})
    show()
