"""Smart Model Selection (Lefort, Longueville & Gascuel 2017): fit only the promising candidates.

The three steps are the paper's: choose the rate variation under a reference matrix, choose the
matrix under that rate variation, and choose the rate variation again. The paper leaves open how
amino-acid frequencies decide on +F and when a fit may be skipped; those rules are our own.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.model import Model


def sms(
    candidates: Sequence[Model],
    fit: Callable[[Sequence[Model]], list[Fit]],
    score: Callable[[Sequence[Fit]], Floats],
    frequencies: Floats,
    margin: float,
) -> list[Model]:
    """The candidates that the heuristic fits, given a criterion and the data's frequencies.

    A model that comes within `margin` of the best, in the criterion's units, is followed up. The
    price of one parameter is a natural choice, since dropping one more could make up that much.
    """
    search = _Search(candidates, fit, score, margin)
    is_dna = bool(candidates[0].matrix.rate_classes)
    reference = max(candidates, key=_richness if is_dna else _is_plain_lg)
    rates = search.best(search.same_matrix(reference))
    options = [each for each in candidates if each.rate_variation == rates.rate_variation]
    if is_dna:
        _simplify(search, rates, options)
    else:
        _try_matrices(search, options, frequencies)
        winner = search.best(search.scores)
        search.best(each for each in candidates if each.matrix == winner.matrix)
        reference = winner
    _reconsider_rates(search, reference, options)
    return [model for model in candidates if model in search.scores]


@dataclass
class _Search:
    candidates: Sequence[Model]
    fit: Callable[[Sequence[Model]], list[Fit]]
    score: Callable[[Sequence[Fit]], Floats]
    margin: float
    scores: dict[Model, float] = field(default_factory=dict)

    def best(self, models: Iterable[Model]) -> Model:
        """Fit those of the models that are new, and give the one with the lowest score."""
        models = list(models)
        if new := [model for model in models if model not in self.scores]:
            scores = np.nan_to_num(self.score(self.fit(new)), nan=np.inf)
            self.scores.update(zip(new, scores.tolist(), strict=True))
        return min(models, key=lambda model: (self.scores[model], model.n_parameters))

    def same_matrix(self, model: Model) -> list[Model]:
        """The candidates that differ from `model` in their rate variation at most."""
        plain = model.without_rate_variation
        return [each for each in self.candidates if each.without_rate_variation == plain]


def _simplify(search: _Search, current: Model, options: list[Model]) -> None:
    """Step down to the next simpler matrices for as long as one of them is better."""
    while inner := [m for m in options if m != current and current.family.contains(m.family)]:
        nearest = [
            m for m in inner if not any(m != o and o.family.contains(m.family) for o in inner)
        ]
        simpler = search.best(nearest)
        if search.scores[simpler] > search.scores[current] + search.margin:
            return
        current = simpler


def _try_matrices(search: _Search, options: list[Model], frequencies: Floats) -> None:
    """From the matrix whose frequencies are nearest the data's, try both forms until +F wins."""

    def misfit(model: Model) -> float:
        published = np.array(model.matrix.frequencies)
        return float(((frequencies - published) ** 2 / published).sum())

    needs_f = False
    for matrix in dict.fromkeys(model.matrix for model in sorted(options, key=misfit)):
        forms = [model for model in options if model.matrix == matrix]
        with_f = [model for model in forms if model.frequency_mode != "matrix"]
        winner = search.best(with_f if needs_f and with_f else forms)
        needs_f = needs_f or (winner in with_f and len(forms) > len(with_f))


def _reconsider_rates(search: _Search, reference: Model, options: list[Model]) -> None:
    """Fit whatever would be near the best if a change of rates did as much as for `reference`."""
    known = {m.rate_variation: search.scores[m] for m in search.same_matrix(reference)}
    under = known.get(options[0].rate_variation, np.inf)
    for model in sorted((m for m in options if m in search.scores), key=search.scores.__getitem__):
        limit = min(search.scores.values()) + search.margin - search.scores[model] + under
        others = search.same_matrix(model)
        search.best([model, *(m for m in others if known.get(m.rate_variation, -np.inf) < limit)])


def _richness(model: Model) -> int:
    return model.without_rate_variation.n_parameters


def _is_plain_lg(model: Model) -> int:
    return model.matrix.name == "LG" and model.frequency_mode == "matrix"
