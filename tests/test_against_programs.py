"""Likelihoods and fits beside those of IQ-TREE and PhyML, on alignments made here."""

import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import phylosweep
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.models.protein import protein_matrices
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.trees.newick import newick
from tests.core.sample_composites import two_blocks
from tests.core.sample_data import GTR, ladder, simulated, with_ambiguity
from tests.servers.lacking import lacking

pytestmark = pytest.mark.slow

DNA56 = "JC,F81,K80,HKY,TNe,TN,K81,K81u,TIMe,TIM,TVMe,TVM,SYM,GTR"


def write(folder, alignment, tree):
    data, tree_file = folder / "data.phy", folder / "tree.nwk"
    data.write_text(phylosweep.format_alignment(alignment, "phylip"))
    tree_file.write_text(tree if isinstance(tree, str) else newick(tree))
    return data, tree_file


def run_iqtree(iqtree, data, tree, *options):
    command = [iqtree, "-s", data, "-te", tree, "-keep-ident", "-nt", "1", "-redo", *options]
    command += [
        "-seed",
        "1",
        "-st",
        "DNA" if phylosweep.read_alignment(data).alphabet == DNA else "AA",
    ]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def iqtree_fixed(iqtree, data, tree, model):
    run_iqtree(iqtree, data, tree, "-m", model, "-blfix")
    return reported_log_likelihood(data.with_suffix(".phy.iqtree").read_text())


def reported_log_likelihood(report):
    return float(re.search(r"Log-likelihood of the tree: (\S+)", report)[1])


def ours_fixed(data, tree, model):
    return (
        phylosweep.fit(data, model=model, tree=tree, keep_lengths=True)
        .fits["log_likelihood"]
        .item()
    )


@pytest.mark.parametrize(
    "model",
    ["JC", "K80{3}+I{0.3}", "HKY{3}+F+G4{0.4}", "TIM3{2,3,4}+F{.1,.2,.3,.4}+G8{1.5}", GTR],
)
def test_fixed_likelihoods_with_gaps_and_ambiguity(iqtree, tmp_path, model):
    alignment, tree = simulated(GTR, 12, 500, seed=1)
    files = write(tmp_path, with_ambiguity(alignment, np.random.default_rng(1)), tree)
    assert ours_fixed(*files, model) == pytest.approx(
        iqtree_fixed(iqtree, *files, model), abs=0.001
    )


def test_a_ladder_of_2000_taxa(iqtree, tmp_path):
    rng = np.random.default_rng(2)
    tree = ladder(2000, rng)
    alignment = simulate_alignment(tree, parse_model(GTR).parameters(), DNA, 50, rng)
    files = write(tmp_path, with_ambiguity(alignment, rng, 0.02), tree)
    assert ours_fixed(*files, GTR) == pytest.approx(iqtree_fixed(iqtree, *files, GTR), abs=0.001)


def test_iqtree_reproduces_each_schemes_fitted_model_and_tree(iqtree, tmp_path):
    alignment, tree = simulated("TN{3,6}+F{.3,.2,.2,.3}+I{0.4}", 8, 400, seed=3)
    fits = phylosweep.select(write(tmp_path, alignment, tree)[0]).fits
    for fit in fits[fits["model"].str.endswith("+I+G4")].itertuples():
        expected = iqtree_fixed(iqtree, *write(tmp_path, alignment, fit.tree), fit.fitted_model)
        assert fit.log_likelihood == pytest.approx(expected, abs=0.001), fit.fitted_model


def check_no_fit_is_worse(iqtree, data, tree, ours, theirs):
    log = run_iqtree(iqtree, data, tree, "-m", "MF", *theirs)
    rows = re.findall(r"^\s*\d+\s+(\S+)\s+([\d.]+)\s+(\d+)\s+[\d.]+\s+[\d.]+\s+[\d.]+$", log, re.M)
    fits = phylosweep.select(data, tree=tree, **ours).fits.set_index("model")
    assert len(rows) == len(fits)
    for name, score, n_parameters in rows:
        fit = fits.loc[parse_model(name).name]
        assert fit["log_likelihood"] > -float(score) - 0.05, name
        assert fit["n_parameters"] == int(n_parameters)


def check_dna56(iqtree, data, tree):
    ours = {"models": "dna56", "frequencies": "counted"}
    check_no_fit_is_worse(iqtree, data, tree, ours, ["-mset", DNA56, "-mrate", "E,I,G,I+G"])


@pytest.mark.parametrize("model", ["JC", "K80{4}+I{0.5}", GTR])
def test_no_dna_fit_is_worse_than_iqtrees(iqtree, tmp_path, model):
    alignment, tree = simulated(model, 14, 600, seed=4)
    alignment.codes[1] = alignment.codes[0]
    check_dna56(iqtree, *write(tmp_path, alignment, tree))


def test_no_fit_is_worse_than_iqtrees_where_many_branches_are_zero(iqtree, public_data, tmp_path):
    path = public_data / "DS8.fasta"
    tree = phylosweep.fit(path, model="JC", tree="bionj").fits["tree"].item()
    check_dna56(iqtree, *write(tmp_path, phylosweep.read_alignment(path), tree))


def test_no_protein_fit_is_worse_than_iqtrees(iqtree, tmp_path):
    alignment, tree = simulated("JTT+I{0.2}+G4{1}", 8, 200, seed=5, mean_branch_length=0.2)
    models = [m + f + r for m in ("LG", "MtMam") for f in ("", "+F") for r in ("+G4", "+I+G4")]
    theirs = ["-mset", "LG,mtMAM", "-mrate", "G,I+G", "-mfreq", "FU,F"]
    check_no_fit_is_worse(iqtree, *write(tmp_path, alignment, tree), {"models": models}, theirs)


@pytest.mark.parametrize("name", [name for name in protein_matrices() if name != "AB"])
def test_each_protein_matrix_matches_iqtrees(iqtree, tmp_path, name):
    alignment, tree = simulated(name, 6, 400, seed=6, mean_branch_length=0.3)
    files = write(tmp_path, with_ambiguity(alignment, np.random.default_rng(6), 0.02), tree)
    # IQ-TREE's copies of these three differ from the published ones in their last digits.
    tolerance = 0.01 if name in ("Dayhoff", "MtMam", "FLU") else 0.001
    assert ours_fixed(*files, name) == pytest.approx(
        iqtree_fixed(iqtree, *files, name), abs=tolerance
    )


def test_the_matrix_that_iqtree_lacks_matches_phymls(tmp_path):
    if not shutil.which("phyml"):
        lacking("PhyML is not installed")
    data, tree = write(tmp_path, *simulated("AB", 6, 400, seed=6, mean_branch_length=0.3))
    options = ["-d", "aa", "-m", "AB", "-f", "m", "-c", "1", "-o", "n", "-b", "0", "-q"]
    command, environment = (
        ["phyml", "-i", data, "-u", tree, *options],
        os.environ | {"PHYMLCPUS": "1"},
    )
    subprocess.run(command, capture_output=True, check=True, env=environment)
    report = (tmp_path / "data.phy_phyml_stats.txt").read_text()
    expected = float(re.search(r"Log-likelihood:\s+(\S+)", report)[1])
    assert ours_fixed(data, tree, "AB") == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("edges", "option"), [("equal", "-q"), ("proportional", "-p"), ("unlinked", "-Q")]
)
def test_partition_fits_match_iqtrees(iqtree, tmp_path, edges, option):
    alignment, _, truth = two_blocks(seed=7, n_sites=300)
    alignment.codes[3, :300] = DNA.missing
    data, tree = write(tmp_path, alignment, truth[0].tree)
    parts = tmp_path / "parts"
    parts.write_text("DNA, one = 1-300\nDNA, two = 301-600\n")
    results = phylosweep.fit(data, model="GTR", tree=tree, partitions=parts, edges=edges)
    run_iqtree(iqtree, data, tree, option, parts, "-m", "GTR+FO")
    report = (tmp_path / "parts.iqtree").read_text()
    [fit] = results.fits.itertuples()
    assert fit.n_parameters == int(re.search(r"free parameters \(.*\): (\d+)", report)[1])
    assert -0.01 < fit.log_likelihood - reported_log_likelihood(report) < 0.5

    total = 0
    for part, sites in zip(
        results.components.itertuples(), np.hsplit(alignment.codes, 2), strict=True
    ):
        rows = [row for row, name in enumerate(alignment.taxa) if name in part.tree]
        block = replace(
            alignment, taxa=tuple(alignment.taxa[row] for row in rows), codes=sites[rows]
        )
        total += iqtree_fixed(iqtree, *write(tmp_path, block, part.tree), part.fitted_model)
    assert fit.log_likelihood == pytest.approx(total, abs=0.001)


@pytest.mark.parametrize("model", ["GTR+FO+H2", "GTR+FO*H2"])
def test_mixture_fits_match_iqtrees(iqtree, tmp_path, model):
    alignment, _, truth = two_blocks(seed=8, n_sites=500)
    data, tree = write(tmp_path, alignment, truth[0].tree)
    results = phylosweep.fit(data, model=model, tree=tree)
    [fit] = results.fits.itertuples()
    run_iqtree(iqtree, data, tree, "-m", model)
    report = data.with_suffix(".phy.iqtree").read_text()
    assert fit.n_parameters == int(re.search(r"free parameters \(.*\): (\d+)", report)[1])
    assert fit.log_likelihood > reported_log_likelihood(report) - 0.01

    sites = 0
    for part in results.components.itertuples():
        run_iqtree(
            iqtree,
            *write(tmp_path, alignment, part.tree),
            "-m",
            part.fitted_model,
            "-blfix",
            "-wsl",
        )
        logs = data.with_suffix(".phy.sitelh").read_text().split()[3:]
        sites += part.weight * np.exp(np.array(logs, dtype=float))
    # IQ-TREE writes each site's log-likelihood to six digits.
    assert fit.log_likelihood == pytest.approx(np.log(sites).sum(), abs=0.005)


def test_the_search_ends_as_high_as_iqtrees(iqtree, tmp_path):
    data, _ = write(tmp_path, *simulated(GTR, 25, 250, seed=9))
    subprocess.run(
        [iqtree, "-s", data, "-m", "GTR+F+G4", "-seed", "1"], capture_output=True, check=True
    )
    theirs = reported_log_likelihood(data.with_suffix(".phy.iqtree").read_text())
    assert phylosweep.fit(data, model="GTR+F+G4").fits["log_likelihood"].item() > theirs - 0.1
