"""The `adequacy` command."""

from typing import Annotated

from typer import Context, Option

import phylosweep
from phylosweep.cli.calling import (
    call_twin,
    finish,
    print_view,
)
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Loci,
    Matrices,
    Models,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.options import Formatted, Workers


def adequacy(
    context: Context,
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
    models: Models = None,
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "adequacy",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Test whether the chosen model could have made each locus."""
    results = call_twin(phylosweep.adequacy, context)
    from phylosweep.cli.adequacy_report import print_adequacy

    if format == "table":
        print_adequacy(results)
    else:
        print_view(results.tested, "model_adequacy", format)
    finish(results.tested)
