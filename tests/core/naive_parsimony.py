"""Slow, obvious parsimony. A tree is a list of branches, and its lowest nodes are the tips."""

from functools import lru_cache
from itertools import product

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.alignments.patterns import site_patterns


def patterns_of(*sequences, alphabet=DNA):
    codes = [[alphabet.symbols.index(symbol) for symbol in row] for row in sequences]
    return coded(np.array(codes), alphabet)


def coded(codes, alphabet=DNA):
    taxa = tuple(f"t{row}" for row in range(len(codes)))
    return site_patterns(Alignment(taxa, codes.astype(np.uint8), alphabet))


def random_patterns(rng, n_taxa, n_sites, alphabet=DNA):
    """Each sequence is a changed copy of an earlier one. Some symbols are ambiguous or gaps."""
    rate, blur = rng.uniform(0.05, 0.6), rng.choice([0, 0.1, 0.4])
    codes = rng.integers(alphabet.n_states, size=(n_taxa, n_sites))
    for row in range(1, n_taxa):
        same = rng.random(n_sites) > rate
        codes[row, same] = codes[rng.integers(row), same]
    blurred = rng.random(codes.shape) < blur
    codes[blurred] = rng.integers(alphabet.n_states, alphabet.missing + 1, blurred.sum())
    return coded(codes, alphabet)


def all_trees(n_taxa):
    trees = [[(0, 1)]]
    for tip in range(2, n_taxa):
        joint = n_taxa + tip
        trees = [[*divided(tree, b, joint), (joint, tip)] for tree in trees for b in tree]
    return trees


def divided(tree, branch, joint):
    return [b for b in tree if b != branch] + [(branch[0], joint), (joint, branch[1])]


def neighbours(tree, node):
    return [a + b - node for a, b in tree if node in (a, b)]


def beyond(tree, node, behind):
    return {node}.union(*(beyond(tree, n, node) for n in neighbours(tree, node) if n != behind))


def nested(tree, node=0, behind=None):
    """What hangs from a node, as sets of sets of tips. From tip 0, it stands for the topology."""
    below = [nested(tree, n, node) for n in neighbours(tree, node) if n != behind]
    return frozenset(below) or node


@lru_cache(maxsize=1000)
def costs(subtree, patterns):
    """Sankoff's recursion, for nodes of any degree: (patterns, states) at the subtree's top."""
    if not isinstance(subtree, frozenset):
        return np.where(patterns.alphabet.allowed_states[patterns.codes[subtree]], 0, np.inf)
    below = [costs(each, patterns) for each in subtree]
    return sum(np.minimum(each, each.min(axis=1, keepdims=True) + 1) for each in below)


def site_lengths(tree, patterns):
    return (costs(0, patterns) + costs(nested(tree), patterns)).min(axis=1)


def length(tree, patterns):
    return site_lengths(tree, patterns) @ patterns.weights


def inner_splits(tree, n_taxa):
    """By branch."""
    found = {}
    for a, b in tree:
        if min(a, b) >= n_taxa:
            mask = sum(1 << node for node in beyond(tree, a, b) if node < n_taxa)
            found[a, b] = mask ^ (1 << n_taxa) - 1 if mask & 1 else mask
    return found


def supported_splits(tree, patterns):
    """Those whose branch cannot be contracted without making the tree longer."""

    def contracted(a, b):
        return [tuple(a if n == b else n for n in each) for each in tree if each != (a, b)]

    own, splits = length(tree, patterns), inner_splits(tree, len(patterns.taxa))
    return frozenset(s for b, s in splits.items() if length(contracted(*b), patterns) > own)


def tbr_trees(tree):
    def rerootings(node, behind):
        nodes = beyond(tree, node, behind)
        part = [b for b in tree if nodes.issuperset(b) and node not in b]
        if len(nodes) == 1:
            return [[]]
        part.append(tuple(n for n in neighbours(tree, node) if n != behind))
        return [divided(part, branch, node) for branch in part]

    for a, b in tree:
        for left, right in product(rerootings(a, b), rerootings(b, a)):
            yield [*left, *right, (a, b)]


def tree_of_links(links):
    n_taxa = (len(links) + 6) // 4
    nodes = [*range(n_taxa), *np.arange(n_taxa, 2 * n_taxa - 2).repeat(3).tolist()]
    return [(nodes[slot], nodes[other]) for slot, other in enumerate(links) if slot < other]
