"""Model strings as the field writes them, such as `HKY+G4` or `GTR{1,2,1,1,2}+FO+I{0.2}`."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.dna import DNA_MATRICES, DNA_SYNONYMS
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import FrequencyMode, Model
from phylosweep_core.models.protein import PROTEIN_SYNONYMS, protein_matrices

Estimation = Literal["ml", "counted"]
"""How unequal DNA frequencies are estimated when the model string does not say."""

MAX_CATEGORIES = 32

_TERM = re.compile(r"([^{}]+)(?:\{([^{}]*)\})?")
_PLUS_OUTSIDE_BRACES = re.compile(r"\+(?![^{}]*\})")
_GAMMA = re.compile(r"(?:GAMMA|G|Γ)([0-9]*)M?")
_FREQUENCY_TERMS: dict[str, FrequencyMode] = {
    "F": "counted", "FC": "counted", "FO": "ml", "FQ": "equal", "FE": "equal",
}  # fmt: skip


def parse_model(
    text: str, frequencies: Estimation = "ml", matrices: Mapping[str, Matrix] | None = None
) -> Model:
    """Read a model string in any letter case. `matrices` are the user's own, by name."""
    try:
        base, *terms = (_split_term(term) for term in _PLUS_OUTSIDE_BRACES.split(text))
        model = _with_rates(_base_model(base[0], frequencies, matrices or {}), base[1])
        seen = set()
        for name, values in terms:
            model, kind = _with_term(model, name.upper(), values)
            if kind in seen:
                raise PhylosweepError(f"it gives {kind} twice. Remove one.")
            seen.add(kind)
    except PhylosweepError as error:
        raise PhylosweepError(f'Cannot read the model "{text}": {error}') from None
    return model


def _split_term(term: str) -> tuple[str, list[float] | None]:
    match = _TERM.fullmatch(term.strip())
    if not match:
        raise PhylosweepError("write it like HKY+G4 or GTR{1,2,1,1,2}+F{.3,.2,.2,.3}+G4{0.5}.")
    name, inside = match[1].strip(), match[2]
    if inside is None:
        return name, None
    try:
        values = [float(value) for value in re.split("[,/]", inside)]
    except ValueError:
        raise PhylosweepError(f"{{{inside}}} must hold numbers separated by commas.") from None
    if not all(0 <= value < math.inf for value in values):
        raise PhylosweepError(f"the values in {{{inside}}} must be finite and not negative.")
    return name, values


def _base_model(name: str, frequencies: Estimation, own: Mapping[str, Matrix]) -> Model:
    if name in own:
        return Model(own[name], "matrix")
    known = {
        spelling: Model(matrix, mode)
        for matrix in DNA_MATRICES.values()
        for spelling, mode in _dna_spellings(matrix, frequencies)
    }
    known |= {synonym: known[usual] for synonym, usual in DNA_SYNONYMS.items()}
    if name.upper() not in map(str.upper, known):
        known |= {each: Model(matrix, "matrix") for each, matrix in protein_matrices().items()}
        known |= {synonym: known[usual] for synonym, usual in PROTEIN_SYNONYMS.items()}
    for spelling, model in known.items():
        if spelling.upper() == name.upper():
            return model
    raise PhylosweepError(f'"{name}" is not a known matrix. {suggestion(name, [*known, *own])}')


def _dna_spellings(matrix: Matrix, frequencies: Estimation) -> list[tuple[str, FrequencyMode]]:
    return [(matrix.equal_frequency_name, "equal"), (matrix.name, frequencies)]


def _with_rates(model: Model, values: list[float] | None) -> Model:
    """Values are in IQ-TREE's order: one for each rate class but GT's, or else all six."""
    if values is None:
        return model
    classes, n_rates = model.matrix.rate_classes, model.matrix.n_rates
    if len(values) == n_rates:
        given = dict(zip(sorted({*classes} - {classes[-1]}), values, strict=True))
        values = [given.get(rate_class, 1.0) for rate_class in classes]
    if not n_rates or len(values) != 6 or len({*zip(classes, values, strict=True)}) > n_rates + 1:
        raise PhylosweepError(f"{model.family} takes {n_rates} rate(s) in braces.")
    if not values[-1] > 0:
        raise PhylosweepError("the GT rate sets the scale, so it must be above 0.")
    ac, ag, at, cg, ct, _ = values
    if sum(map(bool, (ac, ag + at, cg + ct))) < 2:
        raise PhylosweepError("its rates of 0 cut a base off from the others. Raise one a little.")
    return replace(model, rates=tuple(value / values[-1] for value in values))


def is_model(text: str) -> bool:
    """Whether `parse_model` reads the text, given none of the user's own matrices."""
    try:
        parse_model(text)
    except PhylosweepError:
        return False
    return True


def model_like(name: str) -> Model:
    """With a stored model's terms. LG stands in for a user's matrix, which is always of protein."""
    return parse_model(name if is_model(name) else "LG" + "".join(name.partition("+")[1:]))


def _with_term(model: Model, name: str, values: list[float] | None) -> tuple[Model, str]:
    """The model after one `+` term, and what the term sets."""
    if name in ("F", "FU") and values is not None:
        return model.with_frequencies(values), "frequencies"
    if name in _FREQUENCY_TERMS and values is None:
        return replace(model, frequency_mode=_FREQUENCY_TERMS[name]), "frequencies"
    if name == "FU" and model.matrix.frequencies:
        return model, "frequencies"
    if name == "I":
        p_inv = _single_value(name, values)
        if p_inv is not None and p_inv >= 1:
            raise PhylosweepError("the proportion of invariable sites must be below 1.")
        return replace(model, invariable=True, p_inv=p_inv), "+I"
    if gamma := _GAMMA.fullmatch(name):
        n_categories, shape = int(gamma[1][:9] or 4), _single_value(name, values)
        if not 2 <= n_categories <= MAX_CATEGORIES:
            raise PhylosweepError(f"+G takes 2 to {MAX_CATEGORIES} categories, as in +G4.")
        if shape is not None and shape < 0.01:
            raise PhylosweepError("the gamma shape must be at least 0.01.")
        return replace(model, n_categories=n_categories, shape=shape), "+G"
    if re.fullmatch("H[0-9]*", name):
        raise PhylosweepError(
            "only fit and compare take a mixture, once and with no values in its braces. To "
            "simulate one, give a study's data blocks."
        )
    raise PhylosweepError(
        f'"+{name}" is not supported. The terms are +F, +FO, +FQ, +F{{values}}, +I and +G.'
    )


def _single_value(name: str, values: list[float] | None) -> float | None:
    if values is not None and len(values) != 1:
        raise PhylosweepError(f"+{name} takes one value in braces.")
    return values[0] if values else None
