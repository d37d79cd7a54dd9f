"""FASTA alignments."""

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row, packed


def fasta_rows(document: Document) -> list[Row]:
    """A row's name is its whole header line. Lines that start with `;` or `#` are comments."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = [line.lstrip() for line in document.lines]
    headers = [number for number, line in enumerate(lines, 1) if line.startswith(">")]
    records = SimpleFastaParser(line for line in lines if line and line[0] not in ";#")
    return [
        Row(title.strip(), packed(sequence), number)
        for (title, sequence), number in zip(records, headers, strict=True)
    ]
