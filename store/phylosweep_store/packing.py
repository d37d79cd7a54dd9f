"""The branch lengths of a set of fits as one compressed block, with no loss."""

import zlib
from collections.abc import Sequence

import numpy as np

_PADDING = 0xFFFFFFFF
"""As a float32 it is a NaN, and so no branch's length."""


def pack(branch_lengths: Sequence[bytes]) -> bytes:
    """Models agree on a branch's leading bytes, so those are laid side by side to compress."""
    size = max(map(len, branch_lengths), default=0)
    padded = b"".join(each.ljust(size, b"\xff") for each in branch_lengths)
    by_fit = np.frombuffer(padded, np.uint8).reshape(len(branch_lengths), size)
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    return compressor.compress(by_fit.T.tobytes()) + compressor.flush()


def unpack(packed: bytes, n_fits: int) -> list[bytes]:
    if not n_fits:
        return []
    by_fit = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, n_fits).T
    words = np.ascontiguousarray(by_fit).view(np.uint32)
    return [each[each != _PADDING].tobytes() for each in words]
