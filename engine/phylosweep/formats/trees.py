"""Newick and NEXUS trees."""

import math
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from phylosweep.formats.comments import QUOTED, without_comments
from phylosweep.formats.document import Document
from phylosweep.formats.files import read_text
from phylosweep.formats.nexus_trees import nexus_trees
from phylosweep.formats.rows import check_size
from phylosweep_core.trees.newick import quoted
from phylosweep_core.trees.tree import Tree

MAX_DEPTH = 20_000
"""The most parentheses that may be open at once."""

_NO_TREE = "there is no tree. Expected Newick, or a NEXUS TREES block."
_RECURSION_LOCK = threading.Lock()


def read_tree(path: str | Path) -> Tree:
    """The one tree in a file. See `parse_tree`."""
    return parse_tree(read_text(path), str(path))


def parse_tree(text: str, source: str) -> Tree:
    """The one tree in Newick or NEXUS text, rooted as written, with tips in the order written.

    Nodes with one child are suppressed and labels of inner nodes are dropped. A missing length is
    NaN, and a negative one is kept. `source` names the file in messages.
    """
    document, names = Document(source, text), dict[str, str]()
    if re.match(r"(?i)\s*#nexus", text):
        document, names = nexus_trees(document)
    trees = _dendropy_trees(document)
    if not trees:
        raise document.error(None, _NO_TREE)
    if len(trees) > 1:
        raise document.error(None, f"there are {len(trees)} trees. Put one in a file of its own.")
    nodes = list(trees[0].postorder_node_iter())
    tips = [node for node in nodes if node.is_leaf()]
    labels = [tip.label or "" for tip in tips]
    taxa = tuple(names.get(label, label) for label in labels)
    _check_taxa(taxa, labels, document)
    if any(not math.isfinite(node.edge.length or 0) for node in nodes):
        raise document.error(None, "a branch length is not finite. Correct or remove it.")
    return _tree(taxa, tips + [node for node in nodes if len(node.child_nodes()) > 1])


def _dendropy_trees(document: Document) -> list[Any]:
    import dendropy
    from dendropy.utility.error import DataParseError

    # What is left has no punctuation but the tree's own.
    bare = QUOTED.sub("name", without_comments(document.text)).rstrip()
    check_size(bare.partition(";")[0].count(",") + 1, 0, document)
    _check_punctuation(bare, document)
    try:
        with _room_to_recurse():
            return list(
                dendropy.TreeList.get(
                    data=document.text + ("" if bare.endswith(";") else ";"),
                    schema="newick",
                    preserve_underscores=True,
                    extract_comment_metadata=False,
                    suppress_leaf_node_taxa=True,
                )
            )
    except DataParseError as error:
        raise document.error(
            error.line_num,
            f"the tree cannot be read ({error.message.splitlines()[0][:150]}). Check the "
            "punctuation, and put names that hold spaces or punctuation in single quotes.",
        ) from error


def _check_punctuation(bare: str, document: Document) -> None:
    marks = re.findall(r"[()]", bare)
    depths = [0, *accumulate(1 if mark == "(" else -1 for mark in marks)]
    if not marks:
        raise document.error(None, _NO_TREE)
    if max(depths) > MAX_DEPTH:
        raise document.error(
            None,
            f"the tree nests {max(depths):,} levels deep, and the limit is {MAX_DEPTH:,}. "
            "Root it nearer to its middle.",
        )
    if depths[-1]:
        raise document.error(
            document.last_line,
            f'there are {marks.count("(")} "(" but {marks.count(")")} ")". Is the tree complete?',
        )
    # DendroPy would drop this tip without a word.
    if stray := re.search(r",\s*\)", bare):
        line = bare.count("\n", 0, stray.start()) + 1
        raise document.error(line, 'a tip has no name. Name it, or remove a stray ",".')


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """DendroPy recurses once a level. The limit belongs to the process, so threads take turns."""
    with _RECURSION_LOCK:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + MAX_DEPTH)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _check_taxa(taxa: tuple[str, ...], labels: list[str], document: Document) -> None:
    """`labels` are the tips as the tree writes them."""
    seen = set()
    for tip, name in enumerate(taxa):
        if not name:
            raise document.error(
                None, f'tip {tip + 1} has no name. Name it, or remove a stray ",".'
            )
        if name in seen:
            raise document.error(
                _last_line_with(labels[tip], document),
                f'more than one tip is named "{name}". Rename or remove all but one.',
            )
        seen.add(name)
    if len(taxa) < 2:
        raise document.error(None, f'"{taxa[0]}" is the only tip. A tree needs at least two.')


def _last_line_with(label: str, document: Document) -> int | None:
    text = without_comments(document.text)
    tip = rf"[(,]\s*({re.escape(label)}|{re.escape(quoted(label))})\s*(?=[:,)])"
    places = [found.start(1) for found in re.finditer(tip, text)]
    return text.count("\n", 0, places[-1]) + 1 if places else None


def _tree(taxa: tuple[str, ...], nodes: list[Any]) -> Tree:
    """Join the nodes to keep, which are in `Tree`'s order, across those between them."""
    numbers = {node: number for number, node in enumerate(nodes)}
    parents, lengths = [], []
    for node in nodes[:-1]:
        path = [node]
        while path[-1].parent_node not in numbers:
            path.append(path[-1].parent_node)
        parents.append(numbers[path[-1].parent_node])
        lengths.append(sum(math.nan if n.edge.length is None else n.edge.length for n in path))
    return Tree(taxa, np.array(parents, dtype=np.intp), np.array(lengths, dtype=float))
