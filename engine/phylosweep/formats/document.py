"""A file's text, and errors that point into it."""

from dataclasses import dataclass
from functools import cached_property

from phylosweep_core.errors import PhylosweepError


@dataclass(frozen=True)
class Document:
    """`source` is the name that messages give the file."""

    source: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def last_line(self) -> int:
        """The last that is not blank."""
        return self.line_at(len(self.text.rstrip()))

    def error(self, line: int | None, message: str) -> PhylosweepError:
        place = f"{self.source}, line {line}" if line else self.source
        return PhylosweepError(f"{place}: {message}")

    def repeated_name(self, name: str, line: int, first_line: int) -> PhylosweepError:
        return self.error(
            line,
            f'the name "{name}" was already used on line {first_line}. '
            "Rename or remove one of the two.",
        )

    def line_at(self, position: int) -> int:
        """The line that holds a position in the text."""
        return self.text.count("\n", 0, position) + 1
