"""The alignments that benchmarks run on. A fresh seed gives some that nothing was tuned on."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import phylosweep
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.random import birth_death_tree

GTR = "GTR{2.675,7.35,6.125,0.225,30.7}+F{0.35,0.22,0.18,0.25}+I{0.25}+G4{0.67}"
HKY = "HKY{4}+F{0.35,0.15,0.25,0.25}+G4{0.5}"


def parser_for(description):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("files", nargs="*", metavar="ALIGNMENT")
    parser.add_argument("--seed", type=int, default=1)
    return parser


def random_tree(n_taxa, seed):
    return newick(birth_death_tree(n_taxa, 0.5, 0.1, 0.1, 1.0, np.random.default_rng(seed)))


def simulated(model, n_taxa, n_sites, seed):
    return phylosweep.simulate(
        tree=random_tree(n_taxa, seed), model=model, sites=n_sites, seed=seed
    )


def alignments(files, designs, seed):
    """The files, and then one for each model, number of taxa and of sites; each with its name."""
    for path in files:
        yield Path(path).stem, phylosweep.read_alignment(path)
    for number, (model, *size) in enumerate(designs):
        yield f"simulated {parse_model(model).family}", simulated(model, *size, seed + number)


def plainly_named(alignment):
    """With names that every program reads alike."""
    return replace(alignment, taxa=tuple(f"t{row}" for row in range(alignment.n_taxa)))


def written(alignment, path):
    path.write_text(phylosweep.format_alignment(alignment, "fasta"))
    return path


def write_inputs(alignment, folder):
    """The alignment with plain names, and its BioNJ tree."""
    alignment, tree = plainly_named(alignment), folder / "data.nwk"
    tree.write_text(newick(bionj(pairwise_distances(site_patterns(alignment)), alignment.taxa)))
    return written(alignment, folder / "data.fasta"), tree


def size(alignment):
    return f"{alignment.n_taxa} x {alignment.n_sites:,}"
