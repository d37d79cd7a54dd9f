"""The `support` command."""

from typing import Annotated

from typer import Context, Option

import phylosweep
from phylosweep.cli.calling import (
    call_twin,
    exit_on_failures,
)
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


def support(
    context: Context,
    alignments: Alignments,
    method: Annotated[
        str,
        Option(
            "--method",
            metavar="METHOD",
            help="mcmc, parsimony's jackknife or bootstrap, ml-bootstrap, or FILE.py:FUNCTION.",
        ),
    ],
    partitions: Loci = None,
    model: Annotated[
        str | None,
        Option(metavar="M", help="For mcmc and ml-bootstrap.  [default: GTR+G4 or LG+G4]"),
    ] = None,
    branch_prior: Annotated[
        str | None,
        Option(
            metavar="PRIOR",
            help="For mcmc: gammadir:SHAPE,RATE, exp:RATE or uniform:LOW,HIGH."
            "  [default: gammadir:1,0.1]",
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option(metavar="MINUTES", help="For mcmc: nominal CPU time, at most.  [default: 10]"),
    ] = None,
    split_error: Annotated[
        float | None,
        Option(metavar="E", help="For mcmc: the largest error of a split.  [default: 0.01]"),
    ] = None,
    ess: Annotated[
        float | None,
        Option(metavar="N", help="For mcmc: the least effective sample size.  [default: 200]"),
    ] = None,
    replicates: Annotated[
        int | None,
        Option(metavar="N", help="For resampling.  [default: 1000, or 100 for ml-bootstrap]"),
    ] = None,
    deletion: Annotated[
        float | None,
        Option(metavar="P", help="For jackknife: each site's chance of deletion.  [default: 1/e]"),
    ] = None,
    max_trees: Annotated[
        int | None,
        Option(metavar="N", help="For parsimony: trees kept in a replicate.  [default: 10]"),
    ] = None,
    tree: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Put the values on this tree; best is the ML tree, or the shortest trees' strict "
            "consensus.  [default: the majority-rule consensus]",
        ),
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write that tree here. Several loci get a line each, or in a FOLDER/ a file each.",
        ),
    ] = None,
    shortest_trees: Annotated[
        str | None, Option(metavar="FILE", help="For parsimony: write the shortest trees.")
    ] = None,
    trace: Annotated[
        str | None,
        Option(metavar="PREFIX", help="For mcmc: write PREFIX.run1.p, PREFIX.run1.t and so on."),
    ] = None,
    checkpoint: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="For mcmc: where an unfinished run is kept, or none."
            "  [default: in the working folder]",
        ),
    ] = None,
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "support",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Estimate clade support, and put it on a tree."""
    result = call_twin(phylosweep.support, context)
    from phylosweep.api.support_result import SupportResult
    from phylosweep.cli.support_report import print_support, print_support_of_loci

    if isinstance(result, SupportResult):
        print_support(result, format, shows_tree=output is None)
    else:
        print_support_of_loci(result, format)
        exit_on_failures(result.failures, len(result.loci) + len(result.failures))
