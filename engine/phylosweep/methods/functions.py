"""The one interface of methods: a function is given those inputs that its parameters name."""

import inspect
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from phylosweep.keys import plain
from phylosweep.methods.code import Code, OwnError
from phylosweep_core.errors import PhylosweepError, quoted_list, suggestion

Inputs = Mapping[str, Callable[[], Any]]
"""What is on offer, by name. Only what a function asks for is computed."""

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class BuiltIn:
    name: str
    function: Callable[..., Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those of its own that differ from the defaults."""

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    def __call__(self, inputs: Inputs) -> Any:
        return self.function(**{name: inputs[name]() for name in self.inputs})

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Own:
    code: Code
    inputs: tuple[str, ...]
    options: Options
    seed: int | None
    """That of its random numbers, unless they come from the dataset's own stream."""

    @classmethod
    def of(
        cls,
        code: Code,
        offered: Collection[str],
        options: Options | None,
        seed: int | None,
        taken: Collection[str] = (),
    ) -> Self:
        """It takes those of the `options` that it has. Built-in methods have `taken` some names."""
        if code.name in taken:
            raise PhylosweepError(f"{code} has the name of a built-in method. Rename it.")
        own = {k: v for k, v in (options or {}).items() if k in code.parameters}
        if clash := own.keys() & set(offered):
            raise PhylosweepError(f'"{min(clash)}" is an input, not an option. Rename the option.')
        for name, has_default in code.parameters.items():
            if not (has_default or name in offered or name in own):
                raise PhylosweepError(
                    f'{code} asks for "{name}", which is not an input here and has no value in '
                    f"options. {suggestion(name, offered)}"
                )
        return cls(code, tuple(name for name in code.parameters if name in offered), own, seed)

    @property
    def name(self) -> str:
        return self.code.name

    @property
    def settings(self) -> dict[str, Any]:
        drawn = {"random seed": self.seed} if "rng" in self.inputs and self.seed is not None else {}
        return {"source hash": self.code.digest, **drawn, **dict(sorted(self.options.items()))}

    def __call__(self, inputs: Inputs) -> Any:
        from phylosweep.methods.running import run

        return run(self.code, {name: inputs[name]() for name in self.inputs} | self.options)

    def __str__(self) -> str:
        return str(self.code)


Function = BuiltIn | Own


def function_key(function: Function, **more: Any) -> str:
    """Its name and all that its results depend on, readable enough for a report."""
    settings = {**function.settings, **more}
    return function.name + (json.dumps(settings, sort_keys=True, default=plain) if settings else "")


@contextmanager
def returned_by(function: Function) -> Iterator[None]:
    """Lays an error in checking a result at the function's door."""
    try:
        yield
    except PhylosweepError as error:
        raise OwnError(f"{function} returned a result that cannot be used: {error}") from None


def described(value: object) -> str:
    return "None" if value is None else f"of type {type(value).__name__}"


def require_used(options: Options | None, functions: Iterable[object]) -> None:
    """An option that was ignored would seem to make no difference."""
    known = {name for each in functions if isinstance(each, Own) for name in each.code.parameters}
    if unused := sorted((options or {}).keys() - known):
        hint = suggestion(unused[0], sorted(known)) if known else "Remove options."
        raise PhylosweepError(f"No function of yours takes {quoted_list(unused)}. {hint}")
