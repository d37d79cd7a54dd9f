"""The rows of `model_averages` for fits that are in no store, from the view's own SQL."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing

from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.records import PARAMETERS, DatasetRecord, FitSetRecord, SelectionRecord
from phylosweep_store.rows import Row
from phylosweep_store.schema.tables import PARAMETER_BITS
from phylosweep_store.schema.views.averages import AVERAGED, averages

_FIT = ("criterion", "weight", "model", "converged", "estimated", *PARAMETERS)
_QUERY = averages(
    "k.criterion",
    "(SELECT DISTINCT criterion FROM fits) k",
    "SELECT * FROM fits WHERE criterion = k.criterion",
)


def model_averages(
    name: str,
    dataset: DatasetRecord,
    fit_set: FitSetRecord,
    selections: Mapping[str, SelectionRecord],
) -> list[Row]:
    """From selections by their criterion's label. A criterion without weights has no rows."""
    weighted = [
        (
            *(label, score.weight, fit.model, fit.converged),
            sum(map(PARAMETER_BITS.__getitem__, fit.estimated)),
            *vars(fit.estimates).values(),
        )
        for label, each in selections.items()
        for fit in fit_set.fits
        if (score := each.scores.get(fit.model) or fit.scores.get(each.criterion_key))
    ]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        connection.execute(f"CREATE TABLE fits ({', '.join(_FIT)})")
        connection.executemany(f"INSERT INTO fits VALUES ({', '.join('?' * len(_FIT))})", weighted)
        found = {(x["criterion"], x["parameter"]): dict(x) for x in connection.execute(_QUERY)}
    shared = vars(dataset) | {"dataset": name}
    rows = (
        shared | row | {"converged": bool(row["converged"])}
        for label in selections
        for parameter in AVERAGED
        if (row := found.get((label, parameter)))
    )
    return [{column: row.get(column) for column in VIEW_COLUMNS["model_averages"]} for row in rows]
