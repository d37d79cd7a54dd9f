"""Alignments as text that reads back the same."""

from collections import Counter
from typing import Literal

from phylosweep.formats.symbols import detect_alphabet, letters_of
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.errors import PhylosweepError, suggestion


def format_alignment(alignment: Alignment, format: Literal["fasta", "phylip"]) -> str:
    """FASTA or relaxed sequential PHYLIP, with each sequence on one line."""
    if format not in (formats := ("fasta", "phylip")):
        raise PhylosweepError(f'There is no format "{format}". {suggestion(format, formats)}')
    sequences = alignment.sequences()
    _check_names(alignment.taxa, format)
    _check_sequences(alignment, sequences)
    rows = zip(alignment.taxa, sequences, strict=True)
    if format == "fasta":
        return "".join(f">{name}\n{sequence}\n" for name, sequence in rows)
    # Padding short names to ten columns suits strict readers too.
    width = max(8, *map(len, alignment.taxa))
    lines = (f"{name:<{width}}  {sequence}\n" for name, sequence in rows)
    return f"{alignment.n_taxa} {alignment.n_sites}\n" + "".join(lines)


def _check_names(taxa: tuple[str, ...], format: str) -> None:
    for name, count in Counter(taxa).items():
        if count > 1:
            raise PhylosweepError(f'{count} taxa are named "{name}". Rename all but one.')
        if not name or name != name.strip() or set(name) & set("\0\r\n"):
            raise PhylosweepError(
                f"The name {name!r} cannot be written: it is empty, breaks the line, or has a "
                "space at one end. Rename the taxon."
            )
        if format == "phylip" and len(name.split()) > 1:
            raise PhylosweepError(
                f'The name "{name}" has a space, which PHYLIP does not allow. Write FASTA instead.'
            )


def _check_sequences(alignment: Alignment, sequences: list[str]) -> None:
    if not alignment.codes.size:
        raise PhylosweepError(
            "The alignment has no taxa or no sites, so there is nothing to write."
        )
    if alignment.alphabet != DNA and detect_alphabet(letters_of(sequences)) == DNA:
        raise PhylosweepError(
            "These proteins have so few letters that DNA lacks that the file would be read back "
            "as DNA. Write a longer alignment."
        )
