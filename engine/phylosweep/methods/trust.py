"""A store's functions are run only from files that the user names, never from the store."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from phylosweep.formats.files import read_text
from phylosweep.methods.code import Code, Finder
from phylosweep.methods.reading import functions_of, halves, parsed, read_code
from phylosweep_core.errors import PhylosweepError


class Trusted:
    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._functions = {each: functions_of(parsed(read_text(each), str(each))) for each in files}
        self._refusals: set[str] = set()

    def finder(self, descriptions: Mapping[str, Mapping[str, Any]]) -> Finder:
        return lambda text, _: self._find(text, descriptions.get(text))

    def refused_in(self, reason: str) -> str | None:
        """The part of a reason which says that none of the files has a function, if any does."""
        return min((each for each in self._refusals if each in reason), default=None)

    def _find(self, text: str, stored: Mapping[str, Any] | None) -> Code:
        if stored is None:
            raise PhylosweepError(f"The store has no record of {text}. Run its study again.")
        file, name = halves(text)
        for path, functions in self._functions.items():
            if (
                name in functions
                and (code := read_code(path, file, name)).digest == stored["digest"]
            ):
                return code
        withheld = Code(file, name, stored["digest"], stored["parameters"], stored["needed"])
        self._refusals.add(withheld.refusal)
        return withheld
