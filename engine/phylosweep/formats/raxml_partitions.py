"""RAxML and RAxML-NG partition files: a line such as `DNA, name = 1-504\\3, 600-700` per block."""

import re

from phylosweep.formats.document import Document
from phylosweep.formats.partition_models import block_model, looks_like_model
from phylosweep.formats.partition_scheme import Block, PartitionScheme
from phylosweep.formats.site_ranges import RANGE, site_range

_LINE = re.compile(
    r"(?:(?P<model>(?>(?:[^,={}]|\{[^{}]*\})*)),)?(?P<name>[^,={}]+)=(?P<sites>[^#]*)(?:#.*)?"
)
_ITEM = re.compile(rf"{RANGE.pattern}|[^\s,]+")


def raxml_scheme(document: Document) -> PartitionScheme:
    blocks = (
        _block(text, number, document)
        for number, line in enumerate(document.lines, 1)
        if (text := line.strip()) and not text.startswith("#")
    )
    return PartitionScheme(document.source, tuple(blocks), "raxml")


def _block(text: str, line: int, document: Document) -> Block:
    found = _LINE.fullmatch(text)
    name = found["name"].strip() if found else ""
    if not (found and name) or (found["model"] is None and _starts_with_model(name)):
        raise document.error(
            line,
            f'"{text[:60]}" is not a block. Write "MODEL, name = sites", as in '
            '"DNA, gene1 = 1-504\\3, 600-700", or give a NEXUS file with charsets.',
        )
    ranges = []
    for item in _ITEM.finditer(found["sites"].rstrip().removesuffix(";")):
        if not item["first"]:
            raise document.error(
                line,
                f'block "{name}" has "{item[0][:40]}" among its sites. '
                "Write ranges like 7, 10-99 or 1-504\\3.",
            )
        ranges.append(site_range(item, name, line, document))
    return Block(name, block_model(found["model"] or ""), line, tuple(ranges))


def _starts_with_model(name: str) -> bool:
    """A model whose comma is missing would otherwise pass as a part of the name."""
    first, *others = re.split(r"[\s;]+", name)
    return bool(others) and looks_like_model(first)
