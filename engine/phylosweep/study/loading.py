"""From a study file to a `Study`. Every condition is checked before any work starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phylosweep.formats.files import read_text
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.study.design import Condition, Study, require_name
from phylosweep.study.expansion import Expansion, merged
from phylosweep.study.kinds import StudyFile
from phylosweep.study.presets import study_path
from phylosweep.study.targets import KINDS, Target
from phylosweep.study.validation import toml_table, validated
from phylosweep_core.errors import PhylosweepError, located, quoted_list
from phylosweep_store.location import URL_WITH_PASSWORD, Location

MAX_TASKS = 10**9


def load_study(
    study: str | Path,
    overrides: Mapping[str, Any] | None = None,
    alignments: Sequence[str] = (),
    db: Location = None,
) -> Study:
    """`overrides` are merged into the file's tables. `alignments` replace the data or matrix.

    `db` is the store that it is to run into, where fitted data are looked for by default.
    """
    path = study_path(study)
    text = read_text(path)
    with located(str(study)):
        if any(map(URL_WITH_PASSWORD.match, text.split())):
            raise PhylosweepError(
                "A URL has a password, and the study file will be stored and shown. Put the "
                "password in PGPASSWORD or ~/.pgpass."
            )
        file = validated(StudyFile, merged(toml_table(text), dict(overrides or {})))
        require_name(file.name)
        conditions = Expansion(
            file, path.parent if path == Path(study) else Path(), alignments, db
        ).conditions()
        has_files = bool(conditions[0].source.files)
        target = file.replicates if isinstance(file.replicates, Target) and not alignments else None
        if target:
            with located("replicates"):
                _check_target(target, conditions[0])
        replicates = file.replicates if isinstance(file.replicates, int) else file.replicates.most
        if has_files and replicates > 1 and not alignments:
            raise PhylosweepError(
                "Files have no replicates: each is analysed once. Remove the number."
            )
    loaded = Study(
        name=file.name,
        description=file.description,
        seed=file.seed,
        replicates=1 if has_files else replicates,
        target=target,
        time_limit=file.time_limit,
        definition=text,
        conditions=conditions,
    )
    n_tasks = sum(loaded.n_datasets(each) * len(each.analyses) for each in conditions)
    if n_tasks > MAX_TASKS:
        raise PhylosweepError(
            f"{study}: there are {n_tasks:,} tasks, and the limit is {MAX_TASKS:,}. "
            "Use fewer replicates or conditions."
        )
    return loaded


def _check_target(target: Target, condition: Condition) -> None:
    if not isinstance(condition.source, SimulatedSource):
        raise PhylosweepError("Only simulated data can have a target error. Give a number.")
    kinds = {each.kind for each in condition.analyses.values()}
    if kinds.isdisjoint(KINDS[target.of]):
        choices = quoted_list(name for name, its in KINDS.items() if kinds.intersection(its))
        raise PhylosweepError(f'No analysis gives {target.of}. Set "of" to one of {choices}.')
