"""Run a user's function so that its accidents harm nothing else. It does not stop malice."""

import linecache
import os
import pickle
import sys
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from phylosweep.methods.code import Code, OwnError
from phylosweep.methods.neighbours import own_places
from phylosweep.methods.reading import compiled

_MOST_CHARACTERS = 8000


def run(code: Code, arguments: Mapping[str, Any]) -> Any:
    """On copies of the arguments, in fresh modules and an empty folder, printing to stderr."""
    if code.source is None:
        raise OwnError(code.refusal)
    copies = pickle.loads(pickle.dumps(arguments))
    # A dataclass looks its module up by name.
    module = sys.modules["phylosweep_own"] = ModuleType("phylosweep_own")
    with _folder() as home, _at_home(code, Path(home)), _folder() as empty:
        module.__file__ = str(Path(home) / Path(code.file).name)
        try:
            with chdir(empty), _own_streams():
                exec(compiled(code.source, code.file, code.name, code.acting_imports), vars(module))
                result = getattr(module, code.name)(**copies)
                return list(result) if isinstance(result, Iterator) else result
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            text = _traced(code, code.source, error)
            raise OwnError(text.replace(home + os.sep, "")) from None


def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(ignore_cleanup_errors=True)


@contextmanager
def _at_home(code: Code, home: Path) -> Iterator[None]:
    """Its neighbours are imported from the copies that were hashed, and then forgotten."""
    for name, content in code.neighbours.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
        (home / name).chmod(0o700)  # It may be a program.
    own = {Path(Path(name).parts[0]).stem for name in code.neighbours if name.endswith(".py")}
    hidden, path = _forget(own), sys.path.copy()
    before = {*sys.modules}
    sys.path.insert(0, str(home))
    try:
        yield
    finally:
        new = {name: sys.modules[name] for name in sys.modules.keys() - before - own}
        strays = {
            name: places[0]
            for name, module in new.items()
            if "." not in name and (places := own_places(getattr(module, "__spec__", None)))
        }
        _forget(own | strays.keys())
        sys.modules.update(hidden)
        sys.path[:] = path
        for each in [x for x in sys.path_importer_cache if x.startswith(str(home))]:
            del sys.path_importer_cache[each]
    if strays:
        raise OwnError(
            f"{code} loaded {min(strays.values())}, whose edits would go unnoticed. Use an import "
            f"statement, and put it beside {code.file} or on PYTHONPATH."
        )


def _forget(packages: Collection[str]) -> dict[str, ModuleType]:
    names = [*sys.modules] if packages else []
    return {name: sys.modules.pop(name) for name in names if name.partition(".")[0] in packages}


def _traced(code: Code, source: str, error: BaseException) -> str:
    """The first line stands alone, and the traceback starts in the user's file."""
    linecache.cache[code.file] = (len(source), None, source.splitlines(True), code.file)
    assert error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    del linecache.cache[code.file]
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]}\n...\n{text[-_MOST_CHARACTERS // 2 :]}"
    return f"{code} raised {type(error).__name__}.\n{text.rstrip()}"


@contextmanager
def _own_streams() -> Iterator[None]:
    """Our input and output may carry tasks or CSV, and programs that it starts inherit both."""
    sys.stdout.flush()
    kept = {number: os.dup(number) for number in (0, 1)}
    try:
        with open(os.devnull) as nothing, redirect_stdout(sys.stderr):  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
            os.dup2(2, 1)
            yield
    finally:
        for number, copy in kept.items():
            os.dup2(copy, number)
            os.close(copy)
