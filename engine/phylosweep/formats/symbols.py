"""From the characters of rows to the codes of an alphabet."""

import logging
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row
from phylosweep_core.alignments.alphabet import DNA, PROTEIN, Alphabet
from phylosweep_core.arrays import Codes
from phylosweep_core.errors import PhylosweepError

_ILLEGAL = 255

_BLANK, _BASE, _OTHER, _FOREIGN = range(4)
_LETTERS = {_BLANK: b"NX-?.~*", _BASE: b"ACGTU", _FOREIGN: b"EFIJLOPQZ"}
_KINDS = bytes(
    next((kind for kind, letters in _LETTERS.items() if byte in letters + letters.lower()), _OTHER)
    for byte in range(256)
)
"""What each byte says about the alphabet."""


def detect_alphabet(sequences: Sequence[str]) -> Alphabet:
    """Protein only on good evidence, so that a stray letter in DNA is reported as a mistake.

    About a third of a typical protein is letters that DNA lacks, and a quarter is A, C, G or T.
    """
    kinds = np.frombuffer("".join(sequences).encode("ascii", "replace").translate(_KINDS), np.uint8)
    n_letters, n_rest, n_foreign = (np.count_nonzero(kinds >= k) for k in (_BASE, _OTHER, _FOREIGN))
    return PROTEIN if n_foreign >= max(2, 0.05 * n_letters) and n_rest > 0.25 * n_letters else DNA


def encode(rows: Sequence[Row], alphabet: Alphabet, document: Document) -> Codes:
    """(taxa, sites): the codes of rows of equal length."""
    characters = "".join(row.sequence for row in rows).encode("ascii")
    codes = bytearray(characters).translate(_code_table(alphabet))
    if (position := codes.find(_ILLEGAL)) >= 0:
        index, site = divmod(position, len(rows[0].sequence))
        row = rows[index]
        remedy = 'Correct it, or write "?" for an unknown.'
        if alphabet is DNA and _code_table(PROTEIN)[characters[position]] != _ILLEGAL:
            remedy += ' If these are proteins, set the alphabet to "protein".'
        kind = "DNA" if alphabet is DNA else alphabet.name
        raise _bad_character(row, site, f"is not a {kind} symbol. {remedy}", document)
    return np.frombuffer(codes, dtype=np.uint8).reshape(len(rows), -1)


def warn_of_doubts(
    rows: Sequence[Row], alphabet: Alphabet, is_detected: bool, document: Document
) -> None:
    """Say where legal characters may not be read as their writer meant."""
    logger = logging.getLogger("phylosweep")
    if alphabet is PROTEIN:
        for row in rows:
            if any(mark in row.sequence for mark in "*UOuo"):
                logger.warning(
                    '%s, line %d: stops ("*"), "U" and "O" are read as unknown, first in "%s".',
                    *(document.source, row.line, row.name),
                )
                return
    elif is_detected:
        characters = "".join(row.sequence for row in rows).encode("ascii")
        letters = characters.translate(None, b"NXnx-?.~")
        if 2 * len(letters.translate(None, b"ACGTUacgtu")) > len(letters):
            logger.warning(
                "%s is read as DNA, but most of its letters are ambiguity codes. "
                'If these are proteins, set the alphabet to "protein".',
                document.source,
            )


def check_ascii(rows: Sequence[Row], document: Document) -> None:
    """Word processors put in dashes and invisible marks, which also make a row's length wrong."""
    for row in rows:
        if not row.sequence.isascii() and (found := re.search(r"[^\0-\x7f]", row.sequence)):
            problem = f"(U+{ord(found[0]):04X}) is in no alphabet. Retype it as plain text."
            raise _bad_character(row, found.start(), problem, document)


def _bad_character(row: Row, site: int, problem: str, document: Document) -> PhylosweepError:
    shown = repr(row.sequence[site])[1:-1]
    return document.error(
        row.line_of_site(site, document),
        f'"{row.name}" has "{shown}" at site {site + 1}, which {problem}',
    )


@cache
def _code_table(alphabet: Alphabet) -> bytes:
    """The code of each byte, in either case."""
    table = bytearray([_ILLEGAL] * 256)
    for character in (*alphabet.symbols, *alphabet.synonyms):
        code = alphabet.symbols.index(alphabet.synonyms.get(character, character))
        table[ord(character)] = table[ord(character.lower())] = code
    return bytes(table)
