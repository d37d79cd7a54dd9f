"""From a path to bytes, and from bytes to text."""

import gzip
import io
import zlib
from pathlib import Path

from phylosweep_core.errors import PhylosweepError

MAX_DECOMPRESSED_BYTES = 2**30


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        if Path(path).is_dir():
            raise PhylosweepError(f"{path} is a directory. Name a file inside it.") from error
        raise PhylosweepError(f"{path}: {error.strerror}. Check the path.") from error


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), str(path))


def decode(content: bytes, source: str) -> str:
    """The text of a file, gzipped or not, with no byte-order mark and every line ended by LF."""
    from charset_normalizer import from_bytes

    # Sequences and Newick strings are no language, and the library's test for natural text rejects
    # some of them. An empty sample turns the test off, so the first encoding that fits is taken.
    match = from_bytes(
        _decompressed(content, source),
        cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise PhylosweepError(
            f"{source} is not a text file. Unpack it, or save it as plain text in UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decompressed(content: bytes, source: str) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            while unpacked.tell() <= MAX_DECOMPRESSED_BYTES and (chunk := stream.read(2**20)):
                unpacked.write(chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise PhylosweepError(
            f"{source}: the gzip data are damaged or cut short. Copy or compress the file again."
        ) from error
    if unpacked.tell() > MAX_DECOMPRESSED_BYTES:
        raise PhylosweepError(
            f"{source} unpacks to more than the limit of {MAX_DECOMPRESSED_BYTES / 2**30:g} GiB. "
            "Split it into smaller files."
        )
    return unpacked.getvalue()
