"""PHYLIP alignments: strict or relaxed, sequential or interleaved, and PAML's flavour.

A file does not say which it is. Every reading is tried, and the header's dimensions choose.
"""

import logging
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from phylosweep.formats.document import Document
from phylosweep.formats.rows import Row, check_dimensions, check_size, packed

HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,12})((?:[ \t]+[A-Za-z]+)*)[ \t]*$", re.MULTILINE)
"""Taxa, sites and option letters."""

_RESIDUES = re.compile(r"[A-Za-z?*.~-]*")

_PAML_MARKS = re.compile(r"(G\s)?[\d\s]+")
"""A line of option G's gene marks or of option I's site counters."""

_Naming = Callable[[str], str]
"""Finds the name at the start of a line."""


@dataclass(frozen=True)
class _Body:
    """The lines after the header that are not blank."""

    n_taxa: int
    n_sites: int
    numbers: list[int]
    lines: list[str]

    @cached_property
    def packed(self) -> list[str]:
        return [packed(line) for line in self.lines]

    @cached_property
    def offsets(self) -> list[int]:
        """How many characters come before each packed line."""
        return [0, *accumulate(map(len, self.packed))]

    def row(self, name: str, first: int, pieces: list[str]) -> Row:
        """The row whose pieces, the first led by its name, start at line `first`."""
        return Row(name, "".join(pieces)[len(packed(name)) :], self.numbers[first])


@dataclass(frozen=True)
class _Reading:
    rows: tuple[Row, ...]
    end: int
    """How many lines of the body it uses."""


def phylip_rows(document: Document) -> list[Row]:
    body = _body(document)
    namings = (_relaxed_name, lambda line: _spaced_name(line, body.n_sites), _strict_name)
    readings = [layout(body, name) for name in namings for layout in (_sequential, _interleaved)]
    fitting = [
        reading
        for reading in readings
        if [len(row.sequence) for row in reading.rows].count(body.n_sites) == body.n_taxa
    ]
    reading = _only(fitting, document) if fitting else min(readings, key=lambda r: _misfit(r, body))
    check_dimensions(reading.rows, body.n_taxa, body.n_sites, document)
    if reading.end < len(body.lines):
        _check_notes(reading, body, document)
    return list(reading.rows)


def _body(document: Document) -> _Body:
    header = HEADER.match(document.text)
    assert header
    n_taxa, n_sites, options = int(header[1]), int(header[2]), header[3].upper()
    check_size(n_taxa, n_sites, document)
    numbers = [number for number, line in enumerate(document.lines, 1) if line.strip()]
    if not (n_taxa and n_sites):
        raise document.error(numbers[0], "the header declares no taxa or no sites. Correct it.")
    if unsupported := set(packed(options)) - set("ISGC"):
        raise document.error(
            numbers[0],
            f'the option "{min(unsupported)}" is not supported. Export the plain alignment.',
        )
    numbers = numbers[1:]
    if "G" in options or "I" in options:
        numbers = [n for n in numbers if not _PAML_MARKS.fullmatch(document.lines[n - 1])]
    return _Body(n_taxa, n_sites, numbers, [document.lines[number - 1] for number in numbers])


def _relaxed_name(line: str) -> str:
    return line.split(maxsplit=1)[0]


def _strict_name(line: str) -> str:
    return line[:10].strip()


def _spaced_name(line: str, n_sites: int) -> str:
    """A name may hold single spaces: it ends at two, a tab, a whole sequence or the line's end."""
    name = line.strip().partition("  ")[0].partition("\t")[0]
    start, _, last = name.rpartition(" ")
    return start if start and len(last) == n_sites and name == line.strip() else name.strip()


def _sequential(body: _Body, naming: _Naming) -> _Reading:
    rows: list[Row] = []
    start = 0
    while start < len(body.lines) and len(rows) < body.n_taxa:
        name = naming(body.lines[start])
        target = body.offsets[start] + len(packed(name)) + body.n_sites
        end = min(bisect_left(body.offsets, target), len(body.lines))
        if body.offsets[end] != target:
            end = _end_of_damaged_row(body, start, end, target)
        rows.append(body.row(name, start, body.packed[start:end]))
        start = end
    return _Reading(tuple(rows), start)


def _end_of_damaged_row(body: _Body, start: int, end: int, target: int) -> int:
    """A short row must not swallow the next one, or the message would give a false length."""
    for line in range(start + 1, end):
        if not _RESIDUES.fullmatch(body.packed[line]):
            return line
    is_nearer = end > start + 1 and target - body.offsets[end - 1] < body.offsets[end] - target
    return end - is_nearer


def _interleaved(body: _Body, naming: _Naming) -> _Reading:
    names = [naming(line) for line in body.lines[: body.n_taxa]]
    blocks = [body.packed[: body.n_taxa]]
    missing = len(names) * body.n_sites + len(packed("".join(names))) - body.offsets[len(names)]
    end = len(names)
    # Less than a site for each taxon is a damaged row, not a sign of another block.
    while missing >= len(names) and end < len(body.lines):
        block = body.packed[end : end + body.n_taxa]
        lines = body.lines[end : end + body.n_taxa]
        if all(line.startswith(name + " ") for line, name in zip(lines, names, strict=False)):
            block = [piece[len(packed(name)) :] for piece, name in zip(block, names, strict=False)]
        blocks.append(block + [""] * (len(names) - len(block)))
        missing -= sum(map(len, block))
        end += len(block)
    rows = (body.row(name, i, [block[i] for block in blocks]) for i, name in enumerate(names))
    return _Reading(tuple(rows), end)


def _misfit(reading: _Reading, body: _Body) -> tuple[int, int, int]:
    """Lowest for the reading that the writer of a damaged file most likely meant."""
    lengths = [len(row.sequence) for row in reading.rows]
    foreign = sum(not _RESIDUES.fullmatch(row.sequence) for row in reading.rows)
    spread = sum(abs(length - body.n_sites) for length in lengths)
    return foreign - lengths.count(body.n_sites), len(set(lengths)), spread


def _only(fitting: list[_Reading], document: Document) -> _Reading:
    """The one reading that fits. Of several, the one with clean sequences and the most lines."""
    distinct = list(dict.fromkeys(fitting))
    if len(distinct) == 1:
        return distinct[0]
    merits = [(all(_RESIDUES.fullmatch(row.sequence) for row in r.rows), r.end) for r in distinct]
    best, *rivals = [r for r, merit in zip(distinct, merits, strict=True) if merit == max(merits)]
    if rivals:
        one, other = next(p for p in zip(best.rows, rivals[0].rows, strict=True) if p[0] != p[1])
        raise document.error(
            min(one.line, other.line),
            f'more than one PHYLIP layout fits, and they disagree about "{one.name}". '
            "Put each name and its whole sequence on one line, or use FASTA.",
        )
    return best


def _check_notes(reading: _Reading, body: _Body, document: Document) -> None:
    """Text may follow the data, unless it looks like more data."""
    line, number = body.lines[reading.end], body.numbers[reading.end]
    if HEADER.match(line):
        raise document.error(number, "a second alignment starts here. Give each its own file.")
    if _looks_like_data(reading, body):
        raise document.error(
            number,
            f"the data go on past the {body.n_taxa} taxa and {body.n_sites} sites that the header "
            f'declares, at "{line.strip()[:20]}". Correct the header.',
        )
    logging.getLogger("phylosweep").warning(
        "%s, line %d: the text after the last sequence is taken for notes.", document.source, number
    )


def _looks_like_data(reading: _Reading, body: _Body) -> bool:
    """Whether what follows, with or without a leading name, is spelled like the sequences."""
    used = set("".join(row.sequence[:10_000] for row in reading.rows))
    line = body.packed[reading.end]
    after_name = line[len(_relaxed_name(body.lines[reading.end])) :]
    next_line = "".join(body.packed[reading.end + 1 : reading.end + 2])
    after_strict_name = packed(body.lines[reading.end][10:])
    # Short words such as "CAT" turn up in prose, so a named row must show a run of residues.
    runs = [
        p for p in (after_name or next_line, after_strict_name) if len(p) >= min(10, body.n_sites)
    ]
    return any(
        _RESIDUES.fullmatch(piece)
        and any(map(str.isalpha, piece))
        and (len(piece) == body.n_sites or sum(c in used for c in piece) >= 0.9 * len(piece))
        for piece in (line, *runs)
    )
