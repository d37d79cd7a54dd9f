"""Clustal alignments."""

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row, check_names, joined_by_name

_REMEDY = "Every block must list the same names, without spaces, in the same order."


def clustal_rows(document: Document) -> list[Row]:
    blocks = _blocks(document)
    for block in blocks:
        check_names(block, document)
        for piece, first in zip(block, blocks[0], strict=False):
            if piece.name != first.name:
                raise document.error(
                    piece.line, f'"{piece.name}" stands where "{first.name}" should. {_REMEDY}'
                )
    return joined_by_name(piece for block in blocks for piece in block)


def _blocks(document: Document) -> list[list[Row]]:
    """The runs of lines that start with a name, less the title."""
    named = [(n, line) for n, line in enumerate(document.lines, 1) if line.strip(" \t*:.")]
    blocks: list[list[Row]] = []
    for number, line in named[1:]:
        name, *words = line.split() or [""]
        if len(words) > 1 and words[-1].isdigit():  # A running count of residues.
            words.pop()
        if len(words) > 1:
            raise document.error(number, f'"{name}" is followed by more than its sites. {_REMEDY}')
        if not blocks or blocks[-1][-1].line < number - 1:
            blocks.append([])
        blocks[-1].append(Row(name, "".join(words), number))
    return blocks
