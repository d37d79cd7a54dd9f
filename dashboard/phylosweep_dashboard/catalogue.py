"""The pages, and the kinds of analysis that each one shows."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Page:
    title: str
    kinds: tuple[str, ...]

    @property
    def script(self) -> Path:
        return Path(__file__).with_name("pages") / f"{self.title.lower()}.py"


AGREEMENT = Page("Agreement", ("select",))
BIAS = Page("Bias", ("compare", "fit"))
PAGES = (AGREEMENT, BIAS)
