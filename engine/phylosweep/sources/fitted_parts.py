"""From a stored fit and its alignment to all that it takes to simulate from it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from phylosweep.formats.partitions import parse_partitions
from phylosweep.keys import random_stream
from phylosweep.references import given_tree
from phylosweep.sources.fitted import FittedPart, apportioned, packed, parsed_matrices
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.arrays import Mask
from phylosweep_core.fitting.fitter import fit_models
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.gaps import gap_mask, stretched
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.splits import induced_splits, splits
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import FitRecord


def fitted_table(
    fit: FitRecord,
    topology: str,
    alignment: Alignment,
    analysis: Mapping[str, Any],
    files: Mapping[str, str],
) -> dict[str, Any]:
    """The fixed fields of `FittedData`. `analysis` is its settings, which name these `files`."""
    texts = [(Path(path).name, files[path]) for path in analysis.get("matrices") or ()]
    matrices = parsed_matrices(texts)
    if fit.details:
        parts = list(
            _components(fit, alignment, matrices, files.get(analysis.get("partitions", "")))
        )
    else:
        parts = [_candidate(fit, _tree(topology), alignment, matrices)]
    return {"parts": [*map(asdict, parts)], "matrix_texts": [*map(list, texts)]}


def _candidate(
    record: FitRecord, topology: Tree, alignment: Alignment, matrices: Mapping[str, Matrix]
) -> FittedPart:
    """A selection's fit, from the values that are kept whether or not it was chosen."""
    model, patterns = parse_model(record.model, matrices=matrices), site_patterns(alignment)
    frequencies = None
    if model.frequency_mode == "counted":
        frequencies = patterns.counted_frequencies
    elif model.frequency_mode == "ml" and record.estimates.freq_a is None:
        # The store has no columns for the frequencies of amino acids.
        frequencies = fit_models(patterns, topology, [model])[0].parameters.frequencies
    fit = record.to_fit(model, topology, frequencies)
    return _part("all", model.with_values(fit.parameters), fit.tree, gap_mask(alignment))


def _components(
    fit: FitRecord, alignment: Alignment, matrices: Mapping[str, Matrix], partitions: str | None
) -> Iterator[FittedPart]:
    """Each with its share of the sites, and the gaps of its own columns."""
    assert fit.details and fit.tree
    components, gaps, whole = fit.details.components, gap_mask(alignment), _tree(fit.tree)
    sizes = apportioned(alignment.n_sites, [each.weight for each in components])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    if fit.details.family == "mixture":
        owners = random_stream("classes", sizes).permutation(owners)
    elif fit.details.family == "partition" and partitions:
        scheme = parse_partitions(partitions, "the stored partition file").on(alignment)
        owners = scheme.site_blocks(alignment, "the stored alignment")
    for at, (each, size) in enumerate(zip(components, sizes, strict=True)):
        if size:
            model = parse_model(each.fitted_model, matrices=matrices)
            tree = _completed(
                _tree(each.tree), whole.with_lengths(each.rate * whole.branch_lengths)
            )
            yield _part(each.name, model, tree, stretched(gaps[:, owners == at], size))


def _completed(own: Tree, whole: Tree) -> Tree:
    """A block's tree with the taxa that it lacks put back, at the lengths of the `whole` tree.

    A branch of its own that they cut in pieces is shared out as the whole tree has it.
    """
    tips = [whole.taxa.index(name) for name in own.taxa]
    if len(tips) == whole.n_taxa:
        return own
    kept, lengths = sum(1 << tip for tip in tips), whole.branch_lengths.copy()
    induced, targets = induced_splits(whole, kept), dict[int, float]()
    for split, length in zip(splits(own), own.branch_lengths, strict=True):
        side = sum(1 << tip for at, tip in enumerate(tips) if split >> at & 1)
        side = kept ^ side if side >> tips[0] & 1 else side
        targets[side] = targets.get(side, 0) + length
    for side, length in targets.items():
        pieces = [each == side for each in induced]
        lengths[pieces] *= length / lengths[pieces].sum()
    return whole.with_lengths(lengths)


def _part(name: str, model: Model, tree: Tree, gaps: Mask) -> FittedPart:
    """A term that was fitted as nothing is dropped: the data will come from the simpler model."""
    if model.p_inv == 0:
        model = model.without_invariable
    if model.shape == math.inf:
        model = model.without_gamma
    return FittedPart(name, model.name, newick(tree), gaps.shape[1], packed(gaps))


def _tree(text: str) -> Tree:
    return given_tree(text, Path(), (), needs_lengths=False)
