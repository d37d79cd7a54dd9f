"""The text of a NEXUS MATRIX, without comments, as rows."""

import re

from phylosweep.formats.rows import Row, packed
from phylosweep_core.alignments.alphabet import Alphabet

_QUOTED = r"'((?:[^'\n]|'')*)'"
_LINE = re.compile(rf"\s*(?:{_QUOTED}|(\S+))(.*)")
_SET = re.compile(r"[{(][^{}()]*[})]")
_WORD = re.compile(rf"{_QUOTED}|((?:{_SET.pattern}|[^\s{{(]+|\S)+)")


def matrix_lines(matrix: str, first_line: int, alphabet: Alphabet) -> list[Row]:
    """Each line, taken as a name and some sites."""
    return [
        Row(_name(found), _sites(found[3], alphabet), number)
        for number, line in enumerate(matrix.split("\n"), first_line)
        if (found := _LINE.match(line))
    ]


def unwrapped(lines: list[Row], n_sites: int, alphabet: Alphabet) -> list[Row]:
    """Whole rows, where a line goes on with the row before it if that brings it nearer its size."""
    groups: list[tuple[Row, list[str]]] = []
    missing = 0
    for line in lines:
        sites = _sites(line.name + line.sequence, alphabet)
        if len(sites) < 2 * missing:
            groups[-1][1].append(sites)
            missing -= len(sites)
        else:
            groups.append((line, [line.sequence]))
            missing = n_sites - len(line.sequence)
    return [Row(first.name, "".join(pieces), first.line) for first, pieces in groups]


def rows_sharing_lines(matrix: str, line: int, n_sites: int, alphabet: Alphabet) -> list[Row]:
    """Rows that end only by reaching their size. The first that does not is the last."""
    rows, position = [], 0
    words = _WORD.finditer(matrix)
    for name in words:
        line += matrix.count("\n", position, name.start())
        position, sequence = name.start(), ""
        while len(sequence) < n_sites and (word := next(words, None)):
            sequence += _sites(word[0], alphabet)
        rows.append(Row(_name(name), sequence, line))
        if len(sequence) != n_sites:
            break
    return rows


def _name(found: re.Match[str]) -> str:
    return found[2] or found[1].replace("''", "'")


def _sites(text: str, alphabet: Alphabet) -> str:
    """One character for each site."""
    text = packed(text)
    if "{" in text or "(" in text:
        return _SET.sub(lambda found: _set_symbol(found[0], alphabet), text)
    return text


def _set_symbol(members: str, alphabet: Alphabet) -> str:
    """The narrowest symbol that allows every member of a set such as {AG}."""
    allowed: set[str] = set()
    for member in members[1:-1].replace(",", "").upper() or members:
        symbol = alphabet.synonyms.get(member, member)
        if symbol not in alphabet.symbols:
            return symbol  # The check of characters will name it.
        allowed.update(alphabet.ambiguities.get(symbol, symbol))
    meanings = {each: each for each in alphabet.states} | dict(alphabet.ambiguities)
    return next((symbol for symbol, states in meanings.items() if allowed <= set(states)), "?")
