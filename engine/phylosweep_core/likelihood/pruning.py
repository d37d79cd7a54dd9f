"""Felsenstein's pruning over a plan's rows, and the same pass in reverse for derivatives.

A *partial* is the likelihood of a subtree given the state at its top node. A *message* is that
partial carried up the branch above, so it is given the parent's state. Both are
(rows, categories, states).
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.collectors import Collector, collectors
from phylosweep_core.likelihood.plan import NO_BRANCH, Level, Plan, Stack


class _Product(NamedTuple):
    """Views for carrying a stack along its branches, all (nodes, categories, ., states)."""

    rows: slice
    shape: tuple[int, ...]
    """(nodes, rows, categories, states), as the rows lie in memory."""
    partials: Floats
    messages: Floats
    transitions: Floats | None
    by_transition: Floats | None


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
        self, plan: Plan, allowed_states: Floats, shape: tuple[int, ...], memory: Floats
    ) -> None:
        """For transitions of this shape: (blocks, branches, categories, from state, to state).

        `memory` is scratch space of at least `size_needed`; another `Pruning` may use it between
        passes.
        """
        n_categories, n_states = shape[2:4]
        self._plan, self._tip_states = plan, allowed_states[plan.used_codes]
        # One spare matrix at the end stands for those of the blocks that the tile does not reach.
        self._order, self._places = np.array([*plan.matrices, 0]), np.full(shape[:2], -1)
        self._places.put(plan.matrices, range(len(plan.matrices)))
        n_inner, n_matrices = plan.n_rows - plan.n_tip_rows, len(plan.matrices) + 1
        rows = memory[: self.size_needed(plan, shape)].reshape(-1, n_categories, n_states)
        cuts = [*accumulate([0, plan.n_rows, n_inner, 2 * n_inner, 2 * n_matrices * n_states])]
        self._messages, partials, self._contributions, matrices = (
            rows[low:high] for low, high in pairwise(cuts)
        )
        self._ordered, self._by_ordered = matrices.reshape(2, n_matrices, *shape[2:])
        self._tip_messages = self._messages[: plan.n_tip_rows].reshape(
            -1, len(self._tip_states), n_categories * n_states
        )
        n_tips = len(self._tip_messages)
        self._tip_transitions = self._ordered[:n_tips].reshape(n_tips, -1, n_states).mT
        self._by_tip_transition = self._by_ordered[:n_tips].reshape(n_tips, -1, n_states)
        self._stages = []
        for level in plan.levels:
            low, high = level.rows.start - plan.n_tip_rows, level.rows.stop - plan.n_tip_rows
            own, messages = partials[low:high], self._messages[level.rows]
            products = [self._product(stack, own, messages) for stack in level.stacks]
            pairs = self._contributions[2 * low : 2 * high].reshape(2, -1, n_categories, n_states)
            self._stages.append(_Stage(level, pairs, own, products))
        self._transitions = np.empty(0)
        self._factors: Floats | None = None

    def _product(self, stack: Stack, partials: Floats, messages: Floats) -> _Product:
        rows, own = stack
        matrices = (None, None) if own is None else (self._ordered[own], self._by_ordered[own])
        shape = 1 if own is None else own.stop - own.start, -1, *partials.shape[1:]
        views = [each[rows].reshape(shape).swapaxes(1, 2) for each in (partials, messages)]
        return _Product(rows, shape, views[0], views[1], *matrices)

    @staticmethod
    def size_needed(plan: Plan, shape: tuple[int, ...]) -> int:
        n_rows = plan.n_tip_rows + 4 * (plan.n_rows - plan.n_tip_rows)
        return (n_rows + 2 * (len(plan.matrices) + 1) * shape[3]) * shape[2] * shape[3]

    @cached_property
    def _collectors(self) -> list[Collector]:
        return collectors(self._plan, self._contributions, self._messages)

    def inside(self, transitions: Floats, scaled: bool) -> tuple[Floats, Floats | None]:
        """The root's partials and, if `scaled`, the logarithm of what they were divided by.

        That is (patterns, categories): each category has its own scale, because one that is
        negligible in half of a large tree can still dominate the whole.
        """
        messages, root = self._messages, self._stages[-1]
        self._transitions = transitions
        transitions.reshape(-1, *transitions.shape[2:]).take(self._order, 0, self._ordered, "clip")
        np.matmul(self._tip_states, self._tip_transitions, self._tip_messages)
        self._factors = np.ones(messages.shape[:2]) if scaled else None
        log_scales = np.zeros(messages.shape[:2]) if scaled else None
        for stage in self._stages:
            level, gathered, partials, products = stage
            messages.take(level.children, 0, gathered, "clip")
            np.multiply(gathered[0], gathered[1], partials)
            if log_scales is not None:
                self._rescale(stage, log_scales)
            for _, _, partial, message, matrices, _ in products:
                if matrices is None:
                    message[...] = partial
                else:
                    np.matmul(partial, matrices.mT, message)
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

    def backward(self) -> Floats:
        """The derivative by the transitions, once the root's partials hold that by themselves.

        Every partial is replaced by its derivative in the same way; the messages are lost.
        """
        collect, collected = reversed(self._collectors), np.empty(0)
        for level, gathered, partials, products in reversed(self._stages):
            for rows, shape, partial, _, matrices, by_matrices in products:
                by_message = collected[rows].reshape(shape).swapaxes(1, 2)
                if matrices is None:
                    partial[...] = by_message
                else:
                    np.matmul(by_message.mT, partial, by_matrices)
                    np.matmul(by_message, matrices, partial)
            if level.rescaled and self._factors is not None:
                partials *= self._factors[level.rows, :, None]
            gathered *= partials
            collected = next(collect)()
        by_tips = collected.reshape(self._tip_messages.shape)
        np.matmul(by_tips.mT, self._tip_states, self._by_tip_transition)
        self._by_ordered[-1] = 0
        return np.asarray(self._by_ordered.take(self._places, 0))

    def branches(self, by_root: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """After `inside`: each branch with its outside partial and its message, for every pattern.

        `by_root` is the outside partial of the root, shaped like its partials. For every branch the
        product of the two arrays sums, within a pattern, to what `by_root` and the root's partials
        do. Memory grows with the tree's depth only.
        """
        plan = self._plan
        children = np.hstack([level.children for level in plan.levels])
        waiting = [(plan.root, np.arange(len(by_root)) + plan.levels[-1].rows.start, by_root)]
        while waiting:
            join, rows, outside = waiting.pop()
            if join.branch != NO_BRANCH:
                above, outside = outside, np.empty_like(outside)
                for block, patterns in plan.blocks:
                    np.matmul(
                        above[patterns].swapaxes(0, 1),
                        self._transitions[block, join.branch],
                        outside[patterns].swapaxes(0, 1),
                    )
            if self._factors is not None:
                outside = outside * self._factors[rows, :, None]
            child_rows = children.take(rows - plan.n_tip_rows, 1)
            messages = self._messages.take(child_rows, 0)
            # The right child is the taller one, and taking it last keeps the stack short.
            for side, node in ((1, join.right), (0, join.left)):
                child, around = plan.joins.get(node), outside * messages[1 - side]
                if child is None or child.branch != NO_BRANCH:
                    yield node, around, messages[side]
                if child:
                    waiting.append((child, child_rows[side], around))
