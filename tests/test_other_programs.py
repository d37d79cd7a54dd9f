"""`models`: what it writes is run by IQ-TREE, PhyML and MrBayes.

PHYLOSWEEP_EVERY_MODEL=1 runs all 296 models, and `-s` then prints the worst differences.
"""

import csv
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phylosweep
from phylosweep.formats.matrices import parse_matrix
from phylosweep.formats.trees import parse_tree
from phylosweep.programs.bundle import COLUMNS, PROGRAMS, bundle
from phylosweep.programs.choices import Choice
from phylosweep.programs.names import locus_names, taxon_names
from phylosweep.programs.program import rate_file
from phylosweep_core.models.protein import protein_matrices
from phylosweep_core.models.sets import candidate_models
from phylosweep_core.models.strings import parse_model
from tests.core.sample_data import GTR, simulated, with_ambiguity
from tests.servers.lacking import lacking

RUNNABLE = {"iqtree": "iqtree2", "phyml": "phyml", "mrbayes": "mb"}
EVERY_MODEL = bool(os.environ.get("PHYLOSWEEP_EVERY_MODEL"))
ODD_NAMES = ("Mus musculus", "Mus_musculus", "O'Brien (x):1;", "12", "é-$(x).1", "end")


def run(program, folder, command="sh run.sh"):
    """With the shortest of chains for MrBayes."""
    if not shutil.which(RUNNABLE[program]):
        lacking(f"{RUNNABLE[program]} is not installed")
    if program == "mrbayes":
        for path in folder.glob("*.nex") if "run.sh" in command else [folder / command.split()[1]]:
            path.write_text(path.read_text().replace("ngen=1000000", "ngen=8 samplefreq=1 nch=1"))
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | {"PHYMLCPUS": "1"}, timeout=100,
        stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
    )  # fmt: skip
    assert done.returncode == 0, (command, (done.stdout + done.stderr)[-1500:])
    return done.stdout


def reported(program, folder, name):
    file, pattern = {
        "iqtree": (".phy.iqtree", r"Log-likelihood of the tree: (\S+)"),
        "phyml": (".phy_phyml_stats.txt", r"Log-likelihood:\s+(\S+)"),
        "mrbayes": (".nex.p", r"\n0\t(\S+)"),
    }[program]
    return float(re.search(pattern, (folder / f"{name}{file}").read_text(errors="replace"))[1])


def sample(alphabet, seed=1, n_taxa=5):
    if alphabet == "dna":
        return simulated(GTR, n_taxa, 300, seed=seed)[0].sorted_by_taxon()
    model = "JTT+I{0.2}+G4{1}"
    return simulated(model, n_taxa, 100, seed=seed, mean_branch_length=0.3)[0].sorted_by_taxon()


def save(path, alignment):
    Path(path).write_text(phylosweep.format_alignment(alignment, "fasta"))


@cache
def choices(alphabet):
    """Every matrix, with the options for frequencies and rates taking turns."""
    models = candidate_models("dna88" if alphabet == "dna" else "protein208")
    names = [m.name for at, m in enumerate(models) if EVERY_MODEL or at % 8 == 3 * (at // 8) % 8]
    if not EVERY_MODEL:
        names += ["K80", "HKY+F+G8", "TIM2+F"] if alphabet == "dna" else ["LG+FQ", "VT", "MtArt"]
    alignment = sample(alphabet)
    [result] = phylosweep.select(alignment, models=names, criteria="bic", workers=1).datasets
    fits = result.fit_set
    return [
        Choice.of(f"m{at}", "bic", alignment, fits, fit.model, {})
        for at, fit in enumerate(fits.fits)
    ]


def written(program, its_choices, fixed, folder):
    made = bundle(PROGRAMS[program], its_choices, {}, fixed, together=False)
    for name, text in made.files.items():
        (folder / name).write_text(text)
    return made


@pytest.mark.parametrize("alphabet", ["dna", "protein"])
@pytest.mark.parametrize("program", RUNNABLE)
def test_fixed_models_give_our_likelihood(program, alphabet, tmp_path):
    made = written(program, choices(alphabet), True, tmp_path)
    run(program, tmp_path)
    gaps = {
        each.model.name: abs(reported(program, tmp_path, each.name) - each.log_likelihood)
        for each in choices(alphabet)
        if program != "mrbayes" or each.name not in made.substitutions
    }
    worst = max(gaps, key=gaps.get)
    print(program, alphabet, len(gaps), len(made.substitutions), worst, f"{gaps[worst]:.4f}")
    # MrBayes computes in single precision, and PhyML estimates some exchangeabilities again.
    assert gaps[worst] < {"iqtree": 0.001, "phyml": 0.005, "mrbayes": 0.01}[program], worst


@pytest.mark.parametrize("alphabet", ["dna", "protein"])
@pytest.mark.parametrize("program", RUNNABLE)
def test_free_models_are_accepted_and_fit_as_ours_do(program, alphabet, tmp_path):
    its_choices = choices(alphabet)[:: 1 if EVERY_MODEL or alphabet == "dna" else 7]
    made = written(program, its_choices, False, tmp_path)
    on_our_tree = {
        "iqtree": " -te ours.nwk -seed 1",
        "phyml": " -u ours.nwk -o lr -b 0 --r_seed 1",
        "mrbayes": "",
    }
    for each, (*_, command) in zip(its_choices, made.rows, strict=True):
        (tmp_path / "ours.nwk").write_text(each.tree)
        log = run(program, tmp_path, command + on_our_tree[program])
        if program == "mrbayes":
            assert "Analysis completed" in log
            continue
        gain = reported(program, tmp_path, each.name) - each.log_likelihood
        # A richer model would gain. Their optimisers stop early on the ridge of +I+G.
        assert gain < 0.05, each.model
        if parse_tree(each.tree, "ours").branch_lengths.max() <= 10:  # IQ-TREE's bound
            assert gain > (-1 if each.model.rate_category == "+I+G" else -0.05), each.model
        if program == "iqtree":
            report = (tmp_path / f"{each.name}.phy.iqtree").read_text()
            n_free = int(re.search(r"free parameters \(.*\): (\d+)", report)[1])
            assert n_free == each.model.n_parameters + 7, each.model


def test_only_what_a_program_lacks_is_substituted():
    def substituted(program):
        spell = PROGRAMS[program].spell
        models = (*candidate_models("dna88"), *candidate_models("protein208"))
        return {m.matrix.name for m in models if spell(m, "x", False).substitutions}

    assert not substituted("iqtree") | substituted("raxml-ng") | substituted("phyml")
    assert substituted("mrbayes") == {"TN", "K81u", "TPM2u", "TPM3u", "TIM", "TIM2", "TIM3", "TVM"}


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ("TIM2+I+G4", "TIM2uf+FO+I+G4m"),
        ("TIM2e", "TIM2+FE"),
        ("TN+F", "TN93+FC"),
        (
            "HKY{3}+F{.1,.2,.3,.4}+I{.2}+G8{.5}",
            "GTR{1/3/1/1/3/1}+FU{0.1/0.2/0.3/0.4}+IU{0.2}+G8m{0.5}",
        ),
        ("LG+F", "LG+FC"),
        ("AB+G4", "PROTGTR{x.paml}+G4m"),
    ],
)
def test_raxml_ng_spellings(model, text):
    assert PROGRAMS["raxml-ng"].spell(parse_model(model), "x.paml", False).text == text


def test_a_rate_file_reads_back():
    for name, matrix in protein_matrices().items():
        again = parse_matrix(rate_file(parse_model(name)), name, name)
        assert again.exchangeabilities == pytest.approx(matrix.exchangeabilities, rel=1e-7)
        assert again.frequencies == pytest.approx(matrix.frequencies, rel=1e-7)


@given(st.sets(st.text(max_size=100) | st.sampled_from(["a", "A", "a_2", "a 2", "END", "1"])))
def test_any_names_become_plain_and_distinct(names):
    for plain in (taxon_names(names), locus_names(names, ["concatenated"])):
        assert plain.keys() == names
        assert len({each.lower() for each in plain.values()}) == len(names)
        assert all(re.fullmatch(r"[A-Za-z][\w.-]{0,90}", each, re.A) for each in plain.values())


@pytest.mark.parametrize("program", RUNNABLE)
def test_awkward_names_and_sequences_from_a_store_alone(program, command, folder):
    """With an own matrix, ambiguity, a duplicate and a sequence of gaps."""
    alignment = with_ambiguity(sample("protein", n_taxa=6), np.random.default_rng(1), 0.1)
    alignment.codes[0], alignment.codes[1] = alignment.alphabet.missing, alignment.codes[2]
    file = Path("it's [a]\n$(touch x); gène.fasta")
    save(file, replace(alignment, taxa=("no data", *ODD_NAMES[1:])))
    Path("my own.dat").write_text(rate_file(parse_model("FLU")))
    phylosweep.select(file, models="my own.dat+F+G4", matrices="my own.dat", db="s.db")
    file.unlink(), Path("my own.dat").unlink()

    status, out, err = command(f"models --db s.db --for {program} --fixed --format json -o 'o p'")
    [row] = json.loads(out)
    assert (status, tuple(row)) == (0, COLUMNS)
    assert "taxa.csv" in err
    assert '"no data"' in err
    output = folder / "o p"
    run(program, folder, "sh 'o p/run.sh'")
    name = re.search(r"(\w+)\.(phy|nex)", row["command"])[1]
    expected = row["log_likelihood"]
    if program == "phyml":
        assert "PhyML lacks B, Z and J" in err
        data, tree, matrix = (output / f"{name}.{each}" for each in ("phy", "nwk", "paml"))
        model = f"{matrix.name}+G4{{{re.search(r'-a ([^ ]+)', row['command'])[1]}}}"
        again = phylosweep.fit(data, model=model, matrices=matrix, tree=tree, keep_lengths=True)
        expected = again.fits["log_likelihood"].item()
    assert reported(program, output, name) == pytest.approx(expected, abs=0.01)
    renamed = dict(csv.reader((output / "taxa.csv").read_text().splitlines()[1:]))
    assert set(renamed.values()) == set(ODD_NAMES[2:])
    assert not (output / "x").exists()


@pytest.fixture
def genes(folder):
    Path("genes").mkdir()
    save("genes/1st.fasta", sample("dna"))
    save("genes/all.fasta", sample("dna", 2, n_taxa=4))
    return "genes"


@pytest.mark.parametrize("program", ["iqtree", "mrbayes"])
def test_dna_and_protein_together(program, genes):
    save("genes/amino.fasta", sample("protein"))
    result = phylosweep.models(genes, program=program, together=True)
    assert result.models["command"].nunique() == 1
    log = run(program, result.folder, result.commands[-1] + " -fast" * (program == "iqtree"))
    if program == "iqtree":
        subsets = re.findall(r"^\d\t(DNA|AA)\t(\d)\t(\d+)\t\d+\t\d+\t(\S+)", log, re.M)
        sizes = [("DNA", "5", "300"), ("DNA", "4", "300"), ("AA", "5", "100")]
        assert [each[:3] for each in subsets] == sizes
        assert [each[3] for each in subsets] == list(result.models["written_as"])
    else:
        assert re.findall(r"Datatype += (\w+)", log)[:3] == ["DNA", "DNA", "Protein"]
        assert "m{3}" in (result.folder / "concatenated.nex.run1.p").read_text()


def test_mrbayes_gives_each_block_its_own_model(tmp_path):
    """With all values fixed, on one tree, the blocks' log-likelihoods add up."""
    its_choices = [*choices("dna")[2:5], *choices("protein")[:26:4]]
    its_choices = [replace(x, name=f"m{at}", model=x.fitted) for at, x in enumerate(its_choices)]
    tree = its_choices[0].tree
    written("mrbayes", [replace(each, tree=tree) for each in its_choices], True, tmp_path)
    run("mrbayes", tmp_path)
    nexus = bundle(PROGRAMS["mrbayes"], its_choices, {}, False, True).files["concatenated.nex"]
    nexus = nexus.replace(
        "begin mrbayes;", f"begin trees; tree t = [&U] {tree} end; begin mrbayes;"
    )
    start = "mcmcp nruns=1 nchains=1; startvals tau{all}=t V{all}=t; mcmc ngen=1; quit;"
    (tmp_path / "all.nex").write_text(nexus.replace("mcmc ngen=1000000;", start))
    run("mrbayes", tmp_path, "mb all.nex")
    total = sum(reported("mrbayes", tmp_path, each.name) for each in its_choices)
    assert reported("mrbayes", tmp_path, "all") == pytest.approx(total, abs=0.01)


def test_mrbayes_reads_a_long_alignment(tmp_path):
    short = choices("dna")[0]
    long = replace(short.alignment, codes=np.tile(short.alignment.codes, 400))
    written("mrbayes", [replace(short, alignment=long)], True, tmp_path)
    run("mrbayes", tmp_path)
    expected = 400 * short.log_likelihood
    assert reported("mrbayes", tmp_path, short.name) == pytest.approx(expected, rel=1e-5)


def test_a_matrix_with_its_partition_file(command, folder):
    alignment = sample("dna")
    save("m.fasta", alignment)
    Path("parts").write_text("DNA, first = 1-300\\3\nDNA, rest = 2-300\\3, 3-300\\3\n")
    given = "models m.fasta --partitions parts --models TN+G4"
    assert command(f"{given} --for raxml-ng --db s.db").status == 0
    blocks = Path("for-raxml-ng/partitions.txt").read_text()
    assert re.fullmatch(r"TN93\+FO\+G4m, \w*first = 1-100\nTN93\S+ \w*rest = 101-300\n", blocks)
    joined = phylosweep.read_alignment("for-raxml-ng/concatenated.phy")
    assert (joined.codes[:, :100] == alignment.codes[:, ::3]).all()
    assert command("models --db s.db --for raxml-ng --together").status == 0
    for path in Path("for-raxml-ng").iterdir():
        assert path.read_text() == Path("for-raxml-ng-2", path.name).read_text()

    assert command(f"{given} --for iqtree").out.endswith("-s concatenated.phy -p partitions.nex\n")
    log = run("iqtree", Path("for-iqtree"), "iqtree2 -s concatenated.phy -p partitions.nex -fast")
    assert re.findall(r"\tDNA\t5\t(\d+)\t.*\tTN\+FO\+G4", log) == ["100", "200"]

    _, out, err = command(f"{given} --for mrbayes")
    for text in (out, err, Path("for-mrbayes/concatenated.nex").read_text()):
        assert text.count("MrBayes lacks TN, so GTR") == 2
    run("mrbayes", Path("for-mrbayes"))
    _, out, err = command(f"{given} --for phyml")
    assert out.count("phyml -i") == 2
    assert "Each locus has its own analysis" in err


def test_bad_loci_are_named_and_the_rest_written(command, genes):
    Path("genes/broken.fasta").write_text(">a\nACGT\n>b\nAC\n")
    save("genes/three.fasta", sample("dna", n_taxa=3))
    for source in ("genes --models JC,HKY --db s.db", "--db s.db"):
        status, out, err = command(f"models {source} --for mrbayes")
        assert (status, out.count("\nmb "), out.count("# Left out.")) == (1, 2, 2)
        assert "broken.fasta" in err
        assert "MrBayes needs 4 taxa" in err


def test_refusals(command, genes):
    phylosweep.select(genes, models="JC", db="s.db")
    phylosweep.select(genes, models="HKY", criteria="aic", db="s.db")
    for options, message in {
        "genes -o genes": "exists already",
        "genes --fixed --together": "own tree",
        "genes --locus x": "stored results",
        "--db s.db --models JC": "is for selecting",
        "--db s.db --locus genes/1st.fast": 'Did you mean "genes/1st.fasta"',
        "--db s.db --criterion hlrt": 'no criterion "hlrt"',
        "--db s.db --study other": '"other"',
        "--db s.db --criterion aic": "--condition",
    }.items():
        status, _, err = command(f"models --for iqtree {options}")
        assert status == 2
        assert message in err
    assert not Path("for-iqtree").exists()
    label = re.search(r'"(models=HKY.*?)"', err)[1]
    result = phylosweep.models(program="iqtree", criterion="AIC", condition=label, db="s.db")
    assert list(result.models["selected_model"]) == ["HKY", "HKY"]


def test_two_spellings_of_a_name_in_one_matrix_are_pointed_out(folder):
    for name, first in (("a.fasta", "Homo sapiens"), ("b.fasta", "Homo_sapiens")):
        Path(name).write_text(f">{first}\nACGTAC\n>b\nACGTAA\n>c\nACCTAA\n>d\nTCCTAA\n")
    result = phylosweep.models("*.fasta", program="iqtree", models="JC", together=True)
    assert any('two rows of the matrix: "Homo sapiens"' in each for each in result.notes)
