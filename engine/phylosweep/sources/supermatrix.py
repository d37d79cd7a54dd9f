"""The blocks of one matrix, each as a locus of its own."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from phylosweep.formats.alignments import parse_characters
from phylosweep.formats.characters import Characters
from phylosweep.formats.files import read_bytes
from phylosweep.formats.partitions import Block, read_partitions
from phylosweep.formats.site_ranges import sites_within
from phylosweep.formats.symbols import detect_alphabet
from phylosweep.sources.locus import Locus
from phylosweep_core.alignments.alphabet import DNA, PROTEIN, Alphabet
from phylosweep_core.arrays import Indices
from phylosweep_core.errors import PhylosweepError, quoted_list

log = logging.getLogger("phylosweep")


def loci_of(path: Path, partitions: Path, alphabet: str | None) -> list[Locus]:
    """Blocks may overlap, leave sites out, and differ in alphabet. A bad one fails alone.

    A taxon is in only the loci where it has data. A row of gaps would add two branches to K, and
    nothing from which to estimate them.
    """
    scheme = read_partitions(partitions)
    matrix = parse_characters(read_bytes(path), str(path), alphabet)
    usual = matrix.declared or detect_alphabet(matrix.letters)
    # NEXUS has one datatype for a matrix, and that for both kinds of gene is "protein".
    may_differ = alphabet is None and matrix.declared is not DNA
    loci, n_absent = [], []
    n_uses = np.zeros(matrix.letters.shape[1], dtype=np.intp)
    for block in scheme.within(matrix.kept_sites).blocks:
        locus = Locus(path, usual.name, block.name)
        try:
            sites = _sites(block, matrix, partitions)
            n_uses[sites] += 1
            own = (
                detect_alphabet(matrix.letters[:, sites], usual is PROTEIN) if may_differ else usual
            )
            rows = _rows_with_data(matrix, own, sites, locus.label)
        except PhylosweepError as error:
            loci.append(replace(locus, fault=str(error)))
            continue
        n_absent.append(len(matrix.rows) - len(rows))
        loci.append(replace(locus, alphabet=own.name, cut="".join(rows).encode()))
    if not loci:
        raise PhylosweepError(f"{partitions} has no block in the sites that are read from {path}.")
    _tell(matrix, usual, loci, n_absent, n_uses)
    return loci


def _sites(block: Block, matrix: Characters, partitions: Path) -> Indices:
    """Its columns of the matrix. The block numbers them as the file does, mixed data included."""
    ranges, kept = ", ".join(map(str, block.ranges)), matrix.kept_sites
    n_sites = matrix.letters.shape[1] if kept is None else len(kept)
    try:
        named = sites_within(ranges, n_sites, matrix.document.source)
    except PhylosweepError as error:
        place = f'{partitions}, line {block.line}, block "{block.name}"'
        raise PhylosweepError(f"{place}: {error}") from None
    return named if kept is None else np.flatnonzero(np.isin(np.flatnonzero(kept), named))


def _rows_with_data(
    matrix: Characters, alphabet: Alphabet, sites: Indices, label: str
) -> list[str]:
    """As FASTA."""
    part = matrix.alignment(alphabet, sites, label)
    pairs = zip(part.taxa, part.sequences(), strict=True)
    if rows := [f">{taxon}\n{row}\n" for taxon, row in pairs if row.strip("-")]:
        return rows
    raise PhylosweepError(f"{label} holds only gaps, so there is nothing to fit.")


def _tell(
    matrix: Characters,
    usual: Alphabet,
    loci: Sequence[Locus],
    n_absent: Sequence[int],
    n_uses: Indices,
) -> None:
    source = matrix.document.source
    if any(n_absent):
        log.warning(
            "%s: %d of %d loci have only gaps for some of the %d taxa, and are analysed without "
            "those taxa (at most %d).",
            *(source, np.count_nonzero(n_absent), len(loci), len(matrix.rows), max(n_absent)),
        )
    for count, fate in (((n_uses == 0).sum(), "no locus"), ((n_uses > 1).sum(), "several loci")):
        if count:
            log.warning("%s: %d of its %d sites are in %s.", source, count, len(n_uses), fate)
    if others := [str(each.block) for each in loci if each.alphabet != usual.name]:
        kinds = ("DNA", "protein") if usual is DNA else ("protein", "DNA")
        log.warning(
            "%s holds %s, but these are read as %s: %s.", source, *kinds, quoted_list(others)
        )
