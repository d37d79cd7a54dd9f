"""Which files the user means, and which of them are not alignments at all."""

import glob
import gzip
import logging
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from phylosweep.formats.alignments import SUFFIXES, format_of
from phylosweep.formats.files import decode, read_text
from phylosweep_core.errors import PhylosweepError, quoted_list

_N_FIRST_BYTES = 2**16
_NEXUS_DATA = re.compile(r"(?i)begin\s+(?:data|characters)\b")
_NEXUS_OTHER = re.compile(r"(?i)begin\s+(?:trees|sets|assumptions|mrbayes)\b")

log = logging.getLogger("phylosweep")


def alignment_files(patterns: Iterable[str], folder: Path) -> list[Path]:
    """Each file once. Among several, a README, tree or partition file is left out with a note."""
    found = (path for pattern in patterns for path in _matches(pattern, folder))
    paths = list({os.path.abspath(path): path for path in found}.values())  # noqa: PTH100
    if not paths:
        raise PhylosweepError("No files are listed. Name at least one alignment.")
    others = _not_alignments(paths) if len(paths) > 1 else []
    names = quoted_list(each.name for each in others)
    if len(others) == len(paths):
        raise PhylosweepError(f"None of these is an alignment: {names}. Check the path.")
    if others:
        log.warning("Left out, as they are not alignments: %s.", names)
    left_out = set(others)
    return [path for path in paths if path not in left_out]


def _matches(pattern: str, folder: Path) -> list[Path]:
    """A file, every file in a folder, or those that fit a glob; hidden files only by name."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (pathlib raises on "~odd.fasta")
    path = folder / pattern
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        pattern = glob.escape(pattern) + "/*"
    elif os.path.isfile(path):  # noqa: PTH113
        return [path]
    elif os.path.exists(path):  # noqa: PTH110
        raise PhylosweepError(f"{path} is a pipe or a device. Save the alignment to a file first.")
    found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    if files := [folder / each for each in found if _is_file(folder / each)]:
        return files
    raise PhylosweepError(f"{path}: no such file, or no file in that folder. Check the path.")


def _is_file(path: Path) -> bool:
    """A link to a file that has gone counts, so that the locus fails and does not just vanish."""
    return path.is_file() or not path.exists()


def _not_alignments(paths: Sequence[Path]) -> list[Path]:
    """A file that is named like an alignment, or like those beside it, is a damaged locus."""
    formats = {path: format_of(_start(path)) for path in paths}
    known = {
        path
        for path in paths
        if path.name.casefold().startswith("readme")
        or (formats[path] == "nexus" and _is_nexus_without_data(path))
    }
    suffixes = SUFFIXES | {_suffix(path) for path in paths if formats[path] and path not in known}
    return [path for path in paths if path in known or _suffix(path) not in suffixes]


def _suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix[1:]


def _start(path: Path) -> str:
    """A folder may hold a large file of any kind. Nothing, if it is not readable text."""
    try:
        with path.open("rb") as stream:
            is_packed = stream.peek().startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=stream) if is_packed else stream).read(_N_FIRST_BYTES)
        return decode(content, str(path))
    except (OSError, EOFError, zlib.error, PhylosweepError):
        return ""


def _is_nexus_without_data(path: Path) -> bool:
    try:
        text = read_text(path)
    except PhylosweepError:
        return False
    return not _NEXUS_DATA.search(text) and bool(_NEXUS_OTHER.search(text))
