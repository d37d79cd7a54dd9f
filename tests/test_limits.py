"""Past a stated limit, or the memory at hand, the work is refused before it starts."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import phylosweep
from phylosweep import PhylosweepError, memory
from phylosweep.analyses import fittable
from phylosweep.formats import files, rows, trees
from phylosweep.formats.alignments import parse_alignment
from tests.formats.writers import FORMATS, fasta


def random_file(n_taxa, n_sites):
    codes = np.random.default_rng(1).choice(list(b"ACGT"), (n_taxa, n_sites)).astype(np.uint8)
    Path("f").write_text(fasta({f"t{i}": r.tobytes().decode() for i, r in enumerate(codes)}, 99))
    return "f"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nA\n" * 100_001, "100,001 taxa, and the limit is 100,000"),
        ("100001 5\na ACGTA", "100,001 taxa"),
        ("2 100000001\na ACGTA", "100,000,001 sites, and the limit is 100,000,000"),
        ("#NEXUS begin data; dimensions ntax=2 nchar=99999999999; matrix a A;", "999 sites, and"),
    ],
    ids=["fasta", "phylip taxa", "phylip sites", "nexus"],
)
def test_the_size_of_an_alignment(text, message):
    with pytest.raises(PhylosweepError, match=message):
        parse_alignment(text.encode(), "f")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("limit", "size"), [("MAX_TAXA", 3), ("MAX_SITES", 20)])
def test_every_format_is_held_to_it(monkeypatch, format, limit, size):
    content = FORMATS[format].write(dict.fromkeys(["t1", "t2", "t3"], "ACGT" * 5), 60).encode()
    monkeypatch.setattr(rows, limit, size)
    assert parse_alignment(content, "f").codes.shape == (3, 20)
    monkeypatch.setattr(rows, limit, size - 1)
    with pytest.raises(PhylosweepError, match=f"the limit is {size - 1}"):
        parse_alignment(content, "f")


def test_the_size_of_a_tree():
    with pytest.raises(PhylosweepError, match="100,001 taxa, and the limit"):
        trees.parse_tree("(" + "a," * 100_000 + "b);", "f")


def test_a_huge_file_is_not_read(command):
    random_file(4, 50)
    with Path("huge").open("wb") as sparse:
        sparse.truncate(files.MAX_BYTES + 1)
    for line in "check f huge", "select f huge --models JC":
        status, out, err = command(line)
        assert status == 1
        assert "huge holds more than the limit of 1 GiB" in out + err


def test_unpacking_stops_at_the_memory_at_hand(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    with pytest.raises(PhylosweepError, match=r"Reading f needs about 10\d MB .* 100 MB is avail"):
        files.decode(gzip.compress(b"A" * 2**20) * 5000, "f")


def test_taxa_in_a_fit_and_in_support(folder):
    with pytest.raises(PhylosweepError, match=r"5,001 sequence.* 2 to 5,000"):
        phylosweep.select(random_file(5001, 9))
    with pytest.raises(PhylosweepError, match=r"2,001 sequences.* up to 2,000"):
        phylosweep.support(random_file(2001, 9), method="jackknife")


def test_tasks_in_a_study(command):
    Path("s.toml").write_text(
        'name = "s"\nreplicates = 10_000_000\n'
        '[data]\ntree = "(a:1,b:1,c:1);"\nmodel = "JC"\n[analyses.select]\n'
        f"[factors]\nsites = {list(range(1, 102))}\n"
    )
    status, _, err = command("run s.toml")
    assert status == 2
    assert "1,010,000,000 tasks, and the limit is 1,000,000,000" in err
    assert not Path("phylosweep.db").exists()


@pytest.mark.parametrize(
    "line", ["select f", "fit f --model JC", "support f --method mcmc --model JC", "check f"]
)
def test_a_job_too_large_for_the_memory(command, monkeypatch, line):
    random_file(700, 700)
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    status, out, err = command(line)
    assert status
    assert "(700 taxa, 700 site patterns) needs about" in out + err


def test_a_search_needs_more_memory_than_a_fixed_tree(command, monkeypatch):
    random_file(30, 5000)
    monkeypatch.setattr(memory, "available_bytes", lambda: 7 * 10**7)
    assert command("fit f --model JC+G4{1} --tree bionj").status == 0
    assert "needs about" in command("fit f --model JC+G4{1}").err


def test_the_estimate_of_memory_is_near_the_truth(folder):
    phylosweep.select(random_file(4, 9), models="JC")  # What is imported is not to be counted.
    random_file(30, 5000)
    tracemalloc.start()
    phylosweep.select("f", models="JC+G4{1}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < fittable.fitting_bytes(30, 5000, 4) / peak < 2


@pytest.mark.parametrize(
    ("membership", "top", "names", "stat"),
    [
        ("0::/job/step", "", ("max", "current"), "active_file 20\ninactive_file 30"),
        (
            "5:cpu:/\n4:memory:/job/step",
            "memory",
            ("limit_in_bytes", "usage_in_bytes"),
            "total_active_file 20\ntotal_inactive_file 30",
        ),
    ],
    ids=["v2", "v1"],
)
def test_the_limit_of_an_enclosing_cgroup_counts(tmp_path, membership, top, names, stat):
    assert memory.available_bytes(tmp_path) > 10**6
    contents = {"proc/self/cgroup": membership}
    for group, limit in ("job", "1000"), ("job/step", "max"):
        start = f"sys/fs/cgroup/{top}/{group}/memory."
        contents |= {start + names[0]: limit, start + names[1]: "400", start + "stat": stat}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory.available_bytes(tmp_path) == 1000 - 400 + 50
