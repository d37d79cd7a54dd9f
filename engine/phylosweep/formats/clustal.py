"""Clustal alignments."""

import io
import re

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row, check_lengths, check_names, joined_by_name


def clustal_rows(document: Document) -> list[Row]:
    from Bio import AlignIO

    pieces = _pieces(document)
    # Biopython reports a ragged file by a bare assertion, and never returns from an empty one.
    check_names(
        [piece for i, piece in enumerate(pieces) if piece.line == pieces[0].line + i], document
    )
    check_lengths(joined_by_name(pieces), document)
    # It also trips on consensus lines whose trailing spaces an editor has trimmed.
    text = re.sub(r"(?m)^[ \t][ \t*:.]*$", "", document.text)
    stream = io.StringIO(text)
    stream.seek(len(text) - len(text.lstrip()))
    try:
        records = AlignIO.read(stream, "clustal")
    except (ValueError, AssertionError, IndexError) as error:
        raise document.error(
            text.count("\n", 0, stream.tell() - 1) + 1,
            "this is not a regular Clustal block. "
            "Every block must list the same names, without spaces, in the same order and columns.",
        ) from error
    return [
        Row(record.id, str(record.seq), piece.line)
        for record, piece in zip(records, pieces, strict=False)
    ]


def _pieces(document: Document) -> list[Row]:
    """The lines that start with a name, less the title."""
    return [
        Row(words[0], "".join(words[1:2]), number)
        for number, line in enumerate(document.lines, 1)
        if (words := line.split()) and line.strip(" \t*:.")
    ][1:]
