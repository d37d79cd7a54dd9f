"""What of a file counts as one function's own."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.methods.code import OwnError, on_disk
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
    with TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(source)
        return on_disk(f"mine.py:{name}", Path(folder))


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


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
        ("return 100", "return 101", True),
        ("def f(x)", "def f(x=1)", True),
    ],
)
def test_only_what_a_function_uses_is_hashed(old, new, counts):
    assert FILE.count(old) == 1
    assert (code(FILE.replace(old, new)).digest != code(FILE).digest) == counts


def test_the_excerpt_runs():
    assert run(code(FILE), {"x": 3.5}) == 17


@pytest.mark.parametrize(
    "source",
    [
        "def set_up():\n global C\n C = [{}]\nready = set_up()",
        "_ = [C.append(x) for x in [{}]]",
        "alias = C\nalias += [{}]",
        "other = (C := [{}])",
        "import random\nr = random.Random(1)\nfirst = r.randbytes({}0)\nC = r.random()",
        "def add(g):\n C.append(g())\n@add\ndef g():\n return {}",
        "class A:\n def __init_subclass__(c):\n  C.append(c.x)\nclass B(A):\n x = {}",
        "class A:\n C.append({})",
        "def g(x=C.append({})): pass",
        "def g(): return {}\nC = globals().get('g', int)()",
        "def g():\n '{}'\nC = g.__doc__",
        "total = spare = 0\nfor x in [{}]:\n total += x\n C = x\ndel spare",
    ],
)
def test_a_function_sees_what_an_import_would_give_it(source):
    first, second = (f"C = []\n{source.format(x)}\ndef f(): return C" for x in (1, 2))
    for text in (first, second):
        exec(text, whole := {})
        assert run(code(text), {}) == whole["f"]()
    assert code(first).digest != code(second).digest


def test_another_decorated_function_or_class_does_not_count():
    source = """from functools import cache
from dataclasses import dataclass, field
@cache
def f(): return len([])
@cache
def g(): return {0}
@dataclass
class Other(dict):
    x: list = field(default_factory=list)
    def method(self): return f() + {0}
"""
    assert code(source.format(1)).digest == code(source.format(2)).digest


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("from beside import C", {"beside.py": "C = {}"}),
        ("from beside import C", {"beside.py": "from far import C", "far.py": "C = {}"}),
        ("from lib.a import C", {"lib/a.py": "from .b import C", "lib/b.py": "C = {}"}),
        ("from lib import C", {"lib/__init__.py": "C = {}"}),
        ("from elsewhere import C", {"path/elsewhere.py": "C = {}"}),
        ("import b\nfrom a import C", {"a.py": "C = 0", "b.py": "import a\na.C = {}"}),
        ("from statistics import C", {"statistics.py": "C = {}"}),
        (
            "from pathlib import Path\nC = int((Path(__file__).parent / 'in' / 'c').read_text())",
            {"in/c": "{}"},
        ),
        ("import os\nC = int(open(os.path.dirname(__file__) + '/c').read())", {"c": "{}"}),
    ],
)
def test_neighbours_are_hashed_and_travel(folder, monkeypatch, source, files):
    monkeypatch.syspath_prepend(folder / "path")
    codes, modules = [], dict(sys.modules)
    for value in (1, 2):
        save({name: text.format(value) for name, text in files.items()})
        save({"mine.py": f"{source}\ndef f(): return C"})
        sys.path_importer_cache.pop(str(folder / "path"), None)
        codes.append(on_disk("mine.py:f", folder))
    for name in files:
        Path(name).unlink()
    assert [run(each, {}) for each in codes] == [1, 2]
    assert codes[0].digest != codes[1].digest
    assert sys.modules.get("statistics") is modules.get("statistics")


def test_a_module_that_only_another_function_uses_does_not_count(folder):
    digests = set()
    for value in (1, 2):
        save({"a.py": f"C = {value}", "mine.py": "import a\ndef f(): pass\ndef g(): return a.C"})
        digests.add(on_disk("mine.py:f", folder).digest)
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("return open('{}/w.txt').read()", True),
        ("return (Path('{}') / 'w.txt').read_text()", True),
        ("Path('out').write_text(open('{}/w.txt').read())", True),
        ("open('{}/w.txt', 'a').write('called')", False),
        ("log = Path('{}') / 'w.txt'; log.open('a')", False),
        ("logging.basicConfig(filename='{}/w.txt')", False),
    ],
)
def test_a_file_with_an_absolute_path_counts_unless_it_is_written(folder, body, counts):
    digests = set()
    for text in "12":
        save({"w.txt": text})
        digests.add(code(f"def f(): {body.format(folder)}").digest)
    assert len(digests) == 1 + counts


def test_a_module_that_could_not_be_hashed_is_refused_each_time(folder):
    save({"far/hidden.py": ""})
    source = f"import sys\nsys.path.append({str(folder / 'far')!r})\ndef f(): import hidden"
    for _ in range(2):
        with pytest.raises(OwnError, match=r"hidden\.py, whose edits would go unnoticed"):
            run(code(source), {})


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
        ("def f():\n import beside", "mine.py:f", "beside.py, line 1: this is not valid Python"),
        ("", "absent.py:f", "absent.py"),
    ],
)
def test_a_bad_file_is_refused_without_being_run(folder, source, text, message):
    Path("mine.py").write_text(source)
    Path("beside.py").write_text("(")
    with pytest.raises(PhylosweepError, match=message):
        on_disk(text, folder)
