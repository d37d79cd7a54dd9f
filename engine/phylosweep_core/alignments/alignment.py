"""An alignment: named rows of symbol codes."""

from dataclasses import dataclass, replace

import numpy as np

from phylosweep_core.alignments.alphabet import Alphabet
from phylosweep_core.arrays import Codes, Mask


@dataclass(frozen=True, eq=False)
class Alignment:
    taxa: tuple[str, ...]
    codes: Codes
    """(taxa, sites): positions in `alphabet.symbols`."""
    alphabet: Alphabet
    kept_sites: Mask | None = None
    """(sites of the file,): which ones `codes` holds, if only a part of mixed data was read."""

    @property
    def n_taxa(self) -> int:
        return len(self.taxa)

    @property
    def n_sites(self) -> int:
        return int(self.codes.shape[1])

    def sequences(self) -> list[str]:
        """The rows as text, with `-` for every gap and unknown character."""
        symbols, codes = self.alphabet.symbols.encode().ljust(256), np.asarray(self.codes, np.uint8)
        return [row.tobytes().translate(symbols).decode() for row in codes]

    def sorted_by_taxon(self) -> "Alignment":
        """The rows in order of name, so that no result depends on their order in a file."""
        order = sorted(range(self.n_taxa), key=self.taxa.__getitem__)
        return replace(self, taxa=tuple(self.taxa[row] for row in order), codes=self.codes[order])
