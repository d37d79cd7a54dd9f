"""Give work what the store already has for it, so that nothing is fitted or simulated twice."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from phylosweep.analyses.analysis import Narrowable, company_of, fit_key, settings_key
from phylosweep.sources.own_simulation import OwnRecipe
from phylosweep.sweep.tasks import Work
from phylosweep_store import reads
from phylosweep_store.database import Store
from phylosweep_store.records import FitSetRecord

_LOOKUP_TASKS, _LOOKUP_BYTES = 400, 2**24

log = logging.getLogger("phylosweep")


def with_stored(
    store: Store, work: Iterator[Work], count: Callable[[int], None] = lambda n: None
) -> Iterator[Work]:
    """`count` is told of the tasks that will need no new fit.

    Chunks grow from small, so that work starts at once and the first costs can order it.
    """
    size, has_told = 8, False
    while chunk := _chunk(work, size):
        size = min(size + size // 8, _LOOKUP_TASKS)
        found = reads.stored_fits(store, {key for each in chunk for key in each.fit_keys})
        wider = _wider_keys(store, chunk, set(found))
        found |= reads.stored_fits(store, set(wider.values()) - found.keys()) if wider else {}
        if wider and not has_told:
            has_told = True
            log.warning(
                "The fits are taken from stored fits of more models. They may differ from fresh "
                "ones in the last digits of the likelihood."
            )
        instead = wider | _dependent_keys(chunk, {k: found[v].fit_set for k, v in wider.items()})
        if lacking := set(instead.values()) - found.keys():
            found |= reads.stored_fits(store, lacking)
        for each in chunk:
            if own := found and {instead.get(key, key) for key in each.fit_keys} & found.keys():
                count(sum(instead.get(key := job.fit_keys[0], key) in own for job in each.jobs))
                each = replace(each, stored={k: (found[k].dataset, found[k].fit_set) for k in own})
            if isinstance(recipe := each.recipe, OwnRecipe):
                stored = reads.stored_dataset(store, recipe.key)
                each = replace(each, recipe=replace(recipe, stored=stored))
            yield each


def _dependent_keys(chunk: Sequence[Work], wider: Mapping[str, FitSetRecord]) -> dict[str, str]:
    """For each result that will build on fits taken from a `wider` set, the key that says so."""
    keys = {}
    for work in chunk if wider else ():
        for job in work.jobs:
            key, *needed = job.fit_keys[: 1 + len(job.analysis.needs)]
            company = [company_of(wider[each]) if each in wider else None for each in needed]
            if any(company):
                keys[key] = fit_key(work.recipe.key, settings_key(job.analysis, company))
    return keys


def _wider_keys(store: Store, chunk: Sequence[Work], found: set[str]) -> dict[str, str]:
    """For each set of fits that the store lacks, the smallest there that has all of its models."""
    lacking = {
        key: (work.recipe.key, analysis)
        for work in chunk
        for job in work.jobs
        for key, analysis in zip(job.fit_keys, (job.analysis, *job.analysis.needs), strict=False)
        if key not in found and isinstance(analysis, Narrowable)
    }
    stored = reads.fit_settings(store, {dataset for dataset, _ in lacking.values()})
    wider = {}
    for key, (dataset, analysis) in lacking.items():
        if holders := [
            its for its, settings in stored.get(dataset, ()) if analysis.is_in(settings)
        ]:
            wider[key] = holders[0]
    return wider


def _chunk(work: Iterator[Work], size: int) -> list[Work]:
    chunk, n_bytes = [], 0
    for each in work:
        chunk.append(each)
        n_bytes += each.n_input_bytes
        if len(chunk) == size or n_bytes > _LOOKUP_BYTES:
            break
    return chunk
