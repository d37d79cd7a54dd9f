"""NEXUS alignments.

The matrix is read as plain symbols. That allows mixed data, and leaves the alphabet to the checks
that every format shares.
"""

import logging
import re
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from phylosweep.formats.comments import without_comments
from phylosweep.formats.document import Document
from phylosweep.formats.nexus_commands import warn_of_exclusions
from phylosweep.formats.nexus_matrix import matrix_lines, rows_sharing_lines, unwrapped
from phylosweep.formats.rows import (
    Contents,
    Row,
    check_dimensions,
    check_names,
    check_size,
    joined_by_name,
    packed,
)
from phylosweep_core.alignments.alphabet import ALPHABETS, Alphabet

_DATATYPES = dict.fromkeys(["dna", "rna", "nucleotide", "nucleotides"], "dna") | {
    "protein": "protein"
}
_BLOCK = re.compile(
    r"\bbegin\s+(?:data|characters)\s*;(?P<settings>(?:[^;]*+;)*?)\s*matrix\b"
    r"(?P<matrix>(?>(?:'[^'\n]*'|[^;']++|')*))(?P<end>;?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Block:
    """A DATA or CHARACTERS block."""

    settings: str
    matrix: str
    line: int
    """Where `matrix` starts."""
    n_taxa: int
    n_sites: int
    is_closed: bool

    def setting(self, key: str) -> str:
        found = re.search(rf"""(?i)\b{key}\s*=\s*['"]?(mixed\s*\(.*?\)|[^\s;'"]+)""", self.settings)
        return found[1].upper() if found else ""

    @property
    def datatype(self) -> str:
        return self.setting("datatype").lower()

    @property
    def interleaved(self) -> bool:
        return bool(re.search(r"(?i)\binterleaved?\b(?!\s*=\s*n)", self.settings))


def nexus_contents(document: Document, alphabet: str | None) -> Contents:
    """The file's matrix of sequences. `alphabet` chooses among the parts of mixed data."""
    block = _sequence_block(document)
    declared, sites = _datatype(block, alphabet, document)
    check_size(block.n_taxa, block.n_sites, document)
    rows = _rows(block, ALPHABETS[declared or "dna"], document)
    check_names(rows, document)
    check_dimensions(rows, block.n_taxa, block.n_sites, document)
    rows = _with_standard_symbols(rows, block, document)
    contents = Contents(rows, declared, declares_match_dots=bool(block.setting("matchchar")))
    return _restricted(contents, sites, block.n_sites)


def _rows(block: _Block, symbols: Alphabet, document: Document) -> list[Row]:
    lines = matrix_lines(block.matrix, block.line, symbols)
    if block.interleaved:
        check_names(lines[: block.n_taxa] if len(lines) % block.n_taxa == 0 else [], document)
        rows = joined_by_name(lines)
    elif len(lines) == block.n_taxa:
        rows = lines
    elif len(lines) < block.n_taxa and any(len(e.sequence) > 2 * block.n_sites for e in lines):
        rows = rows_sharing_lines(block.matrix, block.line, block.n_sites, symbols)
    else:
        rows = unwrapped(lines, block.n_sites, symbols)
    if not block.is_closed:
        place = f' at "{(lines if block.interleaved else rows)[-1].name}"' if rows else ""
        raise document.error(
            block.line + block.matrix.rstrip().count("\n"),
            f'the MATRIX ends{place} with no closing ";". Is the file complete?',
        )
    return rows


def _restricted(contents: Contents, sites: list[slice], n_sites: int) -> Contents:
    """Only these sites, in the file's order."""
    kept = np.zeros(n_sites, dtype=np.bool_)
    for part in sites:
        kept[part] = True
    if kept.all():
        return contents
    flags = kept.tolist()
    rows = [replace(row, sequence="".join(compress(row.sequence, flags))) for row in contents.rows]
    return replace(contents, rows=rows, kept_sites=kept)


def _sequence_block(document: Document) -> _Block:
    text = without_comments(document.text)
    blocks = [_block(found, text, document) for found in _BLOCK.finditer(text)]
    if not blocks:
        raise document.error(
            None, "there is no DATA or CHARACTERS block with a MATRIX. Is this the alignment file?"
        )
    sequences = [b for b in blocks if b.datatype in _DATATYPES or b.datatype.startswith("mixed")]
    if len(sequences) > 1:
        raise document.error(
            sequences[1].line, "a second alignment starts here. Give each its own file."
        )
    block = (sequences or blocks)[0]
    warn_of_exclusions(text, document)
    if len(blocks) > 1:
        logging.getLogger("phylosweep").warning(
            "%s: only the matrix on line %d is read.", document.source, block.line
        )
    if found := re.search(r"(?i)\b(transpose|nolabels)\b(?!\s*=\s*n)", block.settings):
        raise document.error(
            block.line, f"{found[1]} is not supported. Export one named row for each taxon."
        )
    return block


def _block(found: re.Match[str], text: str, document: Document) -> _Block:
    line = text.count("\n", 0, found.start("matrix")) + 1
    # NTAX may stand in an earlier TAXA block.
    n_taxa = re.findall(r"(?i)\bntax\s*=\s*0*([1-9]\d{0,11})", text[: found.end("settings")])
    n_sites = re.findall(r"(?i)\bnchar\s*=\s*0*([1-9]\d{0,11})", found["settings"])
    if not (n_taxa and n_sites):
        raise document.error(line, 'the MATRIX has no size. Add "dimensions ntax=... nchar=...;".')
    size = int(n_taxa[-1]), int(n_sites[-1])
    return _Block(found["settings"], found["matrix"], line, *size, bool(found["end"]))


def _datatype(
    block: _Block, alphabet: str | None, document: Document
) -> tuple[str | None, list[slice]]:
    """The alphabet to read, and the sites that are written in it."""
    if block.datatype.startswith("mixed"):
        return _mixed_part(block, alphabet, document)
    if not block.datatype:
        return alphabet, [slice(None)]
    if block.datatype not in _DATATYPES:
        raise document.error(
            block.line,
            f'the datatype is "{block.datatype}". Only DNA, RNA and protein can be analysed.',
        )
    if alphabet not in (None, _DATATYPES[block.datatype]):
        raise document.error(
            block.line,
            f'the datatype is "{block.datatype}", but {alphabet} was asked for. Change one.',
        )
    return _DATATYPES[block.datatype], [slice(None)]


def _mixed_part(block: _Block, alphabet: str | None, document: Document) -> tuple[str, list[slice]]:
    parts: dict[str, list[slice]] = {}
    kind = ""
    for name, first, last in re.findall(r"(?:(\w+):)?(\d+)(?:-(\d+|\.))?", packed(block.datatype)):
        kind = _DATATYPES.get(name, name) or kind
        stop = block.n_sites if last == "." else int(last or first)
        parts.setdefault(kind, []).append(slice(int(first) - 1, stop))
    chosen = alphabet or ("protein" if "protein" in parts and "dna" not in parts else "dna")
    sites = parts.get(chosen, [])
    if "\\" in block.datatype or not (
        sites and all(0 <= part.start < part.stop <= block.n_sites for part in sites)
    ):
        raise document.error(
            block.line,
            f'the datatype "{block.datatype}" gives no plain range of {chosen} within the '
            f"{block.n_sites} sites. Correct it, or export the sequences alone.",
        )
    logging.getLogger("phylosweep").warning(
        "%s has mixed data: only the %s sites, %s of %d, are read.",
        document.source,
        "DNA" if chosen == "dna" else chosen,
        ", ".join(f"{part.start + 1}-{part.stop}" for part in sites),
        block.n_sites,
    )
    return chosen, sites


def _with_standard_symbols(rows: list[Row], block: _Block, document: Document) -> list[Row]:
    """Replace the file's own gap, missing and match characters."""
    match = block.setting("matchchar")[:1]
    if match and match in rows[0].sequence.upper():
        raise document.error(
            rows[0].line,
            f'"{rows[0].name}" is the first row, so "{match}" has nothing to match. Spell it out.',
        )
    table = {ord(mark): "-" for mark in block.setting("gap") + block.setting("missing")}
    if match:
        table |= {ord("."): "-"} | {ord(match): "."}
    table |= {ord(lower): to for mark, to in table.items() for lower in chr(mark).lower()}
    return [Row(row.name, row.sequence.translate(table), row.line) for row in rows]
