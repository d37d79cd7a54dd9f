"""From a path to bytes, and from bytes to text."""

import gzip
import io
import os
import zlib
from pathlib import Path

from phylosweep.memory import require_memory
from phylosweep_core.errors import PhylosweepError

MAX_BYTES = 2**30
"""Of a file, and of what it unpacks to."""

_COPIES, _BYTES_PER_LINE = 8, 200
"""What a reader holds at its peak: copies of the text, and objects for each line."""


def in_folder(folder: Path, path: str | os.PathLike[str]) -> Path:
    """A path as a study file or a call gives it, which may start with ~."""
    return folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on "~odd.nwk")


def read_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            _check_size(os.fstat(stream.fileno()).st_size, str(path))
            return _bounded(stream, str(path))
    except OSError as error:
        if Path(path).is_dir():
            raise PhylosweepError(f"{path} is a directory. Name a file inside it.") from error
        raise PhylosweepError(f"{path}: {error.strerror}. Check the path.") from error


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), str(path))


def decode(content: bytes, source: str) -> str:
    """The text of a file, gzipped or not, with no byte-order mark and every line ended by LF."""
    content = _decompressed(content, source)
    _check_size(len(content), source, content.count(b"\n") or content.count(b"\r"))
    text = content.decode("ascii") if content.isascii() else _accented(content)
    if text is None or "\0" in text:
        raise PhylosweepError(
            f"{source} is not a text file. Unpack it, or save it as plain text in UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _accented(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Sequences and Newick strings are no language, and the library's test for natural text rejects
    # some of them. An empty sample turns the test off, so the first encoding that fits is taken.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else str(match)


def _decompressed(content: bytes, source: str) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            return _bounded(stream, source)
    except (OSError, EOFError, zlib.error) as error:
        raise PhylosweepError(
            f"{source}: the gzip data are damaged or cut short. Copy or compress the file again."
        ) from error


def _bounded(stream: io.BufferedIOBase, source: str) -> bytes:
    """All of a stream whose length is not known beforehand."""
    chunks, n_bytes = [], 0
    while chunk := stream.read(2**22):
        chunks.append(chunk)
        n_bytes += len(chunk)
        _check_size(n_bytes, source)
    return b"".join(chunks)


def _check_size(n_bytes: int, source: str, n_lines: int = 0) -> None:
    remedy = "Split it into smaller files."
    if n_bytes > MAX_BYTES:
        raise PhylosweepError(
            f"{source} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. {remedy}"
        )
    require_memory(_COPIES * n_bytes + _BYTES_PER_LINE * n_lines, f"Reading {source}", remedy)
