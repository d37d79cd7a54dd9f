"""The dot, which some programs write for "as in the first row" and others for a gap."""

import logging

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row
from phylosweep.formats.symbols import letters_of
from phylosweep_core.arrays import Codes


def dots_are_matches(rows: list[Row], document: Document) -> bool:
    """Decide what the dots of a file mean, say so, and refuse if its rows do not settle it.

    A program that writes dots for matches writes no other letter that matches. One that writes
    them for gaps is likely to have some in the first row, where they can match nothing.
    """
    dotted = [row for row in rows if "." in row.sequence]
    if not dotted:
        return False
    reference = next((row for row in rows if "." not in row.sequence), None)
    abbreviated = reference is not None and not any(_repeats(row, reference) for row in dotted)
    logger = logging.getLogger("phylosweep")
    if abbreviated and reference is rows[0]:
        logger.warning('%s: "." is read as "the same as in %s".', document.source, rows[0].name)
        return True
    if not abbreviated and dotted[0] is rows[0]:
        logger.warning('%s: "." is read as a gap, as the first row has some.', document.source)
        return False
    raise document.error(
        dotted[0].line_of_site(dotted[0].sequence.index("."), document),
        f'the "." in "{dotted[0].name}" could be a gap or a match to another row. '
        'Write "-" for gaps, and spell matches out.',
    )


def with_matches_copied(letters: Codes) -> Codes:
    """(taxa, sites): with the first row's letter for each dot."""
    return np.where(letters == ord("."), letters[0], letters)


def _repeats(row: Row, reference: Row) -> bool:
    """Whether a row spells out a residue that it shares with the reference."""
    own, theirs = letters_of([row.sequence, reference.sequence])
    return bool(own[own == theirs].tobytes().translate(None, b"-?~*NX"))
