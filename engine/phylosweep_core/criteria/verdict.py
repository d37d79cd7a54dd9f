"""How a selected model stands to the one that generated the data."""

from dataclasses import replace
from typing import Literal

from phylosweep_core.models.model import Model

Verdict = Literal["correct", "too_simple", "too_rich", "not_nested"]


def verdict(selected: Model, truth: Model) -> Verdict:
    """Whether the selected family is the true one, is nested in it, contains it, or none of these.

    Parameter values and the way that frequencies are estimated play no part.
    """
    selected, truth = _free_family(selected), _free_family(truth)
    if selected == truth:
        return "correct"
    if truth.contains(selected):
        return "too_simple"
    return "too_rich" if selected.contains(truth) else "not_nested"


def _free_family(model: Model) -> Model:
    """A protein family's +F is counted and so contains nothing, but it stands for any values."""
    family = model.family
    return replace(family, frequency_mode="ml") if family.frequency_mode == "counted" else family
