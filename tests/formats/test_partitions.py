import json
import pickle
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phylosweep.formats.alignments import parse_alignment, read_alignment
from phylosweep.formats.partitions import parse_partitions, read_partitions
from phylosweep.formats.site_ranges import compact_ranges
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.errors import PhylosweepError

GENES = "charset a = 1-4; charset b = 5-.;\ncharset third = 3-.\\3;\n"
MIXED = """#NEXUS
begin data; dimensions ntax=2 nchar=9;
format datatype=mixed(standard:1-2,dna:3-7,standard:8-9);
matrix
z 01ACGTA10
y 10ACGTC01
; end;
begin mrbayes; charset shape = 1 8-.; charset b = 5-7; charset a = 2-4; end;
"""


def blank(n_sites):
    return Alignment(("x",), np.zeros((1, n_sites), np.uint8), DNA)


def sets(commands):
    return f"#NEXUS\nbegin sets;\n{commands}\nend;\n"


def owners(text, n_sites=6):
    return parse_partitions(text, "p").site_blocks(blank(n_sites), "x.fa").tolist()


def labels(text):
    return [(block.name, block.model) for block in parse_partitions(text, "p").blocks]


def test_raxml_lines():
    text = "# note\nDNA, one two\t= 1 - 6 \\ 3, 2-6/3 # note\n\nHKY{2}+F{.1,.2/.3,.4},b=3,.\n"
    assert labels(text) == [("one two", None), ("b", "HKY{2}+F{.1,.2/.3,.4}")]
    assert [block.line for block in parse_partitions(text, "p").blocks] == [2, 4]
    assert owners(text) == [0, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("written", "model"),
    [
        *[(each, None) for each in ("dna", "NT", "AA", "PROT", "AUTO")],
        *[(each, each) for each in ("LG4X", "TrNef", "WAG", "GTR+F", "BIN")],
        ("WAGF", "WAG+F"),
        ("LGX", "LG+FO"),
        ("DNAX", "GTR+FO"),
        ("MTREVF+G", "MTREV+F+G"),
    ],
)
def test_model_spellings(written, model):
    assert labels(f"{written}, a = 1-6") == [("a", model)]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("charpartition p = GTR{1,2,1,1,2}+G: A{0.5}, DNA:b;", [("a", "GTR{1,2,1,1,2}+G"), "b"]),
        ("charpartition p = HKY:a, HKX:b;", [("a", "HKY"), ("b", "HKX")]),
        ("charpartition p = 'x+y: z':a, 2: 5 6;", ["x+y: z", "2"]),
        ("charset LG = a; charpartition p = LG:LG, b:b;", ["LG", "b"]),
        ("partition p = 2: a, 5-6;", ["a", "p_2"]),
        ("partition p = 1: all; partition q = 2: a, b; set seed=1 partition=Q;", ["a", "b"]),
        ("partition p = 2: a, b; partition q = 1: all; set partition=2;", ["a", "b"]),
        ("charpartition * p = x:a, y:b; charpartition q = z:all;", ["x", "y"]),
    ],
)
def test_partitions_choose_among_charsets(commands, expected):
    text = sets(GENES + commands)
    assert labels(text) == [(each, None) if isinstance(each, str) else each for each in expected]
    assert owners(text) == [0, 0, 0, 0, 1, 1]


def test_comments_quotes_and_other_blocks():
    text = (
        "#nexus [charset no = 1;\n[nested]]\nbegin other; charset no = 1; end;\n"
        "BEGIN ASSUMPTIONS;\nCHARSET 'it''s; [a]' = 1-2 [3]\n4;\ncharset 28S = 3 5-.; END;\n"
        "begin mrbayes; charset 28S = 3 5-.; end;"
    )
    blocks = parse_partitions(text, "p").blocks
    assert [(block.name, block.line) for block in blocks] == [("it's; [a]", 5), ("28S", 7)]
    assert owners(text) == [0, 0, 1, 0, 1, 1]


def test_charsets_that_name_charsets_stay_small():
    chain = "".join(f"charset c{n + 1} = c{n} c{n};" for n in range(60))
    assert owners(f"charset c0 = 1-6; {chain} partition p = 1: c60;") == [0] * 6


def test_exclusions_are_not_ignored_silently(caplog):
    assert owners(sets("charset a = all;\nexclude 3;")) == [0] * 6
    assert "line 4: exclude is not applied" in caplog.text


def test_mixed_data_keep_the_numbering_of_the_file(caplog):
    alignment = parse_alignment(MIXED.encode(), "m").sorted_by_taxon()
    whole = parse_partitions(MIXED, "m")
    scheme = whole.on(alignment)
    assert [block.name for block in scheme.blocks] == ["b", "a"]
    assert 'm, line 8: block "shape" is left out' in caplog.text
    assert scheme.site_blocks(alignment, "m").tolist() == [1, 1, 0, 0, 0]
    assert whole.site_blocks(alignment, "m").tolist() == [2, 2, 1, 1, 1]
    assert scheme.on(alignment) is scheme
    assert whole.on(blank(9)) is whole
    with pytest.raises(PhylosweepError, match="past the 9 sites"):
        parse_partitions("a = 3-7\nb = 8-10", "p").on(alignment).site_blocks(alignment, "m")


def test_settings_identify_the_content():
    scheme = parse_partitions("HKY, a = 1-6/2", "p")
    same = parse_partitions(sets("charset a = 1-6\\2; charpartition p = HKY:a;"), "q")
    assert json.loads(json.dumps(scheme.settings())) == same.settings()
    for other in ("JC, a = 1-6/2", "HKY, b = 1-6/2", "HKY, a = 1-6/3"):
        assert parse_partitions(other, "p").settings() != scheme.settings()
    assert pickle.loads(pickle.dumps(same)) == same


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "p: there are no blocks"),
        (">x\nACGT", 'line 1: ">x" is not a block'),
        ("GTR+G a = 1-6", "is not a block"),
        ("a = 1-4\nb = 3-6", 'p, line 2: block "b" overlaps "a" (line 1) at sites 3-4'),
        ("a = 1-6\nb =", 'line 2: block "b" is empty'),
        ("a = 1-3\na = 4-6", 'line 2: the name "a" was already used on line 1'),
        ("a = 1-12\\3", 'block "a" runs past the 6 sites of x.fa, at 7-10\\3'),
        ("a = 1-999999999999999", "at 7-999999999999999"),
        ("a = 1-6\nb = 9-.", "at 9-."),
        pytest.param("a = 1-" + "9" * 5000, "no alignment reaches", id="digits"),
        ("a = 0-5", "count from 1"),
        ("a = 6-1", "backwards"),
        ("a = 1-6\\0", "stride of 0"),
        ("a = 1-6x", '"1-6x" among its sites'),
        ("a = 1-5", "no block holds site 6 of x.fa"),
        (sets(GENES), "choose among the charsets"),
        (sets("charset a = 1-3; charset A = 1-3;"), "already used"),
        (sets("charset a = 1-3\ncharset b = 4-6;"), 'Is a ";" missing'),
        (sets("charset a = a;"), "nor an earlier charset"),
        (sets("charset a = y.phy: 1-6;"), "join the alignments"),
        (sets("charset a (vector) = 111111;"), "vector format"),
        (sets("charset a = 1-6; [charpartition p = JC:a;"), 'line 2: this block has no "end;"'),
        ("charset a = 1-6", 'no closing ";"'),
        (sets(GENES + "partition p = 3: a, b;"), "lists 2 blocks but declares 3"),
        (sets(GENES + "partition p = 2: a,\nc;"), 'line 6: block "p_2" has "c"'),
        (sets(GENES + "partition p = 1: a; partition q = 1: b;"), 'several partitions: "p", "q"'),
        (sets(GENES + "set partition = p;"), 'defines no partition "p"'),
        (sets(GENES + "partition p = 1: a;"), 'partition "p":\n  charset rest = 5-6;'),
    ],
)
def test_errors(text, message):
    with pytest.raises(PhylosweepError, match=re.escape(message)):
        owners(text)


@pytest.mark.parametrize("text", ["DNA, rest = 3-300\\3\n", "charset rest = 3-300\\3;\n"])
def test_the_suggested_line_completes_the_file(text):
    with pytest.raises(PhylosweepError, match=re.escape("1-301\\3, 2-299\\3 of")) as raised:
        owners(text, 301)
    assert owners(text + str(raised.value).splitlines()[-1], 301) == [1, 1, 0] * 100 + [1]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.booleans())
def test_round_trip(drawn, nexus):
    numbers = np.unique(drawn, return_inverse=True)[1]
    lines = []
    for number in range(numbers.max() + 1):
        ranges = map(str, compact_ranges((np.flatnonzero(numbers == number) + 1).tolist()))
        start = f"charset b{number}" if nexus else f"DNA, b{number}"
        lines.append(f"{start} = {' '.join(ranges)};" if nexus else f"{start}={','.join(ranges)}")
    text = "\n".join(lines)
    assert owners(sets(text) if nexus else text, len(drawn)) == numbers.tolist()


@settings(max_examples=300)
@given(
    st.sampled_from(
        [
            "HKY{2}+G, a = 1-6\\3, 2-6/3\nWAGF, b = 3, .",
            sets(GENES + "charpartition p = HKY{2}:a, JC:'b';"),
            sets(GENES + "partition p = 2: a, b; set partition = p;"),
        ]
    ),
    st.data(),
)
def test_damaged_files_are_read_or_refused(text, data):
    start = data.draw(st.integers(0, len(text)))
    stop = start + data.draw(st.integers(0, 8))
    damaged = text[:start] + data.draw(st.text("09.-\\,;:='[]{}*\n a²", max_size=3)) + text[stop:]
    with suppress(PhylosweepError):
        assert set(owners(damaged)) == set(range(len(labels(damaged))))


@pytest.mark.parametrize(
    ("partitions", "alignment", "n_blocks", "sizes", "model"),
    [
        ("example.nex", "example.phy", 3, [666, 333, 999], "HKY"),
        ("prim2.part", "prim.phy", 4, [336, 152, 242, 168], "GTR+G+FO"),
        ("mammals128.part", "mammals128.phy", 34, [860, 1275, 681, 213], None),
        ("cynmix.nex", "cynmix.nex", 4, [1078, 367, 481, 1154], None),
    ],
)
def test_public_files(public_data, partitions, alignment, n_blocks, sizes, model):
    data = read_alignment(public_data / alignment)
    scheme = read_partitions(public_data / partitions).on(data)
    counts = np.bincount(scheme.site_blocks(data, alignment))
    assert len(counts) == len(scheme.blocks) == n_blocks
    assert counts[:4].tolist() == sizes
    assert scheme.blocks[0].model == model
