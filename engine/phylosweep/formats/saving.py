"""Files that are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from phylosweep_core.errors import PhylosweepError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What is written takes the file's place only once all of it is on the disk."""
    target = path.resolve()
    draft = target.with_name(f".phylosweep-{os.urandom(8).hex()}")
    try:
        try:
            with draft.open("xb") as stream:
                with suppress(OSError):  # A private file stays private.
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def require_writable(outputs: Iterable[Path], inputs: Mapping[Path, str]) -> None:
    """Fail now, and not after a long run. `inputs` gives what each one is, for the message."""
    taken = {os.path.realpath(path): role for path, role in inputs.items()}
    linked = {_identity(path): role for path, role in inputs.items()}
    for path in outputs:
        # Those of pathlib raise on a name that is too long, or on links that form a loop.
        real, exists = os.path.realpath(path), os.path.exists(path)  # noqa: PTH110
        if role := taken.get(real) or (exists and linked.get(_identity(path))):
            raise PhylosweepError(f"{path} is {role}, and would be lost. Choose another name.")
        if exists and not path.is_file():
            raise PhylosweepError(f"{path} is a folder or a device. Name a file.")
        folder = Path(real).parent
        is_open = os.access(folder, os.W_OK) and (not exists or os.access(real, os.W_OK))
        if not (os.path.isdir(folder) and is_open):  # noqa: PTH112
            raise PhylosweepError(
                f"{path} cannot be written: its folder is missing, or you lack the permission. "
                "Choose another place."
            )
        taken[real] = "the name of another output"


def _identity(path: Path) -> tuple[int, int] | None:
    """What all the hard links to a file share."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


def require_new_folder(path: Path) -> None:
    """An empty one will do."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise PhylosweepError(f'"{path}" exists already. Remove it, or choose another name.')
    except OSError as error:
        raise _unwritable(path, error) from None
    require_writable([] if path.is_dir() else [path], {})


@contextmanager
def filling(folder: Path) -> Iterator[Callable[[str, bytes], None]]:
    """Gives a function that saves a file in a new folder, which appears once it is complete."""
    target = folder.resolve()
    # An empty folder may be the working one, and so must stay.
    home = target if target.is_dir() else target.parent
    draft = home / f".phylosweep-{os.urandom(8).hex()}"

    def save(name: str, content: bytes) -> None:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(content)

    try:
        draft.mkdir()
        yield save
        if home == target:
            for each in list(draft.iterdir()):
                each.rename(target / each.name)
        else:
            draft.rename(target)
    except OSError as error:
        raise _unwritable(folder, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _unwritable(path: Path, error: OSError) -> PhylosweepError:
    return PhylosweepError(f"{path} cannot be written: {error.strerror}. Choose another place.")
