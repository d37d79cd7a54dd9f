"""Check a TOML table against a dataclass of settings, with messages in the user's terms."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from phylosweep_core.errors import PhylosweepError, suggestion

T = TypeVar("T")


def validated(settings: type[T], table: Mapping[str, Any]) -> T:
    # As JSON, strict checking takes a list for a tuple and 1 for 1.0, but never "1" or true.
    try:
        text = json.dumps(table, default=str, allow_nan=False)
    except ValueError:
        raise PhylosweepError("inf and nan are not allowed. Give a finite number.") from None
    try:
        kind: type = settings
        checked: T = _adapter(kind).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        raise PhylosweepError(_explained(settings, error.errors())) from None
    return checked


def setting_names(settings: Any) -> list[str]:
    return [each.name for each in fields(settings)]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Lead the message of any error with the place where it arose."""
    try:
        yield
    except PhylosweepError as error:
        raise PhylosweepError(f"{place}: {error}") from None


@cache
def _adapter(settings: type) -> TypeAdapter[Any]:
    return TypeAdapter(settings)


def _explained(settings: type, errors: list[ErrorDetails]) -> str:
    # A mistyped key also makes the intended one missing, and is the better clue.
    error = min(errors, key=lambda each: each["type"] != "unexpected_keyword_argument")
    key, last = str(error["loc"][0]), str(error["loc"][-1])
    if error["type"] == "unexpected_keyword_argument":
        owner = settings if len(error["loc"]) == 1 else _inner_settings(settings, key)
        return f'"{last}" is not a setting. {suggestion(last, setting_names(owner))}'
    if error["type"] == "missing":
        return f'"{last}" is missing. Give it a value.'
    found = f"{key} has the value {json.dumps(error['input'], ensure_ascii=False)[:80]}"
    if error["type"] == "literal_error":
        choices = _quoted_words(error["ctx"]["expected"])
        return f"{found}. {suggestion(str(error['input']), choices)}"
    wishes = dict.fromkeys(each["msg"] for each in errors if each["loc"][0] == key)
    wish = " or ".join(wishes).replace(" or Input should be", " or").replace("valid ", "")
    for pydantic_word, toml_word in (("Input", "It"), ("Tuple", "It"), ("object", "table")):
        wish = wish.replace(pydantic_word, toml_word)
    return f"{found}. {wish.replace(' after validation', '').replace('a integer', 'an integer')}."


def _inner_settings(settings: type, key: str) -> Any:
    annotation = next(each.type for each in fields(settings) if each.name == key)
    return next(filter(is_dataclass, get_args(annotation)))


def _quoted_words(text: str) -> Iterable[str]:
    return text.split("'")[1::2]
