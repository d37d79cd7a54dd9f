"""What a runner asks before it computes: which tasks are done, and which fits exist."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa

from phylosweep_store.adequacy_records import AdequacyRecord
from phylosweep_store.database import Store, retried
from phylosweep_store.disagreement_records import DisagreementRecord
from phylosweep_store.lookup import rows_by_key
from phylosweep_store.packing import unpack
from phylosweep_store.records import (
    PARAMETERS,
    ComponentRecord,
    DatasetRecord,
    FitDetails,
    FitRecord,
    FitSetRecord,
    InputRecord,
    ParameterValues,
    Score,
)
from phylosweep_store.rows import SCORE_COLUMNS
from phylosweep_store.schema.tables import (
    LISTED,
    PARAMETER_BITS,
    clades,
    components,
    datasets,
    fit_branch_lengths,
    fit_details,
    fit_sets,
    fit_strings,
    fits,
    inputs,
    supports,
    tasks,
    texts,
)
from phylosweep_store.sides import split_of
from phylosweep_store.support_records import CladeRecord, SupportRecord

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_KEYS: sa.BindParameter[Any] = sa.bindparam("keys", expanding=True)
_Record = TypeVar("_Record", bound="DataclassInstance")
_LISTED_RECORDS: dict[str, Any] = {"adequacy": AdequacyRecord, "disagreements": DisagreementRecord}


@dataclass(frozen=True)
class StoredFits:
    """Whole, with any input file, so that writing it again restores it if it was deleted since."""

    dataset: DatasetRecord
    fit_set: FitSetRecord


@retried
def done_tasks(store: Store, hashes: Mapping[int, str]) -> dict[int, set[tuple[str, int]]]:
    """The dataset names and replicates that succeeded in each analysis, under its criteria's hash.

    The sets share their items, to save memory.
    """
    query = sa.select(tasks.c.dataset, tasks.c.replicate).filter_by(
        analysis_id=sa.bindparam("analysis"), criteria_hash=sa.bindparam("hash"), failure=None
    )
    done, items = {}, dict[tuple[str, int], tuple[str, int]]()
    with store.reading() as connection:
        for number, its_hash in hashes.items():
            rows = connection.execute(query, {"analysis": number, "hash": its_hash}).all()
            done[number] = {items.setdefault(each, each) for each in map(tuple, rows)}
    return done


@retried
def stored_fit_keys(store: Store, fit_keys: Collection[str]) -> set[str]:
    """Which of these sets of fits are stored, without loading them."""
    query = sa.select(fit_sets.c.key).where(fit_sets.c.key.in_(_KEYS))
    with store.reading() as connection:
        return {row.key for row in rows_by_key(connection, query, fit_keys)}


@retried
def stored_fits(store: Store, fit_keys: Collection[str]) -> dict[str, StoredFits]:
    """Those of these sets of fits that are stored, as they were written, by key."""
    with store.reading() as connection:
        sets = list(rows_by_key(connection, _FIT_SETS, fit_keys))
        dataset_rows = rows_by_key(connection, _DATASETS_BY_ID, {x.dataset_id for x in sets})
        dataset_by_id = {row.id: _dataset(row._asdict()) for row in dataset_rows}
        ids = [each.id for each in sets]
        details = _details(connection, ids)
        extras = _extras(connection, ids)
        fit_rows = defaultdict(list)
        for row in rows_by_key(connection, _FITS, ids):
            its_details = details.get((row.fit_set_id, row.position))
            fit_rows[row.fit_set_id].append(row._asdict() | {"details": its_details})
    return {
        each.key: StoredFits(
            dataset_by_id[each.dataset_id], _fit_set(each, fit_rows[each.id], extras[each.id])
        )
        for each in sets
    }


@retried
def fit_settings(
    store: Store, dataset_keys: Collection[str]
) -> dict[str, list[tuple[str, Mapping[str, Any]]]]:
    """For each dataset, the key and settings of its sets of fits, from the smallest."""
    query = (
        sa.select(datasets.c.key, fit_sets.c.key, fit_sets.c.n_fits, texts.c.content)
        .join_from(datasets, fit_sets)
        .join(texts, texts.c.id == fit_sets.c.settings_id)
        .where(datasets.c.key.in_(_KEYS), fit_sets.c.n_fits > 0)
    )
    with store.reading() as connection:
        rows = sorted(rows_by_key(connection, query, dataset_keys), key=lambda r: (r[2], r[1]))
    found, decoded = defaultdict(list), cache(json.loads)
    for dataset, key, _, settings in rows:
        found[dataset].append((key, decoded(settings)))
    return found


@retried
def stored_dataset(store: Store, key: str) -> DatasetRecord | None:
    with store.reading() as connection:
        row = connection.execute(_DATASET_BY_KEY, {"key": key}).first()
    return None if row is None else _dataset(row._asdict())


def _text(link: sa.ColumnElement[int], name: str) -> sa.Label[Any]:
    return sa.select(texts.c.content).where(texts.c.id == link).scalar_subquery().label(name)


_DATASETS = sa.select(
    datasets,
    _text(datasets.c.source_id, "source"),
    _text(datasets.c.true_tree_id, "true_tree"),
    inputs.c.key.label("input_key"),
    inputs.c.compressed,
).outerjoin_from(datasets, inputs)

_DATASETS_BY_ID = _DATASETS.where(datasets.c.id.in_(_KEYS))
_DATASET_BY_KEY = _DATASETS.where(datasets.c.key == sa.bindparam("key"))

_FIT_SETS = (
    sa.select(
        fit_sets,
        fit_branch_lengths.c.packed,
        _text(fit_sets.c.settings_id, "settings"),
        _text(fit_sets.c.topology_id, "topology"),
    )
    .join_from(fit_sets, fit_branch_lengths)
    .where(fit_sets.c.key.in_(_KEYS))
)

_FITS = (
    sa.select(fits, fit_strings.c.tree, fit_strings.c.fitted_model, _text(fits.c.flags_id, "flags"))
    .outerjoin_from(
        fits,
        fit_strings,
        (fit_strings.c.fit_set_id == fits.c.fit_set_id)
        & (fit_strings.c.position == fits.c.position),
    )
    .where(fits.c.fit_set_id.in_(_KEYS))
    .order_by(fits.c.fit_set_id, fits.c.position)
)

_DETAILS = sa.select(fit_details).where(fit_details.c.fit_set_id.in_(_KEYS))

_COMPONENTS = (
    sa.select(components)
    .where(components.c.fit_set_id.in_(_KEYS))
    .order_by(*components.primary_key)
)

_SUPPORTS = sa.select(supports, _text(supports.c.taxa_id, "taxa")).where(
    supports.c.fit_set_id.in_(_KEYS)
)

_CLADES = sa.select(clades).where(clades.c.fit_set_id.in_(_KEYS)).order_by(*clades.primary_key)


def _extras(connection: sa.Connection, ids: list[int]) -> dict[int, dict[str, Any]]:
    """The fields of each set of fits that only some kinds of analysis fill."""
    extras: dict[int, dict[str, Any]] = {each: dict.fromkeys(LISTED, ()) for each in ids}
    for key, run in _supports(connection, ids).items():
        extras[key]["support"] = run
    for name, table in LISTED.items():
        query = sa.select(table).where(table.c.fit_set_id.in_(_KEYS)).order_by(*table.primary_key)
        for row in rows_by_key(connection, query, ids):
            extras[row.fit_set_id][name] += (_record(_LISTED_RECORDS[name], row._asdict()),)
    return extras


def _supports(connection: sa.Connection, ids: list[int]) -> dict[int, SupportRecord]:
    """By the id of the set of fits."""
    runs = {row.fit_set_id: row for row in rows_by_key(connection, _SUPPORTS, ids)}
    taxa = {key: tuple(json.loads(row.taxa)) for key, row in runs.items()}
    found = defaultdict(list)
    for row in rows_by_key(connection, _CLADES, runs):
        split = split_of(row.side, len(taxa[row.fit_set_id]))
        found[row.fit_set_id].append(CladeRecord(split, row.support, row.mcse, row.correct))
    return {
        key: _record(SupportRecord, row._asdict(), taxa=taxa[key], clades=tuple(found[key]))
        for key, row in runs.items()
    }


def _details(connection: sa.Connection, ids: list[int]) -> dict[tuple[int, int], FitDetails]:
    """By the id of the set of fits, and the position in it."""
    parts = defaultdict(list)
    for row in rows_by_key(connection, _COMPONENTS, ids):
        parts[row.fit_set_id, row.position].append(_component(row._asdict()))
    rows = {(row.fit_set_id, row.position): row for row in rows_by_key(connection, _DETAILS, ids)}
    return {
        place: _record(FitDetails, row._asdict(), components=tuple(parts[place]))
        for place, row in rows.items()
    }


def _record(kind: type[_Record], row: Mapping[str, Any], **decoded: Any) -> _Record:
    """Fields that are not `decoded` come from the columns of the same name."""
    stored: dict[str, Any] = {each.name: row.get(each.name) for each in fields(kind)}
    return kind(**stored | decoded)


def _dataset(row: Mapping[str, Any]) -> DatasetRecord:
    seed = None if row["seed"] is None else int(row["seed"])
    source, truth = json.loads(row["source"]), _parameter_values(row)
    file = row["input_key"] and InputRecord(row["input_key"], row["compressed"])
    return _record(DatasetRecord, row, source=source, seed=seed, input=file, truth=truth)


def _fit_set(row: Any, fit_rows: list[Mapping[str, Any]], extras: dict[str, Any]) -> FitSetRecord:
    return FitSetRecord(
        key=row.key,
        settings=json.loads(row.settings),
        topology=row.topology,
        fits=tuple(map(_fit, fit_rows, unpack(row.packed, row.n_fits))),
        cpu_seconds=row.cpu_seconds,
        n_candidates=row.n_candidates,
        skipped=tuple(json.loads(row.skipped)),
        **extras,
    )


def _fit(row: Mapping[str, Any], branch_lengths: bytes) -> FitRecord:
    scores = {
        criterion: Score(*(row[column] for column in columns))
        for criterion, columns in SCORE_COLUMNS.items()
    }
    return _record(FitRecord, row, **_estimation(row), branch_lengths=branch_lengths, scores=scores)


def _component(row: Mapping[str, Any]) -> ComponentRecord:
    return _record(ComponentRecord, row, **_estimation(row), truth=_parameter_values(row, "true_"))


def _estimation(row: Mapping[str, Any]) -> dict[str, Any]:
    estimated = tuple(name for name, bit in PARAMETER_BITS.items() if row["estimated"] & bit)
    return {"estimates": _parameter_values(row), "estimated": estimated}


def _parameter_values(row: Mapping[str, Any], prefix: str = "") -> ParameterValues:
    return ParameterValues(*(row[prefix + name] for name in PARAMETERS))
