"""Felsenstein's pruning over a plan's rows, and the same pass in reverse for derivatives.

A *partial* is the likelihood of a subtree given the state at its top node. A *message* is that
partial carried up the branch above, so it is given the parent's state. Both are
(rows, categories, states).
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.collectors import Collector, collectors
from phylosweep_core.likelihood.plan import NO_BRANCH, Level, Plan


class _Product(NamedTuple):
    """Views for carrying one node's partials in one block along its branch."""

    rows: slice
    partials: Floats
    """(categories, rows, states)"""
    messages: Floats
    """(categories, rows, states)"""
    transitions: Floats | None
    by_transition: Floats


class _Stage(NamedTuple):
    """Views of one level."""

    level: Level
    gathered: Floats
    """(2, rows, categories, states): the children's messages."""
    partials: Floats
    products: list[_Product]


class Pruning:
    """Buffers and views for one plan, made once so that a pass is only calls into NumPy."""

    def __init__(
        self,
        plan: Plan,
        allowed_states: Floats,
        transitions: Floats,
        by_transition: Floats,
        memory: Floats,
    ) -> None:
        """Passes read `transitions` and write `by_transition`, which have the same shape.

        That is (blocks, branches, categories, from state, to state). `memory` is scratch space of
        at least `rows_needed` rows; another `Pruning` may use it between passes.
        """
        n_blocks, _, n_categories, n_states, _ = transitions.shape
        n_inner = plan.n_rows - plan.n_tip_rows
        rows = memory[: self.rows_needed(plan) * n_categories * n_states]
        self._messages, partials, gathered = np.split(
            rows.reshape(-1, n_categories, n_states), [plan.n_rows, plan.n_rows + n_inner]
        )
        self._plan, self._transitions, self._contributions = plan, transitions, gathered
        self._tip_states = allowed_states[plan.used_codes]
        self._tip_shape = (n_blocks, -1, len(self._tip_states), n_categories * n_states)
        self._tip_messages = self._messages[: plan.n_tip_rows].reshape(self._tip_shape)
        n_taxa = self._tip_messages.shape[1]
        stacked = (n_blocks, n_taxa, n_categories * n_states, n_states)
        self._tip_transitions = transitions[:, :n_taxa].reshape(stacked, copy=False).mT
        self._by_tip_transition = by_transition[:, :n_taxa].reshape(stacked, copy=False)
        self._stages = []
        for level in plan.levels:
            low, high = level.rows.start - plan.n_tip_rows, level.rows.stop - plan.n_tip_rows
            products = [
                _Product(
                    segment,
                    partials[low:high][segment].swapaxes(0, 1),
                    self._messages[level.rows][segment].swapaxes(0, 1),
                    None if branch == NO_BRANCH else transitions[block, branch],
                    by_transition[block, branch],
                )
                for block, branch, segment in level.segments
            ]
            pairs = gathered[2 * low : 2 * high].reshape(2, -1, n_categories, n_states)
            self._stages.append(_Stage(level, pairs, partials[low:high], products))
        self._factors: Floats | None = None

    @staticmethod
    def rows_needed(plan: Plan) -> int:
        return plan.n_tip_rows + 4 * (plan.n_rows - plan.n_tip_rows)

    @cached_property
    def _collectors(self) -> list[Collector]:
        return collectors(self._plan, self._contributions, self._messages)

    def inside(self, scaled: bool) -> tuple[Floats, Floats | None]:
        """The root's partials and, if `scaled`, the logarithm of what they were divided by.

        That is (patterns, categories): each category has its own scale, because one that is
        negligible in half of a large tree can still dominate the whole.
        """
        messages, root = self._messages, self._stages[-1]
        np.matmul(self._tip_states, self._tip_transitions, self._tip_messages)
        self._factors = np.ones(messages.shape[:2]) if scaled else None
        log_scales = np.zeros(messages.shape[:2]) if scaled else None
        for stage in self._stages:
            level, gathered, partials, products = stage
            messages.take(level.children, 0, gathered, "clip")
            np.multiply(gathered[0], gathered[1], partials)
            if log_scales is not None:
                self._rescale(stage, log_scales)
            if stage is root:
                break
            for _, partial, message, transitions, _ in products:
                if transitions is None:
                    message[...] = partial
                else:
                    np.matmul(partial, transitions.mT, message)
        return root.partials, None if log_scales is None else log_scales[root.level.rows]

    def _rescale(self, stage: _Stage, log_scales: Floats) -> None:
        assert self._factors is not None
        level, _, partials, _ = stage
        log_scales.take(level.children, 0).sum(axis=0, out=log_scales[level.rows])
        if level.rescaled:
            n_states = partials.shape[-1]
            totals = (partials.reshape(-1, n_states) @ np.ones(n_states)).reshape(
                -1, len(partials[0])
            )
            totals += 1e-280  # A category whose rate is almost 0 can underflow to nothing.
            log_scales[level.rows] += np.log(totals)
            partials *= np.reciprocal(totals, out=self._factors[level.rows])[..., None]

    def backward(self) -> None:
        """Fill `by_transition`, once the root's partials hold the derivative by themselves.

        Every partial is replaced by its derivative in the same way; the messages are lost.
        """
        for index in reversed(range(len(self._stages))):
            level, gathered, partials, products = self._stages[index]
            if index + 1 < len(self._stages):
                by_messages = self._collectors[index + 1]().reshape(partials.shape).swapaxes(0, 1)
                for rows, partial, _, transitions, by_transition in products:
                    by_message = by_messages[:, rows]
                    if transitions is None:
                        partial[...] = by_message
                    else:
                        np.matmul(by_message.mT, partial, by_transition)
                        np.matmul(by_message, transitions, partial)
            if level.rescaled and self._factors is not None:
                partials *= self._factors[level.rows, :, None]
            gathered *= partials
        by_tips = self._collectors[0]().reshape(self._tip_shape)
        np.matmul(by_tips.mT, self._tip_states, self._by_tip_transition)

    def branches(self, by_root: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """After `inside`: each branch with its outside partial and its message, for every pattern.

        `by_root` is the outside partial of the root, shaped like its partials. For every branch the
        product of the two arrays sums, within a pattern, to what `by_root` and the root's partials
        do. Memory grows with the tree's depth only.
        """
        nodes, root = self._plan.nodes, self._plan.nodes[self._plan.root]
        blocks = self._stages[-1].level.segments
        waiting = [(root, np.arange(len(by_root)) + root.first_row, by_root)]
        while waiting:
            node, rows, outside = waiting.pop()
            if node.branch != NO_BRANCH:
                above, outside = outside, np.empty_like(outside)
                for block, _, patterns in blocks:
                    np.matmul(
                        above[patterns].swapaxes(0, 1),
                        self._transitions[block, node.branch],
                        outside[patterns].swapaxes(0, 1),
                    )
            if self._factors is not None:
                outside = outside * self._factors[rows, :, None]
            child_rows = [each.take(rows - node.first_row) for each in node.child_rows]
            messages = [self._messages.take(each, 0) for each in child_rows]
            # The later child is the taller one, and taking it last keeps the stack short.
            for side in (1, 0):
                child, around = nodes[node.children[side]], outside * messages[1 - side]
                if child.branch != NO_BRANCH:
                    yield child.branch, around, messages[side]
                if child.children:
                    waiting.append((child, child_rows[side], around))
