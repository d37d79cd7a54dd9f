"""Alignments and trees as every one of the programs reads them."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from phylosweep.programs.program import Locus
from phylosweep_core.alignments.alphabet import PROTEIN
from phylosweep_core.trees.newick import newick

MATRIX = "concatenated"
"""The name of the files of a partitioned analysis."""


def sequences(loci: Sequence[Locus], amino_acids: Mapping[int, str]) -> dict[str, str]:
    """The loci end to end, by taxon, with gaps where a locus lacks the taxon.

    `amino_acids` is a table for `str.translate`.
    """
    parts = []
    for alignment in (locus.alignment for locus in loci):
        table = amino_acids if alignment.alphabet == PROTEIN else {}
        texts = (text.translate(table) for text in alignment.sequences())
        parts.append(dict(zip(alignment.taxa, texts, strict=True)))
    gaps = ["-" * locus.alignment.n_sites for locus in loci]
    return {
        taxon: "".join(part.get(taxon, gap) for part, gap in zip(parts, gaps, strict=True))
        for taxon in sorted({taxon for part in parts for taxon in part})
    }


def site_ranges(loci: Sequence[Locus]) -> list[tuple[Locus, str]]:
    """Where each locus lies in `sequences`, as in "301-600"."""
    ends = accumulate(locus.alignment.n_sites for locus in loci)
    return [
        (locus, f"{end - locus.alignment.n_sites + 1}-{end}")
        for locus, end in zip(loci, ends, strict=True)
    ]


def rows(by_taxon: Mapping[str, str]) -> list[str]:
    width = max(map(len, by_taxon))
    return [f"{taxon:<{width}}  {sequence}" for taxon, sequence in by_taxon.items()]


def phylip(loci: Sequence[Locus]) -> str:
    """Relaxed and sequential. The loci may differ in alphabet, as an `Alignment`'s sites cannot."""
    body = rows(sequences(loci, {}))
    return lines(f"{len(body)} {sum(locus.alignment.n_sites for locus in loci)}", *body)


def phylip_and_tree(locus: Locus) -> dict[str, str]:
    tree = {} if locus.tree is None else {f"{locus.name}.nwk": lines(newick(locus.tree))}
    return {f"{locus.name}.phy": phylip([locus])} | tree


def nexus_comments(locus: Locus) -> list[str]:
    """Brackets and quotes would end or prolong a comment, and a leading "!" makes it a command.

    After a letter that is not ASCII, MrBayes misses the comment's end.
    """
    harmless = str.maketrans("[]'\";", "()``,")
    texts = (each.encode("ascii", "backslashreplace").decode() for each in locus.comments)
    return [f"[ {text.translate(harmless)} ]" for text in texts]


def lines(*texts: str) -> str:
    return "".join(f"{text}\n" for text in texts)
