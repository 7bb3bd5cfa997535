"""Expression trees: the value of one, and its slopes by its leaves, on any kind of symbol.

tanh(a·b) is Tree(tanh, [Tree(mul, [LEAF, LEAF])]). A float in a tree stands for itself.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, TypeVar

from autograd import special, table
from autograd.auxiliary import chain, passed_back
from autograd.op import Op, Variadic, pick
from autograd.symbols.algebra import Algebra

A = TypeVar("A", bound=Algebra)
LEAF = None


@dataclass(eq=False)
class Tree:
    """All the steps that compute the same expression share one of these objects."""

    op: Op
    branches: Sequence[Branch]
    is_exact: bool
    """Whether it must be rounded just as the eager engine does it."""
    cost: int
    """A measure of how long its machine code takes to build."""
    routes: list[Route] = field(init=False)
    """One for each leaf, from left to right."""

    def __post_init__(self) -> None:
        op = self.op
        self.routes = []
        for i, branch in enumerate(self.branches):
            slope = op.fixed_slopes[0 if isinstance(op, Variadic) else i]
            if op is table.total:
                slope = 1.0
            for factor, varying in _routes(branch):
                if slope is None:
                    self.routes.append(Route(factor, (op, *varying)))
                else:
                    self.routes.append(Route(factor * slope, varying))


Branch = Tree | float | None


class Route(NamedTuple):
    """The way from a tree's root to one leaf."""

    factor: float
    """The product of those slopes on the way that are constants."""
    varying: tuple[Op, ...]
    """The operations whose slopes are not. If there are any, the forward pass saves the slope."""

    def share(self, gradient: A, slope: A) -> A:
        """What the leaf gets of the root's gradient."""
        if len(self.varying) == 1:
            return _passed_back(self.varying[0], gradient, slope)
        return chain(gradient, slope)


def _routes(branch: Branch) -> list[Route]:
    if isinstance(branch, Tree):
        return branch.routes
    return [Route(1.0, ())] if branch is LEAF else []


def size(tree: Branch) -> int:
    """How many operations it has."""
    return 1 + sum(map(size, tree.branches)) if isinstance(tree, Tree) else 0


class _Node(NamedTuple):
    """A part of a tree, with its value."""

    value: Any
    is_wanted: bool
    """Whether a slope is wanted by any leaf in this part."""
    op: Op | None = None
    operands: Sequence[_Node] = ()


def run(
    tree: Tree, leaves: Sequence[A], wanted: Sequence[int] = ()
) -> tuple[A, list[A | float], A | float]:
    """The tree's value, its slope by each leaf whose position is `wanted`, and an alarm.

    The alarm is 0, or NaN if a pole has spoilt a slope. It is kept apart from the slopes, so that
    no later factor of 0 can hide it.
    """
    root = _forward(tree, (_Node(leaf, i in wanted) for i, leaf in enumerate(leaves)))
    slopes = list(_backward(root, 1.0, may_be_unused=False)) if wanted else []
    checks = []
    for i, slope in zip(wanted, slopes):
        ops = tree.routes[i].varying
        # With only one such operation, `Route.share` can tell a pole from the slope itself.
        if len(ops) > 1 and any(op.pole for op in ops):
            checks.append(0 * slope)  # This is NaN unless the slope is finite.
    alarm = 0.0
    if checks:
        alarm = pick(reduce(or_, _poles(root)), table.total(*checks), 0.0)
    return root.value, slopes, alarm


def _forward(tree: Branch, leaves: Iterator[_Node]) -> _Node:
    if tree is None:
        return next(leaves)
    if not isinstance(tree, Tree):
        return _Node(tree, False)
    operands = [_forward(branch, leaves) for branch in tree.branches]
    value = tree.op(*[x.value for x in operands])
    return _Node(value, any(x.is_wanted for x in operands), tree.op, operands)


def _poles(node: _Node) -> Iterator[Algebra]:
    """For each operation that has a pole and whose slope is wanted, whether it is at that pole."""
    if node.is_wanted and node.op and node.op.pole:
        yield node.op.pole(*[x.value for x in node.operands])
    for operand in node.operands:
        yield from _poles(operand)


def _backward(node: _Node, gradient: Any, may_be_unused: bool) -> Iterator[Any]:
    """The chain rule, from this node down to each of its wanted leaves."""
    op = node.op
    if op is None:
        yield gradient
        return
    # A product's slope is rarely inf. Then 0 × inf gives NaN, and the eager engine takes over.
    is_plain_product = op in (table.mul, special.square) and not may_be_unused
    wanted = [i for i, operand in enumerate(node.operands) if operand.is_wanted]
    for i, local in zip(wanted, op.slopes([x.value for x in node.operands], wanted)):
        if is_plain_product or isinstance(gradient, float) or isinstance(local, float):
            share = gradient * local
        else:
            share = _passed_back(op, gradient, local)
        yield from _backward(node.operands[i], share, may_be_unused or op.selects)


def _passed_back(op: Op, gradient: A, local: A) -> A:
    if op.selects:  # The slopes of such an operation are finite.
        return pick(local == 0, 0.0, gradient * local)
    return passed_back(op, gradient, local, at_pole=bool(op.pole))
