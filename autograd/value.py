"""The engine: numbers that remember how they were made, and the chain rule that retraces it.

The formulas and their derivatives are in table.py. The type hints, after each : and ->, can be
skipped.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from math import isnan
from typing import Any

from autograd import auxiliary, table
from autograd.context import current_trace
from autograd.node import Node, get_data, get_serial, serials, up_to_date
from autograd.nonfinite import checked_for_nan
from autograd.op import NUMBER_TYPES, Number, Op, as_float, as_label


class Value(Node):  # The base class adds printing, comparing, copying and rarer functions.
    """A node of a computation graph: a leaf such as Value(2), or the result of an operation."""

    # Listing the attributes here only saves memory.
    __slots__ = "_data", "grad", "label", "operation", "operands", "_numbers", "serial"

    def __init__(
        self,
        data: Number,
        label: str = "",
        operation: Op | None = None,
        operands: tuple[Value | None, ...] = (),
        numbers: tuple[float, ...] = (),
    ) -> None:
        self._data = data if type(data) is float else as_float(data)  # The number, read as .data
        self.grad = 0.0  # ∂y/∂self, after y.backward()
        self.label = label if type(label) is str else as_label(label)  # Its name in pictures
        self.operation = operation  # The operation that made this node, or None for a leaf
        self.operands = operands  # The Values that went in, with None for a plain number
        self._numbers = numbers  # Their numbers, copied because training changes .data later
        self.serial = next(serials)  # 1 for the first Value ever made, 2 for the next, and so on

    @property
    def data(self) -> float:
        """The number itself. A function that is being compiled may neither read nor set it."""
        if trace := current_trace():
            trace.refuse_if_varying(self, "reads the .data of")
        return self._data

    @data.setter
    def data(self, number: Number) -> None:
        if trace := current_trace():
            trace.refuse_if_varying(self, "sets the .data of")
        self._data = number if type(number) is float else as_float(number)
        up_to_date.clear()  # Compiled code must read its weights again.

    # fmt: off
    # Python calls these for x + y, x - y, x * y, x / y and x ** y,
    def __add__(self, other: Operand) -> Value:     return binary(table.add, self, other)
    def __sub__(self, other: Operand) -> Value:     return binary(table.sub, self, other)
    def __mul__(self, other: Operand) -> Value:     return binary(table.mul, self, other)
    def __truediv__(self, other: Operand) -> Value: return binary(table.div, self, other)
    def __pow__(self, other: Operand) -> Value:     return binary(table.power, self, other)
    # and these when a plain number comes first, as in 2 - x.
    def __radd__(self, other: Number) -> Value:     return binary(table.add, other, self)
    def __rsub__(self, other: Number) -> Value:     return binary(table.sub, other, self)
    def __rmul__(self, other: Number) -> Value:     return binary(table.mul, other, self)
    def __rtruediv__(self, other: Number) -> Value: return binary(table.div, other, self)
    def __rpow__(self, other: Number) -> Value:     return binary(table.power, other, self)

    def __neg__(self) -> Value: return unary(table.neg, self)
    def exp(self) -> Value:     return unary(table.exp, self)
    def log(self) -> Value:     return unary(table.log, self)
    def tanh(self) -> Value:    return unary(table.tanh, self)
    def sigmoid(self) -> Value: return unary(table.sigmoid, self)
    def relu(self) -> Value:    return unary(table.relu, self)
    # fmt: on

    def backward(self) -> None:
        """Work out ∂self/∂node for every node, and put it into `.grad`."""
        nodes = topological_order(self)
        gradients = chain_rule(nodes)  # Kept apart at first, so that an error spoils no .grad
        if isnan(self._data + sum(gradients.values())) or current_trace():
            gradients = checked_for_nan(nodes, gradients)  # Mend a NaN, or name its cause.
        for node in nodes:
            if node.operation:
                node.grad = gradients[node.serial]
            else:  # A weight adds up the gradients of several samples, until its .grad is set to 0.
                node.grad += gradients[node.serial]

    def detach(self) -> Value:
        """A fresh leaf with the same number, so that no gradient flows back through it."""
        if current_trace():  # In compiled code, a leaf would keep today's number for good.
            return auxiliary.detach(self)
        return Value(self._data)

    def _apply(self, op: Op, operands: Sequence[object]) -> Value:
        """A call such as exp(x) or dot(w, x) ends up here if one of its operands is a Value."""
        return apply(op, *operands)


def unary(op: Op, x: Value) -> Value:
    """The forward pass: compute an operation, such as exp(x), in a node that remembers it."""
    numbers = (x._data,)
    return Value(op.value(numbers), "", op, (x,), numbers)  # op.value runs the formula.


def binary(op: Op, a: object, b: object) -> Value:
    """Like `unary`, for an operation such as a * b. Either side may be a plain number."""
    operands: tuple[Value | None, Value | None]
    if isinstance(a, Value) and isinstance(b, Value):
        operands = (a, b)
        numbers = (a._data, b._data)
    elif isinstance(a, Value) and isinstance(b, NUMBER_TYPES):
        operands = (a, None)
        numbers = (a._data, float(b))
    elif isinstance(a, NUMBER_TYPES) and isinstance(b, Value):
        operands = (None, b)
        numbers = (float(a), b._data)
    else:  # One side is something else, such as a NumPy array.
        return Node._with_array(op, a, b)
    return Value(op.value(numbers), "", op, operands, numbers)


def apply(op: Op, *inputs: Any) -> Value:
    """Like `binary`, for any number of Values and plain numbers."""
    if all(map(isinstance, inputs, repeat(Value))):  # A quick way, for when all are Values
        operands = inputs
        numbers = tuple(map(get_data, inputs))
    else:
        operands = tuple([x if isinstance(x, Value) else None for x in inputs])
        numbers = tuple([x._data if isinstance(x, Value) else as_float(x) for x in inputs])
    return Value(op.value(numbers), "", op, operands, numbers)


def chain_rule(nodes: list[Value]) -> dict[int, float]:
    """The backward pass: ∂y/∂node for each node's serial number, where y is the last node."""
    gradients = {node.serial: 0.0 for node in nodes}
    gradients[nodes[-1].serial] = 1.0  # ∂y/∂y
    for node in reversed(nodes):  # By a node's turn, every node that used it has added its share.
        if node.operation:
            gradient = gradients[node.serial]
            # The table gives ∂node/∂operand. For a * b, these pairs are (a, b.data), (b, a.data).
            for operand, local_derivative in node.operation.local_derivatives(node):
                if operand is not None:  # A plain number needs no gradient.
                    gradients[operand.serial] += gradient * local_derivative  # The chain rule
    return gradients


def topological_order(y: Value, stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`y` and all the nodes that it was made from, each after its own operands."""
    if not isinstance(y, Value):
        raise TypeError(f"a graph ends in one Value, got {type(y).__name__}")
    found: dict[int, Value] = {}
    to_visit: list[Value | None] = [y]
    for node in to_visit:  # The list grows as we go.
        if node is not None and node.serial not in found:
            found[node.serial] = node
            if node.operands and not (stop and stop(node)):  # A caller may cut the search short.
                to_visit += node.operands
    return sorted(found.values(), key=get_serial)  # Oldest first, as operands are made first


class Constant(Value):
    """A leaf that holds data, such as an input. It is no parameter, so it is not trained."""

    __slots__ = ()
    is_constant = True


Node._constant = Constant
Operand = Value | Number
