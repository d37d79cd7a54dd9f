"""Each format as other programs write it, for the readers to be tested against."""

from collections.abc import Callable
from statistics import mode
from typing import NamedTuple

from hypothesis import strategies as st

Rows = dict[str, str]

_WORD = "ACGTab12_.|/-+=:#>;,'\"()[]{}é鼠"
MAX_WORD = 14
WORDS = st.text(_WORD, min_size=1, max_size=MAX_WORD)
PHRASES = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)


def pieces(sequence, width):
    return [sequence[at : at + width] for at in range(0, len(sequence), width)]


def blocks(rows, width):
    """Each block's pairs of a name and some sites."""
    columns = zip(*(pieces(each, width) for each in rows.values()), strict=True)
    return [list(zip(rows, column, strict=True)) for column in columns]


def quoted(name):
    return "'" + name.replace("'", "''") + "'"


def fasta(rows, width):
    return "".join(f">{n}\n" + "\n".join(pieces(s, width)) + "\n" for n, s in rows.items())


def header(rows):
    return f" {len(rows)} {mode(map(len, rows.values()))}\n"


def sequential(label):
    return lambda rows, width: (
        header(rows)
        + "".join(label(n) + "\n".join(pieces(s, width)) + "\n" for n, s in rows.items())
    )


def interleaved(label):
    def write(rows, width):
        first, *later = blocks(rows, width)
        texts = ["".join(f"{label(n)}{' '.join(pieces(s, 10))}\n" for n, s in first)]
        texts += ["".join(f"  {s}\n" for _, s in block) for block in later]
        return header(rows) + "\n".join(texts)

    return write


def clustal(rows, width):
    texts = (
        "".join(f"{n:<20}{s}\n" for n, s in block) + " " * 20 + "*\n\n"
        for block in blocks(rows, width)
    )
    return "CLUSTAL W (1.83) multiple sequence alignment\n\n\n" + "".join(texts)


def nexus(rows, format, matrix):
    n_taxa, n_sites = header(rows).split()
    return (
        f"#NEXUS\n[a note]\nBEGIN DATA;\n DIMENSIONS NTAX={n_taxa} NCHAR={n_sites};\n"
        f" FORMAT GAP=- MISSING=?{format};\nMATRIX\n{matrix};\nEND;\n"
    )


def sequential_nexus(rows, width):
    lines = (f"{quoted(n)} " + "\n".join(pieces(s, width)) + "\n" for n, s in rows.items())
    return nexus(rows, "", "".join(lines))


def interleaved_nexus(rows, width):
    texts = ("".join(f"{quoted(n)} {s}\n" for n, s in block) for block in blocks(rows, width))
    return nexus(rows, " INTERLEAVE", "[next]\n".join(texts))


class Format(NamedTuple):
    write: Callable[[Rows, int], str]
    """From the rows, and the sites on a line."""
    names: st.SearchStrategy[str]
    declares_size: bool = True


_TEN = PHRASES.map(lambda name: name[:10].strip())
FORMATS = {
    "fasta": Format(fasta, PHRASES, declares_size=False),
    "clustal": Format(clustal, WORDS, declares_size=False),
    "relaxed sequential": Format(sequential("{} ".format), WORDS),
    "relaxed interleaved": Format(interleaved("{} ".format), WORDS),
    "strict sequential": Format(sequential("{:<10}".format), _TEN),
    "strict interleaved": Format(interleaved("{:<10}".format), _TEN),
    "paml": Format(sequential("{}\n".format), PHRASES),
    "paml with two spaces": Format(sequential("{}  ".format), PHRASES),
    "nexus": Format(sequential_nexus, PHRASES),
    "interleaved nexus": Format(interleaved_nexus, PHRASES),
}
