"""One dataset's estimates, averaged over the models by a criterion's weights."""

from collections.abc import Iterator

from phylosweep_dashboard.blocks import Block, Note, Table, columns
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections.dataset import analyses
from phylosweep_store.queries.one_dataset import Place, rows
from phylosweep_store.schema.views.averages import AVERAGED

_COLUMNS = "criterion, parameter, importance, estimate, infinite_weight, n_fits, converged"
_CAPTION = (
    "A mean is over the models that have the parameter, and its importance is their summed weight. "
    "Names that end in `_i`, `_g` and `_ig` are among +I, +G and +I+G models only. `kappa` and "
    "`ti_tv` are among K80 and HKY, and the rates, relative to GT, among the richer matrices."
)


def blocks(part: Part, place: Place) -> Iterator[Block]:
    names = list(analyses(part, place, "select"))
    analysis = yield from part.choose("analysis", "Analysis", names)
    found = rows(part.store, place, "model_averages", _COLUMNS, "criterion", analysis)
    if found.empty:
        yield Note("No criterion of this analysis gives the models weights.", "info")
        return
    found = part.criteria.dress(found)
    name = yield from part.choose("weights", "Weights of", list(found["name"].unique()))
    found = found[found["name"] == name].set_index("parameter").filter(list(AVERAGED), axis="index")
    infinite, caption = found["infinite_weight"].astype(float), _CAPTION
    if has_infinite := (infinite > 0).any():
        caption += (
            " A shape's mean leaves out infinite estimates; that of its inverse has them all."
        )
    cells = {
        "Parameter": found.index,
        "Mean": found["estimate"].astype(float),
        "Importance": found["importance"].astype(float),
        "Of which infinite": infinite if has_infinite else None,
        "Models": found["n_fits"],
    }
    formats = {"Mean": "%.4g", "Importance": "%.3f", "Of which infinite": "%.3f"}
    yield Table("averages", "Model-averaged estimates", caption, columns(cells), formats)
    if not found["converged"].all():
        yield Note("Some of the fits in these means did not converge.", "warning")
