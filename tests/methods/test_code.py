"""What of a file counts as one function's own."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.methods.code import _read, on_disk
from phylosweep.methods.running import run
from phylosweep_core.errors import PhylosweepError

FILE = '''"""Mine."""
from __future__ import annotations
import math, json
from dataclasses import dataclass

SCALE, UNUSED = 2, 0
OTHER = 5
TABLE = {}
TABLE["a"] = 10

def register(function):
    TABLE["b"] = function
    return function

@register
def unnamed():
    return 100

@dataclass
class Box:
    size: int = SCALE

def helper(x):
    return math.floor(x) * Box().size

def f(x):
    """Says nothing."""
    other = 1  # A local variable.
    return helper(x) + TABLE["a"] + other

def other():
    return json.dumps(OTHER)

if __name__ == "__main__":
    raise SystemExit(other())
'''


def code(source, name="f"):
    return _read(source, "mine.py", name)[0]


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Says nothing", "Says more", False),
        ("# A local variable.", "\n", False),
        ("json.dumps(OTHER)", "OTHER", False),
        ("OTHER = 5", "OTHER = 6", False),
        ("math, json", "math, json, os", False),
        ("SystemExit(other())", "SystemExit(1)", False),
        ("= 2, 0", "= 3, 0", True),
        ("floor", "ceil", True),
        ('"a"] = 10', '"a"] = 11', True),
        ("def f(x)", "def f(x=1)", True),
    ],
)
def test_only_what_a_function_uses_is_hashed(old, new, counts):
    assert FILE.count(old) == 1
    assert (code(FILE.replace(old, new)).digest != code(FILE).digest) == counts


def test_the_excerpt_runs_with_functions_that_a_decorator_registers():
    assert run(code(FILE), {"x": 3.5}) == 17
    source = FILE + "\n@register\ndef g():\n    return len(TABLE)\n"
    assert "unnamed" in code(source, "g").needed


@given(st.lists(st.sets(st.integers(0, 7)), min_size=2, max_size=8), st.data())
def test_the_hash_moves_exactly_when_the_value_does(calls, data):
    def source(edited):
        return "".join(
            f"C{at} = {1 + (at == edited)}\ndef f{at}():\n    return C{at}"
            + "".join(f" + f{each}()" for each in sorted(its) if at < each < len(calls))
            + "\n"
            for at, its in enumerate(calls)
        )

    before, after = source(None), source(data.draw(st.integers(0, len(calls) - 1)))
    whole = {}
    exec(after, whole)
    assert run(code(after, "f0"), {}) == whole["f0"]()
    has_moved = run(code(before, "f0"), {}) != whole["f0"]()
    assert (code(before, "f0").digest != code(after, "f0").digest) == has_moved


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("def f(): pass", "mine.py", "names no function"),
        ("def fast(): pass", "mine.py:fats", 'Did you mean "fast"'),
        ("\ndef f(:", "mine.py:f", "mine.py, line 2: this is not valid Python"),
        ("def f(**all): pass", "mine.py:f", "by name"),
        ("def f():\n import beside", "mine.py:f", 'imports "beside" from its own folder'),
        ("", "absent.py:f", "absent.py"),
    ],
)
def test_a_bad_file_is_refused_without_being_run(folder, source, text, message):
    Path("mine.py").write_text(source)
    Path("beside.py").write_text("")
    with pytest.raises(PhylosweepError, match=message):
        on_disk(text, folder)
