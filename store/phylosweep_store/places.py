"""Which inputs a study's dataset names stand for."""

from dataclasses import dataclass

import sqlalchemy as sa

from phylosweep_store.database import Store, retried
from phylosweep_store.plans import DEFINITION
from phylosweep_store.schema.tables import analyses, conditions, studies, tasks

PLACES = "places"
"""The entry of an analysis's definition that says where the input of each name came from."""


@dataclass(frozen=True)
class KnownInputs:
    """Both are by dataset name."""

    places: dict[str, str]
    checksums: dict[str, str]


@retried
def known_inputs(store: Store, study: str) -> KnownInputs:
    own, is_ours = analyses.join(conditions).join(studies), studies.c.name == study
    given = sa.select(analyses.c.settings).select_from(own).where(is_ours)
    files = sa.select(tasks.c.dataset, tasks.c.input_checksum).select_from(own.join(tasks))
    with store.reading() as connection:
        definitions = [each.get(DEFINITION, {}) for each in connection.scalars(given)]
        checksums = {x.dataset: x.input_checksum for x in connection.execute(files.where(is_ours))}
    places = {name: at for each in definitions for name, at in each.get(PLACES, {}).items()}
    return KnownInputs(places, checksums)
