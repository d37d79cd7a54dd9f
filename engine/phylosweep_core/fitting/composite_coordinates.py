"""One vector of coordinates for a composite model.

It is [each set of branch lengths | each component's free values | weights or rates], and is
gathered into one single-matrix vector for each component. Class weights enter as square roots, like
frequencies. Block rates enter as logarithms, with the largest block's held at 0.
"""

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.coordinates import GAMMA, P_INV, Coordinates
from phylosweep_core.fitting.optimiser import Subspace
from phylosweep_core.likelihood.components import Components
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.parameters import Parameters

_WEIGHT_LIMITS = (1e-3, 1e3, 0.25)
_LOG_RATE_LIMITS = (np.log(1e-4), np.log(100), 0.7)


class CompositeCoordinates:
    def __init__(
        self,
        patterns: SitePatterns,
        composite: Composite,
        n_branches: int,
        fixed_lengths: Floats | None = None,
    ) -> None:
        self.composite, self.n_branches = composite, n_branches
        models, self.is_mixture = composite.models, composite.family == "mixture"
        estimates_frequencies = any(model.frequency_mode == "ml" for model in models)
        self.single = Coordinates(patterns, n_branches, estimates_frequencies, fixed_lengths)
        self.blocks = [
            patterns if self.is_mixture else patterns.block(at) for at in range(len(models))
        ]
        self._own = [Coordinates(each, n_branches, estimates_frequencies) for each in self.blocks]
        self._spaces = [own.subspace(m) for own, m in zip(self._own, models, strict=True)]
        self._constants = [own.constants(m) for own, m in zip(self._own, models, strict=True)]

        self.n_lengths = composite.n_length_sets * n_branches
        limits = [np.tile(self.single.branch_limits, composite.n_length_sets)]
        self.free: list[Indices] = []
        """For each component, where its free values are in the vector."""
        size = self.n_lengths
        for at, space in enumerate(self._spaces):
            shared = np.zeros(space.basis.shape[1], dtype=bool)
            if self.is_mixture and at:
                shared |= space.basis[[GAMMA, P_INV]].any(axis=0) | composite.linked
            places = size + (~shared).cumsum() - 1
            self.free.append(np.where(shared, self.free[0], places) if shared.any() else places)
            limits.append(
                np.stack([space.lower, space.upper, space.max_step])[:, n_branches:][:, ~shared]
            )
            size += int((~shared).sum())
        sizes = np.array([each.weights.sum() for each in self.blocks])
        self._shares = None if fixed_lengths is None else sizes / sizes.sum()
        self.has_rates = composite.edges == "proportional" and len(models) > 1
        self.extras = slice(size, size + len(models) * (self.is_mixture or self.has_rates))
        extras = _WEIGHT_LIMITS if self.is_mixture else _LOG_RATE_LIMITS
        limits.append(np.tile(np.array(extras)[:, None], self.extras.stop - size))
        if self.has_rates:
            limits[-1][:2, sizes.argmax()] = 0
        self.size = self.extras.stop
        self.box = Subspace(np.zeros((0, 0)), np.zeros(0), *np.hstack(limits))

    def length_slice(self, component: int) -> slice:
        start = component * self.n_branches * (self.composite.edges == "unlinked")
        return slice(start, start + self.n_branches)

    def lengths(self, vector: Floats) -> Floats:
        """(sets, branches), before any block's rate."""
        return self.single.lengths_of(vector[: self.n_lengths]).reshape(-1, self.n_branches)

    def weights(self, vector: Floats) -> Floats | None:
        roots = vector[self.extras]
        return roots * roots / roots.dot(roots) if self.is_mixture else None

    def rates(self, vector: Floats) -> Floats:
        """(components,): what multiplies each one's branch lengths."""
        rates = np.exp(vector[self.extras]) if self.has_rates else np.ones(len(self.free))
        # Lengths that are held fixed stay the mean lengths only if the rates have a mean of 1.
        return rates if self._shares is None else rates / rates.dot(self._shares)

    def by_rate_coordinates(self, rates: Floats, by_log_rate: Floats) -> Floats:
        if self._shares is None:
            return by_log_rate
        return np.asarray(by_log_rate - self._shares * rates * by_log_rate.sum())

    def component(self, vector: Floats, at: int) -> Floats:
        """The single-matrix vector of one component."""
        space = self._spaces[at]
        tail = space.offset + space.basis @ vector[self.free[at]]
        return np.concatenate([vector[self.length_slice(at)], tail])

    def joined(self, components: list[Floats], extras: Floats) -> Floats:
        """The reverse of `component`. Values that components share come from the first."""
        vector = np.empty(self.size)
        for at, each in reversed(list(enumerate(components))):
            vector[self.length_slice(at)] = each[: self.n_branches]
            vector[self.free[at]] = self._spaces[at].reduce(each)[self.n_branches :]
        vector[self.extras] = extras
        return self.box.bounded(vector)

    def add_gradient(self, gradient: Floats, at: int, slopes: Floats) -> None:
        """Add to `gradient` what it gets from one component's single-matrix gradient."""
        gradient[self.length_slice(at)] += slopes[: self.n_branches]
        gradient[self.free[at]] += slopes[self.n_branches :] @ self._spaces[at].basis

    def components(self, vector: Floats) -> tuple[Components, list[Floats]]:
        """The processes at this point, and each one's single-matrix vector."""
        singles = [self.component(vector, at) for at in range(len(self.free))]
        parts: list[SingleMatrix] = []
        for single, rate, constants in zip(
            singles, self.rates(vector), self._constants, strict=True
        ):
            spectrum = parts[0].spectrum if parts and self.composite.linked else constants.spectrum
            parameters = self.single.parameters(single, constants)
            parts.append(
                SingleMatrix(parameters, rate * self.single.branch_lengths(single), spectrum)
            )
        return Components(parts, self.weights(vector)), singles

    def estimates(self, vector: Floats, at: int) -> Parameters:
        return self._own[at].estimates(self.component(vector, at), self.composite.models[at])

    def scale_free_sums(self) -> list[tuple[Indices, Floats]]:
        """Sums of coordinates that can grow and change nothing: places, with multipliers."""
        first = self.n_branches
        sums = [
            (places, space.basis[part.start - first : part.stop - first].sum(axis=0))
            for places, space in zip(self.free, self._spaces, strict=True)
            for part in (self.single.rates, self.single.frequencies)
        ]
        weights = np.arange(self.size)[self.extras]
        return [*sums, (weights, np.ones(len(weights)))] if self.is_mixture else sums
