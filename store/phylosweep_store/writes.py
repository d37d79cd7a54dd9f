"""Writing the outcomes of tasks. Writing one twice changes nothing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store import sides
from phylosweep_store.database import Store, retried
from phylosweep_store.inserting import Ids, add, append, ids_of, insert
from phylosweep_store.lookup import rows_by_key
from phylosweep_store.packing import pack
from phylosweep_store.records import (
    SCORED_CRITERIA,
    ComponentRecord,
    DatasetRecord,
    FitSetRecord,
    Outcome,
    SelectionRecord,
    TaskFailure,
    TaskResult,
    checksum,
)
from phylosweep_store.rows import Row, fit_values, selection_values
from phylosweep_store.runs import SUPERSEDED
from phylosweep_store.schema import tables
from phylosweep_store.schema.types import to_json
from phylosweep_store.support_records import SupportRecord
from phylosweep_store.tallies import bin_tallies, run_tallies

_OTHER_DATA = (
    "The same settings and seed gave other data than the store has results on. Use the versions "
    'in the table "runs", have a simulator draw only from its rng, or change the seed.'
)
_CHECKSUMS = sa.select(*tables.datasets.c["key", "id", "checksum"]).where(
    tables.datasets.c.key.in_(sa.bindparam("keys"))
)


def write_tasks(
    store: Store, outcomes: Iterable[Outcome], run_id: int | None = None
) -> list[Outcome]:
    """Store a batch in one transaction, and give the outcomes as they were stored.

    A success replaces a failure. A failure never removes results: it is ignored if the task has
    succeeded under the same criteria, and is otherwise recorded beside the earlier selections.
    A result becomes a failure if its alignment is not the one that the store has under its key.
    """
    return _write(store, list(outcomes), run_id)


@retried
def _write(store: Store, outcomes: list[Outcome], run_id: int | None) -> list[Outcome]:
    with store.writing(shared=True) as connection:
        return write_outcomes(connection, outcomes, run_id)


def write_outcomes(
    connection: sa.Connection, outcomes: Sequence[Outcome], run_id: int | None
) -> list[Outcome]:
    """`write_tasks`, inside a transaction of the caller's."""
    _require_analyses(connection, {each.task.analysis_id for each in outcomes})
    stored = _stored_datasets(connection, [x for x in outcomes if isinstance(x, TaskResult)])
    checked = [
        each
        if isinstance(each, TaskFailure)
        or each.dataset.checksum == stored[each.dataset.key].checksum
        else TaskFailure(each.task, _OTHER_DATA)
        for each in outcomes
    ]
    failures = [each for each in checked if isinstance(each, TaskFailure)]
    results = [each for each in checked if isinstance(each, TaskResult)]
    fit_set_ids = ids_of(connection, tables.fit_sets.c.key, {each.fit_key for each in results})
    dataset_ids = {key: row.id for key, row in stored.items()}
    done = _add_results(connection, results, dataset_ids, fit_set_ids, run_id)
    insert(connection, tables.tasks, [*map(_failure_row, failures), *done])
    return checked


def _require_analyses(connection: sa.Connection, ids: Collection[int]) -> None:
    if len(ids_of(connection, tables.analyses.c.id, ids)) < len(ids):
        raise PhylosweepError(SUPERSEDED)


def _stored_datasets(connection: sa.Connection, results: Sequence[TaskResult]) -> dict[str, Any]:
    """The `id` and `checksum` by key, once those that the store lacks are added."""
    wanted = {each.dataset.key: each.dataset for each in reversed(results)}
    found = {row.key: row for row in rows_by_key(connection, _CHECKSUMS, wanted)}
    missing = {x.dataset.key: wanted[x.dataset.key] for x in results if x.dataset.key not in found}
    _add_datasets(connection, missing.values())
    return found | {row.key: row for row in rows_by_key(connection, _CHECKSUMS, missing)}


def _add_results(
    connection: sa.Connection,
    results: Sequence[TaskResult],
    dataset_ids: Ids,
    stored_ids: Ids,
    run_id: int | None,
) -> list[Row]:
    """Gives the rows of their tasks. `stored_ids` are of the sets of fits that are there."""
    fit_sets = {
        result.fit_key: (result.fit_set, dataset_ids[result.dataset.key])
        for result in results
        if result.fit_key not in stored_ids
    }
    ids, new = _add_fit_sets(connection, fit_sets.values(), run_id)
    fit_set_ids = stored_ids | ids

    linked = [(result, {"fit_set_id": fit_set_ids[result.fit_key]}) for result in results]
    # The first result of each new set of fits meets no rows, and so takes the cheaper way in.
    first = [new.pop(result.fit_key, None) is not None for result in results]
    for table, rows_of in (
        (tables.fit_strings, _string_rows),
        (tables.selections, _selection_rows),
        (tables.selection_steps, _step_rows),
        (tables.criterion_scores, _score_rows),
    ):
        rows: dict[bool, list[Row]] = {True: [], False: []}
        for (result, link), is_first in zip(linked, first, strict=True):
            rows[is_first] += [row | link for row in rows_of(result)]
        append(connection, table, rows[True])
        insert(connection, table, rows[False])
    return [
        vars(each.task)
        | link
        | {"dataset_id": dataset_ids[each.dataset.key], "failure": _storable(each.reason)}
        for each, link in linked
    ]


def _add_datasets(connection: sa.Connection, datasets: Collection[DatasetRecord]) -> None:
    files = [
        {"key": each.input.checksum, "compressed": each.input.compressed}
        for each in datasets
        if each.input
    ]
    input_ids, _ = add(connection, tables.inputs, files)
    sources = _add_texts(connection, [to_json(each.source) for each in datasets])
    trees = _add_texts(connection, [each.true_tree for each in datasets])
    rows = [
        vars(each)
        | vars(each.truth)
        | {
            "seed": None if each.seed is None else str(each.seed),
            "input_id": input_ids[each.input.checksum] if each.input else None,
            "source_id": source_id,
            "true_tree_id": tree_id,
        }
        for each, source_id, tree_id in zip(datasets, sources, trees, strict=True)
    ]
    add(connection, tables.datasets, rows)


def _add_fit_sets(
    connection: sa.Connection, fit_sets: Collection[tuple[FitSetRecord, int]], run_id: int | None
) -> tuple[Ids, Ids]:
    """Each set of fits comes with the id of its dataset. Gives ids as `add` does."""
    records = [each for each, _ in fit_sets]
    settings = _add_texts(connection, [to_json(each.settings) for each in records])
    topologies = _add_texts(connection, [each.topology for each in records])
    rows = [
        vars(each)
        | {f"best_{criterion}": each.best_score(criterion) for criterion in SCORED_CRITERIA}
        | {
            "dataset_id": dataset_id,
            "settings_id": settings_id,
            "topology_id": tree_id,
            "run_id": run_id,
            "n_fits": len(each.fits),
            "skipped": to_json(each.skipped),
        }
        for (each, dataset_id), settings_id, tree_id in zip(
            fit_sets, settings, topologies, strict=True
        )
    ]
    ids, new = add(connection, tables.fit_sets, rows)
    ours = {new[each.key]: each for each in records if each.key in new}
    _add_fits(connection, ours)
    _add_supports(connection, {key: each.support for key, each in ours.items() if each.support})
    for name, table in tables.LISTED.items():
        listed = [
            vars(record) | {"fit_set_id": fit_set_id, "position": position}
            for fit_set_id, each in ours.items()
            for position, record in enumerate(getattr(each, name))
        ]
        append(connection, table, listed)
    return ids, new


def _add_fits(connection: sa.Connection, fit_sets: Mapping[int, FitSetRecord]) -> None:
    texts = list({fit.flags: None for each in fit_sets.values() for fit in each.fits})
    flag_ids = dict(zip(texts, _add_texts(connection, texts), strict=True))
    rows, blocks, details, components = [], [], [], []
    for fit_set_id, fit_set in fit_sets.items():
        for position, fit in enumerate(fit_set.fits):
            row = fit_values(fit)
            place = {"fit_set_id": fit_set_id, "position": position}
            row.update(place, estimated=_bits(fit.estimated), flags_id=flag_ids[fit.flags])
            rows.append(row)
            if fit.details:
                details.append(row)
                for number, component in enumerate(fit.details.components):
                    components.append(_component_row(component) | place | {"number": number})
        packed = pack([fit.branch_lengths for fit in fit_set.fits])
        blocks.append({"fit_set_id": fit_set_id, "packed": packed})
    append(connection, tables.fits, rows)
    append(connection, tables.fit_branch_lengths, blocks)
    append(connection, tables.fit_details, details)
    append(connection, tables.components, components)


def _add_supports(connection: sa.Connection, runs: Mapping[int, SupportRecord]) -> None:
    lists = list({run.taxa: None for run in runs.values()})
    taxa_ids = dict(zip(lists, _add_texts(connection, [to_json(x) for x in lists]), strict=True))
    symbols = [
        {"taxa_id": taxa_id, "symbol": sides.symbols([tip]), "quoted": sides.quoted(name)}
        for taxa, taxa_id in taxa_ids.items()
        for tip, name in enumerate(taxa)
    ]
    insert(connection, tables.taxon_symbols, symbols)
    rows, clades, bins = [], [], []
    for fit_set_id, run in runs.items():
        link = {"fit_set_id": fit_set_id}
        rows.append(vars(run) | run_tallies(run) | link | {"taxa_id": taxa_ids[run.taxa]})
        clades += [each | link for each in _clade_rows(run)]
        bins += [each | link for each in bin_tallies(run)]
    append(connection, tables.supports, rows)
    append(connection, tables.clades, clades)
    append(connection, tables.support_bins, bins)


def _clade_rows(run: SupportRecord) -> list[Row]:
    return [
        vars(clade)
        | {"position": place, "side": sides.symbols(sides.smaller_side(clade.split, len(run.taxa)))}
        for place, clade in enumerate(run.clades)
    ]


def _component_row(component: ComponentRecord) -> Row:
    truth = {f"true_{name}": value for name, value in vars(component.truth).items()}
    estimated = {"estimated": _bits(component.estimated)}
    return vars(component) | vars(component.estimates) | truth | estimated


@cache
def _bits(parameters: tuple[str, ...]) -> int:
    return sum(tables.PARAMETER_BITS[name] for name in parameters)


def _string_rows(result: TaskResult) -> list[Row]:
    return [
        {"position": position, "tree": fit.tree, "fitted_model": fit.fitted_model}
        for position, fit in enumerate(result.fit_set.fits)
        if fit.tree or fit.fitted_model
    ]


def _selection_rows(result: TaskResult) -> list[Row]:
    return [selection_values(selection) for selection in _distinct_selections(result)]


def _step_rows(result: TaskResult) -> list[Row]:
    return [
        vars(step) | {"criterion_key": selection.criterion_key, "step": number}
        for selection in _distinct_selections(result)
        for number, step in enumerate(selection.steps, start=1)
    ]


def _score_rows(result: TaskResult) -> list[Row]:
    return [
        vars(score) | {"criterion_key": selection.criterion_key, "model": model}
        for selection in _distinct_selections(result)
        for model, score in selection.scores.items()
    ]


def _distinct_selections(result: TaskResult) -> Iterable[SelectionRecord]:
    """Two labels may name one criterion."""
    return {each.criterion_key: each for each in result.selections if not each.failed}.values()


def _failure_row(failure: TaskFailure) -> Row:
    reason = _storable(failure.reason)
    return vars(failure.task) | {"dataset_id": None, "fit_set_id": None, "failure": reason}


def _storable(reason: str | None) -> str | None:
    """A reason may quote the very bytes that made a file unreadable."""
    return reason and reason.replace("\0", r"\0").encode(errors="backslashreplace").decode()


def _add_texts(connection: sa.Connection, texts: Sequence[str | None]) -> list[int | None]:
    keys = {text: checksum(text.encode()) for text in texts if text is not None}
    rows = [{"key": key, "content": text} for text, key in keys.items()]
    ids, _ = add(connection, tables.texts, rows)
    return [None if text is None else ids[keys[text]] for text in texts]
