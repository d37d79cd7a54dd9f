"""Give a model its values from one set that many models share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.dna import DNA_MATRICES
from phylosweep_core.models.model import Model


def generating_model(
    model: Model,
    rates: Sequence[float] | None = None,
    kappa: float | None = None,
    ts_tv: float | None = None,
    frequencies: Sequence[float] | None = None,
    p_inv: float | None = None,
    shape: float | None = None,
) -> Model:
    """The model with each of its free parameters fixed; values that it lacks are ignored.

    K80 and HKY take `kappa`, the ratio of rates, or `ts_tv`, Seq-Gen's ratio of expected counts.
    Otherwise each class of exchangeabilities takes the mean of its members among the six `rates`.
    """
    if kappa is not None and ts_tv is not None:
        raise PhylosweepError("kappa and ts_tv set the same thing. Give only one.")
    if frequencies is not None and model.frequency_mode in ("ml", "counted"):
        model = model.with_frequencies(frequencies)
    known = model.known_frequencies()
    if model.matrix == DNA_MATRICES["HKY"]:
        if ts_tv is not None and known is not None:
            a, c, g, t = known
            kappa = ts_tv * (a + g) * (c + t) / (a * g + c * t)
        rates = rates if kappa is None else (1, kappa, 1, 1, kappa, 1)
    if rates is not None and model.known_exchangeabilities() is None:
        classes = np.array(model.matrix.rate_classes)
        means = (np.bincount(classes, rates) / np.bincount(classes))[classes]
        model = replace(model, rates=tuple((means / means[-1]).tolist()))
    if model.invariable and model.p_inv is None:
        model = replace(model, p_inv=p_inv)
    if model.gamma and model.shape is None:
        model = replace(model, shape=shape)
    model.parameters()  # This names any value that is still lacking.
    return model
