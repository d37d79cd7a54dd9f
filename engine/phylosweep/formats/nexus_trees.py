"""The TREES block of a NEXUS file. DendroPy's own reader never returns from some damaged ones."""

import re

from phylosweep.formats.comments import QUOTED, unquoted
from phylosweep.formats.document import Document
from phylosweep.formats.nexus_commands import Command, nexus_commands

_WORD = re.compile(rf"{QUOTED.pattern}|[^\s,]+|,")
_TREE_NAME = re.compile(rf"(?>(?:{QUOTED.pattern}|[^=(])*)=")


def nexus_trees(document: Document) -> tuple[Document, dict[str, str]]:
    """The trees as Newick, each on its line of the file, and the names that labels stand for."""
    parts, names, line = [], {}, 1
    for command in nexus_commands(document, ("taxa", "trees")):
        if command.verb == "taxlabels":
            taxa = [unquoted(word) for word in _WORD.findall(command.text)]
            names = {str(n): name for n, name in enumerate(taxa, 1)} | {name: name for name in taxa}
        elif command.verb == "translate":
            names |= _translations(command, document)
        elif command.verb in ("tree", "utree") and (head := _TREE_NAME.match(command.text)):
            parts += ["\n" * (command.line_at(head.end()) - line), command.text[head.end() :], ";"]
            line = command.line_at(len(command.text))
    return Document(document.source, "".join(parts)), names


def _translations(command: Command, document: Document) -> dict[str, str]:
    names: dict[str, str] = {}
    words = list(_WORD.finditer(command.text))
    for at in range(0, len(words), 3):
        label, *rest = (each[0] for each in words[at : at + 3])
        if [each == "," for each in rest] not in ([False], [False, True]) or label in names:
            raise document.error(
                command.line_at(words[at].start()),
                f'TRANSLATE cannot be read at "{label[:40]}". Give each label once, with one name '
                'and a ",". Put names that hold spaces in single quotes.',
            )
        names[unquoted(label)] = unquoted(rest[0])
    return names
