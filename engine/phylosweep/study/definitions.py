"""A condition's settings as they were given, with the files that they name, for the store."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from phylosweep.formats.files import in_folder, read_text
from phylosweep.methods.code import Finder, names_function, on_disk
from phylosweep.sources.dataset import Source
from phylosweep.sources.simulation import TREE_KINDS

_NAMING_FILES = ("tree", "partitions", "matrices")
_NAMING_FUNCTIONS = ("tree", "criteria", "method", "simulator")
_KEYWORDS = {*TREE_KINDS, "bionj", "nj", "ml", "true"}


class Definer:
    """Reads each file once, however many conditions name it."""

    def __init__(self, folder: Path, seed: int, find: Finder = on_disk) -> None:
        self._folder, self._seed, self._find = folder, seed, find
        self._texts: dict[str, str | None] = {}

    def __call__(
        self, data: Mapping[str, Any], source: Source, analyses: Mapping[str, Mapping[str, Any]]
    ) -> dict[str, Any]:
        """Each analysis has its `kind`. Alignments are left out, since the store has them."""
        files, functions = {}, {}

        def note(path: str) -> str:
            if path not in self._texts:
                file = in_folder(self._folder, path)
                is_file = path not in _KEYWORDS and os.path.isfile(file)  # noqa: PTH113
                self._texts[path] = read_text(file) if is_file else None
            if self._texts[path] is not None:
                files[path] = self._texts[path]
            return path

        def describe(text: str) -> str:
            if names_function(text):
                functions[text] = self._find(text, self._folder).description
            return text

        with_paths(data, note, ("tree", "matrices"))  # Its partitions may be the matrix itself.
        with_paths([*analyses.values()], note)
        with_paths([data, *analyses.values()], describe, _NAMING_FUNCTIONS)
        return {
            "seed": self._seed,
            "data": data,
            "traits": [source.alphabet, source.is_simulated, source.n_blocks],
            "analyses": [[name, table] for name, table in analyses.items()],
            "files": files,
            "functions": functions,
        }


def with_paths(
    value: Any,
    change: Callable[[str], str],
    naming: Collection[str] = _NAMING_FILES,
    may_be_path: bool = False,
) -> Any:
    """A copy of some settings in which each text under one of the `naming` ones is changed."""
    if isinstance(value, Mapping):
        return {
            name: each
            if name in ("options", "label")
            else with_paths(each, change, naming, may_be_path or name in naming)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [with_paths(each, change, naming, may_be_path) for each in value]
    return change(value) if may_be_path and isinstance(value, str) else value
