"""What single characters mean, and what they say about the alphabet."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row
from phylosweep_core.alignments.alphabet import DNA, PROTEIN, Alphabet
from phylosweep_core.arrays import Codes
from phylosweep_core.errors import PhylosweepError

ILLEGAL = 255

_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_BLANK, _BASE, _OTHER, _FOREIGN = range(4)
_LETTERS = {_BLANK: b"NX-?.~*", _BASE: b"ACGTU", _FOREIGN: b"EFIJLOPQZ"}
_KINDS = bytes(
    next((kind for kind, letters in _LETTERS.items() if byte in letters), _OTHER)
    for byte in range(256)
)
"""What each byte says about the alphabet."""


def letters_of(sequences: Sequence[str]) -> Codes:
    """(taxa, sites): in upper case. What is not ASCII becomes a byte that no alphabet has."""
    text = "".join(sequences)
    plain = text if text.isascii() else _NOT_ASCII.sub("\0", text)
    return np.frombuffer(plain.encode().upper(), np.uint8).reshape(len(sequences), -1)


def detect_alphabet(letters: Codes, is_among_proteins: bool = False) -> Alphabet:
    """Protein only on good evidence, so that a stray letter in DNA is reported as a mistake.

    About a third of a typical protein is letters that DNA lacks, and a quarter is A, C, G or T.
    For a block of a matrix of proteins, it is DNA that needs the evidence.
    """
    kinds = np.frombuffer(letters.tobytes().translate(_KINDS), np.uint8)
    n_letters, n_rest, n_foreign = (np.count_nonzero(kinds >= k) for k in (_BASE, _OTHER, _FOREIGN))
    if is_among_proteins:
        return DNA if n_rest < 0.1 * n_letters else PROTEIN
    return PROTEIN if n_foreign >= max(2, 0.05 * n_letters) and n_rest > 0.25 * n_letters else DNA


def check_ascii(rows: Sequence[Row], document: Document) -> None:
    """Word processors put in dashes and invisible marks."""
    for row in rows:
        if not row.sequence.isascii() and (found := _NOT_ASCII.search(row.sequence)):
            raise bad_character(row, found.start(), DNA, document)


def bad_character(row: Row, site: int, alphabet: Alphabet, document: Document) -> PhylosweepError:
    character = row.sequence[site]
    if not character.isascii():
        problem = f"(U+{ord(character):04X}) is in no alphabet. Retype it as plain text."
    else:
        kind = "DNA" if alphabet is DNA else alphabet.name
        problem = f'is not a {kind} symbol. Correct it, or write "?" for an unknown.'
        if alphabet is DNA and code_table(PROTEIN)[ord(character.upper())] != ILLEGAL:
            problem += ' If these are proteins, set the alphabet to "protein".'
    return document.error(
        row.line_of_site(site, document),
        f'"{row.name}" has "{repr(character)[1:-1]}" at site {site + 1}, which {problem}',
    )


@cache
def code_table(alphabet: Alphabet) -> bytes:
    """The code of each of the bytes that `letters_of` gives."""
    table = bytearray([ILLEGAL] * 256)
    for character in (*alphabet.symbols, *alphabet.synonyms):
        table[ord(character)] = alphabet.symbols.index(alphabet.synonyms.get(character, character))
    return bytes(table)
