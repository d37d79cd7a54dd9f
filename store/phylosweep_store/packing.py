"""The branch lengths of a set of fits as one compressed block, with no loss."""

import zlib
from collections.abc import Sequence

import numpy as np


def pack(branch_lengths: Sequence[bytes]) -> bytes:
    """Models agree on a branch's leading bytes, so those are laid side by side to compress."""
    by_fit = np.array([np.frombuffer(each, np.uint8) for each in branch_lengths], np.uint8)
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    return compressor.compress(by_fit.T.tobytes()) + compressor.flush()


def unpack(packed: bytes, n_fits: int) -> list[bytes]:
    if not n_fits:
        return []
    by_fit = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, n_fits).T
    return [each.tobytes() for each in by_fit]
