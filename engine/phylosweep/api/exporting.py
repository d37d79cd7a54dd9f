"""`export`: a view or a query as a file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phylosweep.api import QUERY_SECONDS
from phylosweep.api.levels import as_levels
from phylosweep.formats.saving import replacing, require_writable
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import open_reader
from phylosweep_store.exporting import write_csv, write_parquet
from phylosweep_store.location import Location, store_files
from phylosweep_store.streaming import typed_query_batches, view_batches

_WRITERS = {".csv": write_csv, ".parquet": write_parquet}


def export(
    path: str | os.PathLike[str],
    view: str | None = None,
    *,
    study: str | None = None,
    only: Mapping[str, object] | None = None,
    query: str | None = None,
    parameters: Sequence[Any] | Mapping[str, Any] = (),
    db: Location = None,
    timeout: float = QUERY_SECONDS,
) -> int:
    """Write every row of a view or a `query` as .csv or .parquet, and return how many there are.

    The file is replaced only once all of them are written. `timeout` limits a query's seconds.
    """
    path = Path(path)
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise PhylosweepError(f'"{path}" must end in .csv or .parquet, which gives the format.')
    if (view is None) == (query is None):
        raise PhylosweepError("Give either a view, such as model_fits, or a query.")
    if query is not None and (study is not None or only):
        raise PhylosweepError(
            "A query is exported as it is. Put the study and levels in its WHERE."
        )
    if only and study is None:
        raise PhylosweepError("Factors belong to a study, so name the study too.")
    require_writable([path], store_files(db))
    if query is None:
        rows = view_batches(open_reader(db), view or "", study, as_levels(only))
    else:
        rows = typed_query_batches(db, query, parameters, timeout, path.resolve().parent)
    with replacing(path) as stream, rows as batches:
        return write(batches, stream)
