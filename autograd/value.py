"""The engine: numbers that remember how they were made, and the chain rule that retraces it.

The formulas and their derivatives are in table.py. This file and that one are the whole idea.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat, starmap
from operator import attrgetter
from typing import Any

from autograd import nonfinite, table
from autograd.node import Node, Shares, one_thread_at_a_time, serials, with_a_stranger
from autograd.op import NUMBER_TYPES, Number, Op, as_float, as_label

SWAP, ABSENT = True, object()


class Value(Node):  # Node adds conveniences: .data, comparing, printing, copying and NumPy.
    """A number in a computation graph: a leaf, or the result of an operation on other Values."""

    # fmt: off
    __slots__ = (
        "_data", "label",
        "grad",             # ∂y/∂self, after y.backward()
        "serial",           # Counts up as nodes are made, so it is higher than the operands'.
        "operation",        # The row of the table that made this node; None for a leaf
        "_left", "_right",  # The first and the second operand, where those are Values; else None
        "_x", "_y",         # The numbers that the two held. With one operand, _y is None.
        "_seen_by",         # The last `topological_order` that came by here
        "_gradient",        # Where `chain_rule` adds up a gradient. Only `backward` copies it.
    )

    def __init__(self, data: Number, label: str = "") -> None:
        self._data = data if type(data) is float else as_float(data)
        self.label = label if type(label) is str else as_label(label)
        self.grad, self.serial = 0.0, next(serials)
        self.operation = self._left = self._right = self._x = self._y = self._seen_by = None

    def __add__(self, other: Operand) -> Value:     return record(table.add, self, other)
    def __sub__(self, other: Operand) -> Value:     return record(table.sub, self, other)
    def __mul__(self, other: Operand) -> Value:     return record(table.mul, self, other)
    def __truediv__(self, other: Operand) -> Value: return record(table.div, self, other)
    def __pow__(self, other: Operand) -> Value:     return record(table.power, self, other)
    # Python calls these for 2 + v, 2 - v and so on.
    def __radd__(self, other: Number) -> Value:     return record(table.add, self, other, SWAP)
    def __rsub__(self, other: Number) -> Value:     return record(table.sub, self, other, SWAP)
    def __rmul__(self, other: Number) -> Value:     return record(table.mul, self, other, SWAP)
    def __rtruediv__(self, other: Number) -> Value: return record(table.div, self, other, SWAP)
    def __rpow__(self, other: Number) -> Value:     return record(table.power, self, other, SWAP)

    def __neg__(self) -> Value:  return record(table.neg, self)
    def __pos__(self) -> Value:  return record(table.identity, self)
    def __abs__(self) -> Value:  return record(table.absolute, self)
    def exp(self) -> Value:      return record(table.exp, self)
    def log(self) -> Value:      return record(table.log, self)
    def log1p(self) -> Value:    return record(table.log1p, self)
    def sqrt(self) -> Value:     return record(table.sqrt, self)
    def sin(self) -> Value:      return record(table.sin, self)
    def cos(self) -> Value:      return record(table.cos, self)
    def tan(self) -> Value:      return record(table.tan, self)
    def atan(self) -> Value:     return record(table.atan, self)
    def tanh(self) -> Value:     return record(table.tanh, self)
    def sigmoid(self) -> Value:  return record(table.sigmoid, self)
    def softplus(self) -> Value: return record(table.softplus, self)
    def relu(self) -> Value:     return record(table.relu, self)
    def step(self) -> Value:     return record(table.step, self)
    def leaky_relu(self, slope: Operand = 0.01) -> Value: return table.leaky_relu(self, slope)

    # For copying, and for .inputs and .detach()
    def _graph(self, stop: Stop) -> list[Value]: return topological_order(self, stop)
    def _leaf(self, x: float, constant: bool) -> Value: return (Constant if constant else Value)(x)
    # fmt: on

    def backward(self) -> None:
        """Set each node's `.grad` to ∂self/∂node. A leaf adds that to the `.grad` it has."""
        with one_thread_at_a_time:
            nodes = topological_order(self)
            nonfinite.checked(chain_rule, nodes)  # That is chain_rule(nodes), but a NaN raises.
            for node in nodes:
                node.grad = node.grad + node._gradient if node.operation is None else node._gradient

    def _apply(self, op: Op, operands: Sequence[object]) -> Value:
        """What a row does when it is called on Values, as in exp(x) or dot(ws, xs)."""
        if type(op) is Op and len(operands) <= 2:
            swap = operands[0] is not self
            node = record(op, self, operands[not swap] if len(operands) == 2 else ABSENT, swap)
            if node is not NotImplemented:
                return node
        return record_wide(op, *self._values_and_numbers(operands))


class Wide(Value):
    """The result of an operation such as dot, whose operands do not fit in a left and a right."""

    __slots__ = "operands", "_numbers"
    operands: tuple[Any, ...]
    _numbers: Sequence[float]


class Constant(Value):
    """A leaf that stands for a plain number, so that `backward` does not insist on its gradient."""

    __slots__, is_constant = (), True


def record(op: Op, left: Any, right: Any = ABSENT, swap: bool = False) -> Value:
    """The forward pass: compute op(left) or op(left, right), in a node that remembers them."""
    x = left._data
    if isinstance(right, Value):
        y = right._data
    elif right is ABSENT:
        right = y = None
    elif isinstance(right, NUMBER_TYPES):
        right, y = None, right if type(right) is int else float(right)
    else:
        return with_a_stranger(op, *((right, left) if swap else (left, right)))
    if swap:
        left, right, x, y = right, left, y, x
    node, formula = next(_blank_values), op.forward  # A new Value, without its __init__
    try:
        node._data = formula(x) if y is None else formula(x, y)
    except (ArithmeticError, ValueError):  # Python refuses 1/0 and log(-1). We want inf and NaN.
        node._data = op.value([x] if y is None else [x, y])
    node._left, node._right = left, right
    node._x, node._y = x, y
    node.operation, node.serial = op, next(serials)
    node.grad = 0.0
    node.label = ""
    node._seen_by = None
    return node


def record_wide(op: Op, operands: tuple[Value | None, ...], numbers: Sequence[float]) -> Value:
    node = Wide(op.value(numbers))
    node.operation, node.operands, node._numbers = op, operands, numbers
    return node


def topological_order(y: Value, stop: Stop | None = None) -> list[Value]:
    """`y` and every node behind it, operands first. Nothing behind a `stop` node is listed."""
    if not isinstance(y, Value):
        raise TypeError(f"a graph ends in one Value, got {type(y).__name__}")
    nodes, pending, search = [], [y], object()
    with one_thread_at_a_time:
        while pending:  # A list of what is left to do cannot overflow, as recursion would.
            node = pending.pop()
            while node is not None and node._seen_by is not search:
                node._seen_by = search
                nodes.append(node)
                if node.operation is None or (stop is not None and stop(node)):
                    break
                if node._right is not None:
                    pending.append(node._right)
                elif node._x is None:  # It is Wide.
                    pending.extend(node.operands)  # type: ignore[arg-type]
                node = node._left  # Go on to the left now, and come back for the others.
    nodes.sort(key=_age)  # A node is made after its operands, so age puts a graph in order.
    return nodes


def chain_rule(nodes: Sequence[Value], shares: Shares[Value] | None = None) -> float:
    """The backward pass: set `_gradient` to ∂y/∂node for `nodes`, which end with y.

    A node's gradient is complete once all younger nodes have had their turn. Then it passes
    gradient × local derivative on to each operand. (`backward` gives no `shares`. With them,
    pictures and higher derivatives reuse this loop, and say themselves what each operand gets.)
    Returns the sum of the leaves' gradients, which shows at a glance whether any is NaN.
    """
    for node in nodes:
        node._gradient = 0.0
    nodes[-1]._gradient, leaves_sum = 1.0, 0.0  # ∂y/∂y is 1.
    for node in reversed(nodes):
        op, gradient = node.operation, node._gradient
        if shares is not None:
            for operand, share in shares(node, gradient):
                operand._gradient += share
        elif op is None:
            leaves_sum += gradient
        elif gradient == 0.0 and not (op.pole and op.pole(*node.numbers)):
            pass  # There is nothing to pass on, unless the 0 meets an infinite slope.
        elif node._x is None:  # It is Wide.
            for either, local in op.edges(node.operands, node._numbers):
                if either is not None:
                    either._gradient += gradient * local
        elif node._y is None:  # One operand
            node._left._gradient += gradient * op.derivatives[0](node._x)
        else:  # Two operands, of which one may be a plain number
            dx, dy = op.fixed_slopes  # None, unless a slope is so simple that it needs no formula
            if node._left is not None:
                node._left._gradient += gradient * (dx or op.derivatives[0](node._x, node._y))
            if node._right is not None:
                node._right._gradient += gradient * (dy or op.derivatives[1](node._x, node._y))
    return leaves_sum


Operand = Value | Number
Stop = Callable[[Value], bool]
_age = attrgetter("serial")
_blank_values = starmap(object.__new__, repeat((Value,)))  # The quickest way to an empty Value
