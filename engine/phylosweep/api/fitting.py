"""`fit`: one model on the user's alignments, with or without a store."""

import os
from typing import Literal

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.compare_settings import FitSettings
from phylosweep.api.arguments import Alignments, Paths, as_path, as_paths, require_choices
from phylosweep.api.calls import Step, analyse_on_tree
from phylosweep.api.results import Results
from phylosweep.sources.files import FileSettings
from phylosweep_core.models.composite import Edges
from phylosweep_core.models.strings import Estimation
from phylosweep_store.location import Location


def fit(
    alignments: Alignments,
    *,
    model: str | None = None,
    tree: str | os.PathLike[str] = "ml",
    partitions: str | os.PathLike[str] | None = None,
    edges: Edges | None = None,
    keep_lengths: bool = False,
    frequencies: Estimation = "ml",
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    seed: int = 1,
    db: Location = None,
    study: str = "fit",
    workers: int | None = None,
    progress: bool = False,
) -> Results:
    """Fit one model, searching for its ML tree unless `tree` fixes the topology.

    `model` may be a mixture, as in `GTR+FO*H2`. With a `partitions` file it is the model of every
    block, or a comma-separated list, or by default the file's; `edges` are then proportional unless
    given. Values in braces, as in `HKY{2}+G4`, stay fixed, and with `keep_lengths` so do the tree's
    branch lengths. The other arguments are those of `select`.
    """
    settings = FitSettings(
        model=model,
        tree=os.fspath(tree),
        partitions=as_path(partitions),
        edges=edges,
        keep_lengths=keep_lengths,
        frequencies=frequencies,
        matrices=as_paths(matrices),
    )
    require_choices(settings, FileSettings((), alphabet))
    analysis = settings.resolve(Context(seed=seed, alphabet=alphabet))
    return analyse_on_tree(
        alignments, alphabet, None, analysis.topology, {"fit": Step(settings, analysis)},
        db=db, study=study, workers=workers, progress=progress,
    )["fit"]  # fmt: skip
