"""Leaps between islands of trees: sets of splits to exchange, learnt from burn-in.

An island can differ from the next in several places at once, where a change in any one of them
alone loses many log units. Such changes show as splits that come and go together.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from phylosweep_core.arrays import Floats
from phylosweep_core.trees.splits import compatible

_PAIRS = 1500
_TOGETHER = 0.5
"""Splits that are correlated this strongly are exchanged together."""

_MAX_VARIED = 400
_MAX_SPLITS = 16
_PER_SWEEP = 2.0
"""The most leaps that a sweep is expected to try."""

_MAX_LEAPS = 200


class Leap(NamedTuple):
    sides: tuple[frozenset[int], frozenset[int]]
    """Either set of splits may replace the other."""
    chances: tuple[float, float]
    """That a sweep tries it from each side. The rarer side tries the more often."""


def learn_leaps(
    masks: list[int], splits: NDArray[np.int32], weights: Floats, urgency: Floats
) -> list[Leap]:
    """Compare trees that have an urgent split with trees that lack it.

    `splits`, (samples, branches), index `masks` and `urgency`; `weights` are the samples'.
    """
    shares = weights / weights.sum()
    frequencies = np.bincount(splits.ravel(), shares.repeat(splits.shape[1]), len(masks))
    varied = np.flatnonzero((frequencies > 0.002) & (frequencies < 0.998))
    if not urgency[varied].any():
        return []
    varied = varied[np.argsort(-urgency[varied], kind="stable")[:_MAX_VARIED]]
    holders = np.arange(len(splits)).repeat(splits.shape[1])
    table = csr_array((np.ones(splits.size, dtype=bool), (splits.ravel(), holders)))
    has = table[varied].toarray()
    scores = (has - frequencies[varied, None]) * np.sqrt(shares)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True)
    counts: Counter[frozenset[frozenset[int]]] = Counter()
    rng = np.random.default_rng(0)  # The pairs only stand for all pairs, so any will do.
    n_pairs = rng.multinomial(min(_PAIRS, 2 * len(splits)), urgency[varied] / urgency[varied].sum())
    for at in np.flatnonzero(n_pairs).tolist():
        linked = {masks[split] for split in varied[abs(scores @ scores[at]) > _TOGETHER]}
        sides = has[at] * shares, ~has[at] * shares
        pairs = [splits[rng.choice(len(splits), n_pairs[at], p=p / p.sum())] for p in sides]
        for first, second in zip(*(each.tolist() for each in pairs), strict=True):
            ours, theirs = set(first), set(second)
            exchange = _exchange(
                {masks[split] for split in ours - theirs},
                {masks[split] for split in theirs - ours},
                linked,
            )
            if 1 < len(exchange[0]) <= _MAX_SPLITS:
                counts[frozenset(exchange)] += 1
    numbers, leaps = {masks[number]: number for number in np.flatnonzero(frequencies)}, []
    for pair, count in counts.most_common(_MAX_LEAPS):
        one, other = sorted(pair, key=min)
        held = [
            shares @ table[[numbers[split] for split in side]].toarray().all(axis=0)
            for side in (one, other)
        ]
        flow = min(_PER_SWEEP / 2 * count / n_pairs.sum(), 3 * min(held))
        leaps.append(Leap((one, other), (min(1, flow / held[0]), min(1, flow / held[1]))))
    return leaps


def _exchange(
    ours: set[int], theirs: set[int], linked: set[int]
) -> tuple[frozenset[int], frozenset[int]]:
    """Of two trees' own splits, the `linked` ones and all that conflict with those, and so on."""
    differing = ours | theirs
    taken = [*differing & linked]
    left = differing - linked
    for split in taken:
        conflicts = {other for other in left if not compatible(split, other)}
        taken += conflicts
        left -= conflicts
    return frozenset(ours - left), frozenset(theirs - left)
