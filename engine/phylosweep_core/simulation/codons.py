"""Protein-coding DNA under the codon model of Goldman and Yang (1994)."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.simulation.evolve import Simulator
from phylosweep_core.trees.tree import Tree

_STANDARD_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
"""The amino acids of AAA, AAC, AAG, AAT, ACA and so on."""

_IS_SENSE = np.array([*_STANDARD_CODE]) != "*"
_AMINO_ACIDS = np.array([*_STANDARD_CODE])[_IS_SENSE]
SENSE_CODONS = np.array([*product(range(4), repeat=3)], dtype=np.uint8)[_IS_SENSE]
"""(61, 3): the bases of each codon."""


def codon_parameters(bases: Parameters, omega: float) -> Parameters:
    """A 61-state process from a DNA one. Rate variation then acts on whole codons.

    Codons that differ at one position exchange as those two bases do, times `omega` if the amino
    acid changes. A codon's frequency is in proportion to the product of its bases' (F1x4).
    """
    base_rates = np.zeros((4, 4))
    base_rates[np.triu_indices(4, 1)] = bases.exchangeabilities
    base_rates += base_rates.T
    first, second = np.triu_indices(len(SENSE_CODONS), 1)
    old, new = SENSE_CODONS[first], SENSE_CODONS[second]
    rates = base_rates[old, new].sum(axis=1) * ((old != new).sum(axis=1) == 1)
    rates[_AMINO_ACIDS[first] != _AMINO_ACIDS[second]] *= omega
    frequencies = bases.frequencies[SENSE_CODONS].prod(axis=1)
    return replace(bases, exchangeabilities=rates, frequencies=frequencies / frequencies.sum())


def simulate_codons(
    tree: Tree, bases: Parameters, omega: float, n_codons: int, rng: np.random.Generator
) -> Alignment:
    """A DNA alignment, with three sites for each codon."""
    codons = _simulator(tree, bases, omega).tips(n_codons, rng)
    return Alignment(tree.taxa, SENSE_CODONS.take(codons, axis=0).reshape(tree.n_taxa, -1), DNA)


@lru_cache(maxsize=1)
def _simulator(tree: Tree, bases: Parameters, omega: float) -> Simulator:
    """Branch lengths are per base, as everywhere, so a codon gets three times."""
    matrix = SingleMatrix(codon_parameters(bases, omega), 3 * tree.branch_lengths)
    return Simulator(tree, matrix.process)
