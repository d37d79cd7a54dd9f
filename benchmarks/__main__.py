"""Every benchmark, one after another, as Markdown.

python -m benchmarks [--seed N] [--real FOLDER] [NAME...]

Without `--seed` the simulated inputs come from a fresh one, which is printed. The folder holds the
public alignments that docs/performance.md lists; those that it lacks are left out. All of it takes
about an hour, and nothing else should be running. Each script also runs alone, with more options.
"""

import argparse
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_DNA = "prim.phy example.phy DS1.fasta DS2.fasta DS6.fasta DS8.fasta Laurasiatherian.fasta"
_LONG = "cynmix.nex actinopterygii.chars.nexus"
_PROTEIN = "COX2_PF0016.phy avian_ovomucoids.nex prot140.phy"

BENCHMARKS = {
    "start-up": ("start_up {seed}", "phylip_manual_strict.phy brown.nuc"),
    "dna": ("model_selection {seed}", _DNA),
    "protein": ("model_selection {seed} --protein", _PROTEIN),
    "whole": ("whole_select {seed}", f"{_DNA} {_LONG} {_PROTEIN} mammals128.phy"),
    "size": ("size {seed}", "mammals128.phy"),
    "loci": ("loci {seed}", ""),
    "sweep": ("sweep --replicates 2 --sample 20", ""),
    "search": ("tree_search {seed}", f"{_DNA} {_LONG} turtle.fa"),
    "partitions": ("partitions_and_mixtures {seed} --datasets 40", ""),
    "ml-bootstrap": ("ml_bootstrap {seed} --replicates 10", "example.phy DS1.fasta"),
    "mcmc": ("mcmc {seed} --seeds 3 --peer-seeds 2 --patience 4 splits", "DS1.fasta DS2.fasta"),
    "jackknife": ("parsimony {seed}", "DS1.fasta Laurasiatherian.fasta"),
    "simulation": ("simulation {seed}", ""),
    "files": ("files {seed}", ""),
    "interfaces": ("interfaces {seed}", "prim.phy"),
    "growth": ("growth {seed}", ""),
    "reading": ("reading", ""),
    "dashboard": ("dashboard {scratch} --database sqlite --state idle", ""),
}
"""Each one's script and options, and the real alignments that it takes."""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--real", type=Path, metavar="FOLDER")
    asked, failed = parser.parse_args(), []
    if unknown := set(asked.names) - BENCHMARKS.keys():
        parser.error(f"{min(unknown)} is no benchmark. Choose from {', '.join(BENCHMARKS)}.")
    print(f"The seed is {asked.seed}.")
    for name in asked.names or BENCHMARKS:
        line, real = BENCHMARKS[name]
        paths = [asked.real / each for each in real.split()] if asked.real else []
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            fill = {"seed": f"--seed={asked.seed}", "scratch": scratch}
            script, *words = (word.format(**fill) for word in line.split())
            command = [sys.executable, "-m", f"benchmarks.{script}", *words]
            started = time.monotonic()
            if subprocess.run([*command, *filter(Path.exists, paths)]).returncode:
                failed.append(name)
        print(f"\nThis took {time.monotonic() - started:.0f} s.", flush=True)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
