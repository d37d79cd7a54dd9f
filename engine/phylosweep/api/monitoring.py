"""`status` and `failures`: how far a study has come."""

import pandas as pd

from phylosweep_store.database import open_reader
from phylosweep_store.location import Location
from phylosweep_store.queries import progress
from phylosweep_store.queries.throughput import with_throughput


def status(study: str | None = None, *, db: Location = None) -> pd.DataFrame:
    """A row for each study, with its tasks that are done, failed and pending, and its pace."""
    store = open_reader(db)
    return with_throughput(store, progress.studies(store, study))


def failures(study: str | None = None, *, db: Location = None) -> pd.DataFrame:
    """Why tasks failed: a row for each reason, the commonest first."""
    return progress.failures(open_reader(db), study)
