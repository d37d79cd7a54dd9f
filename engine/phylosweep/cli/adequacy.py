"""The `adequacy` command."""

from typing import Annotated

from typer import Option

import phylosweep
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Loci,
    Matrices,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.options import Formatted, Workers


def adequacy(
    alignments: Alignments,
    partitions: Loci = None,
    model: Annotated[
        str, Option(metavar="M", help="A plain model, or selected: and a criterion.")
    ] = "selected:bic",
    samples: Annotated[
        int, Option(metavar="N", help="Alignments to simulate and fit for each locus.")
    ] = 199,
    tree: Annotated[
        str, Option(metavar="FILE", help="A fixed topology, or bionj or nj; ml searches.")
    ] = "bionj",
    models: Annotated[
        str | None, Option(metavar="SET", help="The candidates, as for select.")
    ] = None,
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "adequacy",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Test whether the chosen model could have made each locus."""
    results = phylosweep.adequacy(
        alignments,
        partitions=partitions,
        model=model,
        samples=samples,
        tree=tree,
        models=models,
        matrices=matrices or (),
        alphabet=alphabet,
        seed=seed,
        db=db,
        study=study,
        workers=workers,
        progress=True,
    )
    from phylosweep.cli.adequacy_report import print_adequacy

    print_adequacy(results, format)
