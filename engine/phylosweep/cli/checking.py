"""The command that looks over alignments before they are analysed."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import phylosweep
from phylosweep.cli.data_options import Alignments, Alphabet, Loci
from phylosweep.cli.options import Formatted
from phylosweep.cli.output import print_rows, print_table, say, show

if TYPE_CHECKING:
    from phylosweep.api.checking import Checked

_HEADINGS = {
    "dataset": "locus",
    "alphabet": "alphabet",
    "n_taxa": "taxa",
    "n_sites": "sites",
    "n_informative": "informative",
    "gaps": "gaps",
    "n_duplicates": "duplicates",
    "composition_p": "composition p",
    "sites_per_parameter": "sites/parameter",
    "status": "status",
}


def check(
    alignments: Alignments,
    partitions: Loci = None,
    alphabet: Alphabet = None,
    rows: Annotated[
        Literal["loci", "sequences", "names", "problems"],
        Option(help="A row for each locus, sequence, pair of similar names, or problem."),
    ] = "loci",
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on a warning too.")] = False,
    format: Formatted = "table",
) -> None:
    """Show what alignments hold, and what looks wrong.

    The exit status is 1 if a locus cannot be read or fitted.
    """
    from phylosweep.api.checking import COLUMNS

    checked = phylosweep.check(alignments, partitions=partitions, alphabet=alphabet)
    is_report = format == "table" and rows == "loci"
    if is_report:
        _print_loci(checked, COLUMNS["loci"])
    else:
        print_rows(COLUMNS[rows], checked.rows(rows), format)
    problems, tell = checked.rows("problems"), show if is_report else say
    if rows != "problems":
        # The errors come last, where a long list leaves them on the screen.
        for _, level, message in sorted(problems, key=lambda each: each[1] == "error"):
            tell(f"{level.capitalize()}: {message}")
    counts = Counter(row[-1] for row in checked.rows("loci"))
    tell(
        f"{counts.total():,} checked: {counts['ok']:,} fine, {counts['warning']:,} with warnings, "
        f"{counts['error']:,} unusable."
    )
    if counts["error"] or (strict and problems):
        raise typer.Exit(1)


def _print_loci(checked: "Checked", columns: tuple[str, ...]) -> None:
    shown = [[row[columns.index(name)] for name in _HEADINGS] for row in checked.rows("loci")]
    digits = {"gaps": 3, "composition p": 3, "sites/parameter": 1}
    print_table(list(_HEADINGS.values()), shown, digits)
    show()
