import csv
import json
import re
import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import phylosweep
from phylosweep_core.alignments.near_names import near_matches
from tests.formats.writers import fasta

GOOD = {
    "Homo_sapiens": "AACCGGTTAC" * 4,
    "Pan_troglodytes": "AACCGGTTAT" * 4,
    "Mus_musculus": "GACCGGTTCC" * 4,
    "Bos_taurus": "GACTGGTTCC" * 4,
}


def write(name, rows):
    Path(name).write_text(fasta(rows, 60))


def test_the_counts(folder):
    write("f", {"a": "AAC-GT", "b": "AAC-GT", "c": "CAT-G?", "d": "CGT-GN", "e": "------"})
    checked = phylosweep.check("f")
    assert checked.loci.iloc[0].drop(["composition_p", "n_composition_failures"]).to_dict() == {
        "dataset": "f",
        "alphabet": "dna",
        "n_taxa": 5,
        "n_sites": 6,
        "n_patterns": 6,
        "n_informative": 2,
        "gaps": pytest.approx(12 / 30),
        "n_gap_columns": 1,
        "n_duplicates": 1,
        "sites_per_parameter": 6 / (7 + 10),
        "status": "warning",
    }
    assert checked.sequences["duplicate_of"].dropna().to_dict() == {1: "a"}
    for part in 'Identical sequences: "a", "b"', 'gaps in "e"', "1 of the 6 columns", "AICc is un":
        assert part in repr(checked)


@pytest.fixture(params=["ACGT", "ARNDCQEGHILKMFPSTWYV", "ACG"])
def skewed(request, folder):
    """Six sequences, of which the last is rich in the first state."""
    states, rng = list(request.param), np.random.default_rng(1)
    pools = [states] * 5 + [states + states[:1] * (len(states) // 2)]
    rows = {f"t{at}": "".join(rng.choice(pool, 400)) for at, pool in enumerate(pools)}
    write("f", rows)
    return states, rows


def test_composition_agrees_with_scipy(skewed):
    states, rows = skewed
    rows["t0"] = "-" * 100 + rows["t0"][100:]
    write("f", rows)
    counts = np.array([[row.count(state) for state in states] for row in rows.values()])
    shares = counts.sum(axis=0) / counts.sum()
    expected = [chisquare(each, shares * each.sum()).pvalue for each in counts]
    checked = phylosweep.check("f")
    assert checked.sequences["composition_p"].tolist() == pytest.approx(expected, rel=1e-9)
    assert checked.loci["composition_p"][0] == pytest.approx(6 * min(expected), rel=1e-9)
    assert 'Unusual composition in "t5"' in repr(checked)


@pytest.mark.parametrize("skewed", ["ACGT", "ARNDCQEGHILKMFPSTWYV"], indirect=True)
def test_composition_and_informative_sites_agree_with_iqtree(skewed, iqtree):
    line = [iqtree, "-s", "f", "-t", "PARS", "-n", "0", "-nt", "1", "-m"]
    model = "JC" if len(skewed[0]) == 4 else "LG"
    log = subprocess.run([*line, model], capture_output=True, text=True, check=True).stdout
    percents = [float(each) for each in re.findall(r"(?:passed|failed) +([\d.]+)%", log)]
    checked = phylosweep.check("f")
    assert (100 * checked.sequences["composition_p"]).tolist() == pytest.approx(percents, abs=0.006)
    assert f"{checked.loci['n_informative'][0]} parsimony-informative" in log
    assert f"{checked.loci['n_composition_failures'][0]} sequences failed" in log


@pytest.mark.parametrize(
    ("name", "other", "difference"),
    [
        ("Homo_sapiens", "homo_Sapiens", "case"),
        ("Homo_sapiens", "Homo sapiens", "punctuation"),
        ("Homo_sapiens", "HomoSapiens", "punctuation"),
        ("Müller-7", "Muller_07", "punctuation"),
        ("Homo_sapiens", "Homo_sapeins", "spelling"),
        ("Homo_sapiens_12", "homo sapien 12", "spelling"),
        ("Gallus_gallus", "Gallus_gallos", "spelling"),
        ("Sample_01", "Sample_02", None),
        ("Sample_1", "Sample_11", None),
        ("Sample_1_11", "Sample_11_1", None),
        ("Sample_A", "Sample_B", None),
        ("strainA", "strainB", None),
        ("M_musculus", "R_musculus", None),
        ("Canis", "Manis", None),
        ("Homo_sapiens", "Homo_apienss", None),
        ("?", "!", None),
    ],
)
def test_names_that_nearly_match(name, other, difference):
    found = near_matches([[name], [other], [other]])
    assert found == [(name, [0], other, [1, 2], difference)] * bool(difference)
    assert not near_matches([[name], [other], [name, other]])


def edits(word):
    """Every word one edit away."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {a + new + b[n:] for a, b in cuts for new in ("", "a", "b") for n in (0, 1)}
    return found | {a + b[1::-1] + b[2:] for a, b in cuts}


@given(st.lists(st.text("ab", min_size=6, max_size=8), min_size=8, max_size=20, unique=True))
def test_the_index_finds_what_comparing_all_pairs_would(names):
    expected = {frozenset(pair) for pair in combinations(names, 2) if pair[1] in edits(pair[0])}
    assert {frozenset([m.name, m.other]) for m in near_matches([n] for n in names)} == expected


def test_a_folder_with_bad_files(command):
    Path("loci").mkdir()
    write("loci/a.fa", GOOD)
    write("loci/b.fa", GOOD | {"Bos_taurus": "ACGT"})
    write("loci/c.fa", {name.replace("taurus", "tuarus"): row for name, row in GOOD.items()})
    write("loci/d.fa", GOOD)
    write("loci/e.fa", {"one": "ACGT"})
    status, out, _ = command("check loci")
    assert status == 1
    assert 'Error: loci/b.fa, line 7: "Bos_taurus" has 4 sites' in out
    assert '"Bos_tuarus" in c.fa differs only in spelling from "Bos_taurus" in 2 other' in out
    assert out.endswith("5 checked: 2 fine, 1 with warnings, 2 unusable.\n")
    as_json = json.loads(command("check loci --format json").out)
    assert [row["status"] for row in as_json] == ["ok", "error", "warning", "ok", "error"]
    assert [row["n_taxa"] for row in as_json] == [4, None, 4, 4, 1]
    as_csv = csv.DictReader(command("check loci --rows problems --format csv").out.splitlines())
    assert [row["dataset"] for row in as_csv] == ["b.fa", "e.fa", "c.fa"]
    assert list(phylosweep.check("loci").failures) == ["b.fa", "e.fa"]
    lines = ("loci/[ad].fa --strict", "loci/[ac].fa", "loci/[ac].fa --strict", "absent")
    assert [command(f"check {line}").status for line in lines] == [0, 0, 1, 2]


def test_a_file_that_is_left_out_of_a_folder_is_a_warning(command):
    write("a.fa", GOOD)
    Path("README").write_text("Our loci.")
    status, out, _ = command("check . --strict --rows problems --format json")
    [problem] = json.loads(out)
    assert (status, problem["dataset"], problem["level"]) == (1, None, "warning")
    assert "README" in problem["message"]


def test_the_readers_warnings_are_listed_once(command):
    Path("f").write_text(">a\nACGT\n>b\n..A.\n")
    _, out, err = command("check f")
    assert (out + err).count('"." is read as') == out.count('Warning: f: "." is read as') == 1


def test_the_blocks_of_a_matrix(folder):
    write("f", GOOD)
    Path("blocks").write_text("DNA, first = 1-30\nDNA, second = 31-40\n")
    loci = phylosweep.check("f", partitions="blocks").loci
    assert loci[["n_sites", "n_informative"]].to_numpy().tolist() == [[30, 6], [10, 2]]
