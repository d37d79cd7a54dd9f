"""Arguments of the commands that work on the user's alignments."""

from typing import Annotated, Literal

from typer import Argument, Option

Alignments = Annotated[
    list[str],
    Argument(
        metavar="ALIGNMENT...",
        help="FASTA, PHYLIP, PAML, NEXUS or Clustal files, or folders of them.",
        show_default=False,
    ),
]
Loci = Annotated[
    str | None,
    Option(
        "--partitions",
        metavar="FILE",
        help="Take each block of this RAxML or NEXUS file as a locus of the one alignment.",
    ),
]
Alphabet = Annotated[Literal["dna", "protein"] | None, Option(help="By default it is detected.")]
Matrices = Annotated[
    list[str] | None,
    Option(
        "--matrix", metavar="FILE", help="An amino-acid matrix in PAML format, named by its file."
    ),
]
Frequencies = Annotated[
    Literal["ml", "counted"], Option(help="How unequal DNA frequencies are estimated.")
]
StoreIn = Annotated[
    str | None,
    Option("--db", metavar="FILE", help="Keep the results here, and reuse those that it has."),
]
StudyName = Annotated[str, Option(metavar="NAME", help="The study that they join in the store.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Models = Annotated[
    str | None,
    Option(
        metavar="SET",
        help="dna16, dna24, dna56, dna88, protein68, protein208, or a list such as JC,HKY+G4."
        "  [default: dna88 or protein68]",
    ),
]
