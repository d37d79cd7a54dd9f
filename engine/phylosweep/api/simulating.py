"""`simulate`: one alignment along the user's tree."""

import math
import os
from pathlib import Path

from phylosweep.api.arguments import Paths, as_paths
from phylosweep.sources.simulation_settings import SimulationSettings
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import PhylosweepError


def simulate(
    *,
    tree: str | os.PathLike[str],
    model: str,
    sites: int,
    omega: float | None = None,
    seed: int = 1,
    matrices: Paths = (),
) -> Alignment:
    """Evolve `sites` sites along a tree, a file or Newick text, with its rows in order of name.

    The model gives all its values in braces, as in `HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.5}`. The result
    is replicate 1 of a study with the same settings and seed. With `omega`, the dN/dS of GY94, the
    sites evolve as codons, and the model describes their bases.
    """
    if omega is not None and not 0 < omega < math.inf:
        raise PhylosweepError(f"omega is {omega:g}. Give a finite number above 0.")
    settings = SimulationSettings(
        model=model, sites=sites, omega=omega, tree=os.fspath(tree), matrices=as_paths(matrices)
    )
    return settings.ours(Path()).run(seed, replicate=1)[0]
