"""A graph's Hessian in floats, without making a graph of its gradient.

By the chain rule, each node adds its gradient × Σ (tangent of an operand) ⊗ (tangent of the slope
by that operand). No node's part depends on another's, so all the nodes of one row go at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import auxiliary, table
from autograd.op import TABLE, Array, Op
from autograd.symbols.algebra import Algebra
from autograd.symbols.column import Column
from autograd.transforms.jacobians import MOST_TANGENTS, tangents_of
from autograd.value import Value, chain_rule

MOST_INPUTS = 500  # Tangents are dense, so with more a sparse Hessian is found quicker row by row.
LINEAR = table.add, table.sub, table.neg, table.total, auxiliary.identity


class Dual(Algebra):
    """A number with its tangent. A formula that runs on these gives its own tangent too."""

    def __init__(self, value: Column, tangent: Array) -> None:
        self.value, self.tangent = value, tangent

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        values = [x.value if isinstance(x, Dual) else x for x in operands]
        shares = []
        for operand, slope in _slopes(op, operands, values):
            slope = slope.numbers if isinstance(slope, Column) else slope
            share = slope * operand.tangent
            shares.append(np.where(slope == 0, 0.0, share) if op.selects else share)
        return Dual(op(*values), sum(shares[1:], shares[0]))


class _Fixed(Column):
    """A column with no tangent, which leaves an operation to any Dual beside it."""

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        dual = next((x for x in operands if isinstance(x, Dual)), None)
        return (
            dual._apply(op, operands)
            if dual is not None
            else _Fixed(super()._apply(op, operands).numbers)
        )


def _slopes(op: Op, operands: Sequence[Any], at: Sequence[Any]) -> list[tuple[Dual, Any]]:
    """Each operand that has a tangent, with the row's derivative by it."""
    duals = {i: x for i, x in enumerate(operands) if isinstance(x, Dual)}
    return list(zip(duals.values(), op.slopes(at, duals)))


@np.errstate(all="ignore")
def hessian_of(nodes: list[Value], xs: list[Value]) -> Array | None:
    """Of the last of `nodes`. None if it takes more care: for inf, NaN or an unusual row."""
    if len(xs) > MOST_INPUTS or len(nodes) * len(xs) > MOST_TANGENTS:
        return None
    if any(op and TABLE.get(op.name) is not op for op in {node.operation for node in nodes}):
        return None
    tangents, gradients = tangents_of(nodes, xs), chain_rule(nodes)
    groups: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for node in nodes:
        if node.operation and node.operation not in LINEAR and node.serial in tangents:
            moving = [x is not None and x.serial in tangents for x in node.operands]
            groups[node.operation, *moving].append(node)

    hessian = np.zeros((len(xs), len(xs)))
    for (op, *moving), group in groups.items():
        operands: list[Any] = list(map(_Fixed, np.array([node._numbers for node in group]).T))
        for i in np.flatnonzero(moving):
            own = np.array([tangents[node.operands[i].serial] for node in group])
            operands[i] = Dual(operands[i], own.T)
        weights = np.array([gradients[node.serial] for node in group])
        for operand, slope in _slopes(op, operands, operands):
            if isinstance(slope, Dual):
                hessian += (operand.tangent * weights) @ slope.tangent.T
    checked = [*hessian.flat, nodes[-1]._data, *[gradients.get(x.serial, 0.0) for x in xs]]
    return hessian if np.isfinite(checked).all() else None
