"""NEXUS charsets, and the partitions of PAUP*, IQ-TREE and MrBayes that choose among them."""

import re
from dataclasses import dataclass, replace

from phylosweep.formats.comments import QUOTED, unquoted, without_comments
from phylosweep.formats.document import Document
from phylosweep.formats.nexus_commands import Command, nexus_commands, warn_of_exclusions
from phylosweep.formats.partition_models import DATA_TYPES, block_model, looks_like_model
from phylosweep.formats.partition_scheme import Block, PartitionScheme
from phylosweep.formats.site_ranges import RANGE, SiteRange, site_range
from phylosweep_core.errors import suggestion

_NAME = rf"""{QUOTED.pattern}|"[^"\n]*"|[^\s,=()]+"""
_HEAD = re.compile(
    rf"\s*+(?P<star>\*?)\s*+(?P<name>{_NAME})\s*+(?P<options>(?>(?:\([^()]*\)\s*)*))="
)
_ITEM = re.compile(rf"{RANGE.pattern}|{_NAME}|[^\s,]")
_DATA_TYPE = re.compile(rf"(?i)\s*(?:{'|'.join(sorted(DATA_TYPES))})\s*,")
_PART = re.compile(rf"(?=[^\s,])(?>(?:{QUOTED.pattern}|\{{[^{{}}]*\}}|[^,])+)")
_LABEL = re.compile(rf"({QUOTED.pattern}\s*|[^:']*):")
# IQ-TREE writes a block's fitted rate after its charset.
_RATE = re.compile(r"\{[^{}]*\}\s*$")
_CHOICE = re.compile(rf"(?i)\bpartition\s*=\s*({_NAME})")

_Charsets = dict[str, Block]
"""By `_key` of the name."""


@dataclass(frozen=True)
class _Definition:
    """A command of the form `verb * name = body`."""

    command: Command
    name: str
    starred: bool
    start: int
    """Where the body starts in the command's text."""


@dataclass(frozen=True)
class _Part:
    """One of the comma-separated entries of a partition."""

    label: str
    sites: str
    line: int


def nexus_scheme(document: Document) -> PartitionScheme:
    """The blocks of the chosen partition, or every charset if the file defines no partition."""
    commands = list(nexus_commands(document, ("sets", "assumptions", "mrbayes")))
    charsets = _charsets(commands, document)
    partitions = [
        _definition(command, document)
        for command in commands
        if command.verb in ("charpartition", "partition")
    ]
    warn_of_exclusions(without_comments(document.text), document)
    chosen = _chosen(partitions, commands, document)
    if chosen is None:
        return PartitionScheme(document.source, tuple(charsets.values()), "nexus")
    blocks = _partition_blocks(chosen, charsets, document)
    return PartitionScheme(document.source, blocks, "nexus", chosen.name)


def _key(name: str) -> str:
    """NEXUS ignores case in names, and reads an underscore as a space."""
    return name.casefold().replace("_", " ")


def _definition(command: Command, document: Document) -> _Definition:
    head = _HEAD.match(command.text)
    if not head or not (name := unquoted(head["name"])):
        raise document.error(
            command.line,
            f'expected "{command.verb} name = ...;". Quote a name that holds spaces.',
        )
    if re.search(r"(?i)\bvector\b", head["options"]):
        raise document.error(
            command.line, f'"{name}" is in vector format. Write it as ranges, such as 1-504\\3.'
        )
    return _Definition(command, name, bool(head["star"]), head.end())


def _charsets(commands: list[Command], document: Document) -> _Charsets:
    charsets: _Charsets = {}
    block_lines: dict[str, int] = {}
    for command in commands:
        if command.verb != "charset":
            continue
        definition = _definition(command, document)
        name, key, body = definition.name, _key(definition.name), command.text[definition.start :]
        if data_type := _DATA_TYPE.match(body):
            body = body[data_type.end() :]
        ranges = _ranges(body, name, command.line, charsets, document)
        earlier = charsets.setdefault(key, Block(name, None, command.line, ranges))
        # A file meant for several programs repeats its charsets in each program's block.
        if earlier.ranges != ranges or block_lines.get(key) == command.block_line:
            raise document.repeated_name(name, command.line, earlier.line)
        block_lines[key] = command.block_line
    return charsets


def _ranges(
    text: str, name: str, line: int, charsets: _Charsets, document: Document
) -> tuple[SiteRange, ...]:
    ranges: list[SiteRange] = []
    for item in _ITEM.finditer(text):
        word = unquoted(item[0])
        if item["first"]:
            ranges.append(site_range(item, name, line, document))
        elif _key(word) in charsets:
            ranges.extend(charsets[_key(word)].ranges)
        elif _key(word) == "all":
            ranges.append(SiteRange(1, None))
        else:
            raise document.error(
                line,
                f'block "{name}" has "{word[:40]}", which is neither a range of sites nor an '
                f"earlier charset. {_remedy(word, charsets)}",
            )
    # Without this, charsets that name one another could double in size with every line.
    return tuple(dict.fromkeys(ranges))


def _remedy(word: str, charsets: _Charsets) -> str:
    if word.lower() in ("charset", "charpartition", "partition", "end"):
        return 'Is a ";" missing before it?'
    if ":" in word:
        return 'Is a "," missing? If it names an alignment, join the alignments into one file.'
    if charsets and not re.fullmatch(r"[\W\d]+", word):
        return suggestion(word, [charset.name for charset in charsets.values()])
    return "Write ranges like 7, 10-99 or 1-504\\3."


def _chosen(
    partitions: list[_Definition], commands: list[Command], document: Document
) -> _Definition | None:
    """The partition that is set last, or else starred last, or else the only one."""
    names = ", ".join(f'"{each.name}"' for each in partitions)
    for command in reversed(commands):
        if command.verb == "set" and (choice := _CHOICE.search(command.text)):
            name = unquoted(choice[1])
            own = [each for each in partitions if each.command.verb == "partition"]
            # MrBayes numbers partitions too, and its first is a built-in one.
            known = {str(number): each for number, each in enumerate(own, 2)}
            known |= {_key(each.name): each for each in partitions}
            if _key(name) not in known:
                raise document.error(
                    command.line,
                    f'the file defines no partition "{name}". '
                    + (f"Choose among {names}." if names else "Define it, or remove this line."),
                )
            return known[_key(name)]
    if starred := [each for each in partitions if each.starred]:
        return starred[-1]
    if len(partitions) > 1:
        raise document.error(
            partitions[1].command.line,
            f"there are several partitions: {names}. Choose one with "
            '"charpartition * name = ..." or "set partition = name;", or remove the others.',
        )
    return partitions[0] if partitions else None


def _partition_blocks(
    partition: _Definition, charsets: _Charsets, document: Document
) -> tuple[Block, ...]:
    parts = _parts(partition, document)
    # One model makes every label a model, so that a misspelt one is not taken for a name.
    has_models = any(_has_model(part) for part in parts)
    blocks = []
    for number, part in enumerate(parts, 1):
        label = unquoted(part.label)
        name, model = ("", block_model(label)) if has_models else (label, None)
        if charset := charsets.get(_key(unquoted(part.sites))):
            blocks.append(replace(charset, name=name or charset.name, model=model))
        else:
            name = name or f"{partition.name}_{number}"
            ranges = _ranges(part.sites, name, part.line, charsets, document)
            blocks.append(Block(name, model, part.line, ranges))
    return tuple(blocks)


def _has_model(part: _Part) -> bool:
    """Whether the label is a model, as in IQ-TREE, and not a name, as in PAUP*."""
    if not part.label or part.label[0] in "'\"" or _key(part.label) == _key(part.sites):
        return False
    return looks_like_model(part.label)


def _parts(partition: _Definition, document: Document) -> list[_Part]:
    command, start = partition.command, partition.start
    declared = None
    if command.verb == "partition" and (
        size := re.match(r"\s*([0-9]{1,9})\s*:", command.text[start:])
    ):
        declared, start = int(size[1]), start + size.end()
    parts = []
    for found in _PART.finditer(command.text, start):
        label = _LABEL.match(found[0])
        sites = _RATE.sub("", found[0][label.end() if label else 0 :]).strip()
        parts.append(
            _Part(label[1].strip() if label else "", sites, command.line_at(found.start()))
        )
    if not parts or declared not in (None, len(parts)):
        raise document.error(
            command.line,
            f'the partition "{partition.name}" lists {len(parts)} blocks'
            + (f" but declares {declared}. Correct one." if parts else ". Add some, or remove it."),
        )
    return parts
