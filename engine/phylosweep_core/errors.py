"""The error that users are meant to read, and the phrases that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class PhylosweepError(Exception):
    """Bad input or an impossible request. The message names the thing, the value and the remedy."""


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Lead the message of any error with the place where it arose."""
    try:
        yield
    except PhylosweepError as error:
        raise PhylosweepError(f"{place}: {error}" if place else str(error)) from None


def quoted_list(names: Iterable[str], limit: int = 8) -> str:
    """The names in quotes, cut short after `limit`."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def suggestion(value: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a mistyped value, or else lists the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(value.casefold(), by_folded, n=1)
    if nearest:
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"The choices are {quoted_list(by_folded.values(), limit=30)}."
