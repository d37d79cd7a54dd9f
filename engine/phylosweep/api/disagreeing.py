"""`disagreement`: whether it matters that the criteria choose different models."""

import os
from collections.abc import Sequence
from typing import Literal

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.disagreement_settings import DisagreementSettings
from phylosweep.analyses.disagreement_trees import Method
from phylosweep.analyses.select_settings import SelectSettings
from phylosweep.api.arguments import (
    Alignments,
    Paths,
    as_criteria,
    as_models,
    as_paths,
    require_choices,
)
from phylosweep.api.calls import Step, analyse_on_tree
from phylosweep.api.disagreement_result import Disagreements
from phylosweep.sources.files import FileSettings
from phylosweep_core.models.strings import Estimation
from phylosweep_store.location import Location


def disagreement(
    alignments: Alignments,
    *,
    partitions: str | os.PathLike[str] | None = None,
    criteria: str | Sequence[str] | None = None,
    support: Method = DisagreementSettings.support,
    threshold: float = DisagreementSettings.threshold,
    replicates: int | None = None,
    tree: str | os.PathLike[str] = "bionj",
    models: str | Sequence[str] | None = None,
    frequencies: Estimation = "ml",
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    seed: int = 1,
    db: Location = None,
    study: str = "disagreement",
    workers: int | None = None,
    progress: bool = False,
) -> Disagreements:
    """Select a model for each locus, and where the criteria differ, compare their models' trees.

    A split is supported at `threshold` or more, by the SH-like aLRT or the far slower ML bootstrap,
    from 10,000 or 100 `replicates`. The other arguments are those of `select`: `tree` is the one on
    which the models are selected, and each chosen model then gets a search of its own.
    """
    selecting = SelectSettings(
        models=as_models(models),
        frequencies=frequencies,
        matrices=as_paths(matrices),
        tree=os.fspath(tree),
        criteria=as_criteria(criteria),
    )
    comparing = DisagreementSettings(support=support, replicates=replicates, threshold=threshold)
    require_choices(selecting, comparing, FileSettings((), alphabet))
    select = selecting.resolve(Context(seed=seed, alphabet=alphabet))
    analysis = comparing.resolve(Context(seed=seed, earlier={"select": select}))
    steps = {"select": Step(selecting, select), "disagreement": Step(comparing, analysis)}
    found = analyse_on_tree(
        alignments, alphabet, partitions, select.topology, steps,
        db=db, study=study, workers=workers, progress=progress,
    )  # fmt: skip
    return Disagreements(found["select"], found["disagreement"])
