"""Which datasets can be fitted, and what their users should know of the awkward ones."""

import logging
from weakref import WeakSet

from phylosweep.memory import require_memory
from phylosweep.sources.dataset import Dataset
from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.likelihood.kernel import TILE_CELLS
from phylosweep_core.likelihood.threads import n_threads

MAX_TAXA = 5000
"""The optimiser keeps a square matrix over all branches."""

_warned: WeakSet[Dataset] = WeakSet()


def require_fittable(dataset: Dataset, n_moving: int = 0) -> None:
    """`n_moving` is the number of rate categories in a tree search or MCMC, if there is one."""
    n_taxa, label = dataset.alignment.n_taxa, dataset.label
    if not 2 <= n_taxa <= MAX_TAXA:
        raise PhylosweepError(f"{label} has {n_taxa:,} sequence(s). A fit takes 2 to {MAX_TAXA:,}.")
    patterns = dataset.patterns
    n_present = n_taxa - len(patterns.absent_taxa())
    if n_present < 2:
        but = " but for one sequence" * n_present
        raise PhylosweepError(f"{label} holds only gaps{but}, so there is nothing to fit.")
    require_memory(
        fitting_bytes(n_taxa, patterns.n_patterns, patterns.alphabet.n_states, n_moving),
        f"Fitting {label} ({n_taxa:,} taxa, {patterns.n_patterns:,} site patterns)",
        "Use fewer workers, taxa or sites, or a larger machine.",
    )


def warn_once(dataset: Dataset) -> None:
    """Give the cautions on a user's file, however many analyses fit it."""
    if dataset.provenance["source"].get("source") == "files" and dataset not in _warned:
        _warned.add(dataset)
        for caution in cautions(dataset.patterns):
            logging.getLogger("phylosweep").warning("%s: %s", dataset.label, caution)


def fitting_bytes(n_taxa: int, n_patterns: int, n_states: int, n_moving: int = 0) -> int:
    """Roughly a fit's peak, by measurement: its plans, the optimiser's matrices, and its tiles.

    Each busy thread holds a tile's partials and that tile's share of the curvature. Moves between
    trees keep the partials of all patterns, in each direction of every branch.
    """
    cells, square = n_taxa * n_patterns, (2 * n_taxa) ** 2
    tiled = min(cells * n_states, n_threads() * TILE_CELLS)
    n_busy = -(-tiled // TILE_CELLS)
    fixed = 35 * cells + 48 * square + 48 * tiled + 8 * square * n_busy
    return fixed + 32 * cells * n_states * n_moving


def cautions(patterns: SitePatterns) -> list[str]:
    """What a fit's results would not show."""
    found = []
    if absent := patterns.absent_taxa():
        names = quoted_list(patterns.taxa[row] for row in absent)
        found.append(f"Only gaps in {names}, whose place in a fitted tree means nothing.")
    if patterns.constant_states.any(axis=1).all():
        found.append("No site varies, so only the state frequencies can be estimated.")
    return found
