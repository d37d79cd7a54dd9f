"""A NEXUS file as a sequence of commands."""

import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from phylosweep.formats.comments import QUOTED, without_comments
from phylosweep.formats.document import Document

# Atomic groups, since `(...)*+` can fail or match wrongly in early releases of Python 3.11.
_EXCLUSION = re.compile(r"(?i);\s*+(exclude(?=\s+\w)|exset(?=\s*\*[^;=]*=\s*\w))")
_COMMAND = re.compile(
    rf"(?i)\s*+(?:#nexus\s*+)?(?P<verb>\w*+)"
    rf"(?P<text>(?>(?:[^;']++|{QUOTED.pattern}|')*))(?P<end>;?)"
)


@dataclass(frozen=True)
class Command:
    verb: str
    """The first word, in lower case."""
    text: str
    """The rest, without comments."""
    line: int
    """Where the verb stands."""
    block_line: int
    """Where the enclosing block begins, or 0 outside any."""

    def line_at(self, position: int) -> int:
        """The line of the file that holds a position in `text`."""
        return self.line + self.text.count("\n", 0, position)


def nexus_commands(document: Document, blocks: Collection[str]) -> Iterator[Command]:
    """The commands in the blocks of these lower-case names, and those outside any block."""
    text = without_comments(document.text)
    line, counted, block_line, wanted = 1, 0, 0, True
    for found in _COMMAND.finditer(text):
        line += text.count("\n", counted, found.start("verb"))
        counted = found.start("verb")
        verb = found["verb"].lower()
        if verb == "begin":
            block_line, wanted = line, found["text"].strip().lower() in blocks
        elif verb in ("end", "endblock"):
            block_line, wanted = 0, True
        elif verb and wanted and found["end"]:
            yield Command(verb, found["text"], line, block_line)
        elif wanted and verb in ("charset", "charpartition", "partition", "set"):
            raise document.error(line, f'"{verb}" has no closing ";". Is the file complete?')
    if block_line and wanted:
        raise document.error(
            block_line, 'this block has no "end;". Is the file complete, and every comment closed?'
        )


def warn_of_exclusions(text: str, document: Document) -> None:
    """`text` is the document's, without comments."""
    if found := _EXCLUSION.search(text):
        logging.getLogger("phylosweep").warning(
            "%s, line %d: %s is not applied. Remove those sites from the alignment instead.",
            document.source,
            text.count("\n", 0, found.start(1)) + 1,
            found[1].lower(),
        )
