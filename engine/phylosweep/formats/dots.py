"""The dot, which some programs write for "as in the first row" and others for a gap."""

import logging
from dataclasses import replace

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row
from phylosweep_core.arrays import Codes


def with_dots_resolved(rows: list[Row], document: Document) -> list[Row]:
    """Decide what the dots of a file mean, say so, and refuse if its rows do not settle it.

    A program that writes dots for matches writes no other letter that matches. One that writes
    them for gaps is likely to have some in the first row, where they can match nothing.
    """
    dotted = [row for row in rows if "." in row.sequence]
    if not dotted:
        return rows
    reference = next((row for row in rows if "." not in row.sequence), None)
    abbreviated = reference is not None and not any(_repeats(row, reference) for row in dotted)
    logger = logging.getLogger("phylosweep")
    if abbreviated and reference is rows[0]:
        logger.warning('%s: "." is read as "the same as in %s".', document.source, rows[0].name)
        return copied_from_first(rows, ".")
    if not abbreviated and dotted[0] is rows[0]:
        logger.warning('%s: "." is read as a gap, as the first row has some.', document.source)
        return rows
    raise document.error(
        dotted[0].line_of_site(dotted[0].sequence.index("."), document),
        f'the "." in "{dotted[0].name}" could be a gap or a match to another row. '
        'Write "-" for gaps, and spell matches out.',
    )


def copied_from_first(rows: list[Row], mark: str) -> list[Row]:
    """The rows with each `mark` replaced by the first row's character at that site."""
    first = _characters(rows[0])
    filled = (np.where(each == ord(mark), first, each) for each in map(_characters, rows))
    return [
        replace(row, sequence=characters.tobytes().decode())
        for row, characters in zip(rows, filled, strict=True)
    ]


def _characters(row: Row) -> Codes:
    return np.frombuffer(row.sequence.upper().encode("ascii"), dtype=np.uint8)


def _repeats(row: Row, reference: Row) -> bool:
    """Whether a row spells out a residue that it shares with the reference."""
    characters = _characters(row)
    shared = characters[characters == _characters(reference)]
    return bool(shared.tobytes().translate(None, b"-?~*NX"))
