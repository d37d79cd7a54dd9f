"""Names in different loci that are probably one taxon spelled in two ways.

Names one edit apart become equal once a letter is deleted from either or both. So each name is
filed under its deletions, and only those that share a file are compared.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, takewhile
from typing import Literal, NamedTuple

_MIN_WORD, _MIN_LETTERS = 4, 6
"""In a shorter word or name one letter is a label, as in Sample_A, and not a slip."""

_WORD = re.compile(r"\d+|[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

Difference = Literal["case", "punctuation", "spelling"]


class NearMatch(NamedTuple):
    name: str
    """The one in fewer loci, or else the later."""
    loci: list[int]
    other: str
    other_loci: list[int]
    difference: Difference


def near_matches(taxa_of_loci: Iterable[Sequence[str]]) -> list[NearMatch]:
    """The pairs that differ in case, in punctuation or by one edit, and never share a locus.

    Accents and leading zeros count as punctuation. An edit adds, drops or changes a letter, or
    swaps two neighbours. Names with different numbers never match.
    """
    loci: defaultdict[str, list[int]] = defaultdict(list)
    for locus, taxa in enumerate(taxa_of_loci):
        for name in taxa:
            loci[name].append(locus)
    words = {name: _words(name) for name in loci}
    alike: defaultdict[int, list[str]] = defaultdict(list)
    for name, its_words in words.items():
        numbers = tuple(filter(str.isdecimal, its_words))
        # Hashes keep the index small for long names, and a collision only adds a comparison.
        for key in {hash((numbers, each)) for each in _deletions(its_words)}:
            alike[key].append(name)
    matches = []
    for pair in {pair for names in alike.values() for pair in combinations(names, 2)}:
        name, other = sorted(pair, key=lambda each: (len(loci[each]), -loci[each][0]))
        difference = _difference(name, other, "".join(words[name]), "".join(words[other]))
        if difference and set(loci[name]).isdisjoint(loci[other]):
            matches.append(NearMatch(name, loci[name], other, loci[other], difference))
    return sorted(matches)


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name)
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return [word.lstrip("0") or "0" for word in _WORD.findall(_HUMP.sub(" ", plain).casefold())]


def _deletions(words: list[str]) -> Iterator[str]:
    """The joined words, whole and less each letter that could be a slip."""
    joined, start = "".join(words), 0
    if joined:
        yield joined
    if sum(map(str.isalpha, joined)) < _MIN_LETTERS:
        return
    for word in words:
        if len(word) >= _MIN_WORD and word.isalpha():
            yield from (joined[:at] + joined[at + 1 :] for at in range(start, start + len(word)))
        start += len(word)


def _difference(name: str, other: str, plain: str, other_plain: str) -> Difference | None:
    if plain == other_plain:
        return "case" if name.casefold() == other.casefold() else "punctuation"
    shared = sum(takewhile(bool, map(str.__eq__, plain, other_plain)))
    a, b = plain[shared:], other_plain[shared:]
    is_swap = a[:2] == b[1::-1] and a[2:] == b[2:]
    return "spelling" if is_swap or a[1:] in (b, b[1:]) or a == b[1:] else None
