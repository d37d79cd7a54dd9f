"""Names that every program, shell and file system takes as they are."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import PurePath

from phylosweep.formats.alignments import SUFFIXES

_LONGEST = 80
"""MrBayes stops at 99 characters, and a name may yet gain a number."""
_EXTENSIONS = re.compile(rf"(?i)(\.(gz|paml|{'|'.join(SUFFIXES - {'aa', 'nuc'})}))+$")
"""Those two stay, to tell a gene's protein from its DNA."""
_NEXUS_WORDS = ("all", "end", "endblock", "matrix", "default")


def taxon_names(taxa: Iterable[str]) -> dict[str, str]:
    """A plain name for each of the taxa. One that is plain already stays."""
    return _distinct(taxa, lambda name: _plain(name, r"[^\w.-]+", "t"), ())


def locus_names(loci: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """For each locus, a name that serves both for its files and for its block of sites."""

    def spell(name: str) -> str:
        return _plain(_EXTENSIONS.sub("", PurePath(name).name), r"\W+", "locus")

    return _distinct(loci, spell, taken)


def _plain(name: str, unsafe: str, prefix: str) -> str:
    """NEXUS would read a leading digit as a taxon's or a site's number."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = re.sub(unsafe, "_", ascii_name)[:_LONGEST]
    return word if word[:1].isalpha() else f"{prefix}_{word}"[:_LONGEST]


def _distinct(
    names: Iterable[str], spell: Callable[[str], str], taken: Iterable[str]
) -> dict[str, str]:
    """Whatever their letter case, which NEXUS and some file systems ignore."""
    wanted = {name: spell(name) for name in names}
    used, given = {*_NEXUS_WORDS, *taken}, {}
    numbers = {word: count(1) for word in wanted.values()}
    for name in sorted(wanted, key=lambda each: (wanted[each] != each, each)):
        words = (wanted[name] + (f"_{n}" if n > 1 else "") for n in numbers[wanted[name]])
        given[name] = next(word for word in words if word.lower() not in used)
        used.add(given[name].lower())
    return given
