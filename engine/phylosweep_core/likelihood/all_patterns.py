"""The probability of every possible site pattern, by outer products up the tree."""

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Process
from phylosweep_core.trees.tree import Tree


def pattern_probabilities(tree: Tree, process: Process) -> Floats:
    """(states ^ taxa,), for the first block, with the first taxon's state changing most slowly."""
    transitions, root = process.transitions[0], process.root[0]
    n_states = root.shape[-1]
    # A message is (categories, parent's state, patterns of the tips below, in their listed order).
    messages = {tip: (transitions[tip], [tip]) for tip in range(tree.n_taxa)}

    def joined(children: list[int]) -> tuple[Floats, list[int]]:
        partial, tips = messages.pop(children[0])
        for message, more in map(messages.pop, children[1:]):
            partial = (partial[..., None] * message[..., None, :]).reshape(*root.shape, -1)
            tips = tips + more
        return partial, tips

    for node in range(tree.n_taxa, tree.root):
        partial, tips = joined(tree.children[node])
        messages[node] = transitions[node] @ partial, tips
    *others, largest = sorted(tree.children[-1], key=lambda child: len(messages[child][1]))
    (left, left_tips), (right, right_tips) = joined(others), joined([largest])
    table = (left * root[..., None]).reshape(root.size, -1).T @ right.reshape(root.size, -1)
    by_tip = table.reshape([n_states] * tree.n_taxa).transpose(np.argsort(left_tips + right_tips))
    probabilities: Floats = by_tip.flatten()
    probabilities[:: (len(probabilities) - 1) // (n_states - 1)] += process.invariable[0]
    return probabilities
