"""The engine: numbers that remember how they were made, and the chain rule that retraces it.

This file and table.py, which holds the formulas and their derivatives, are the whole idea.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd import table
from autograd.core.node import Conveniences, get_serial, serials, with_foreign_operand
from autograd.core.nonfinite import check_for_nan
from autograd.core.op import NUMBER_TYPES, Number, Op, as_float, as_label


class Value(Conveniences):  # That adds .data, comparing, printing, copying, and rarer functions.
    """A node of a computation graph: a leaf such as Value(2), or the result of an operation."""

    __slots__ = "_data", "grad", "label", "operation", "operands", "_numbers", "serial"

    # fmt: off
    def __init__(self, data: Number, label: str = "", operation: Op | None = None,
                 operands: tuple[Value | None, ...] = (), numbers: tuple[float, ...] = ()) -> None:
        self._data = data if type(data) is float else as_float(data)
        self.grad = 0.0               # ∂y/∂self, after y.backward()
        self.label = label if type(label) is str else as_label(label)
        self.operation = operation    # The row of the table that made this node; None for a leaf
        self.operands = operands      # What it was made from. For 2 * x, that is (None, x).
        self._numbers = numbers       # Their numbers at the time. For 2 * x, that is (2, x.data).
        self.serial = next(serials)   # 1 for the first Value ever made, 2 for the next, and so on

    def __add__(self, other: Operand) -> Value:     return record_pair(table.add, self, other)
    def __sub__(self, other: Operand) -> Value:     return record_pair(table.sub, self, other)
    def __mul__(self, other: Operand) -> Value:     return record_pair(table.mul, self, other)
    def __truediv__(self, other: Operand) -> Value: return record_pair(table.div, self, other)
    def __pow__(self, other: Operand) -> Value:     return record_pair(table.power, self, other)
    # Python calls these for 2 + x, 2 - x and so on.
    def __radd__(self, other: Number) -> Value:     return record_pair(table.add, other, self)
    def __rsub__(self, other: Number) -> Value:     return record_pair(table.sub, other, self)
    def __rmul__(self, other: Number) -> Value:     return record_pair(table.mul, other, self)
    def __rtruediv__(self, other: Number) -> Value: return record_pair(table.div, other, self)
    def __rpow__(self, other: Number) -> Value:     return record_pair(table.power, other, self)

    def __neg__(self) -> Value: return record(table.neg, self)
    def exp(self) -> Value:     return record(table.exp, self)
    def log(self) -> Value:     return record(table.log, self)
    def tanh(self) -> Value:    return record(table.tanh, self)
    def sigmoid(self) -> Value: return record(table.sigmoid, self)
    def relu(self) -> Value:    return record(table.relu, self)
    # fmt: on

    def backward(self) -> None:
        """Set each node's `.grad` to ∂self/∂node."""
        nodes = topological_order(self)
        gradients = check_for_nan(nodes, chain_rule(nodes))
        for node in nodes:
            if node.operation:
                node.grad = gradients[node.serial]
            else:  # A leaf adds up its gradients until someone sets its .grad to 0.
                node.grad += gradients[node.serial]


def chain_rule(nodes: list[Value]) -> dict[int, float]:
    """The backward pass: ∂y/∂node for each node's serial number, where y is the last node."""
    gradients = dict.fromkeys(map(get_serial, nodes), 0.0)
    gradients[nodes[-1].serial] = 1.0  # ∂y/∂y
    for node in reversed(nodes):  # All that uses a node comes before it, so its gradient is whole.
        if node.operation:
            gradient = gradients[node.serial]
            for operand, local_derivative in zip(node.operands, node.operation.slopes(node)):
                if operand is not None:
                    gradients[operand.serial] += gradient * local_derivative
    return gradients


def topological_order(y: Value, stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`y` and every node behind it, operands first. Nothing behind a `stop` node is listed."""
    if not isinstance(y, Value):
        raise TypeError(f"a graph ends in one Value, got {type(y).__name__}")
    found: dict[int, Value] = {}
    to_visit: list[Value | None] = [y]
    for node in to_visit:  # The list grows as we go. Recursion would overflow on a deep graph.
        if node is not None and node.serial not in found:
            found[node.serial] = node
            if stop is None or not stop(node):
                to_visit += node.operands
    return sorted(found.values(), key=get_serial)  # A node is made after its operands.


def record(op: Op, *inputs: object) -> Value:
    """The forward pass: compute `op` of the inputs, in a node that remembers them."""
    operands = tuple([x if isinstance(x, Value) else None for x in inputs])
    numbers = tuple([x._data if isinstance(x, Value) else as_float(x) for x in inputs])
    return Value(op.value(numbers), "", op, operands, numbers)


def record_pair(op: Op, a: Any, b: Any) -> Value:
    """`record` for the two sides of an operator, written out because it runs so often."""
    operands: tuple[Value | None, Value | None]
    if isinstance(a, Value) and isinstance(b, Value):
        operands, numbers = (a, b), (a._data, b._data)
    elif isinstance(a, Value) and isinstance(b, NUMBER_TYPES):
        operands, numbers = (a, None), (a._data, float(b))
    elif isinstance(a, NUMBER_TYPES) and isinstance(b, Value):
        operands, numbers = (None, b), (float(a), b._data)
    else:
        return with_foreign_operand(op, a, b)  # Such as a NumPy array
    return Value(op.value(numbers), "", op, operands, numbers)


class Constant(Value):
    """A leaf that holds data, such as a network's input. It is never trained."""

    __slots__ = ()
    is_constant = True


Operand = Value | Number
