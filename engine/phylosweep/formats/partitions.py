"""Reading a partition file in whichever format its content shows."""

import re
from pathlib import Path

from phylosweep.formats.document import Document
from phylosweep.formats.files import read_text
from phylosweep.formats.partition_scheme import Block, PartitionScheme
from phylosweep.formats.raxml_partitions import raxml_scheme

__all__ = ["Block", "PartitionScheme", "parse_partitions", "read_partitions"]

# Charsets are often kept without the header, ready to paste below an alignment.
_NEXUS = re.compile(r"(?im)^[ \t]*(?:#nexus\b|begin\s+\w+\s*;|charset\s+[^\s=,])")


def read_partitions(path: str | Path) -> PartitionScheme:
    """The blocks in a file. See `parse_partitions`."""
    return parse_partitions(read_text(path), str(path))


def parse_partitions(text: str, source: str) -> PartitionScheme:
    """The blocks in a RAxML, RAxML-NG or NEXUS file. `source` names the file in messages.

    The checks that need the alignment are made by `PartitionScheme.site_blocks`.
    """
    from phylosweep.formats.nexus_partitions import nexus_scheme  # Slow to import.

    document = Document(source, text)
    scheme = nexus_scheme(document) if _NEXUS.search(text) else raxml_scheme(document)
    _check_blocks(scheme.blocks, document)
    return scheme


def _check_blocks(blocks: tuple[Block, ...], document: Document) -> None:
    if not blocks:
        raise document.error(
            None,
            'there are no blocks. Write lines like "DNA, gene1 = 1-504", or in NEXUS '
            '"charset gene1 = 1-504;" within a sets, assumptions or mrbayes block.',
        )
    first_lines: dict[str, int] = {}
    for block in blocks:
        if not block.ranges:
            raise document.error(
                block.line, f'block "{block.name}" is empty. Give it sites, or remove it.'
            )
        if block.name in first_lines:
            raise document.repeated_name(block.name, block.line, first_lines[block.name])
        first_lines[block.name] = block.line
