"""The blocks of one matrix, each as a locus of its own."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from phylosweep.formats.alignments import read_alignment
from phylosweep.formats.partitions import Block, read_partitions
from phylosweep.formats.site_ranges import sites_within
from phylosweep.sources.locus import Locus
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.arrays import Indices
from phylosweep_core.errors import PhylosweepError, quoted_list

log = logging.getLogger("phylosweep")


def loci_of(path: Path, partitions: Path, alphabet: str | None) -> list[Locus]:
    """Blocks may overlap and leave sites out. A taxon is in only the loci where it has data.

    A row of gaps would add two branches to K, and nothing from which to estimate them.
    """
    scheme = read_partitions(partitions)
    matrix = read_alignment(path, alphabet)
    loci, incomplete = [], []
    n_uses = np.zeros(matrix.n_sites, dtype=np.intp)
    for block in scheme.on(matrix).blocks:
        locus = Locus(path, matrix.alphabet.name, block.name)
        try:
            sites = _sites(block, matrix, str(path))
        except PhylosweepError as error:
            fault = f'{partitions}, line {block.line}, block "{block.name}": {error}'
            loci.append(replace(locus, fault=fault))
            continue
        n_uses[sites] += 1
        part = _with_data(matrix, sites)
        if part.n_taxa < matrix.n_taxa:
            incomplete.append(part.n_taxa)
        loci.append(_filled(locus, part, may_be_dna=alphabet is None))
    if not loci:
        raise PhylosweepError(f"{partitions} has no block in the sites that are read from {path}.")
    _tell(path, matrix, loci, incomplete, n_uses)
    return loci


def _sites(block: Block, matrix: Alignment, source: str) -> Indices:
    """Its columns of the matrix. The block numbers them as the file does, mixed data included."""
    ranges, kept = ", ".join(map(str, block.ranges)), matrix.kept_sites
    if kept is None:
        return sites_within(ranges, matrix.n_sites, source)
    named = sites_within(ranges, len(kept), source)
    return np.flatnonzero(np.isin(np.flatnonzero(kept), named))


def _with_data(matrix: Alignment, sites: Indices) -> Alignment:
    codes = matrix.codes[:, sites]
    rows = np.flatnonzero((codes != matrix.alphabet.missing).any(axis=1))
    return Alignment(tuple(matrix.taxa[row] for row in rows), codes[rows], matrix.alphabet)


def _filled(locus: Locus, part: Alignment, may_be_dna: bool) -> Locus:
    if not part.n_taxa:
        return replace(locus, fault=f"{locus.label} holds only gaps, so there is nothing to fit.")
    sequences = part.sequences()
    if may_be_dna and part.alphabet is PROTEIN and _is_dna("".join(sequences)):
        locus = replace(locus, alphabet=DNA.name)
    rows = zip(part.taxa, sequences, strict=True)
    return replace(locus, cut="".join(f">{name}\n{row}\n" for name, row in rows).encode())


def _is_dna(characters: str) -> bool:
    """A matrix of both kinds of gene reads as protein, in which A, C, G and T are a quarter."""
    n_known = len(characters) - sum(map(characters.count, "N-"))
    is_legal = set(characters) <= {*DNA.symbols, *DNA.synonyms}
    return is_legal and sum(map(characters.count, DNA.states)) >= 0.9 * n_known


def _tell(
    path: Path, matrix: Alignment, loci: Sequence[Locus], incomplete: Sequence[int], n_uses: Indices
) -> None:
    if incomplete:
        log.warning(
            "%s: %d of %d loci have only gaps for some of the %d taxa, and are analysed without "
            "those taxa (at most %d).",
            *(path, len(incomplete), len(loci), matrix.n_taxa, matrix.n_taxa - min(incomplete)),
        )
    for count, fate in (((n_uses == 0).sum(), "no locus"), ((n_uses > 1).sum(), "several loci")):
        if count:
            log.warning("%s: %d of its %d sites are in %s.", path, count, matrix.n_sites, fate)
    if dna := [str(each.block) for each in loci if each.alphabet != matrix.alphabet.name]:
        log.warning("%s holds protein, but these are read as DNA: %s.", path, quoted_list(dna))
