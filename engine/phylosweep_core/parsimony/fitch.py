"""Fitch's (1971) operations on state sets, 64 sites to a word.

Sets are arrays of (states, ..., words): a site's bit is 1 in the plane of each state that it
allows. The sites that pad the last word allow every state, and so never cost a change.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from phylosweep_core.arrays import Indices, Mask

Sets = NDArray[np.uint64]
Sites = NDArray[np.uint64]
"""(..., words): one bit for each site."""
Counts = NDArray[np.int16 | np.int32]
"""Numbers of sites, in the narrower type where they fit."""

_TILE_BYTES = 300_000
"""A few arrays of this size stay in the processor's second-level cache."""


def packed(states: Mask, samples: Sequence[Indices]) -> Sets:
    """(states, samples, taxa, words), from (states, taxa, patterns) and each sample's patterns."""
    n_words = max(words(len(sample)) for sample in samples)
    sets = np.empty((len(states), len(samples), states.shape[1], n_words), dtype=np.uint64)
    by_pattern = np.ascontiguousarray(states.transpose(2, 0, 1), dtype=np.uint8)
    sites = np.empty((64 * n_words, *states.shape[:2]), dtype=np.uint8)
    for row, sample in enumerate(samples):
        sites[: len(sample)], sites[len(sample) :] = by_pattern[sample], 1
        octets = np.zeros_like(sites[::8])
        for bit in range(8):
            octets += octets + sites[bit::8]
        sets[:, row] = np.ascontiguousarray(octets.transpose(1, 2, 0)).view(np.uint64)
    return sets


def words(n_sites: int) -> int:
    n_words = max(1, -(-n_sites // 64))
    # NumPy gathers rows of 1, 2 or 4 words much faster than rows of 3.
    return 4 if n_words == 3 else n_words


def occupied(sets: Sets) -> Sites:
    """The sites whose set is not empty."""
    sites: Sites = sets[0] | sets[1]
    for plane in sets[2:]:
        sites |= plane
    return sites


def empty(sets: Sets) -> Sites:
    sites = occupied(sets)
    return np.invert(sites, out=sites)


def count(sites: Sites) -> Indices:
    # A product adds up short rows several times faster than `sum`, and is exact below 2^24.
    dtype = np.float32 if sites.shape[-1] < 2**18 else np.float64
    ones = np.bitwise_count(sites).reshape(-1, sites.shape[-1]).astype(dtype)
    totals = ones @ np.ones(sites.shape[-1], dtype=dtype)
    return np.asarray(totals, dtype=np.intp).reshape(sites.shape[:-1])


def join(left: Sets, right: Sets, out: Sets | None = None) -> Sets:
    """The states in both sets, or those in either at the sites where they share none."""
    both = left & right
    either: Sets = np.bitwise_or(left, right, out=out)
    either &= empty(both)
    either |= both
    return either


def n_empty(sets: Sets) -> Indices:
    return np.asarray(64 * sets.shape[-1] - count(occupied(sets)))


def changes(left: Sets, left_rows: Indices, right: Sets, right_rows: Indices) -> Indices:
    """For pairs of rows of two (states, rows, words) arrays, the sites that share no state."""
    totals = np.empty(len(left_rows), dtype=np.intp)
    for tile in tiles(left, len(totals)):
        both = left.take(left_rows[tile], axis=1)
        both &= right.take(right_rows[tile], axis=1)
        totals[tile] = n_empty(both)
    return totals


def change_tables(left: Sets, right: Sets, n_tables: int) -> Counts:
    """(tables x rows, rows): `changes` between all rows of (states, tables x rows, words) arrays.

    A table is filled diagonal by diagonal, since one array against a shifted other needs no gather.
    """
    n_states, n_words, n = left.shape[0], left.shape[2], left.shape[1] // n_tables
    symmetric = left is right
    left, right = (sets.reshape(n_states, n_tables, 1, n * n_words) for sets in (left, right))
    shifted = sliding_window_view(np.tile(right[:, :, 0], 2), n * n_words, axis=2)[:, :, ::n_words]
    n_diagonals, diagonal_bytes = n // 2 + 1 if symmetric else n, 8 * n * n_words
    diagonals = np.empty((n_tables, n_diagonals, n), dtype=np.int16 if n_words < 512 else np.int32)
    for tables in batches(n_tables, n_diagonals * diagonal_bytes, _TILE_BYTES):
        for tile in batches(n_diagonals, diagonal_bytes, _TILE_BYTES):
            shared = left[0, tables] & shifted[0, tables, tile]
            for state in range(1, n_states):
                shared |= left[state, tables] & shifted[state, tables, tile]
            diagonals[tables, tile] = count(shared.reshape(len(shared), -1, n, n_words))
    rows = np.arange(n)[:, None]
    shifts = (rows.T - rows) % n
    cells = np.where(shifts < n_diagonals, shifts * n + rows, shifts.T * n + rows.T)
    by_table = 64 * n_words - diagonals.reshape(n_tables, -1)
    return np.asarray(by_table.take(cells, axis=1)).reshape(-1, n)


def put(sets: Sets, rows: Indices, values: Sets) -> None:
    """`sets[:, rows] = values`, a whole row at a time."""
    whole = f"V{8 * sets.shape[-1]}"
    for plane, new in zip(sets.view(whole), values.view(whole), strict=True):
        plane.put(rows, new)


def tiles(sets: Sets, n_rows: int) -> Iterator[slice]:
    """Slices of so many rows like those of `sets`, each small enough for the cache."""
    return batches(n_rows, row_bytes(sets), _TILE_BYTES)


def row_bytes(sets: Sets) -> int:
    return int(8 * sets.shape[0] * sets.shape[-1])


def batches(n_items: int, item_bytes: int, limit: int) -> Iterator[slice]:
    """Slices of about equal length, each of one item or about `limit` bytes at most."""
    n_batches = min(n_items, -(-n_items * item_bytes // limit))
    return (
        slice(n_items * batch // n_batches, n_items * (batch + 1) // n_batches)
        for batch in range(n_batches)
    )
