"""A damaged file is refused with its place, or else read as what it now says."""

import gzip
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.files import decode
from phylosweep.formats.partitions import parse_partitions
from phylosweep.formats.trees import parse_tree
from phylosweep_core.errors import PhylosweepError
from tests.formats.test_trees import NEXUS
from tests.formats.writers import FORMATS

ROWS = {
    name: "".join(np.random.default_rng(seed).choice(list("ACGT"), 50))
    for seed, name in enumerate(["Homo_1", "Pongo_2", "Felis_3", "Loris_4"])
}
TEXTS = {name: each.write(ROWS, 20) for name, each in FORMATS.items()}
OTHERS = {
    "newick": (parse_tree, "((a:1,'b c':2)90:3,\n[note]c:4,\n(d,e));\n"),
    "nexus tree": (parse_tree, NEXUS),
    "raxml": (parse_partitions, "DNA, a = 1-30\\3, 2-30\\3\nHKY+G4{0.5}, b = 3-30/3\n"),
    "charsets": (
        parse_partitions,
        "#NEXUS\nbegin sets;\ncharset a = 1-9;\ncharset b = 10-.;\n"
        "charpartition p = HKY: a, GTR+G: b;\nend;\n",
    ),
}


def read(text):
    alignment = parse_alignment(text.encode(), "f")
    return dict(zip(alignment.taxa, alignment.sequences(), strict=True))


def refusal(text):
    with pytest.raises(PhylosweepError) as caught:
        read(text)
    return str(caught.value)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("taxon", ["Homo_1", "Pongo_2", "Loris_4"])
class TestTheLineAndTaxonAreGiven:
    @pytest.mark.parametrize("character", "E7%é")
    def test_illegal_character(self, format, taxon, character):
        row = ROWS[taxon][:25] + character + ROWS[taxon][26:]
        text = FORMATS[format].write(ROWS | {taxon: row}, 20)
        expected = f'f, line {line_of(text, row[20:30])}: "{taxon}" has "{character}" at site 26'
        assert refusal(text).startswith(expected)

    @pytest.mark.parametrize("n_sites", [41, 49, 51, 59])
    def test_unaligned_row(self, format, taxon, n_sites):
        text = FORMATS[format].write(ROWS | {taxon: (ROWS[taxon] * 2)[:n_sites]}, 20)
        expected = f'f, line {line_of(text, taxon)}: "{taxon}" has {n_sites} sites'
        assert refusal(text).startswith(expected)

    def test_duplicate_name(self, format, taxon):
        text, other = TEXTS[format], "Felis_3" if taxon == "Homo_1" else "Homo_1"
        first, second = sorted(line_of(text, name) for name in (taxon, other))
        assert refusal(text.replace(other, taxon)).startswith(
            f'f, line {second}: the name "{taxon}" was already used on line {first}'
        )


@pytest.mark.parametrize("format", FORMATS)
def test_every_cut(format):
    text = TEXTS[format]
    for end in range(text.index("Homo_1") + len("Homo_1") + 1, len(text)):
        try:
            found = read(text[:end])
        except PhylosweepError as error:
            assert re.match(
                r'f, line \d+: (.*"|a sequence has no name)|f: there are no', str(error)
            )
        else:
            # With no declared size, a file cut after a whole row or block is a smaller alignment.
            assert found == ROWS or not FORMATS[format].declares_size
            assert all(ROWS[name].startswith(sequence) for name, sequence in found.items())


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("n_copies", [0, 2], ids=["dropped", "doubled"])
def test_a_line_dropped_or_doubled_never_changes_the_data(format, n_copies):
    lines = TEXTS[format].splitlines(keepends=True)
    for at, line in enumerate(lines):
        with suppress(PhylosweepError):
            assert read("".join([*lines[:at], line * n_copies, *lines[at + 1 :]])) == ROWS, line


@st.composite
def damaged(draw, text):
    content = gzip.compress(text.encode(), mtime=0) if draw(st.booleans()) else text.encode()
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    for _ in range(rng.integers(1, 4)):
        at, lines = rng.integers(len(content) + 1), content.splitlines(keepends=True) or [b""]
        line = rng.integers(len(lines))
        content = [
            content[:at],
            content[:at] + rng.bytes(1) + content[at + 1 :],
            content[:at] + bytes([rng.choice(list(b"\n ;,'[]{}()=>:.0"))]) + content[at + 1 :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
        ][rng.integers(5)]
    return content


@pytest.mark.parametrize("format", [*TEXTS, *OTHERS])
@settings(max_examples=60)
@given(data=st.data())
def test_any_damage_is_read_or_refused_by_name(format, data):
    parse, text = OTHERS.get(format) or (None, TEXTS[format])
    content = data.draw(damaged(text))
    try:
        parse(decode(content, "the file"), "the file") if parse else parse_alignment(
            content, "the file"
        )
    except PhylosweepError as error:
        assert str(error).startswith("the file")
