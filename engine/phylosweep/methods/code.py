"""What a name such as "file.py:function" refers to. Reading it runs nothing."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phylosweep_core.errors import PhylosweepError


class OwnError(PhylosweepError):
    """A user's function raised, or returned what it may not."""


@dataclass(frozen=True)
class Code:
    file: str
    name: str
    digest: str
    parameters: Mapping[str, bool]
    """Whether each has a default."""
    needed: str = field(repr=False)
    """The text that `digest` is the hash of."""
    source: str | None = field(default=None, repr=False)
    """The whole file, which travels with each task. None if the function may not be run."""
    neighbours: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The user's other modules and data files that travel with it, by relative path."""
    acting_imports: frozenset[str] = frozenset()
    """The neighbours that are imported even if the function names nothing of theirs."""

    def __str__(self) -> str:
        return f"{self.file}:{self.name}"

    @property
    def description(self) -> dict[str, Any]:
        """What a store keeps, as a record and to tell whether a file still has this function."""
        return {"digest": self.digest, "parameters": self.parameters, "needed": self.needed}

    @property
    def refusal(self) -> str:
        return f"{self} was not run. Name a file that has it unchanged, with --trust."


Finder = Callable[[str, Path], Code]
"""From a function's name and the folder that it is relative to."""


def names_function(text: str) -> bool:
    return re.fullmatch(r"[^(].*\.py(:[^:/\\]*)?", text.lstrip(), re.DOTALL) is not None


def on_disk(text: str, folder: Path) -> Code:
    from phylosweep.formats.files import in_folder
    from phylosweep.methods.reading import halves, read_code

    file, name = halves(text)
    return read_code(in_folder(folder, file), file, name)
