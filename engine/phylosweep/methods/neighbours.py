"""The user's own modules that a function needs, found without running anything."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def own_modules(name: str, folder: Path) -> dict[str, Path]:
    """The files of a top-level module or package, by relative path, unless it is installed.

    As for a script, its `folder` is searched first and then Python's path.
    """
    sys.path_importer_cache.pop(str(folder), None)  # Its listing may be older than the module.
    spec = PathFinder.find_spec(name, [str(folder)])
    if not (spec and spec.loader):  # A folder without __init__.py comes last.
        other = (
            getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        )
        spec = other if other and (other.origin or not spec) else spec
    files: dict[str, Path] = {}
    for place in own_places(spec):
        if place.is_dir():
            files |= {f"{name}/{x.relative_to(place).as_posix()}": x for x in place.rglob("*.py")}
        else:
            files[f"{name}.py"] = place
    return files


def own_places(spec: ModuleSpec | None) -> list[Path]:
    """A top-level module's file or its folders, unless it is installed or has compiled parts."""
    if spec is None or spec.name.partition("_")[0] == "phylosweep":
        return []
    file = [spec.origin] if spec.origin and spec.has_location else []
    return [*filter(_is_own, map(Path, spec.submodule_search_locations or file))]


def imported(module: ast.AST) -> Iterator[str]:
    """The top-level package of each absolute import, at any depth."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _is_own(place: Path) -> bool:
    if _PACKAGE_FOLDERS & {*place.parts} or place.is_relative_to(sysconfig.get_path("stdlib")):
        return False
    if any(place.parent.glob("*.dist-info")):  # As left by pip install --target.
        return False
    if not place.is_dir():
        return place.suffix == ".py"
    return not any(any(place.rglob(f"*{each}")) for each in EXTENSION_SUFFIXES)
