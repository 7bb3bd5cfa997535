"""A graph's Hessian in floats, without making a graph of its gradient.

By the chain rule, each node adds its gradient × Σ (tangent of an operand) ⊗ (tangent of the slope
by that operand). No node's part depends on another's, so all nodes of one operation go at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import auxiliary, table
from autograd.op import TABLE, Array, Op
from autograd.symbols.algebra import Algebra
from autograd.symbols.column import Column
from autograd.transforms.forward import MOST_TANGENTS, tangent_rule, tangents_of
from autograd.value import Value, chain_rule

MOST_INPUTS = 500  # Tangents are dense, so with more a sparse Hessian is found quicker row by row.
LINEAR = table.add, table.sub, table.neg, table.total, auxiliary.identity


class Dual(Algebra):
    """Numbers with their tangents, if they have any. A formula run on Duals gives a Dual."""

    def __init__(self, value: Column, tangent: Array | None = None) -> None:
        self.value = value
        self.tangent = tangent  # One row for each input, and one column for each number

    def _apply(self, op: Op, operands: Sequence["Dual | float"]) -> "Dual":
        values = [x.value if isinstance(x, Dual) else x for x in operands]
        tangents = {}
        slopes = []
        for operand, slope in _slopes(op, operands, values):
            tangents[id(operand)] = operand.tangent
            slopes.append((operand, slope.numbers if isinstance(slope, Column) else slope))
        return Dual(op(*values), tangent_rule(op, slopes, tangents))


def _slopes(
    op: Op, operands: Sequence[Dual | float], at: Sequence[Algebra | float]
) -> list[tuple[Any, Algebra | float]]:
    """Each operand that has a tangent, with the derivative of `op` by that operand."""
    duals = {i: x for i, x in enumerate(operands) if isinstance(x, Dual) and x.tangent is not None}
    return list(zip(duals.values(), op.slopes(at, duals)))


@np.errstate(all="ignore")
def hessian_of(nodes: list[Value], xs: list[Value]) -> Array | None:
    """The Hessian of the last of `nodes`.

    Gives None if the graph is too large, has an operation from outside the table, or leads to an
    inf or a NaN. The caller must then differentiate a graph of the gradient.
    """
    if len(xs) > MOST_INPUTS or len(nodes) * len(xs) > MOST_TANGENTS:
        return None
    if any(op and TABLE.get(op.name) is not op for op in {node.operation for node in nodes}):
        return None
    tangents = tangents_of(nodes, xs)
    gradients = chain_rule(nodes)

    # The nodes of a group share their operation, and which of their operands have a tangent.
    groups = defaultdict(list)
    for node in nodes:
        if node.operation and node.operation not in LINEAR and id(node) in tangents:
            has_tangent = [id(x) in tangents for x in node.operands]
            groups[node.operation, tuple(has_tangent)].append(node)

    hessian = np.zeros((len(xs), len(xs)))
    for (op, varying), group in groups.items():
        numbers = np.array([node._numbers for node in group])
        operands = [Dual(Column(column)) for column in numbers.T]
        for i in np.flatnonzero(varying):
            operands[i].tangent = np.array([tangents[id(node.operands[i])] for node in group]).T
        weights = np.array([gradients[node.serial] for node in group])
        for operand, slope in _slopes(op, operands, operands):
            if isinstance(slope, Dual) and slope.tangent is not None:
                hessian += (operand.tangent * weights) @ slope.tangent.T
    gradient = [gradients.get(x.serial, 0.0) for x in xs]
    return hessian if np.isfinite([*hessian.flat, nodes[-1]._data, *gradient]).all() else None
