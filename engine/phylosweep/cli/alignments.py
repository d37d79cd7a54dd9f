"""The commands that work on single alignments."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import phylosweep
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Frequencies,
    Loci,
    Matrices,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.failures import exit_on_failures
from phylosweep.cli.options import Format, Formatted, Workers
from phylosweep.cli.output import print_rows, say

if TYPE_CHECKING:
    from phylosweep.api.results import Results

_VIEWS = {
    "fits": "model_fits",
    "selections": "model_selections",
    "hlrt": "hlrt_steps",
    "averages": "model_averages",
    "components": "fit_components",
}


def select(
    alignments: Alignments,
    partitions: Loci = None,
    tree: Annotated[
        str,
        Option(
            metavar="FILE",
            help="A fixed topology, bionj, nj, or ml to select again on the best model's tree.",
        ),
    ] = "bionj",
    models: Annotated[
        str | None,
        Option(
            metavar="SET",
            help="dna16, dna24, dna56, dna88, protein68, protein208, or a list such as JC,HKY+G4."
            "  [default: dna88 or protein68]",
        ),
    ] = None,
    frequencies: Frequencies = "ml",
    criterion: Annotated[
        list[str] | None,
        Option(
            metavar="C",
            help="aic, aicc, bic, dt, hlrt or FILE.py:FUNCTION. May be repeated; the first ranks "
            "the models."
            "  [default: all that apply, ranked by bic]",
        ),
    ] = None,
    heuristic: Annotated[
        Literal["sms"] | None, Option(help="Fit only the promising models, for one criterion.")
    ] = None,
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    hlrt_alpha: Annotated[float, Option(metavar="P", help="The hLRT's significance level.")] = 0.01,
    hlrt_order: Annotated[
        str, Option(metavar="LIST", help="The order of its tests.")
    ] = "frequencies,ti_tv,transitions,transversions,gamma,invariable",
    hlrt_direction: Annotated[
        Literal["forward", "backward"], Option(help="From JC, or from GTR+I+G.")
    ] = "forward",
    hlrt_dynamic: Annotated[
        bool, Option("--hlrt-dynamic", help="Let the likelihoods order the tests.")
    ] = False,
    top: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Models in each locus's table, besides any chosen; 0 for all."
            "  [default: 10, or for several loci one line each]",
        ),
    ] = None,
    rows: Annotated[
        Literal["fits", "selections", "hlrt", "averages"],
        Option(help="Print the fits, each criterion's choice, the hLRT's steps, or averages."),
    ] = "fits",
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "select",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Rank substitution models, and show each criterion's choice."""
    results = phylosweep.select(
        alignments,
        partitions=partitions,
        tree=tree,
        models=models,
        frequencies=frequencies,
        criteria=[name.strip() for each in criterion or () for name in each.split(",")],
        heuristic=heuristic,
        matrices=matrices or (),
        alphabet=alphabet,
        hlrt_alpha=hlrt_alpha,
        hlrt_order=[name.strip() for name in hlrt_order.split(",")],
        hlrt_direction=hlrt_direction,
        hlrt_dynamic=hlrt_dynamic,
        every_tree=db is not None or (format != "table" and rows == "fits"),
        seed=seed,
        db=db,
        study=study,
        workers=workers,
        progress=True,
    )
    from phylosweep.cli import reports

    if format == "table" and rows == "averages":
        from phylosweep.cli.averages_report import print_averages

        print_averages(results)
    elif format == "table":
        reports.print_selection(results, rows, top)
    else:
        _print_view(results, _VIEWS[rows], format)
        for line in reports.omissions(results):
            say(line)
    finish(results)


def fit(
    alignments: Alignments,
    model: Annotated[
        str | None,
        Option(
            metavar="M",
            help="Such as GTR+I+G4, or the mixtures GTR+FO+H2 and GTR+FO*H2. Values in braces stay "
            "fixed. For blocks: one model, or a list.  [default: those of the partition file]",
        ),
    ] = None,
    tree: Annotated[
        str, Option(metavar="FILE", help="A fixed topology, or bionj or nj; ml searches.")
    ] = "ml",
    partitions: Annotated[
        str | None, Option(metavar="FILE", help="Blocks of sites, in RAxML or NEXUS form.")
    ] = None,
    edges: Annotated[
        Literal["equal", "proportional", "unlinked"] | None,
        Option(help="How the blocks' branch lengths are related.  [default: proportional]"),
    ] = None,
    keep_lengths: Annotated[
        bool, Option("--keep-lengths", help="Hold the tree's branch lengths fixed too.")
    ] = False,
    frequencies: Frequencies = "ml",
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    rows: Annotated[
        Literal["fits", "components"],
        Option(help="For CSV or JSON: the fit, or its blocks or classes."),
    ] = "fits",
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "fit",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Fit a plain, partition or mixture model, and find its tree."""
    results = phylosweep.fit(
        alignments,
        model=model,
        tree=tree,
        partitions=partitions,
        edges=edges,
        keep_lengths=keep_lengths,
        frequencies=frequencies,
        matrices=matrices or (),
        alphabet=alphabet,
        seed=seed,
        db=db,
        study=study,
        workers=workers,
        progress=True,
    )
    from phylosweep.cli import reports

    if format == "table":
        reports.print_fit(results)
    else:
        _print_view(results, _VIEWS[rows], format)
    finish(results)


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


def _print_view(results: "Results", view: str, format: Format) -> None:
    from phylosweep_store.columns import VIEW_COLUMNS

    print_rows(VIEW_COLUMNS[view], [list(row.values()) for row in results.rows(view)], format)


def finish(results: "Results") -> None:
    for each in results.datasets:
        if unconverged := [fit.model for fit in each.fit_set.fits if not fit.converged]:
            say(f"{each.name}: these fits did not converge: {', '.join(unconverged)}.")
    if results.n_reused:
        say(f"The store already had the fits of {results.n_reused} of {len(results.loci)} loci.")
    exit_on_failures(results.failures, len(results.loci) - len(results.failures))
