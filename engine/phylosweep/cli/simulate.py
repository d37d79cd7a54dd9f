"""The `simulate` command."""

import sys
from typing import Annotated, Literal

from typer import Option

import phylosweep
from phylosweep.cli.data_options import (
    Matrices,
)


def simulate(
    tree: Annotated[str, Option(metavar="FILE", help="A tree with branch lengths.")],
    model: Annotated[
        str, Option(metavar="M", help="With all its values: 'HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.5}'.")
    ],
    sites: Annotated[int, Option(metavar="N", help="The alignment's length.")],
    omega: Annotated[
        float | None, Option(metavar="W", help="Evolve codons under GY94, with this dN/dS.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same alignment.")] = 1,
    matrices: Matrices = None,
    format: Annotated[Literal["fasta", "phylip"], Option(help="The file format.")] = "fasta",
) -> None:
    """Simulate an alignment along a tree, and print it."""
    alignment = phylosweep.simulate(
        tree=tree, model=model, sites=sites, omega=omega, seed=seed, matrices=matrices or ()
    )
    sys.stdout.write(phylosweep.format_alignment(alignment, format))
