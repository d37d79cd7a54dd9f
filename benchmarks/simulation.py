"""Simulation against INDELible and PAML's evolver, through to the written file.

python -m benchmarks.simulation [--seed N] [--kinds dna protein codons]

A ratio is the faster peer's time over ours, and INDELible has the faster of its two methods. "Ours"
leaves out start-up. "With start-up" is for `phylosweep simulate` as a whole process or, for many
replicates, for a script that draws them as a study does. Both peers write more than we do, and
cannot be told not to: INDELible a second copy of the alignment, and evolver the ancestors.

"p" is that of Pearson's test of the states in the first and last taxon against their exact joint
distribution. It is uniform for a program that simulates the right process.
"""

import argparse
import contextlib
import json
import re
import statistics
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from benchmarks.measuring import PHYLOSWEEP, measure, table
from phylosweep_core.models.gamma import gamma_rates
from phylosweep_core.models.spectrum import Spectrum
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.codons import SENSE_CODONS, codon_parameters
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.random import birth_death_tree
from phylosweep_core.trees.splits import splits


class Kind(NamedTuple):
    """One process, as each program spells it. The peers order the bases T, C, A, G."""

    model: str
    omega: float | None
    indelible: tuple[str, str]
    evolver: tuple[int, str, str]
    """Its menu option, the file that it reads, and the model's lines there."""
    sizes: list[tuple[int, int, int]]
    """Taxa, sites (or codons) and replicates."""

    @property
    def width(self):
        """The characters in a site."""
        return 3 if self.omega else 1


BASES = {"T": 0.25, "C": 0.22, "A": 0.35, "G": 0.18}
CODON_WEIGHTS = [
    ("".join(codon) not in ("TAA", "TAG", "TGA")) * np.prod([BASES[base] for base in codon])
    for codon in product(BASES, repeat=3)
]
CODONS = " ".join(f"{weight / sum(CODON_WEIGHTS):.12f}" for weight in CODON_WEIGHTS)
KINDS = {
    "dna": Kind(
        "GTR{2,4,1.6,0.8,6}+F{0.35,0.22,0.18,0.25}+G4{0.5}",
        None,
        ("NUCLEOTIDE", "GTR 1.5 0.4 0.25 0.5 0.2 [statefreq] 0.25 0.22 0.35 0.18 [rates] 0 0.5 4"),
        (5, "MCbase.dat", "7\n1.5 0.4 0.25 0.5 0.2\n0.5 4\n0.25 0.22 0.35 0.18"),
        [(20, 1000, 1), (20, 1000, 1000), (1000, 10_000, 1), (20, 1_000_000, 1)],
    ),
    "protein": Kind(
        "LG+G4{0.8}",
        None,
        ("AMINOACID", "LG [rates] 0 0.8 4"),
        (7, "MCaa.dat", "0.8 4\n2 /usr/lib/paml/data/dat/lg.dat"),
        [(20, 300, 1000), (1000, 10_000, 1), (20, 1_000_000, 1)],
    ),
    "codons": Kind(
        "HKY{4}+F{0.35,0.22,0.18,0.25}",
        0.3,
        ("CODON", f"4 0.3 [statefreq] {CODONS}"),
        (6, "MCcodon.dat", f"0.3\n4\n{CODONS}\n0"),
        [(20, 300, 300), (1000, 3000, 1), (20, 333_333, 1)],
    ),
}

OURS = """
import json, sys, time
from pathlib import Path
from phylosweep import format_alignment, simulate
from phylosweep.sources.simulation_settings import SimulationSettings
settings, seed, n_replicates = map(json.loads, sys.argv[1:])
simulate(tree="(a:1,b:1,c:1);", model="JC+G4{1}", sites=1)  # This imports what is loaded on use.
started = time.process_time()
simulation = SimulationSettings(**settings).resolve(Path())
with open("ours.fasta", "w") as file:
    for replicate in range(1, n_replicates + 1):
        file.write(format_alignment(simulation.run(seed, replicate)[0], "fasta"))
print(time.process_time() - started)
"""


def ours(kind, tree, n_sites, n_replicates, seed):
    """The whole process, and the seconds after start-up."""
    Path("tree.nwk").write_text(newick(tree))
    settings = {"tree": "tree.nwk", "model": kind.model, "sites": kind.width * n_sites}
    settings |= {"omega": kind.omega} if kind.omega else {}
    runs = [
        measure(sys.executable, "-c", OURS, json.dumps(settings), seed, n_replicates)
        for _ in range(3)
    ]
    seconds = min(float(run.output) for run in runs)
    if n_replicates > 1:
        return min(runs, key=lambda run: run.cpu_seconds), seconds
    options = [f"--{name}={value}" for name, value in (settings | {"seed": seed}).items()]
    command = ["sh", "-c", 'exec "$@" > ours.fasta', "sh", *PHYLOSWEEP, "simulate", *options]
    return measure(*command, repeats=3), seconds


def peer_newick(kind, tree):
    """The peers count changes per codon, and INDELible cannot read exponents."""
    text = newick(tree.with_lengths(kind.width * tree.branch_lengths))
    return re.sub(r":([^,)]+)", lambda length: f":{float(length[1]):.10f}", text)


def indelible(kind, tree, n_sites, n_replicates, seed, method):
    Path("control.txt").write_text(
        f"[TYPE] {kind.indelible[0]} {method}\n"
        f"[SETTINGS] [output] FASTA [printrates] FALSE [randomseed] {seed}\n"
        f"[MODEL] model [submodel] {kind.indelible[1]}\n"
        f"[TREE] tree {peer_newick(kind, tree)}\n"
        f"[PARTITIONS] sites [tree model {n_sites}]\n"
        f"[EVOLVE] sites {n_replicates} indelible\n"
    )
    return measure("indelible")


def evolver(kind, tree, n_sites, n_replicates, seed):
    option, file, model = kind.evolver
    Path(file).write_text(
        f"0\n{2 * seed + 1}\n{tree.n_taxa} {n_sites} {n_replicates}\n-1\n"
        f"{peer_newick(kind, tree)}\n{model}\n"
    )
    return measure("paml-evolver", option, file, repeats=3)


def sites_of(name, text, width):
    """One taxon's sites in all the replicates, from FASTA or from PAML's format."""
    return re.findall(r"\S" * width, "".join(re.findall(rf"^>?{name}\s+(.+)", text, re.M)))


def p_value(kind, tree, path):
    model = parse_model(kind.model)
    parameters, states = model.parameters(), [*model.alphabet.states]
    if kind.omega:
        parameters = codon_parameters(parameters, kind.omega)
        states = ["".join(states[base] for base in codon) for codon in SENSE_CODONS]
    is_between = [split >> tree.n_taxa - 1 for split in splits(tree)]
    distance = kind.width * tree.branch_lengths @ is_between
    q = Spectrum(parameters.exchangeabilities, parameters.frequencies).rate_matrix
    rates = gamma_rates(1 / parameters.shape, parameters.n_categories)[0]
    transitions = np.mean([linalg.expm(q * rate * distance) for rate in rates], axis=0)

    text, numbers = Path(path).read_text(), {state: at for at, state in enumerate(states)}
    first, last = (
        np.array([numbers[state] for state in sites_of(name, text, kind.width)])
        for name in (tree.taxa[0], tree.taxa[-1])
    )
    observed = np.bincount(first * len(states) + last, minlength=transitions.size)
    expected = len(first) * (parameters.frequencies[:, None] * transitions).ravel()
    bins = np.unique(np.where(expected < 5, -1, np.arange(len(expected))), return_inverse=True)[1]
    return stats.chisquare(np.bincount(bins, observed), np.bincount(bins, expected)).pvalue


def compare(row, name, n_taxa, n_sites, n_replicates, seed):
    kind = KINDS[name]
    tree = birth_death_tree(n_taxa, 0.5, 0.1, 0.1, 1.0, np.random.default_rng(seed))
    job = kind, tree, n_sites, n_replicates, seed
    whole, seconds = ours(*job)
    by_method = [indelible(*job, method) for method in (1, 2)]
    peers = min(by_method, key=lambda run: run.cpu_seconds), evolver(*job)
    fastest = min(run.cpu_seconds for run in peers)
    p_values = [p_value(kind, tree, path) for path in ("ours.fasta", "indelible.fas", "mc.paml")]
    row(
        name,
        f"{n_taxa:,} x {n_sites:,}",
        f"{n_replicates:,}",
        *(f"{each:.3f}" for each in (*(run.cpu_seconds for run in peers), seconds)),
        f"{fastest / seconds:.1f}",
        f"{fastest / whole.cpu_seconds:.2f}",
        " / ".join(f"{p:.2f}" for p in p_values),
        " / ".join(f"{run.megabytes:.0f}" for run in (whole, *peers)),
    )
    return fastest / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    row = table(
        *("Data", "Taxa x sites", "Replicates", "INDELible, s", "evolver, s", "Ours, s", "Ratio"),
        *("With start-up", "p, ours / INDELible / evolver", "MB, in that order"),
    )
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        ratios = [
            compare(row, name, *size, arguments.seed)
            for name in arguments.kinds
            for size in KINDS[name].sizes
        ]
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}.")


if __name__ == "__main__":
    main()
