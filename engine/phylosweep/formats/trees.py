"""Newick and NEXUS trees."""

import math
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from phylosweep.formats.comments import QUOTED, without_comments
from phylosweep.formats.document import Document
from phylosweep.formats.files import read_text
from phylosweep_core.errors import PhylosweepError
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
    document = Document(source, text)
    trees = _dendropy_trees(document)
    if not trees:
        raise document.error(None, _NO_TREE)
    if len(trees) > 1:
        raise document.error(None, f"there are {len(trees)} trees. Put one in a file of its own.")
    nodes = list(trees[0].postorder_node_iter())
    tips = [node for node in nodes if node.is_leaf()]
    taxa = tuple(tip.taxon.label if tip.taxon else tip.label or "" for tip in tips)
    _check_taxa(taxa, document)
    if any(not math.isfinite(node.edge.length or 0) for node in nodes):
        raise document.error(None, "a branch length is not finite. Correct or remove it.")
    return _tree(taxa, tips + [node for node in nodes if len(node.child_nodes()) > 1])


def _dendropy_trees(document: Document) -> list[Any]:
    import dendropy
    from dendropy.utility.error import DataParseError

    is_nexus = bool(re.match(r"(?i)\s*#nexus", document.text))
    # What is left has no punctuation but the tree's own.
    bare = QUOTED.sub("name", without_comments(document.text)).rstrip()
    _check_punctuation(bare, document, is_nexus)
    # Without a list of the taxa, a tip called 1 is a name and not the first taxon.
    has_numbers = is_nexus and re.search(r"(?i);\s*(translate|taxlabels)\s", bare)
    ending = "" if is_nexus or bare.endswith(";") else ";"
    try:
        with _room_to_recurse():
            return list(
                dendropy.TreeList.get(
                    data=document.text + ending,
                    schema="nexus" if is_nexus else "newick",
                    taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
                    case_sensitive_taxon_labels=True,
                    preserve_underscores=True,
                    extract_comment_metadata=False,
                    suppress_leaf_node_taxa=not has_numbers,
                )
            )
    except DataParseError as error:
        raise _explained(error.message, error.line_num, document) from error
    except (AttributeError, TypeError, ValueError) as error:
        # DendroPy lets these escape from some NEXUS files that end early.
        raise document.error(
            document.last_line, "the tree cannot be read. Is the file complete?"
        ) from error


def _explained(message: str, line: int | None, document: Document) -> PhylosweepError:
    """DendroPy's message, without its advice to programmers."""
    if "Duplicate taxon labels: " in message:
        return _repeated(message.rpartition("Duplicate taxon labels: ")[2], line, document)
    return document.error(
        line,
        f"the tree cannot be read ({message.splitlines()[0][:150]}). Check the punctuation, and "
        "put names that hold spaces or punctuation in single quotes.",
    )


def _repeated(name: str, line: int | None, document: Document) -> PhylosweepError:
    text = without_comments(document.text)
    tip = rf"[(,]\s*({re.escape(name)}|{re.escape(quoted(name))})\s*(?=[:,)])"
    if places := [found.start(1) for found in re.finditer(tip, text)][1:]:
        line = text.count("\n", 0, places[0]) + 1
    return document.error(
        line, f'more than one tip is named "{name}". Rename or remove all but one.'
    )


def _check_punctuation(bare: str, document: Document, is_nexus: bool) -> None:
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
    if depths[-1] and not is_nexus:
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


def _check_taxa(taxa: tuple[str, ...], document: Document) -> None:
    if "" in taxa:
        raise document.error(
            None, f'tip {taxa.index("") + 1} has no name. Name it, or remove a stray ",".'
        )
    name, count = Counter(taxa).most_common(1)[0]
    if count > 1:
        raise _repeated(name, None, document)
    if len(taxa) < 2:
        raise document.error(None, f'"{name}" is the only tip. A tree needs at least two.')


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
