"""What one locus holds, and what looks wrong with it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from phylosweep.analyses.fittable import cautions, require_fittable
from phylosweep.sources.dataset import Dataset
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.composition import composition_p_values
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.models.sets import DEFAULT_SETS, candidate_models
from phylosweep_core.parsimony.informative import n_informative_sites

ALPHA = 0.05
MOSTLY = 0.9
"""The share of gaps past which a sequence is pointed out."""


class LocusRow(NamedTuple):
    """All but the name are None for a file that cannot be read."""

    dataset: str
    alphabet: str | None = None
    n_taxa: int | None = None
    n_sites: int | None = None
    n_patterns: int | None = None
    n_informative: int | None = None
    gaps: float | None = None
    n_gap_columns: int | None = None
    n_duplicates: int | None = None
    n_composition_failures: int | None = None
    composition_p: float | None = None
    sites_per_parameter: float | None = None


class SequenceRow(NamedTuple):
    dataset: str
    taxon: str
    gaps: float
    composition_p: float | None
    duplicate_of: str | None


class Problem(NamedTuple):
    dataset: str | None
    """None if it concerns a whole folder or matrix."""
    level: Literal["error", "warning"]
    """An error stops the locus from being fitted."""
    message: str


@dataclass(frozen=True)
class Inspection:
    locus: LocusRow
    sequences: tuple[SequenceRow, ...]
    problems: tuple[Problem, ...]


def inspect(name: str, dataset: Dataset) -> Inspection:
    alignment = dataset.alignment
    is_gap = alignment.codes == alignment.alphabet.missing
    gaps, p_values = is_gap.mean(axis=1), composition_p_values(alignment)
    copies = _copies(alignment, gaps.tolist())
    first = {copy: original for original, group in copies.items() for copy in group}
    sequences = tuple(
        SequenceRow(name, taxon, share, None if np.isnan(p) else p, first.get(taxon))
        for taxon, share, p in zip(alignment.taxa, gaps.tolist(), p_values.tolist(), strict=True)
    )
    tested = p_values[~np.isnan(p_values)]
    n_parameters = max(2 * alignment.n_taxa - 3, 0) + _most_parameters(alignment.alphabet.name)
    locus = LocusRow(
        dataset=name,
        alphabet=alignment.alphabet.name,
        n_taxa=alignment.n_taxa,
        n_sites=alignment.n_sites,
        n_patterns=dataset.patterns.n_patterns,
        n_informative=n_informative_sites(dataset.patterns),
        gaps=float(gaps.mean()),
        n_gap_columns=int(is_gap.all(axis=0).sum()),
        n_duplicates=len(first),
        n_composition_failures=int((tested < ALPHA).sum()),
        composition_p=min(1.0, float(tested.min()) * len(tested)) if len(tested) else None,
        sites_per_parameter=alignment.n_sites / n_parameters,
    )
    try:
        require_fittable(dataset)
    except PhylosweepError as error:
        return Inspection(locus, sequences, (Problem(name, "error", str(error)),))
    messages = [
        *cautions(dataset.patterns),
        *_of_sites(locus, alignment, n_parameters),
        *_of_sequences(sequences, copies, len(tested)),
    ]
    problems = (Problem(name, "warning", f"{dataset.label}: {each}") for each in messages)
    return Inspection(locus, sequences, tuple(problems))


@cache
def _most_parameters(alphabet: str) -> int:
    return max(model.n_parameters for model in candidate_models(DEFAULT_SETS[alphabet]))


def _copies(alignment: Alignment, gaps: list[float]) -> dict[str, list[str]]:
    """For each repeated sequence, by its first taxon, the others that have it."""
    groups = defaultdict(list)
    for taxon, row, share in zip(alignment.taxa, alignment.codes, gaps, strict=True):
        if share < 1:
            groups[row.tobytes()].append(taxon)
    return {first: others for first, *others in groups.values() if others}


def _of_sites(locus: LocusRow, alignment: Alignment, n_parameters: int) -> list[str]:
    found = []
    if alignment.n_taxa < 4:
        found.append(f"With {alignment.n_taxa} taxa there is one tree, and no split to support.")
    elif not locus.n_informative:
        found.append("No site is informative, so no split can have support.")
    if locus.n_gap_columns:
        found.append(
            f"Only gaps in {locus.n_gap_columns:,} of the {alignment.n_sites:,} columns. "
            "They still count as sites in BIC and AICc."
        )
    if alignment.n_sites <= n_parameters + 1:
        found.append(
            f"There are {alignment.n_sites:,} sites for up to {n_parameters:,} parameters, "
            "so AICc is undefined for some or all models."
        )
    return found


def _of_sequences(
    sequences: tuple[SequenceRow, ...], copies: dict[str, list[str]], n_tested: int
) -> list[str]:
    found = [
        f"Identical sequences: {quoted_list([first, *rest])}." for first, rest in copies.items()
    ]
    if sparse := [each.taxon for each in sequences if MOSTLY < each.gaps < 1]:
        found.append(f"Over {MOSTLY:.0%} gaps in {quoted_list(sparse)}.")
    odd = sorted(
        (each.composition_p, each.taxon)
        for each in sequences
        if each.composition_p is not None and each.composition_p * n_tested < ALPHA
    )
    if odd:
        found.append(
            f"Unusual composition in {quoted_list(taxon for _, taxon in odd)}. "
            "The models assume that all taxa have the same."
        )
    return found
