"""The bracketed comments and quoted names of NEXUS."""

import re

_MARKS = re.compile(r"[\[\]']")
# A quote opens only at the start of a word: O'Brien has none.
QUOTED = re.compile(r"(?<![\w.])'(?:[^'\n]|'')*'")


def unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("''", "'")
    return word


def without_comments(text: str) -> str:
    """The text less its comments, which may nest. Line numbers and quoted names are kept."""
    kept = []
    depth = start = position = 0
    while mark := _MARKS.search(text, position):
        position = mark.end()
        if mark[0] == "[":
            if not depth:
                kept.append(text[start : mark.start()])
                start = position
            depth += 1
        elif mark[0] == "]" and depth:
            depth -= 1
            if not depth:
                kept.append("\n" * text.count("\n", start, position))
                start = position
        elif not depth and (quoted := QUOTED.match(text, mark.start())):
            position = quoted.end()
    return "".join(kept) + ("" if depth else text[start:])
