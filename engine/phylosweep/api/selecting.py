"""`select`: model selection on the user's alignments, with or without a store."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.select_settings import Direction, SelectSettings
from phylosweep.api.arguments import (
    Alignments,
    Paths,
    as_criteria,
    as_models,
    as_paths,
    require_choices,
)
from phylosweep.api.calls import Step, analyse_on_tree
from phylosweep.api.commas import comma_separated
from phylosweep.api.results import Results
from phylosweep.sources.files import FileSettings
from phylosweep_core.models.strings import Estimation
from phylosweep_store.location import Location
from phylosweep_store.records import SCORED_CRITERIA


def select(
    alignments: Alignments,
    *,
    partitions: str | os.PathLike[str] | None = None,
    tree: str | os.PathLike[str] = "bionj",
    models: str | Sequence[str] | None = None,
    frequencies: Estimation = "ml",
    criteria: str | Sequence[str] | None = None,
    heuristic: Literal["sms"] | None = None,
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    hlrt_alpha: float = SelectSettings.hlrt_alpha,
    hlrt_order: str | Sequence[str] = SelectSettings.hlrt_order,
    hlrt_direction: Direction = SelectSettings.hlrt_direction,
    hlrt_dynamic: bool = False,
    every_tree: bool = True,
    seed: int = 1,
    db: Location = None,
    study: str = "select",
    workers: int | None = None,
    progress: bool = False,
) -> Results:
    """Fit the candidate models to each alignment, and apply the criteria.

    `alignments` are files, folders, globs or what `simulate` gives, or one matrix whose blocks in
    the file `partitions` are the loci. `tree` is "bionj", "nj", a file or Newick text, of which
    only the topology on each locus's taxa is used, or "ml" to select again on the tree found under
    BIC's choice. `criteria` are by default all that apply, and the fits are ranked by the first
    that is named, or else by BIC. Without `every_tree` only the chosen fits get their `tree` and
    `fitted_model`. With `db`, the results join `study` in that store, whose fits are reused.

    A bad alignment among several is listed in `failures`; if it is the only one, it is an error.
    """
    settings = SelectSettings(
        models=as_models(models),
        frequencies=frequencies,
        matrices=as_paths(matrices),
        tree=os.fspath(tree),
        heuristic=heuristic,
        criteria=as_criteria(criteria),
        hlrt_alpha=hlrt_alpha,
        hlrt_order=tuple(
            comma_separated([hlrt_order]) if isinstance(hlrt_order, str) else hlrt_order
        ),
        hlrt_direction=hlrt_direction,
        hlrt_dynamic=hlrt_dynamic,
    )
    require_choices(settings, FileSettings((), alphabet))
    analysis = replace(
        settings.resolve(Context(seed=seed, alphabet=alphabet)), describes_every_fit=every_tree
    )
    [results] = analyse_on_tree(
        alignments, alphabet, partitions, analysis.topology, {"select": Step(settings, analysis)},
        db=db, study=study, workers=workers, progress=progress,
    ).values()  # fmt: skip
    scoring = {c for each in results.datasets for c, s in each.selections.items() if s.scores}
    named = analysis.criteria if criteria or heuristic else ()
    ranking = (c for c in named if c in scoring.union(SCORED_CRITERIA))
    return replace(results, ranked_by=next(ranking, "bic"))
