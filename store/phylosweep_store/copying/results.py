"""Copying results, which are matched by their keys, and the tasks that link to them."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.copying.source import CHUNK, Source
from phylosweep_store.database import Store, retried
from phylosweep_store.inserting import TASK_UPDATE, add, append, ids_of, insert
from phylosweep_store.rows import Row
from phylosweep_store.schema import tables as schema

IdMaps = Mapping[sa.Table, Mapping[int, int]]
"""The target's id for each of the source's, in tables that have no content key."""

_PER_TRANSACTION = {
    schema.inputs: 1,
    schema.texts: CHUNK,
    schema.datasets: CHUNK,
    schema.fit_sets: 100,
}
_GROWING = (
    schema.fit_strings,
    schema.selections,
    schema.selection_steps,
    schema.criterion_scores,
    schema.taxon_symbols,
)
"""The tables that gain rows after their owner is written."""

_WANTED = "(SELECT criteria_hash FROM analyses WHERE id = tasks.analysis_id)"
_IF_BETTER = f"""{TASK_UPDATE}
    WHERE (excluded.failure IS NULL AND tasks.failure IS NOT NULL)
       OR (excluded.fit_set_id IS NOT NULL AND tasks.fit_set_id IS NULL)
       OR (excluded.failure IS NULL AND excluded.criteria_hash = {_WANTED}
           AND tasks.criteria_hash <> excluded.criteria_hash)
"""


def tables() -> list[sa.Table]:
    return [each for table in _PER_TRANSACTION for each in (table, *_owned_by(table))]


def copy_results(target: Store, source: Source, ids: IdMaps) -> None:
    for table, size in _PER_TRANSACTION.items():
        for rows in source.chunks(sa.select(table).order_by(table.c.id), size):
            _copy_keyed(target, source, ids, table, rows)


def copy_tasks(target: Store, source: Source, ids: IdMaps) -> int:
    """Gives the number that changed the target."""
    chunks = source.chunks(sa.select(schema.tasks))
    return sum(_copy_tasks(target, source, ids, rows) for rows in chunks)


@retried
def _copy_keyed(
    target: Store, source: Source, ids: IdMaps, table: sa.Table, rows: list[Row]
) -> None:
    with target.writing(shared=True) as connection:
        there, new = add(connection, table, _relinked(connection, source, ids, table, rows))
        if table is schema.fit_sets:
            _require_same_data(connection, source, list(there))
        ids = {**ids, table: {row["id"]: there[row["key"]] for row in rows}}
        for owned, owner in _owned_by(table).items():
            for is_new in (True, False) if owned in _GROWING else (True,):
                if not (owners := [row["id"] for row in rows if (row["key"] in new) == is_new]):
                    continue
                for chunk in source.chunks(sa.select(owned).where(owner.in_(owners)), 10 * CHUNK):
                    write = append if is_new else insert
                    write(connection, owned, _relinked(connection, source, ids, owned, chunk))


def _require_same_data(connection: sa.Connection, source: Source, fit_keys: list[str]) -> None:
    """One key can stand for two alignments, if NumPy's draws changed or a simulator has its own."""
    query = sa.select(schema.datasets.c.checksum).join_from(schema.fit_sets, schema.datasets)
    query = query.where(schema.fit_sets.c.key.in_(fit_keys)).order_by(schema.fit_sets.c.key)
    if list(connection.scalars(query)) != [row["checksum"] for row in source.rows(query)]:
        raise PhylosweepError(
            f'The same settings and seed gave other data in "{source.place}" than in the target, '
            'so their results cannot be merged. Compare the versions in the tables "runs", and '
            "keep the stores apart."
        )


@retried
def _copy_tasks(target: Store, source: Source, ids: IdMaps, rows: list[Row]) -> int:
    with target.writing(shared=True) as connection:
        relinked = _relinked(connection, source, ids, schema.tasks, rows)
        return insert(connection, schema.tasks, relinked, _IF_BETTER)


def _owned_by(table: sa.Table) -> dict[sa.Table, sa.Column[int]]:
    """The tables whose primary key starts with a link to this one, and that link."""
    firsts = {each: next(iter(each.primary_key)) for each in schema.metadata.sorted_tables}
    return {each: first for each, first in firsts.items() if first.references(table.c.id)}


def _relinked(
    connection: sa.Connection, source: Source, ids: IdMaps, table: sa.Table, rows: list[Row]
) -> list[Row]:
    """The rows with the target's ids in every link."""
    rows = [dict(row) for row in rows]
    for link in table.foreign_keys:
        name, parent = link.parent.name, link.column.table
        used = {row[name] for row in rows} - {None}
        there = ids[parent] if parent in ids else _by_key(connection, source, parent, used)
        if parent is schema.analyses:
            left = set(ids_of(connection, parent.c.id, {there[each] for each in used}).values())
            there = {each: there[each] for each in used if there[each] in left}
        if not used <= there.keys():
            raise PhylosweepError(
                "Another command redefined or deleted a study during the copy. Copy again."
            )
        for row in rows:
            row[name] = None if row[name] is None else there[row[name]]
    return rows


def _by_key(
    connection: sa.Connection, source: Source, table: sa.Table, used: Collection[int]
) -> dict[int, int]:
    wanted = list(used)
    keys: dict[str, int] = {}
    for start in range(0, len(wanted), CHUNK):
        some = table.c.id.in_(wanted[start : start + CHUNK])
        keys |= {
            row["key"]: row["id"]
            for row in source.rows(sa.select(table.c.key, table.c.id).where(some))
        }
    return {keys[key]: row_id for key, row_id in ids_of(connection, table.c.key, keys).items()}
