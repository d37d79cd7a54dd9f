"""FASTA alignments."""

from itertools import pairwise

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row, check_size, packed


def fasta_rows(document: Document) -> list[Row]:
    """A row's name is its whole header line. Lines that start with `;` or `#` are comments."""
    check_size(document.text.count("\n>") + document.text.startswith(">"), 0, document)
    lines = [line.lstrip() for line in document.lines]
    headers = [index for index, line in enumerate(lines) if line[:1] == ">"]
    rows = []
    for start, stop in pairwise([*headers, len(lines)]):
        sequence = "".join([line for line in lines[start + 1 : stop] if line[:1] not in ";#"])
        rows.append(Row(lines[start][1:].strip(), packed(sequence), start + 1))
    return rows
