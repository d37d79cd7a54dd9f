"""The words that partition files put where a model goes."""

import re

from phylosweep_core.models.protein import PROTEIN_SYNONYMS, protein_matrices
from phylosweep_core.models.strings import is_model

DATA_TYPES = frozenset({"DNA", "RNA", "NT", "AA", "PROT", "PROTEIN", "AUTO"})
_FREQUENCY_SUFFIXES = {"F": "+F", "X": "+FO"}


def block_model(text: str) -> str | None:
    """The model string, with old RAxML spellings translated. None for a mere data type."""
    text = text.strip()
    if not text or text.upper() in DATA_TYPES:
        return None
    base, plus, terms = text.partition("+")
    matrix, frequencies = base[:-1], _FREQUENCY_SUFFIXES.get(base[-1:].upper())
    if frequencies and matrix.upper() == "DNA":
        return f"GTR{frequencies}{plus}{terms}"
    if frequencies and _is_protein_matrix(matrix) and not _is_protein_matrix(base):
        return f"{matrix}{frequencies}{plus}{terms}"
    return text


def looks_like_model(label: str) -> bool:
    """Whether a label is a data type, a known matrix, a matrix file or has a model's terms."""
    model = block_model(label)
    return model is None or bool(re.search(r"(?i)[+*{]|\.(dat|paml)$", model)) or is_model(model)


def _is_protein_matrix(name: str) -> bool:
    return name.upper() in map(str.upper, [*protein_matrices(), *PROTEIN_SYNONYMS])
