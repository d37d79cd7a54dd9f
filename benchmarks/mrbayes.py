"""Run MrBayes with BEAGLE, and read its samples."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from benchmarks.measuring import measure

MODELS = {
    "JC": "lset nst=1; prset statefreqpr=fixed(equal) brlenspr=unconstrained:exp(10);",
    "GTR+I+G4": "lset nst=6 rates=invgamma;",
}
BURN_IN = 0.25


@dataclass(frozen=True)
class Samples:
    cpu_seconds: float
    megabytes: float
    trees: list[list[list[int]]]
    """For each run and sample, the splits as masks of the side without the first taxon."""
    columns: list[str]
    traces: np.ndarray
    """(runs, samples, columns), after burn-in."""

    def support(self, share=1.0):
        """As it would have been had the run stopped after this share of its generations."""
        end = round(share * len(self.trees[0]))
        kept = [tree for run in self.trees for tree in run[int(BURN_IN * end) : end]]
        counts = Counter(split for tree in kept for split in tree)
        return {split: count / len(kept) for split, count in counts.items()}


def mrbayes(alignment, model, generations, seed, folder):
    """Its defaults of two runs with four chains each, but sampled ten times as often."""
    rows = "\n".join(f"t{row} {sequence}" for row, sequence in enumerate(alignment.sequences()))
    path = folder / "mb.nex"
    path.write_text(
        f"#NEXUS\nbegin data; dimensions ntax={alignment.n_taxa} nchar={alignment.n_sites};\n"
        f"format datatype=dna gap=-; matrix\n{rows}\n; end;\n"
        f"begin mrbayes; set autoclose=yes nowarn=yes usebeagle=yes seed={seed} swapseed={seed};\n"
        f"{MODELS[model]} mcmc ngen={generations} samplefreq=50 printfreq={generations}; end;\n"
    )
    run = measure("env", "-C", folder, "mb", path.name)
    texts = [(folder / f"mb.nex.run{number}.t").read_text() for number in (1, 2)]
    trees = [[*map(_splits, re.findall(r"\[&U\] (.*);", text))] for text in texts]
    tables = [(folder / f"mb.nex.run{n}.p").read_text().splitlines()[1:] for n in (1, 2)]
    traces = np.array([np.loadtxt(lines[1:]) for lines in tables])
    traces = traces[:, int(BURN_IN * traces.shape[1]) :, 1:]
    return Samples(run.cpu_seconds, run.megabytes, trees, tables[0][0].split()[1:], traces)


def _splits(newick):
    open_clades, clades = [0], []
    for token in re.findall(r"[()]|(?<=[(,])\d+", newick):
        if token == "(":
            open_clades.append(0)
        elif token == ")":
            clades.append(open_clades.pop())
            open_clades[-1] |= clades[-1]
        else:
            open_clades[-1] |= 1 << int(token) - 1
    everyone = clades.pop()
    return [clade ^ everyone if clade & 1 else clade for clade in clades]
