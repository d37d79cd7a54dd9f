"""How model averages read in a terminal."""

from phylosweep.api.results import Results
from phylosweep.cli.output import print_table, show
from phylosweep.cli.reports import heading
from phylosweep_store.schema.views.averages import AVERAGED
from phylosweep_store.spellings import criterion_name

_FIELDS = ("estimate", "importance")
_NOTEWORTHY = 0.01
"""The share of a shape's importance at which its infinite estimates are pointed out."""


def print_averages(results: Results) -> None:
    for locus in results.datasets:
        show(heading(locus.name, locus.dataset))
        rows = locus.rows("model_averages", results.ranked_by)
        if not rows:
            show("No criterion gives these models weights. Ask for one such as aic or bic.\n")
            continue
        cells = {(x["parameter"], criterion_name(x["criterion"])): x for x in rows}
        criteria = list(dict.fromkeys(criterion for _, criterion in cells))
        table = [
            [name, *(cells.get((name, c), {}).get(field) for c in criteria for field in _FIELDS)]
            for name in AVERAGED
            if any((name, c) in cells for c in criteria)
        ]
        columns = [title for c in criteria for title in (f"{c} mean", "importance")]
        print_table(["parameter", *columns], table, {"importance": 3})
        for (name, criterion), row in cells.items():
            if (row["infinite_weight"] or 0) > _NOTEWORTHY * row["importance"]:
                share = row["infinite_weight"] / row["importance"]
                show(
                    f"{criterion}: {name} is infinite in fits with {share:.0%} of its importance, "
                    f"which its mean leaves out. See inverse_{name}."
                )
        show()
    show("A mean is over the models that have the parameter, and its importance is their weight.")
    show("Endings: _i is among +I models only, _g among +G only, and _ig among +I+G.")
