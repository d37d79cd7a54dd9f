import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.files import decode
from phylosweep.formats.trees import parse_tree
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree
from tests.formats.writers import FORMATS, MAX_WORD, PHRASES, quoted


@st.composite
def saved(draw, text):
    """The bytes that some editor and archiver would make of it."""
    content = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    content = content.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return gzip.compress(content) if draw(st.booleans()) else content


@pytest.mark.parametrize("format", FORMATS)
@given(data=st.data())
def test_alignments(format, data):
    write, names, _ = FORMATS[format]
    taxa = data.draw(st.lists(names, min_size=1, max_size=5, unique=True))
    alphabet, n_sites = data.draw(st.sampled_from([DNA, PROTEIN])), data.draw(st.integers(1, 90))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    rows = {name: "".join(rng.choice(list(alphabet.symbols), n_sites)) for name in taxa}
    spell = data.draw(st.sampled_from([str, str.lower]))
    text = write({n: spell(s) for n, s in rows.items()}, data.draw(st.integers(10, 100)))
    try:
        found = parse_alignment(data.draw(saved(text)), "f", alphabet.name)
    except PhylosweepError as error:
        # PHYLIP does not say where a name ends, and these names are spelled much like sequences.
        assert format.startswith(("relaxed", "strict", "paml"))
        if n_sites > MAX_WORD:
            assert "more than one PHYLIP layout" in str(error) and "relaxed" not in format
    else:
        assert list(zip(found.taxa, found.sequences(), strict=True)) == list(rows.items())


@st.composite
def trees(draw):
    """Rooted or not, with polytomies, and with or without lengths."""
    # DendroPy takes a name that is one of these marks alone for the mark, even in quotes.
    names = PHRASES.filter(lambda name: name not in set("(),:;"))
    taxa = draw(st.lists(names, min_size=2, max_size=8, unique=True))
    tops, parents, node = list(range(len(taxa))), {}, len(taxa)
    while len(tops) > 1:
        tops, n_children = draw(st.permutations(tops)), draw(st.integers(2, len(tops)))
        parents |= dict.fromkeys(tops[:n_children], node)
        tops, node = [*tops[n_children:], node], node + 1
    lengths = np.arange(node - 1) / 8 if draw(st.booleans()) else np.full(node - 1, np.nan)
    return Tree(tuple(taxa), np.array([parents[each] for each in range(node - 1)]), lengths)


def clades(tree):
    below = [frozenset([name]) for name in tree.taxa]
    for children in tree.children[tree.n_taxa :]:
        below.append(frozenset().union(*(below[child] for child in children)))
    return dict(zip(below, map(str, tree.branch_lengths), strict=False))


def translated(tree):
    numbers = tuple(str(tip + 1) for tip in range(tree.n_taxa))
    table = ",\n".join(f"{n} {quoted(name)}" for n, name in zip(numbers, tree.taxa, strict=True))
    text = newick(Tree(numbers, tree.parents, tree.branch_lengths))
    return f"#NEXUS\nbegin trees;\ntranslate\n{table};\ntree t = [&U] {text}\nend;\n"


@pytest.mark.parametrize(
    "write",
    [newick, translated, lambda tree: f"#NEXUS\nbegin trees;\ntree t = {newick(tree)}\nend;\n"],
    ids=["newick", "translated nexus", "nexus"],
)
@given(tree=trees(), data=st.data())
def test_trees(write, tree, data):
    assert clades(parse_tree(decode(data.draw(saved(write(tree))), "f"), "f")) == clades(tree)
