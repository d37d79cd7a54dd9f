"""`run`: a study file into a store."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from phylosweep.api.arguments import Paths, as_paths
from phylosweep.api.levels import as_levels
from phylosweep.formats.files import in_folder
from phylosweep.study.design import Condition, Study
from phylosweep.study.loading import load_study
from phylosweep.sweep.runner import run_study
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.summary import RunSummary, outline
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import open_writer
from phylosweep_store.location import Location, locate

if TYPE_CHECKING:
    from distributed import Client

PILOT_SECONDS = 10.0

log = logging.getLogger("phylosweep")


def run(
    study: str | os.PathLike[str],
    *,
    db: Location = None,
    replicates: int | None = None,
    only: Mapping[str, object] | None = None,
    alignments: Paths = (),
    name: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    cluster: str | os.PathLike[str] | None = None,
    wait: float | None = None,
    shard: str | None = None,
    time_limit: float | None = None,
    skip_failed: bool = False,
    dry_run: bool = False,
    pilot_seconds: float = PILOT_SECONDS,
    progress: bool = False,
) -> RunSummary:
    """Run a study file or a preset, computing only what the store lacks.

    `only` keeps the conditions with this level, or these levels, of each factor. `alignments` take
    the place of the study's data, or of the matrix that it subsamples, under a name of their own
    unless `name` is given. A task that fails is counted in the summary and raises nothing, and is
    tried again by the next run unless that has `skip_failed`. `time_limit` is in minutes.

    Tasks run on so many local `workers`, by default one for each core; or on the Dask cluster at
    the address `scheduler` or behind `client`; or in the jobs that a `cluster` file describes. A
    run gives up after `wait` minutes with no worker. `shard`, as in "3/10", runs that part of the
    study, by default into a file of its own. A `dry_run` stores nothing, and spends
    `pilot_seconds` on an estimate of the cost.
    """
    given = {"name": name, "seed": seed, "replicates": replicates, "time_limit": time_limit}
    paths = as_paths(alignments)
    loaded = load_study(Path(study), {k: v for k, v in given.items() if v is not None}, paths, db)
    if paths and name is None:
        loaded = replace(loaded, name=f"{loaded.name}-{_place(paths)}")
    conditions = loaded.matching(as_levels(only))
    for note in dict.fromkeys(n for c in conditions for a in c.analyses.values() for n in a.notes):
        log.warning("Left out: %s", note)
    part = None if shard is None else Shard.parse(shard)
    pool = _workers(workers, scheduler, client, cluster, wait)
    if dry_run:
        return _dry_run(loaded, conditions, part, pilot_seconds)
    with pool, open_writer(shard_store(db, shard)) as store:
        if loaded.target:
            from phylosweep.sweep.sizing import sized

            loaded = sized(loaded, conditions, store, pool, progress)
        return run_study(loaded, conditions, store, pool, progress, part, retry=not skip_failed)


def shard_store(db: Location, shard: str | None) -> Location:
    """Shards on different hosts cannot share a file, so by default each has its own."""
    if db is None and shard is not None and isinstance(default := locate(None), Path):
        return Shard.parse(shard).beside(default)
    return db


def _workers(
    count: int | None,
    scheduler: str | None,
    client: "Client | None",
    cluster: str | os.PathLike[str] | None,
    wait: float | None,
) -> Workers:
    """Nothing is started or reached yet."""
    ways = {"workers": count, "scheduler": scheduler, "client": client, "cluster": cluster}
    if len(given := [name for name, value in ways.items() if value is not None]) > 1:
        raise PhylosweepError(f"Give either {given[0]} or {given[1]}: each says where tasks run.")
    if wait is not None and not wait > 0:
        raise PhylosweepError(f"wait cannot be {wait}. Give minutes, above 0.")
    pool: Workers
    if cluster is not None:
        from phylosweep.sweep.queued import QueuedWorkers

        pool = QueuedWorkers(Path(cluster))
    elif (existing := scheduler if client is None else client) is not None:
        from phylosweep.sweep.existing import ExistingWorkers

        pool = ExistingWorkers(existing)
    else:
        pool = Workers(count)
    pool.wait_minutes = wait or pool.wait_minutes
    return pool


def _dry_run(
    study: Study, conditions: Sequence[Condition], shard: Shard | None, seconds: float
) -> RunSummary:
    from phylosweep.sweep.estimating import estimate

    if not 0 <= seconds < math.inf:
        raise PhylosweepError(f"The pilot cannot take {seconds} seconds. Give 0 or more.")
    if study.target:
        log.warning(
            "A pilot of %d replicates will set their number. These figures are for the most that "
            "it could ask for, %s.",
            *(study.target.pilot, f"{study.replicates:,}"),
        )
    summary = outline(study, conditions, shard)
    if seconds and summary.n_tasks:
        summary.estimate = estimate(study, conditions, shard, seconds)
    return summary


def _place(paths: tuple[str, ...]) -> str:
    """The name of the one file, or of the folder that holds them all."""
    common = Path(os.path.commonpath([os.path.normpath(in_folder(Path.cwd(), x)) for x in paths]))
    folder = next(filter(os.path.isdir, (common, *common.parents)))
    name = common.stem if os.path.isfile(common) else folder.name  # noqa: PTH113 (long names raise)
    return name.replace("@", "-") or "files"
