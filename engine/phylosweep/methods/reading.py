"""From a Python file to the `Code` of one of its functions. Nothing is run."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType

from phylosweep.formats.files import decode, read_bytes, read_text
from phylosweep.keys import content_key
from phylosweep.methods.code import Code
from phylosweep.methods.data_files import files_beside, files_elsewhere
from phylosweep.methods.excerpts import excerpt, plain_text, unused_imports, whole
from phylosweep.methods.neighbours import imported, own_modules
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_store.records import checksum

MAX_NEIGHBOUR_BYTES = 2**24


def halves(text: str) -> tuple[str, str]:
    file, _, name = text.rpartition(":")
    if not file.endswith(".py") or not name:
        raise PhylosweepError(f'"{text}" names no function. Write it as "file.py:function".')
    return file, name


def read_code(path: Path, file: str, name: str) -> Code:
    """`file` is how the study and messages refer to the `path`."""
    source, folder = read_text(path), path.absolute().parent
    module = parsed(source, file)
    functions = functions_of(module)
    if name not in functions:
        hint = suggestion(name, functions) if functions else "It has none."
        raise PhylosweepError(f'{file} has no "def {name}" at its top level. {hint}')
    acting = frozenset(_acting_imports(whole(module), folder))
    part = excerpt(module, name, acting)
    neighbours, texts = _neighbours(part, folder, file)
    needed = "\n\n".join([plain_text(part), *(f"# {x}\n{texts[x]}" for x in sorted(texts))])
    digest = content_key(needed, name)[:16]
    parameters = _parameters(functions[name], file)
    return Code(file, name, digest, parameters, needed, source, neighbours, acting)


@lru_cache(maxsize=32)
def compiled(source: str, file: str, name: str, acting: frozenset[str]) -> CodeType:
    return compile(excerpt(parsed(source, file), name, acting), file, "exec", dont_inherit=True)


def parsed(source: str, file: str) -> ast.Module:
    try:
        compile(source, file, "exec", dont_inherit=True)  # The parser alone misses some errors.
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f", line {error.lineno}" if getattr(error, "lineno", None) else ""  # type: ignore[union-attr]
        problem = getattr(error, "msg", error)
        raise PhylosweepError(f"{file}{line}: this is not valid Python: {problem}.") from None


def functions_of(module: ast.Module) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}


def _parameters(function: ast.FunctionDef, file: str) -> dict[str, bool]:
    given = function.args
    if given.posonlyargs or given.vararg or given.kwarg:
        raise PhylosweepError(
            f"{file}:{function.name} is given its arguments by name. Remove the /, *args or "
            "**kwargs."
        )
    n_required = len(given.args) - len(given.defaults)
    parameters = {each.arg: at >= n_required for at, each in enumerate(given.args)}
    for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        parameters[each.arg] = default is not None
    return parameters


def _acting_imports(module: ast.Module, folder: Path) -> Iterator[str]:
    """The user's modules that may change others of the user's, or are there only for an effect."""
    unused = {*unused_imports(module)}
    for name in {*imported(module)}:
        files = own_modules(name, folder).values()
        others = (x for each in files for x in imported(parsed(read_text(each), str(each))))
        if files and (
            name in unused or len(files) > 1 or any(own_modules(x, folder) for x in others)
        ):
            yield name


def _neighbours(
    part: ast.Module, folder: Path, file: str
) -> tuple[dict[str, bytes], dict[str, str]]:
    """By path: the content of each that travels, and what is hashed of those and of others."""
    contents, texts, seen = dict[str, bytes](), dict[str, str](), set[str]()

    def take(name: str, path: Path) -> bytes:
        contents[name] = read_bytes(path)
        if sum(map(len, contents.values())) > MAX_NEIGHBOUR_BYTES:
            raise PhylosweepError(
                f"With {path}, the modules and files that {file} needs pass the limit of "
                f"{MAX_NEIGHBOUR_BYTES >> 20} MiB. Install them on every worker."
            )
        return contents[name]

    waiting = [(part, Path(), folder)]
    while waiting:
        module, place, its_folder = waiting.pop()
        for name, path in files_beside(module, its_folder).items():
            name = (place / name).as_posix()
            texts.setdefault(name, f"# {checksum(take(name, path))}")
        for path in files_elsewhere(module):
            with suppress(OSError), path.open("rb") as stream:
                texts[str(path)] = f"# {hashlib.file_digest(stream, 'sha256').hexdigest()}"
        for package in sorted({*imported(module)} - seen):
            seen.add(package)
            for name, path in own_modules(package, folder).items():
                other = whole(parsed(decode(take(name, path), str(path)), str(path)))
                texts[name] = plain_text(other)
                waiting.append((other, Path(name).parent, path.parent))
    return contents, texts
