"""The files whose paths a user's code spells out, and which it may therefore read."""

# Unlike Path's methods, those of os.path never raise on a text that is too long to be a path.
# ruff: noqa: PTH111, PTH112, PTH117, PTH202

import ast
import re
from collections.abc import Collection, Iterable
from os.path import expanduser, getsize, isabs, isdir, isfile
from pathlib import Path

_WRITERS = re.compile(r"save\w*|to_csv|basicConfig|FileHandler")


def files_beside(module: ast.Module, folder: Path) -> dict[str, Path]:
    """By relative path. It runs in an empty folder, so it can find them only from `__file__`."""
    if not any(isinstance(x, ast.Name) and x.id == "__file__" for x in ast.walk(module)):
        return {}
    texts = [each.lstrip("/") for each in _texts([module]) if ".." not in each]
    return {x.relative_to(folder).as_posix(): x for x in _files([folder], texts)}


def files_elsewhere(module: ast.Module) -> set[Path]:
    """Those with absolute paths, less any that it plainly writes, such as a log."""
    texts = _texts([module]) - _written(module)
    roots = [Path(path) for each in texts if isabs(path := expanduser(each))]
    roots += [Path.home()] * ("Path.home()" in ast.unparse(module))
    found = _files([*filter(isdir, roots)], [each for each in texts if not isabs(each)])
    # Those under /proc change all the time, and have no size.
    return {each for each in (*found, *filter(isfile, roots)) if getsize(each)}


def _files(roots: Collection[Path], texts: Collection[str]) -> set[Path]:
    """A folder and a name may be apart, as in ROOT / "tables" / "weights.csv"."""
    folders = {*roots, *filter(isdir, (root / each for root in roots for each in texts))}
    return {*filter(isfile, (folder / each for folder in folders for each in texts))}


def _written(module: ast.Module) -> set[str]:
    """The texts that say where something is written, in place or through a variable."""
    nodes, targets = [*ast.walk(module)], list[ast.AST]()
    for call in (each for each in nodes if isinstance(each, ast.Call)):
        name = ast.unparse(call.func).rpartition(".")[2]
        is_opened = name == "open" and any(re.fullmatch("[wax][bt+]*", x) for x in _texts([call]))
        if name in ("write_text", "write_bytes"):
            targets.append(call.func)
        elif is_opened or _WRITERS.fullmatch(name):
            places = [x.value for x in call.keywords if x.arg in ("file", "filename")]
            targets += [*call.args[:1], *places, *[call.func] * is_opened]
    names = {x.id for each in targets for x in ast.walk(each) if isinstance(x, ast.Name)}
    values = [
        each.value
        for each in nodes
        if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) in names
    ]
    return {each for each in _texts([*targets, *values]) if not isdir(expanduser(each))}


def _texts(nodes: Iterable[ast.AST]) -> set[str]:
    constants = (x.value for node in nodes for x in ast.walk(node) if isinstance(x, ast.Constant))
    return {each for each in constants if isinstance(each, str)}
