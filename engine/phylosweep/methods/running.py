"""Run a user's function so that its accidents harm nothing else. It does not stop malice."""

import linecache
import os
import pickle
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from phylosweep.methods.code import Code, compiled
from phylosweep_core.errors import PhylosweepError

_MOST_CHARACTERS = 8000


class OwnError(PhylosweepError):
    """A user's function raised, or returned what it may not."""


def run(code: Code, arguments: Mapping[str, Any]) -> Any:
    """On copies of the arguments, in a fresh module and an empty folder, printing to stderr."""
    if code.source is None:
        raise OwnError(code.refusal)
    copies = pickle.loads(pickle.dumps(arguments))
    # A dataclass looks its module up by name.
    module = sys.modules["phylosweep_own"] = ModuleType("phylosweep_own")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder), _own_streams():
        try:
            exec(compiled(code.source, code.file, code.name), vars(module))
            result = getattr(module, code.name)(**copies)
            return list(result) if isinstance(result, Iterator) else result
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise OwnError(_traced(code, code.source, error)) from None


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
