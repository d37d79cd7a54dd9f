"""Reading an alignment in whichever format its content shows."""

import re
from pathlib import Path

from phylosweep.formats.characters import Characters
from phylosweep.formats.clustal import clustal_rows
from phylosweep.formats.document import Document
from phylosweep.formats.dots import dots_are_matches, with_matches_copied
from phylosweep.formats.fasta import fasta_rows
from phylosweep.formats.files import decode, read_bytes
from phylosweep.formats.nexus import nexus_contents
from phylosweep.formats.phylip import HEADER, phylip_rows
from phylosweep.formats.rows import Contents, check_lengths, check_names, check_size
from phylosweep.formats.symbols import check_ascii, detect_alphabet, letters_of
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import ALPHABETS
from phylosweep_core.errors import PhylosweepError, suggestion

SUFFIXES = {
    "fasta", "fas", "fa", "fna", "faa", "fst", "afa", "mfa", "phy", "phylip", "nex", "nexus", "nxs",
    "aln", "clustal", "nuc", "aa",
}  # fmt: skip
"""What alignments are commonly called. They do not decide the format."""

_STARTS = {
    "nexus": re.compile(r"(?i)\s*#nexus"),
    "fasta": re.compile(r"(?>(?:\s*+[;#].*+)*)\s*>"),
    "phylip": HEADER,
    "clustal": re.compile(r"\s*(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)"),
}


def read_alignment(path: str | Path, alphabet: str | None = None) -> Alignment:
    """The alignment in a FASTA, PHYLIP, PAML, NEXUS or Clustal file, gzipped or not."""
    return parse_alignment(read_bytes(path), str(path), alphabet)


def parse_alignment(content: bytes, source: str, alphabet: str | None = None) -> Alignment:
    """`read_alignment`, on the bytes of a file.

    `source` names the file in messages. `alphabet` is "dna", "protein", or None to detect it.
    """
    characters = parse_characters(content, source, alphabet)
    return characters.alignment(characters.declared or detect_alphabet(characters.letters))


def parse_characters(content: bytes, source: str, alphabet: str | None = None) -> Characters:
    """The first half of `parse_alignment`, which refuses no character."""
    if alphabet is not None and alphabet not in ALPHABETS:
        raise PhylosweepError(
            f'There is no alphabet "{alphabet}". {suggestion(alphabet, ALPHABETS)}'
        )
    document = Document(source, decode(content, source))
    contents = _contents(document, alphabet)
    rows, alphabet = contents.rows, contents.alphabet or alphabet
    check_names(rows, document)
    if len({len(row.sequence) for row in rows}) > 1:  # An invisible mark would explain that.
        check_ascii(rows, document)
    check_lengths(rows, document)
    check_size(len(rows), len(rows[0].sequence), document)
    letters = letters_of([row.sequence for row in rows])
    if contents.declares_match_dots or dots_are_matches(rows, document):
        letters = with_matches_copied(letters)
    return Characters(document, rows, letters, ALPHABETS.get(alphabet or ""), contents.kept_sites)


def format_of(text: str) -> str | None:
    """The format of the alignment that starts in this way, if one does."""
    return next((name for name, start in _STARTS.items() if start.match(text)), None)


def _contents(document: Document, alphabet: str | None) -> Contents:
    text = document.text
    if (format := format_of(text)) == "nexus":
        return nexus_contents(document, alphabet)
    if format:
        read = {"fasta": fasta_rows, "phylip": phylip_rows, "clustal": clustal_rows}[format]
        return Contents(read(document))
    if not (first := re.search(r"\S.{0,30}", text)):
        raise PhylosweepError(f"{document.source} is empty. Was it written completely?")
    raise document.error(
        document.line_at(first.start()),
        f'{first[0]!r} is not the start of an alignment. Expected ">" (FASTA), the numbers of taxa '
        'and sites (PHYLIP), "#NEXUS" or "CLUSTAL".',
    )
