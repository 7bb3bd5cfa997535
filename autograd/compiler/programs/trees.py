"""Expression trees: the value of one, and its slopes by its leaves, on any kind of symbol.

tanh(a·b)² is ("square", ("tanh", ("mul", LEAF, LEAF))). A float in a tree stands for itself.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

from autograd import special, table
from autograd.auxiliary import chain, passed_back
from autograd.op import TABLE, Op, Variadic, pick

Tree = Any  # LEAF, a float, or a row's name followed by trees
LEAF = None
PRODUCTS = table.mul, special.square


class Route(NamedTuple):
    """The way from a tree's root to one leaf."""

    factor: float
    """The product of the slopes on it that are constants."""
    varying: tuple[Op, ...]
    """The rows on it whose slopes are not. If there are any, the forward pass saves the slope."""

    def share(self, gradient: Any, slope: Any) -> Any:
        """What the leaf gets of the root's gradient."""
        if len(self.varying) == 1:
            return _passed_back(self.varying[0], gradient, slope)
        return chain(gradient, slope)


@lru_cache(4096)
def routes(tree: Tree) -> tuple[Route, ...]:
    if not isinstance(tree, tuple):
        return (Route(1.0, ()),) if tree is LEAF else ()
    op, found = TABLE[tree[0]], []
    for i, branch in enumerate(tree[1:]):
        slope = 1.0 if op is table.total else op.fixed_slopes[0 if isinstance(op, Variadic) else i]
        for factor, varying in routes(branch):
            own = Route(factor, (op, *varying)) if slope is None else Route(factor * slope, varying)
            found.append(own)
    return tuple(found)


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, tuple) else 0


class Outcome(NamedTuple):
    value: Any
    slopes: list[Any]
    doubt: Any
    """0, or NaN if a pole has spoilt a slope. No later factor of 0 may cancel that."""


class _Node(NamedTuple):
    value: Any
    is_wanted: bool
    op: Op | None = None
    operands: Sequence["_Node"] = ()


def run(tree: Tree, leaves: Sequence[Any], wanted: Sequence[int] = ()) -> Outcome:
    """The tree's value, and its slope by each leaf whose position is `wanted`."""
    root = _forward(tree, (_Node(x, i in wanted) for i, x in enumerate(leaves)))
    slopes = list(_backward(root, 1.0, False)) if wanted else []
    # With only one row on a route, `Route.share` can tell a pole from the slope itself.
    long = [(routes(tree)[i].varying, x) for i, x in zip(wanted, slopes)]
    spoilt = [0 * x for ops, x in long if len(ops) > 1 and any(op.pole for op in ops)]
    doubt = pick(reduce(or_, _poles(root)), table.total(*spoilt), 0.0) if spoilt else 0.0
    return Outcome(root.value, slopes, doubt)


def _forward(tree: Tree, leaves: Iterator[_Node]) -> _Node:
    if not isinstance(tree, tuple):
        return next(leaves) if tree is LEAF else _Node(tree, False)
    op, operands = TABLE[tree[0]], [_forward(branch, leaves) for branch in tree[1:]]
    is_wanted = any(x.is_wanted for x in operands)
    return _Node(op(*[x.value for x in operands]), is_wanted, op, operands)


def _poles(node: _Node) -> Iterator[Any]:
    if node.is_wanted and node.op and node.op.pole:
        yield node.op.pole(*[x.value for x in node.operands])
    for operand in node.operands:
        yield from _poles(operand)


def _backward(node: _Node, gradient: Any, may_be_unused: bool) -> Iterator[Any]:
    """A product's slope is rarely inf. Then 0 × inf may be NaN, which the eager engine redoes."""
    op, values = node.op, [x.value for x in node.operands]
    if op is None:
        yield gradient
        return
    wanted = {i: x for i, x in enumerate(node.operands) if x.is_wanted}
    for operand, local in zip(wanted.values(), op.slopes(values, wanted)):
        is_known = isinstance(gradient, float) or isinstance(local, float)
        if is_known or (op in PRODUCTS and not may_be_unused):
            share = gradient * local
        else:
            share = _passed_back(op, gradient, local)
        yield from _backward(operand, share, may_be_unused or op.selects)


def _passed_back(op: Op, gradient: Any, local: Any) -> Any:
    if op.selects:  # Its slopes are finite.
        return pick(local == 0, 0.0, gradient * local)
    return passed_back(op, gradient, local, at_pole=bool(op.pole))
