import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep.formats.trees import MAX_DEPTH, parse_tree, read_tree
from phylosweep_core.errors import PhylosweepError

NEXUS = """#NEXUS
begin taxa; dimensions ntax=3; taxlabels a_1 A_1 'c (d)'; end;
begin trees;
translate 1 a_1, 2 A_1, 3 'c (d)';
tree one = [&R] ((1:1,2:2)[&posterior=0.9]:3,3:4);
end;
"""


@pytest.mark.parametrize(
    "text",
    [
        "((a_1:1,A_1:2):3,'c (d)':4);",
        "[a (note] ( (a_1 : 1e0,\nA_1:2.0)95/100:3[&x={1,2}],'c (d)':4)root:0;\n\n",
        "((((a_1:0.5):0.5,A_1:2):3,(('c (d)':1):1):2):7);",
        "((a_1:1,A_1:2):3,'c (d)':4)",
        NEXUS,
        NEXUS.replace("translate 1 a_1, 2 A_1, 3 'c (d)';", "link taxa;"),
        NEXUS.replace("tree one", "TREE * 'a = (1)' [&lnP=-1]"),
        NEXUS.replace("begin taxa; dimensions ntax=3; taxlabels a_1 A_1 'c (d)'; end;", ""),
    ],
)
def test_every_spelling_gives_the_same_tree(text, tmp_path):
    (tmp_path / "f").write_text(text, encoding="utf-8-sig")
    tree = read_tree(tmp_path / "f")
    assert tree.taxa == ("a_1", "A_1", "c (d)")
    assert tree.parents.tolist() == [3, 3, 4, 4]
    assert tree.branch_lengths.tolist() == [1, 2, 4, 3]


def test_polytomy_with_numbered_tips_and_missing_or_negative_lengths():
    tree = parse_tree("(3,1:-0.1,2:0,4);", "f")
    assert (tree.taxa, tree.parents.tolist()) == (("3", "1", "2", "4"), [4] * 4)
    np.testing.assert_array_equal(tree.branch_lengths, [np.nan, -0.1, 0, np.nan])


@given(st.recursive(st.none(), lambda inner: st.lists(inner, min_size=2, max_size=4)), st.data())
def test_round_trip(shape, data):
    expected = {}
    names = (f"t{i}" for i in range(1000))

    def written(shape):
        parts = [written(child) for child in shape or []]
        tips = frozenset().union(*(tips for _, tips in parts)) or frozenset([next(names)])
        expected[tips] = data.draw(st.floats(-1, 10))
        label = f"({','.join(text for text, _ in parts)})" if parts else min(tips)
        return f"{label}:{expected[tips]!r}", tips

    text, all_tips = written([shape, None])
    del expected[all_tips]
    tree = parse_tree(text + ";", "f")
    clades = [frozenset([name]) for name in tree.taxa]
    for children in tree.children[tree.n_taxa :]:
        clades.append(frozenset().union(*(clades[child] for child in children)))
    assert dict(zip(clades[:-1], tree.branch_lengths, strict=True)) == expected


def test_apostrophes_inside_names_open_no_quote():
    assert parse_tree("(O'Brien,b,(d'x,c));", "f").taxa == ("O'Brien", "b", "d'x", "c")


def ladder(n_taxa):
    return "(" * (n_taxa - 1) + "t0" + "".join(f",t{i})" for i in range(1, n_taxa)) + ";"


def test_deep_ladders():
    limit = sys.getrecursionlimit()
    assert parse_tree(ladder(5000), "f").n_branches == 9998
    assert sys.getrecursionlimit() == limit
    with pytest.raises(PhylosweepError, match="the limit is 20,000"):
        parse_tree(ladder(MAX_DEPTH + 2), "f")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no tree"),
        (">a\nACGT\n", "no tree"),
        ("(a,b,\na,\nc);", 'line 2: more than one tip is named "a"'),
        (NEXUS.replace("3:4", "1:4"), 'line 5: more than one tip is named "a_1"'),
        (NEXUS.partition("end;")[0], 'line 2: this block has no "end;"'),
        (NEXUS.replace("2 A_1,", "2 A 1,"), 'line 4: TRANSLATE cannot be read at "2"'),
        (NEXUS.replace("2 A_1,", "1 A_1,"), 'line 4: TRANSLATE cannot be read at "1"'),
        ("(a,,b);", "tip 2 has no name"),
        ("(a,b,);", "line 1: a tip has no name"),
        ("(a);", "only tip"),
        ("(a,b,c);\n(a,c,b);", "2 trees"),
        ("((a,b),\nc", "line 2: .* Is the tree complete"),
        ("(a,\nHomo sapiens,c);", "line 2: .*single quotes"),
        ("(a:x,b,c);", "line 1: the tree cannot be read"),
        ("(a:inf,b,c);", "not finite"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(PhylosweepError, match=message):
        parse_tree(text, "f")


def test_a_cut_nexus_file_is_never_misread():
    for end in range(len(NEXUS)):
        with suppress(PhylosweepError):
            assert parse_tree(NEXUS[:end], "f").branch_lengths.tolist() == [1, 2, 4, 3]
