import gzip

import pytest

from phylosweep.formats import files
from phylosweep.formats.files import decode, read_bytes, read_text
from phylosweep.study.loading import load_study
from phylosweep.study.validation import toml_table
from phylosweep_core.errors import PhylosweepError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    "text",
    [
        "Å",
        "#NEXUS [í] --??;",
        "\nMüllerMüller",
        ">Müller\nACGT\n",
        "(São_Tomé,ñandú,é°µ);",
        'name = "Ærø"',
    ],
)
def test_short_accented_text(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_windows_punctuation_and_bytes_that_windows_lacks():
    assert decode(b"\x93a\x94", "f") == "\u201ca\u201d"
    assert decode(b"\x8d\xe9", "f") == "\x8d\xe9"


def test_line_endings(tmp_path):
    (tmp_path / "f").write_bytes(b"a\r\nb\rc\n")
    assert read_text(tmp_path / "f") == "a\nb\nc\n"


def test_missing_file_and_directory(tmp_path):
    with pytest.raises(PhylosweepError, match="absent: No such file"):
        read_bytes(tmp_path / "absent")
    with pytest.raises(PhylosweepError, match="is a directory"):
        read_bytes(tmp_path)


def test_binary_file():
    with pytest.raises(PhylosweepError, match="f is not a text file"):
        decode(b"PK\x03\x04\x14\x00\x00\x00", "f")


def test_cut_gzip():
    with pytest.raises(PhylosweepError, match="cut short"):
        decode(gzip.compress(b"ACGT" * 100)[:-6], "f")


def test_limit_on_decompressed_size(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    assert decode(gzip.compress(b"A" * 100), "f") == "A" * 100
    with pytest.raises(PhylosweepError, match="more than the limit"):
        decode(gzip.compress(b"A" * 101), "f")


STUDY = '''name = "s"
description = """Müller's
study"""
[data]
tree = "(a:1,b:1,c:1);"
model = "JC"
sites = 9
[analyses.select]
'''


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "plain.toml").write_text(STUDY, encoding="utf-8")
    (tmp_path / "windows.toml").write_text(STUDY, encoding=encoding, newline="\r\n")
    assert (
        load_study(tmp_path / "windows.toml").plan() == load_study(tmp_path / "plain.toml").plan()
    )


def test_a_study_file_pasted_from_a_page():
    with pytest.raises(PhylosweepError, match=r"line 1.*no-break spaces"):
        toml_table(STUDY.replace(" ", "\xa0"))
