"""`adequacy`: whether the chosen model could have made each locus."""

import os
from collections.abc import Sequence
from typing import Literal

from phylosweep.analyses.adequacy_settings import AdequacySettings
from phylosweep.analyses.analysis import Context
from phylosweep.analyses.select_settings import SelectSettings
from phylosweep.api.adequacy_result import AdequacyResults
from phylosweep.api.arguments import (
    Alignments,
    Paths,
    as_models,
    as_paths,
    require_choices,
)
from phylosweep.api.calls import Step, analyse_on_tree
from phylosweep.references import selection_in
from phylosweep.sources.files import FileSettings
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import Location


def adequacy(
    alignments: Alignments,
    *,
    partitions: str | os.PathLike[str] | None = None,
    model: str = AdequacySettings.model,
    samples: int = AdequacySettings.samples,
    tree: str | os.PathLike[str] = "bionj",
    models: str | Sequence[str] | None = None,
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    seed: int = 1,
    db: Location = None,
    study: str = "adequacy",
    workers: int | None = None,
    progress: bool = False,
) -> AdequacyResults:
    """Test a model on each locus against so many `samples` simulated from it, with the same gaps.

    `model` is a plain model, or "selected:" and the criterion that is to choose among `models`.
    The other arguments are those of `select`.
    """
    steps, path, own = {}, os.fspath(tree), as_paths(matrices)
    require_choices(FileSettings((), alphabet))
    if (asked := selection_in(model)) is not None:
        criteria = (asked.rpartition(":")[2].strip(),)
        selecting = SelectSettings(
            models=as_models(models), matrices=own, tree=path, criteria=criteria
        )
        select = selecting.resolve(Context(seed=seed, alphabet=alphabet))
        steps["select"] = Step(selecting, select)
        testing = AdequacySettings(model, samples=samples)
    elif models is None:
        testing = AdequacySettings(model, path, own, samples)
    else:
        raise PhylosweepError(f'With the model "{model}" nothing is selected. Leave out models.')
    earlier = {name: step.analysis for name, step in steps.items()}
    analysis = testing.resolve(Context(seed=seed, alphabet=alphabet, earlier=earlier))
    steps["adequacy"] = Step(testing, analysis)
    found = analyse_on_tree(
        alignments, alphabet, partitions, analysis.topology or select.topology, steps,
        db=db, study=study, workers=workers, progress=progress,
    )  # fmt: skip
    return AdequacyResults(found["adequacy"])
