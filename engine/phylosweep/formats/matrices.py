"""Amino-acid replacement matrices in PAML's format."""

import math
import re
from itertools import islice
from pathlib import Path

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.files import read_text
from phylosweep_core.alignments.alphabet import PROTEIN
from phylosweep_core.arrays import Floats
from phylosweep_core.errors import quoted_list
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.protein import protein_matrix

N_PAIRS = 190
N_VALUES = N_PAIRS + 20
SUM_TOLERANCE = 0.02
"""How far from 1 rounded frequencies may sum."""

_LAYOUT = "PAML's format is 190 exchangeabilities (the lower triangle), then 20 frequencies."


def read_matrix(path: str | Path) -> Matrix:
    """The matrix in a file, named by the file, as IQ-TREE names it."""
    return parse_matrix(read_text(path), str(path), Path(path).name)


def parse_matrix(text: str, source: str, name: str) -> Matrix:
    """The lower triangle row by row, then the frequencies, in the order ARNDCQEGHILKMFPSTWYV.

    Notes may follow. `source` names the file in messages.
    """
    document = Document(source, text)
    values, lines = _values(document)
    square = np.zeros((20, 20))
    square[np.tril_indices(20, -1)] = values[:N_PAIRS]
    square = np.maximum(square, square.T)
    _check_frequencies(values[N_PAIRS:], lines[N_PAIRS:], document)
    _check_connected(square, lines, document)
    return protein_matrix(name, square[np.triu_indices(20, 1)].tolist(), values[N_PAIRS:])


def _values(document: Document) -> tuple[list[float], list[int]]:
    """The numbers of the matrix, and the line of each."""
    words = (
        (word, number)
        for number, line in enumerate(document.lines, 1)
        for word in line.partition("#")[0].replace(";", " ").split()
    )
    found = list(islice(words, N_VALUES))
    values = [_value(word, line, document) for word, line in found]
    lines = [line for _, line in found]
    if len(values) < N_VALUES:
        raise document.error(
            max(lines, default=None), f"the file ends after {len(values)} numbers. {_LAYOUT}"
        )
    word, line = next(words, ("", 0))
    if line == lines[-1] and re.fullmatch(r"[\d.]+([eE][-+]?\d+)?", word):
        raise document.error(line, f"there are more than {N_VALUES} numbers. {_LAYOUT}")
    return values, lines


def _value(word: str, line: int, document: Document) -> float:
    try:
        value = float(word)
    except ValueError:
        raise document.error(line, f'"{word[:30]}" is not a number. {_LAYOUT}') from None
    if not 0 <= value < math.inf:
        raise document.error(line, f'"{word}" is negative or not finite. Correct the value.')
    return value


def _check_frequencies(frequencies: list[float], lines: list[int], document: Document) -> None:
    if abs(sum(frequencies) - 1) > SUM_TOLERANCE:
        raise document.error(
            lines[0], f"the frequencies sum to {sum(frequencies):.4g}, not 1. {_LAYOUT}"
        )
    if 0 in frequencies:
        state = frequencies.index(0)
        raise document.error(
            lines[state],
            f'the frequency of "{PROTEIN.states[state]}" is 0. Use a small value such as 0.0001.',
        )


def _check_connected(square: Floats, lines: list[int], document: Document) -> None:
    """Without a path between every two amino acids, the process has no single equilibrium."""
    reachable = np.linalg.matrix_power((square > 0) | np.eye(20, dtype=bool), 19)
    group = reachable[reachable.sum(axis=1).argmin()]
    if not group.all():
        states = np.flatnonzero(group).tolist()
        raise document.error(
            lines[math.comb(states[0], 2)],
            f"no exchange leads from {quoted_list(PROTEIN.states[state] for state in states)} to "
            "the other amino acids. Make at least one of those exchangeabilities positive.",
        )
