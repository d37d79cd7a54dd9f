"""How `select` and `compare` list a user's criterion, and what it may return."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phylosweep.analyses.analysis import Context
from phylosweep.methods.code import names_function
from phylosweep.methods.functions import Options, Own, described, require_used
from phylosweep_core.arrays import Floats
from phylosweep_core.errors import PhylosweepError, suggestion

_WANTED = "Return a number for each fit, in their order, or else the fit that it chooses."


@dataclass(frozen=True)
class OwnCriterion:
    """The long form of "file.py:function". Its options override the analysis's."""

    function: str
    label: str | None = None
    options: Options | None = None


def read_criteria(
    listed: Sequence[str | OwnCriterion],
    known: Collection[str],
    offered: Collection[str],
    options: Options | None,
    context: Context,
) -> dict[str, Own | None]:
    """By label, in order: a user's function, or None for one of the `known` criteria."""
    criteria: dict[str, Own | None] = {}
    for each in listed:
        if isinstance(each, str) and not names_function(each):
            if (label := each if each in known else each.lower()) not in known:
                raise PhylosweepError(f'"{label}" is no criterion. {suggestion(label, known)}')
            criteria[label] = None
            continue
        entry = OwnCriterion(each) if isinstance(each, str) else each
        merged = (options or {}) | (entry.options or {})
        function = context.own(entry.function, offered, merged, known)
        require_used(entry.options, [function])
        label = function.name if entry.label is None else entry.label
        if label in criteria or label.lower() in known or ":" in label or not label.strip():
            raise PhylosweepError(
                f'{function} needs a label of its own, without a colon, and not "{label}". Write '
                f'{{ function = "{function}", label = "..." }}.'
            )
        criteria[label] = function
    return criteria


def as_scores_or_name(result: object, names: Sequence[str]) -> Floats | str:
    """(fits,) with NaN where there is no score, or the name of the model that was chosen."""
    if isinstance(result, str) or hasattr(result, "model"):
        if (name := str(getattr(result, "model", result))) not in names:
            raise PhylosweepError(f'"{name}" is not among the fits. {suggestion(name, names)}')
        return name
    try:
        scores = np.array(result, dtype=float)
    except (TypeError, ValueError, OverflowError):
        scores = np.zeros(())
    if isinstance(result, Mapping) or not scores.ndim:
        raise PhylosweepError(f"it is {described(result)}, and not a list of numbers. {_WANTED}")
    if scores.shape != (len(names),):
        size = " x ".join(map(str, scores.shape))
        raise PhylosweepError(f"it has {size} numbers for {len(names)} fits. {_WANTED}")
    if np.isneginf(scores).any():
        raise PhylosweepError("a score is -inf. Give a finite one, or nan to rule a model out.")
    return np.where(np.isinf(scores), np.nan, scores)
