"""Named sets of candidate models."""

import re
from collections.abc import Iterable, Mapping
from itertools import product

from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.dna import DNA_MATRICES
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import FrequencyMode, Model
from phylosweep_core.models.protein import SMS_MATRICES, protein_matrices
from phylosweep_core.models.strings import Estimation, parse_model

DEFAULT_SETS = {"dna": "dna88", "protein": "protein68"}
"""The candidates for each alphabet when none are named."""

DEFAULT_MODELS = {"dna": "GTR+G4", "protein": "LG+G4"}
"""For support. Without +I, which fits much the same sites as a low shape, and so slows mixing."""

SMS_SETS = {"dna": "dna16", "protein": "protein68"}

MODEL_SETS = {
    "dna16": "K80, HKY, TN and GTR, as in SMS",
    "dna24": "JC, F81, K80, HKY, SYM and GTR, the generating models of Luo et al. 2010",
    "dna56": "the seven schemes of Modeltest",
    "dna88": "the eleven schemes of jModelTest",
    "protein68": "the 17 matrices of SMS, with and without +F, with +G4 and +I+G4",
    "protein208": "all 26 matrices, with and without +F, +I and +G4",
}

_DNA_SCHEMES = {
    "dna16": ("HKY", "TN", "GTR"),
    "dna24": ("F81", "HKY", "GTR"),
    "dna56": ("F81", "HKY", "TN", "K81u", "TIM", "TVM", "GTR"),
    "dna88": tuple(DNA_MATRICES),
}
_RATE_OPTIONS = ((False, 1), (True, 1), (False, 4), (True, 4))
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


def candidate_models(
    names: str | Iterable[str],
    frequencies: Estimation = "ml",
    matrices: Mapping[str, Matrix] | None = None,
) -> tuple[Model, ...]:
    """The distinct models in a list of sets and model strings, or in a comma-separated one.

    The user's own `matrices` may be named in model strings, and they join every protein set.
    """
    items = split_list(names) if isinstance(names, str) else names
    models = tuple(
        dict.fromkeys(
            model
            for item in filter(None, map(str.strip, items))
            for model in _expand(item, frequencies, matrices or {})
        )
    )
    if not models:
        raise PhylosweepError('No models are listed. Name a set such as "dna56", or some models.')
    if len({model.alphabet for model in models}) > 1:
        raise PhylosweepError("The candidates mix DNA and protein models. List one kind only.")
    return models


def split_list(text: str) -> list[str]:
    return _COMMA_OUTSIDE_BRACES.split(text)


def _expand(item: str, frequencies: Estimation, own: Mapping[str, Matrix]) -> list[Model]:
    name = item.lower()
    if name in _DNA_SCHEMES:
        modes: tuple[FrequencyMode, ...] = ("equal", frequencies)
        return [
            Model(DNA_MATRICES[scheme], mode, *rates)
            for scheme, mode, rates in product(_DNA_SCHEMES[name], modes, _RATE_OPTIONS)
            if name != "dna16" or mode != "equal" or scheme == "HKY"
        ]
    if name in MODEL_SETS:
        published, is_sms = protein_matrices(), name == "protein68"
        chosen = [published[each] for each in (SMS_MATRICES if is_sms else published)]
        modes = ("matrix", "counted")
        options = _RATE_OPTIONS[2:] if is_sms else _RATE_OPTIONS
        return [
            Model(matrix, mode, *rates)
            for matrix, mode, rates in product([*chosen, *own.values()], modes, options)
        ]
    if re.fullmatch(r"(dna|prot)[a-z_ -]*[0-9]*", name) and item not in own:
        raise PhylosweepError(f'"{item}" is not a model set. {suggestion(item, MODEL_SETS)}')
    return [parse_model(item, frequencies, own)]
