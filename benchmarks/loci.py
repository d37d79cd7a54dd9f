"""`select` on a folder of simulated loci, some broken, against IQ-TREE's -S on the sound ones.

python -m benchmarks.loci [--loci N] [--seed N] [--workers N] [--keep DIR]

Both are timed whole, with start-up and all their processes, and each makes its own tree for each
locus. Ours also keeps every fit in a store. IQ-TREE runs `-S DIR -m MF -n 0` with the same 56
models, which chooses them and searches no further. The time that it reports for refining the chosen
models afterwards is subtracted. It stops at a broken file, so it is given none.
"""

import argparse
import csv
import io
import re
import secrets
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import phylosweep
from benchmarks.inputs import GTR, HKY, simulated, written
from benchmarks.measuring import DNA56, PHYLOSWEEP, measure, table
from phylosweep_core.models.strings import parse_model
from tests.sweep.damage import DAMAGE

MODELS = (
    "JC",
    "K80{3}+G4{0.8}",
    HKY,
    "TN{3,6}+F{0.3,0.2,0.2,0.3}+I{0.4}",
    "SYM{2,6,1.5,0.7,9}+G4{0.4}",
    GTR,
)


def write_loci(folder, n_loci, seed):
    """Of 10 to 30 taxa and 300 to 1,500 sites; one in 50 is broken. Gives the others' models."""
    rng, truth = np.random.default_rng(seed), {}
    broken = rng.choice(n_loci, max(n_loci // 50, 1), replace=False).tolist()
    for name in ("all", "sound"):
        (folder / name).mkdir(parents=True)
    for number in range(n_loci):
        model, name = str(rng.choice(MODELS)), f"locus{number:04}.fasta"
        size = int(rng.integers(10, 31)), int(rng.integers(300, 1501))
        path = written(simulated(model, *size, seed + number), folder / "all" / name)
        if number in broken:
            path.write_bytes(DAMAGE[broken.index(number) % len(DAMAGE)](path.read_bytes()))
        else:
            (folder / "sound" / name).hardlink_to(path)
            truth[name] = parse_model(model).family.name
    return truth


def our_choices(folder, workers):
    select = ["select", folder / "all", "--models", "dna56", "--db", folder / "loci.db"]
    options = ["--rows", "selections", "--format", "csv", *["--workers", workers] * bool(workers)]
    run = measure(*PHYLOSWEEP, *select, *options, statuses=(1,))  # Some loci fail.
    rows = csv.DictReader(io.StringIO(run.output))
    bic = (row for row in rows if row["criterion"] == "bic")
    return run, {Path(row["dataset"]).name: row["selected_model"] for row in bic}


def their_choices(folder, seed):
    options = f"-m MF -n 0 -mset {DNA56} -mrate E,I,G,I+G -keep-ident -nt 1 -seed {seed}".split()
    run = measure("iqtree2", "-S", folder / "sound", *options, "-pre", folder / "iq")
    scheme = (folder / "iq.best_scheme.nex").read_text()
    pairs = re.findall(r"^\s*(\S+): (locus\d+\.fasta)", scheme, re.M)
    afterwards = float(re.search(r"Total CPU time used: (\S+)", run.output)[1])
    run = replace(run, cpu_seconds=run.cpu_seconds - afterwards)
    return run, {name: parse_model(model).family.name for model, name in pairs}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--loci", type=int, default=500)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9))
    parser.add_argument("--workers", type=int, help="by default, as many as select chooses")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for all the files")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        truth = write_loci(folder, asked.loci, asked.seed)
        ours, chosen = our_choices(folder, asked.workers)
        again, _ = our_choices(folder, asked.workers)
        theirs, their = their_choices(folder, asked.seed)
        n_reasons = len(phylosweep.failures(db=folder / "loci.db"))
    print(f"Seed {asked.seed}: {len(chosen)} results and {n_reasons} reasons.\n")
    row = table("Program", "CPU, s", "Largest process, MB", "BIC chose the true model")
    for name, run, choices in (("IQ-TREE -S", theirs, their), ("select --db", ours, chosen)):
        n_true = sum(choices[locus] == model for locus, model in truth.items())
        row(name, f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}", f"{n_true} of {len(truth)}")
    row("select --db, again", f"{again.cpu_seconds:.1f}", f"{again.megabytes:.0f}", "")
    n_same = sum(chosen[locus] == their[locus] for locus in truth)
    print(
        f"\nIQ-TREE takes {theirs.cpu_seconds / ours.cpu_seconds:.1f} times our CPU time. The two "
        f"choose the same model for {n_same} of {len(truth)} loci."
    )


if __name__ == "__main__":
    main()
