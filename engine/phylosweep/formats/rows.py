"""An alignment's rows as its file spells them, and the checks of their names and dimensions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from phylosweep.formats.document import Document
from phylosweep_core.arrays import Mask

MAX_TAXA = 100_000
MAX_SITES = 100_000_000


@dataclass(frozen=True)
class Row:
    name: str
    sequence: str
    """Without white space."""
    line: int
    """Where the name first appears, counted from 1."""

    def line_of_site(self, site: int, document: Document) -> int:
        """The line that holds a site (from 0) of a wrapped row, or else its first."""
        seen = 0
        for number, line in enumerate(document.lines[self.line - 1 :], self.line):
            piece = packed(line.lstrip("> \t'").removeprefix(self.name).strip("';"))
            if self.sequence.startswith(piece, seen):
                seen += len(piece)
                if seen > site:
                    return number
        return self.line


@dataclass(frozen=True)
class Contents:
    """The rows of a file, and what it declares about them."""

    rows: list[Row]
    alphabet: str | None = None
    declares_match_dots: bool = False
    kept_sites: Mask | None = None
    """Which of the file's sites the rows hold, if not all."""


def packed(text: str) -> str:
    """The text without its white space."""
    return "".join(text.split())


def joined_by_name(pieces: Iterable[Row]) -> list[Row]:
    """Whole rows from the lines of an interleaved file that repeats the names in every block."""
    by_name: dict[str, list[Row]] = {}
    for piece in pieces:
        by_name.setdefault(piece.name, []).append(piece)
    return [
        Row(name, "".join(piece.sequence for piece in group), group[0].line)
        for name, group in by_name.items()
    ]


def check_size(n_taxa: int, n_sites: int, document: Document) -> None:
    for count, limit, things in (n_taxa, MAX_TAXA, "taxa"), (n_sites, MAX_SITES, "sites"):
        if count > limit:
            raise document.error(
                None, f"there are {count:,} {things}, and the limit is {limit:,}. Choose fewer."
            )


def check_names(rows: Sequence[Row], document: Document) -> None:
    first_lines: dict[str, int] = {}
    for row in rows:
        if not row.name:
            raise document.error(row.line, "a sequence has no name. Give it one.")
        if row.name in first_lines:
            raise document.repeated_name(row.name, row.line, first_lines[row.name])
        first_lines[row.name] = row.line


def check_lengths(rows: Sequence[Row], document: Document) -> None:
    lengths = Counter(len(row.sequence) for row in rows if row.sequence)
    if not lengths:
        raise document.error(None, "there are no sequences. Is the file complete?")
    usual = lengths.most_common(1)[0][0]
    for row in rows:
        if len(row.sequence) != usual:
            raise document.error(
                row.line,
                f'"{row.name}" has {len(row.sequence)} sites, the others {usual}. '
                "Is the file aligned and complete?",
            )


def check_dimensions(rows: Sequence[Row], n_taxa: int, n_sites: int, document: Document) -> None:
    """Compare the rows with the counts that the file declares."""
    remedy = "Is the file aligned and complete? If so, correct the header."
    for row in rows:
        if len(row.sequence) != n_sites:
            raise document.error(
                row.line,
                f'"{row.name}" has {len(row.sequence)} sites, but the header declares {n_sites}. '
                + remedy,
            )
    if len(rows) != n_taxa:
        last = f', ending with "{rows[-1].name}"' if rows else ""
        raise document.error(
            rows[-1].line if rows else None,
            f"the header declares {n_taxa} taxa, but there are {len(rows)}{last}. {remedy}",
        )
