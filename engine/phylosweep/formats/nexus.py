"""NEXUS alignments.

DendroPy reads the matrix as plain symbols. That lets it read mixed data, and leaves the alphabet
to the checks that every format shares.
"""

import logging
import re
import string
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from phylosweep.formats.comments import without_comments
from phylosweep.formats.document import Document
from phylosweep.formats.rows import (
    Contents,
    Row,
    check_dimensions,
    check_names,
    joined_by_name,
    packed,
)
from phylosweep_core.alignments.alphabet import ALPHABETS, Alphabet
from phylosweep_core.errors import PhylosweepError

_DATATYPES = dict.fromkeys(["dna", "rna", "nucleotide", "nucleotides"], "dna") | {
    "protein": "protein"
}
_SYMBOLS = string.ascii_uppercase + string.digits + "*~.!#$%&@|"
_BLOCK = re.compile(
    r"\bbegin\s+(?:data|characters)\s*;(?P<settings>(?:[^;]*+;)*?)\s*matrix\b"
    r"(?P<matrix>(?>(?:'[^'\n]*'|[^;']++|')*))(?P<end>;?)",
    re.IGNORECASE,
)
_LINE = re.compile(r"\s*(?:'((?:[^']|'')*)'|(\S+))(.*)")
_SET = re.compile(r"[{(][^{}()]*[})]")


@dataclass(frozen=True)
class _Block:
    """A DATA or CHARACTERS block."""

    settings: str
    matrix: str
    line: int
    """Where `matrix` starts."""
    n_taxa: int
    n_sites: int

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
    pieces = _pieces(block)
    _check_lines(pieces, block, document)
    lines = {piece.name: piece.line for piece in reversed(pieces)}
    rows = [
        Row(name, _spelled(states, declared), lines.get(name, block.line))
        for name, states in _states(block, document)
    ]
    check_dimensions(rows, block.n_taxa, block.n_sites, document)
    rows = _with_standard_symbols(rows, block, document)
    contents = Contents(rows, declared, declares_match_dots=bool(block.setting("matchchar")))
    return _restricted(contents, sites, block.n_sites)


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
    if not found["end"]:
        raise document.error(line, 'the MATRIX has no closing ";". Is the file complete?')
    # NTAX may stand in an earlier TAXA block.
    n_taxa = re.findall(r"(?i)\bntax\s*=\s*0*([1-9]\d{0,11})", text[: found.end("settings")])
    n_sites = re.findall(r"(?i)\bnchar\s*=\s*0*([1-9]\d{0,11})", found["settings"])
    if not (n_taxa and n_sites):
        raise document.error(line, 'the MATRIX has no size. Add "dimensions ntax=... nchar=...;".')
    return _Block(found["settings"], found["matrix"], line, int(n_taxa[-1]), int(n_sites[-1]))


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


def _pieces(block: _Block) -> list[Row]:
    """Each line of the matrix, taken as a name and some sites."""
    pieces = []
    for number, line in enumerate(block.matrix.split("\n"), block.line):
        if found := _LINE.match(line):
            quoted, bare, sites = found.groups("")
            pieces.append(
                Row(bare or quoted.replace("''", "'"), _SET.sub("?", packed(sites)), number)
            )
    return pieces


def _unwrapped(pieces: list[Row], n_sites: int) -> list[Row]:
    """Whole rows, where a line goes on with the row before it if that brings it nearer its size."""
    groups: list[list[Row]] = []
    missing = 0
    for piece in pieces:
        sites = _SET.sub("?", piece.name + piece.sequence)
        if len(sites) < 2 * missing:
            groups[-1].append(replace(groups[-1][0], sequence=sites))
            missing -= len(sites)
        else:
            groups.append([piece])
            missing = n_sites - len(piece.sequence)
    return [row for group in groups for row in joined_by_name(group)]


def _check_lines(pieces: list[Row], block: _Block, document: Document) -> None:
    """Find the faults that DendroPy would accept, or report on the wrong row."""
    if block.interleaved:
        check_names(pieces[: block.n_taxa] if len(pieces) % block.n_taxa == 0 else [], document)
        check_dimensions(joined_by_name(pieces), block.n_taxa, block.n_sites, document)
    # With fewer lines than taxa, rows may share a line, which only DendroPy can follow.
    elif len(pieces) >= block.n_taxa:
        rows = pieces if len(pieces) == block.n_taxa else _unwrapped(pieces, block.n_sites)
        check_names(rows, document)
        check_dimensions(rows, block.n_taxa, block.n_sites, document)


def _states(block: _Block, document: Document) -> list[tuple[str, list[Any]]]:
    """Each taxon's name and DendroPy's states."""
    import dendropy
    from dendropy.utility.error import DataParseError

    # The preamble is one line, so DendroPy's line numbers count from the start of the matrix.
    text = (
        f"#NEXUS begin data; dimensions ntax={block.n_taxa} nchar={block.n_sites}; "
        f'format datatype=standard symbols="{_SYMBOLS}" gap=- missing=? matchchar=^ '
        f"interleave={'yes' if block.interleaved else 'no'}; matrix {block.matrix}\n; end;"
    )
    try:
        matrix = dendropy.StandardCharacterMatrix.get(
            data=text,
            schema="nexus",
            preserve_underscores=True,
            case_sensitive_taxon_labels=True,
            taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
        )
    except DataParseError as error:
        raise _unreadable(block, document, error.line_num or 1, error.message) from error
    except dendropy.dataio.nexusreader.NexusReader.BlockTerminatedException as error:
        last = block.matrix.rstrip().count("\n") + 1
        raise _unreadable(block, document, last, "the last row is too short") from error
    return [(taxon.label, sequence.values()) for taxon, sequence in matrix.items()]


def _unreadable(block: _Block, document: Document, line: int, reason: str) -> PhylosweepError:
    line += block.line - 1
    near = [piece.name for piece in _pieces(block) if piece.line <= line][-1:]
    return document.error(
        line,
        f'the MATRIX cannot be read at "{"".join(near)[:40]}" ({reason[:150]}). Check that it has '
        f"{block.n_taxa} different names, quoted if they hold spaces or punctuation, "
        f"with {block.n_sites} sites each.",
    )


def _spelled(states: list[Any], alphabet: str | None) -> str:
    symbols = ALPHABETS[alphabet or "dna"]
    return "".join([state.symbol or _set_symbol(state, symbols) for state in states])


def _set_symbol(state: Any, alphabet: Alphabet) -> str:
    """The narrowest symbol that allows every member of a set such as {AG}."""
    allowed: set[str] = set()
    for member in state.member_states:
        symbol = alphabet.synonyms.get(member.symbol, member.symbol)
        if symbol not in alphabet.symbols:
            return str(symbol)  # The check of characters will name it.
        allowed.update(alphabet.ambiguities.get(symbol, symbol))
    meanings = {each: each for each in alphabet.states} | dict(alphabet.ambiguities)
    return next((symbol for symbol, states in meanings.items() if allowed <= set(states)), "?")


def _with_standard_symbols(rows: list[Row], block: _Block, document: Document) -> list[Row]:
    """Replace the file's own gap, missing and match characters."""
    match = block.setting("matchchar")[:1]
    if match and match in rows[0].sequence:
        raise document.error(
            rows[0].line,
            f'"{rows[0].name}" is the first row, so "{match}" has nothing to match. Spell it out.',
        )
    table = {ord(mark): "-" for mark in block.setting("gap") + block.setting("missing")}
    if match:
        table |= {ord("."): "-"} | {ord(match): "."}
    return [replace(row, sequence=row.sequence.translate(table)) for row in rows]
