import gzip
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.formats.alignments import parse_alignment
from phylosweep_core.errors import PhylosweepError

ROWS = {"Homo": "ACGTACGTACGT", "Pan": "ACGTACGAAC-T", "Mus": "ACCTACGTRCGA"}


def nexus(matrix, format="datatype=dna", ntax=3, nchar=12):
    return (
        f"#NEXUS\nbegin data;\ndimensions ntax={ntax} nchar={nchar};\nformat {format};\n"
        f"matrix\n{matrix};\nend;\n"
    )


PLAIN = "Homo ACGTACGTACGT\nPan  ACGTACGAAC-T\nMus  ACCTACGTRCGA\n"
BLOCKS = "Homo ACGTAC\nPan  ACGTAC\nMus  ACCTAC\n\nHomo GTACGT\nPan  GAAC-T\nMus  GTRCGA\n"
SPELLINGS = {
    "fasta": ">Homo\nACGTAC\nGTACGT\n>Pan\nACGTAC\nGAAC-T\n>Mus\nACCTAC\nGTRCGA\n",
    "untidy fasta": "; note\n\n> Homo \nacgu acguacgu\n\n>Pan\nACGTACGAAC?T\n >Mus\nACCTACGTRCGA",
    "dotted fasta": ">Homo\nACGTACGTACGT\n>Pan\n.......A..-.\n>Mus\n..C.....R..A\n",
    "relaxed": "3 12\n" + PLAIN,
    "wrapped": "3 12\nHomo ACGTAC\nGTACGT\nPan ACGTAC\nGAAC-T\nMus ACCTAC\nGTRCGA\n",
    "interleaved": " 3 12\nHomo ACG TAC\nPan ACG TAC\nMus ACC TAC\n\n GTACGT\n GAAC-T\n GTRCGA\n",
    "names in every block": "3 12\n" + BLOCKS,
    "paml": "3 12\nHomo\nACGTACGTACGT\nPan\n.......A..-.\nMus\n..C.....R..A\n\nA note, 1999\n",
    "paml genes": "3 12 G\nG 2\n111111222222\n" + PLAIN,
    "paml interleaved": "3 12 I\nHomo\nPan\nMus\n1\nACGTACGTACGT\nACGTACGAAC-T\nACCTACGTRCGA\n",
    "clustal": "CLUSTAL W\n\n" + BLOCKS.replace("\n\n", "\n     **\n\n"),
    "nexus": nexus(PLAIN),
    "interleaved nexus": nexus(BLOCKS.rstrip(), "datatype=DNA interleave"),
    "wrapped nexus": nexus("Homo\nACGTAC\nGTACGT\nPan ACGTAC\nGAAC-T\nMus\nACCTACGTRCGA\n"),
    "nexus marks": nexus(
        "[it's [nested];]\n'Homo' ACGTACGTACGT\nPan .......A[8]..~.\nMus A.C.....{AG}..(A)\n",
        "datatype = rna matchchar=. gap=~ interleave=no",
    ),
    "nexus on one line": nexus(PLAIN.replace("\n", " ")),
    "nexus letters as marks": nexus(
        "Homo ACGTACGTACGT\nPan iiiiIIIAiiz i\nMus ACCTACGTRCGA\n", "missing=Z matchchar=I"
    ),
    "counted clustal": "MUSCLE (3.8)\n\n" + PLAIN.replace("\n", " 12\n"),
    "nexus taxa block": "#nexus\nbegin taxa; dimensions ntax=3; taxlabels Homo Pan Mus; end;\n"
    f"begin characters; dimensions nchar=12; matrix\n{PLAIN}; end;",
}


def read(text, alphabet=None):
    alignment = parse_alignment(text.encode(), "f", alphabet)
    return dict(zip(alignment.taxa, alignment.sequences(), strict=True))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(spelling):
    text = SPELLINGS[spelling]
    assert read(text) == ROWS
    packed = gzip.compress(text.replace("\n", "\r\n").encode("utf-16"))
    assert parse_alignment(packed, "f").sequences() == list(ROWS.values())


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (">Homo sapiens | 1\nAC\n>Homo erectus\nAC\n", ["Homo sapiens | 1", "Homo erectus"]),
        ("2 4\nH. sapiensACGT\nPan       ACGT\n", ["H. sapiens", "Pan"]),
        ("2 4\nHomo sapiens ACGT\nPan paniscus  AC GT\n", ["Homo sapiens", "Pan paniscus"]),
        ("2 4\nHomo sapiens\nACGT\nPan paniscus\nACGT\n", ["Homo sapiens", "Pan paniscus"]),
        (nexus("a_b A\nA_b A\n'it''s [x];' A\n", nchar=1), ["a_b", "A_b", "it's [x];"]),
        (nexus("2 A\n1 C\nx-1/b|c A\n", nchar=1), ["2", "1", "x-1/b|c"]),
    ],
)
def test_names_are_kept(text, names):
    assert list(read(text)) == names


def test_mixed_data_give_the_dna_and_a_warning(caplog):
    text = nexus("a 0{01}AC\nb 12A(CT)\n", "datatype=mixed(Standard:1-2, DNA:3-4)", 2, 4)
    assert read(text) == {"a": "AC", "b": "AY"}
    assert "only the DNA sites, 3-4 of 4" in caplog.text


def test_protein_sets_take_the_narrowest_symbol():
    assert read(nexus("a {DN}{AW}JU\n", "datatype=protein", 1, 4)) == {"a": "B-J-"}


def test_dots_in_the_first_row_are_gaps(caplog):
    assert read(">a\nAC.T\n>b\nA.GT\n") == {"a": "AC-T", "b": "A-GT"}
    assert "read as a gap" in caplog.text


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        (">a\nRYSWKMBDHVNRYSWKMA\n", None, "dna"),
        (">a\nMKVLEEPQRSTAGHWF\n", None, "protein"),
        (">a\nACGT\n", "protein", "protein"),
        (nexus(PLAIN, "datatype=protein"), None, "protein"),
    ],
)
def test_alphabet(text, asked, expected):
    assert parse_alignment(text.encode(), "f", asked).alphabet.name == expected


def test_alphabet_that_is_unknown_or_contradicts_the_file():
    with pytest.raises(PhylosweepError, match='Did you mean "protein"'):
        read(SPELLINGS["fasta"], "proteins")
    with pytest.raises(PhylosweepError, match='datatype is "dna", but protein'):
        read(SPELLINGS["nexus"], "protein")


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name != "nexus marks"])
@pytest.mark.parametrize(("damaged", "problem"), [("E", '"E" at site 9'), ("", "11 sites")])
def test_damaged_row_is_named(spelling, damaged, problem):
    text = SPELLINGS[spelling]
    with pytest.raises(PhylosweepError, match=r'^f, line \d+: .*"Mus"') as caught:
        read(text.replace("R", damaged))
    if damaged:
        assert f"line {text[: text.index('R')].count(chr(10)) + 1}:" in str(caught.value)
    assert problem in str(caught.value)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_duplicate_name(spelling):
    with pytest.raises(PhylosweepError, match=r'line \d+: the name "Homo" was already used'):
        read(SPELLINGS[spelling].replace("Mus ", "Homo ").replace("Mus", "Homo"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "f is empty"),
        ("\nname,sequence\n", "line 2: 'name,sequence' is not the start"),
        (">a\n>b\n", "no sequences"),
        ("CLUSTAL W\n\n", "no sequences"),
        ("CLUSTAL\n\na AC\nb AC\n\nb GT\na GT\n", 'line 6: "b" stands where "a" should'),
        ("CLUSTAL\n\nH sapiens AC\n", 'line 3: "H" is followed by more than its sites'),
        (">a\nAC\n>\nAC\n", "line 3: a sequence has no name"),
        (">a\nAC\n>b\n", 'line 3: "b" has 0 sites, the others 2'),
        (">a\nA--C\n>b\nA\u2014C\n", r'line 4: "b" has .* \(U\+2014\)'),
        (">a\nRYSWKMBDHVL\n", '"L" at site 11'),
        (">a\n" + "ACGT" * 5 + "ELE\n", '"E" at site 21'),
        (">a\nMKVLEEP1\n", "not a protein symbol"),
        (">a\nACGT\n>b\nAC.T\n", 'line 4: the "." in "b" could be a gap or a match'),
        (">a\n..A.\n>b\nACGT\n", "could be a gap or a match"),
        ("4 12\n" + PLAIN, "declares 4 taxa, but there are 3"),
        ("2 12\n" + PLAIN, "line 4: the data go on"),
        ("2 4\na\nACGT\nb\nACGT\nc\nACGT\n", "line 6: the data go on"),
        ("3 6\n" + BLOCKS, "line 6: the data go on"),
        ("3 13\n" + PLAIN, '"Homo" has 12 sites, but the header declares 13'),
        ("3 12\n" + PLAIN.replace("AC-T", "T"), 'line 3: "Pan" has 9 sites'),
        (("3 12\n" + PLAIN) * 2, "line 5: a second alignment"),
        ("2 4\na AC\nC C\nG G\nTTT\n", "more than one PHYLIP layout"),
        ("3 12 P\n" + PLAIN, 'option "P"'),
        (nexus(PLAIN, ntax=4), "declares 4 taxa, but there are 3"),
        (nexus(PLAIN, ntax=2), "declares 2 taxa, but there are 3"),
        (nexus(PLAIN)[:-15], 'line 8: the MATRIX ends at "Mus" with no closing'),
        (nexus(PLAIN, "datatype=standard"), "Only DNA, RNA and protein"),
        (nexus(PLAIN, "datatype=dna transpose"), "transpose is not supported"),
        (nexus(PLAIN, "datatype=mixed(DNA:1-20)"), "no plain range"),
        (nexus(PLAIN) * 2, "a second alignment"),
        ("#NEXUS\nbegin sets; end;", "no DATA or CHARACTERS block"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(PhylosweepError, match=message):
        read(text)


@pytest.mark.parametrize("spelling", ["relaxed", "interleaved", "nexus", "interleaved nexus"])
def test_a_cut_file_with_dimensions_is_never_misread(spelling):
    text = SPELLINGS[spelling]
    for end in range(len(text)):
        with suppress(PhylosweepError):
            assert read(text[:end]) == ROWS


@given(st.integers(0, 200), st.integers(0, 5), st.text("AE1 \n;.'[]{(>=é", max_size=3))
def test_any_damage_gives_an_alignment_or_our_error(position, length, inserted):
    for text in SPELLINGS.values():
        start = position % len(text)
        with suppress(PhylosweepError):
            assert read(text[:start] + inserted + text[start + length :])


def test_letters_that_lose_their_meaning_give_a_warning(caplog):
    read(">a\nMKVLEEP-\n>b\nMKVLEEP*\n")
    assert 'line 3: stops ("*"), "U" and "O" are read as unknown, first in "b"' in caplog.text
    read(">a\nMKVSHRDWA\n")
    assert "read as DNA, but most of its letters are ambiguity codes" in caplog.text
    caplog.clear()
    read(">a\nMKVSHRDWA\n", "dna")
    read(">a\nACNNNNNNR\n")
    assert not caplog.text


def test_plain_alignments_import_no_other_library():
    script = (
        "import sys; from phylosweep.formats import alignments, matrices, trees, writing;"
        f"[alignments.parse_alignment(t.encode(), 'f') for t in {list(SPELLINGS.values())!r}];"
        "assert not {'charset_normalizer', 'dendropy', 'psutil', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("block", "is_told"),
    [
        ("assumptions;\nEXSET * ambiguous = 1-3", True),
        ("paup;\nexclude 1-3", True),
        ("assumptions;\nEXSET * untitled = ", False),
        ("assumptions;\nEXSET unused = 1-3", False),
    ],
)
def test_excluded_sites_are_read_with_a_warning(block, is_told, caplog):
    text = nexus("".join(f"{name} {row}\n" for name, row in ROWS.items())) + f"begin {block};end;"
    assert parse_alignment(text.encode(), "m.nex").n_sites == 12
    assert ("m.nex, line 12: ex" in caplog.text) == is_told
