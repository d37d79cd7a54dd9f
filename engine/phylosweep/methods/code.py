"""What a name such as "file.py:function" refers to. Reading it runs nothing."""

import ast
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from phylosweep.formats.files import read_text
from phylosweep.keys import content_key
from phylosweep.methods.excerpts import excerpt, imported, plain_text
from phylosweep_core.errors import PhylosweepError, suggestion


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
    file, name = _halves(text)
    code, packages = _read(read_text(folder / file), file, name)
    for package in packages:
        beside = (folder / file).parent / package
        if any(map(os.path.isfile, (f"{beside}.py", f"{beside}/__init__.py"))):
            raise PhylosweepError(
                f'{file} imports "{package}" from its own folder, which workers do not get. Copy '
                f"what it needs into {file}, or move it away and install it on every worker."
            )
    return code


class Trusted:
    """Finds a store's functions. It reads only the files that the user names, never the store's."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._sources = [read_text(each) for each in files]
        self._refusals: set[str] = set()

    def finder(self, descriptions: Mapping[str, Mapping[str, Any]]) -> Finder:
        return lambda text, _: self._find(text, descriptions.get(text))

    def refused_in(self, reason: str) -> str | None:
        """The part of a reason which says that none of the files has a function, if any does."""
        return min((each for each in self._refusals if each in reason), default=None)

    def _find(self, text: str, stored: Mapping[str, Any] | None) -> Code:
        if stored is None:
            raise PhylosweepError(f"The store has no record of {text}. Run its study again.")
        file, name = _halves(text)
        for source in self._sources:
            if name in _functions(_parsed(source, "A trusted file")):
                code, _ = _read(source, file, name)
                if code.digest == stored["digest"]:
                    return code
        withheld = Code(file, name, stored["digest"], stored["parameters"], stored["needed"])
        self._refusals.add(withheld.refusal)
        return withheld


@lru_cache(maxsize=32)
def compiled(source: str, file: str, name: str) -> Any:
    return compile(excerpt(_parsed(source, file), name), file, "exec", dont_inherit=True)


def _halves(text: str) -> tuple[str, str]:
    file, _, name = text.rpartition(":")
    if not file.endswith(".py") or not name:
        raise PhylosweepError(f'"{text}" names no function. Write it as "file.py:function".')
    return file, name


@lru_cache(maxsize=32)
def _read(source: str, file: str, name: str) -> tuple[Code, frozenset[str]]:
    """With the packages that it imports."""
    module = _parsed(source, file)
    functions = _functions(module)
    if name not in functions:
        hint = suggestion(name, functions) if functions else "It has none."
        raise PhylosweepError(f'{file} has no "def {name}" at its top level. {hint}')
    given = functions[name].args
    if given.posonlyargs or given.vararg or given.kwarg:
        raise PhylosweepError(
            f"{file}:{name} is given its arguments by name. Remove the /, *args or **kwargs."
        )
    n_required = len(given.args) - len(given.defaults)
    parameters = {each.arg: at >= n_required for at, each in enumerate(given.args)}
    for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        parameters[each.arg] = default is not None
    part = excerpt(module, name)
    needed = plain_text(part)
    code = Code(file, name, content_key(needed, name)[:16], parameters, needed, source)
    return code, frozenset(imported(part))


def _parsed(source: str, file: str) -> ast.Module:
    try:
        compile(source, file, "exec", dont_inherit=True)  # The parser alone misses some errors.
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        problem = getattr(error, "msg", error)
        raise PhylosweepError(f"{file}{line}: this is not valid Python: {problem}.") from None


def _functions(module: ast.Module) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
