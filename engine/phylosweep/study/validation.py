"""Check a TOML table against a dataclass of settings, with messages in the user's terms."""

import json
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from phylosweep.keys import plain
from phylosweep_core.errors import PhylosweepError, suggestion

T = TypeVar("T")

_OTHER_NAMES = {"alpha": "shape", "gamma": "shape", "length": "sites", "tips": "taxa"}
"""Words of other programs, whose nearest spelling here would be the wrong setting."""


def toml_table(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise PhylosweepError("lists or tables are nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs straight quotes, and numbers a leading digit."
        if "\\" in text:
            hint += " Write paths with / or in 'single quotes'."
        if "\xa0" in text:
            hint += " The file has no-break spaces, as text pasted from a page may. Retype them."
        raise PhylosweepError(f"this is not valid TOML: {error}. {hint}") from None


def validated(settings: type[T], table: Mapping[str, Any]) -> T:
    # As JSON, strict checking takes a list for a tuple and 1 for 1.0, but never "1" or true.
    try:
        text = json.dumps(table, default=plain, allow_nan=False)
    except ValueError:
        raise PhylosweepError("inf and nan are not allowed. Give a finite number.") from None
    try:
        kind: type = settings
        checked: T = _adapter(kind).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        raise PhylosweepError(_explained(settings, table, error.errors())) from None
    return checked


def advice(name: str, known: Collection[str]) -> str:
    """What to write for a name that is not among the `known` settings."""
    if name in ("name", "description", "seed", "replicates", "time_limit"):
        return "It belongs at the top of the file, above every [table]."
    return suggestion(_OTHER_NAMES[name] if _OTHER_NAMES.get(name) in known else name, known)


def setting_names(settings: Any) -> list[str]:
    return [each.name for each in fields(settings)]


@cache
def _adapter(settings: type) -> TypeAdapter[Any]:
    return TypeAdapter(settings)


def _explained(settings: type, table: Mapping[str, Any], errors: list[ErrorDetails]) -> str:
    # A mistyped key also makes the intended one missing, and is the better clue. Of the errors for
    # each type that a value may have, the deepest is for the type that the user meant.
    error = max(errors, key=lambda e: (e["type"] == "unexpected_keyword_argument", len(e["loc"])))
    path, last = _path(table, error), str(error["loc"][-1])
    if error["type"] == "unexpected_keyword_argument":
        owner = settings if len(path) == 1 else _inner_settings(settings, path[0])
        return f'"{".".join(path)}" is not a setting. {advice(last, setting_names(owner))}'
    if error["type"] == "missing":
        return f'"{last}" is missing. Give it a value.'
    found = f"{'.'.join(path)} has the value {json.dumps(error['input'], ensure_ascii=False)[:80]}"
    if error["type"] == "literal_error":
        choices = _quoted_words(error["ctx"]["expected"])
        return f"{found}. {suggestion(str(error['input']), choices)}"
    alike = [e for e in errors if _path(table, e) == path and len(e["loc"]) == len(error["loc"])]
    wish = " or ".join(dict.fromkeys(each["msg"] for each in alike))
    for pydantic_words, ours in _WORDING.items():
        wish = wish.replace(pydantic_words, ours)
    hints = {list: " To vary a setting, list it under [factors].", bool: " Text needs quotes."}
    hint = hints.get(type(error["input"]), "") if error["type"].endswith("_type") else ""
    return f"{found}. {wish}.{hint}"


_WORDING = {
    " or Input should be": " or",
    "Input": "It",
    "Tuple": "It",
    "Dictionary": "It",
    "a valid array": "a list",
    "a valid integer": "an integer",
    "an object": "a table",
    "valid ": "",
    " after validation": "",
}


def _path(table: Any, error: ErrorDetails) -> list[str]:
    """The user's own keys on the way to an error, without pydantic's names for types."""
    path = []
    for step in error["loc"]:
        if isinstance(table, Mapping) and step in table:
            path.append(str(step))
            table = table[step]
        elif isinstance(table, list) and isinstance(step, int):
            table = table[step]
    return path


def _inner_settings(settings: type, key: str) -> Any:
    annotation = next(each.type for each in fields(settings) if each.name == key)
    waiting = [annotation]
    while not is_dataclass(waiting[-1]):
        waiting += get_args(waiting.pop())
    return waiting[-1]


def _quoted_words(text: str) -> Iterable[str]:
    return text.split("'")[1::2]
