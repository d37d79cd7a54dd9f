"""An alignment's characters before they have an alphabet, which may differ from block to block."""

import logging
from dataclasses import dataclass

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row
from phylosweep.formats.symbols import ILLEGAL, bad_character, code_table
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA, PROTEIN, Alphabet
from phylosweep_core.arrays import Codes, Indices, Mask

log = logging.getLogger("phylosweep")


@dataclass(frozen=True, eq=False)
class Characters:
    document: Document
    rows: list[Row]
    letters: Codes
    """(taxa, sites): in ASCII and upper case, with the dots that are matches spelled out."""
    declared: Alphabet | None
    """By the file or by the user."""
    kept_sites: Mask | None
    """As in `Alignment`."""

    def alignment(
        self, alphabet: Alphabet, sites: Indices | None = None, label: str | None = None
    ) -> Alignment:
        """Of all the sites, or of a block with this `label`. An error points into the file."""
        letters = self.letters if sites is None else self.letters[:, sites]
        text = letters.tobytes()
        codes = bytearray(text).translate(code_table(alphabet))
        if (position := codes.find(ILLEGAL)) >= 0:
            index, column = divmod(position, letters.shape[1])
            site = column if sites is None else int(sites[column])
            raise bad_character(self.rows[index], site, alphabet, self.document)
        self._warn_of_doubts(text, alphabet, label or self.document.source)
        return Alignment(
            tuple(row.name for row in self.rows),
            np.frombuffer(codes, dtype=np.uint8).reshape(letters.shape),
            alphabet,
            self.kept_sites if sites is None else None,
        )

    def _warn_of_doubts(self, text: bytes, alphabet: Alphabet, label: str) -> None:
        """Say where legal characters may not be read as their writer meant."""
        if alphabet is PROTEIN and (places := {*map(text.find, b"*UO")} - {-1}):
            row = self.rows[min(places) * len(self.rows) // len(text)]
            log.warning(
                '%s, line %d: stops ("*"), "U" and "O" are read as unknown, first in "%s".',
                *(label, row.line, row.name),
            )
        if alphabet is DNA and not self.declared:
            known = text.translate(None, b"NX-?.~")
            if 2 * len(known.translate(None, b"ACGTU")) > len(known):
                log.warning(
                    "%s is read as DNA, but most of its letters are ambiguity codes. "
                    'If these are proteins, set the alphabet to "protein".',
                    label,
                )
