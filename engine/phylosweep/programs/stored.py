"""The choices that a store holds. It has the alignments and the user's matrices too."""

from pathlib import Path
from typing import Any

from phylosweep.formats.matrices import parse_matrix
from phylosweep.programs.choices import Choice, no_choice
from phylosweep.sweep.replaying import regenerated
from phylosweep_core.models.matrix import Matrix
from phylosweep_store import reads, replays
from phylosweep_store.database import Store
from phylosweep_store.queries.chosen_models import chosen_models


def stored_choices(
    store: Store, criterion: str, **narrowed: str | None
) -> tuple[list[Choice], dict[str, str]]:
    """The choices, and the reason for each locus that has none. See `chosen_models`."""
    tasks = chosen_models(store, criterion, **narrowed)
    has_replicates = tasks["locus"].duplicated().any()
    choices, failures = [], {}
    for task in tasks.to_dict("records"):
        name = f"{task['locus']} {task['replicate']}" if has_replicates else task["locus"]
        if (model := task["selected_model"]) is None:
            failures[name] = task["reason"] or no_choice(name, task["criterion"], task["note"])
            continue
        [stored] = reads.stored_fits(store, [task["fit_key"]]).values()
        alignment, fits = regenerated(store, int(task["dataset_id"])), stored.fit_set
        matrices = _matrices(store, task) if fits.settings["matrices"] else {}
        choices.append(Choice.of(name, task["criterion"], alignment, fits, model, matrices))
    return choices, failures


def _matrices(store: Store, task: dict[Any, Any]) -> dict[str, Matrix]:
    """Read from the definition's text, since restoring the analysis could run a user's code."""
    definition = next(
        each.definition
        for each in replays.tasks_on(store, int(task["dataset_id"]))
        if (each.study, each.condition) == (task["study"], task["condition"])
    )
    paths = dict(definition["analyses"])[task["analysis"]]["matrices"]
    return {Path(p).name: parse_matrix(definition["files"][p], p, Path(p).name) for p in paths}
