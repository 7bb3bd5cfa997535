"""`Value`: a number that remembers the operation and the operands that made it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat, starmap
from typing import Any

import numpy as np

from autograd import backprop, copying, table, ufuncs
from autograd.graph import serials
from autograd.op import NUMBER_TYPES, Op, Symbol, as_float, evaluate
from autograd.tracing import refuse, refuse_to_freeze, trace_start


def _unary(op: Op) -> Callable[[Value], Value]:
    forward = op.forward

    def method(a: Value) -> Value:
        x = a._number
        try:
            number = forward(x)
        except (ArithmeticError, ValueError):
            number = op.value((x,))
        return _node(number, op, a, None, x, None)

    return method


def _binary(op: Op, reflected: bool = False) -> Callable[[Value, Any], Value]:
    forward = op.forward

    def method(a: Any, b: Any) -> Value:
        x = a._number
        kind = type(b)
        if kind is Value:
            y = b._number
        elif kind is float or kind is int:
            y, b = b, None
        elif isinstance(b, Value):
            y = b._number
        elif isinstance(b, NUMBER_TYPES):
            y, b = float(b), None
        else:
            return NotImplemented
        if reflected:
            a, b = b, a
            x, y = y, x
        node = next(_blanks)  # `_node`, written out: the call would cost a tenth of the time.
        try:
            node._number = forward(x, y)
        except ArithmeticError:
            node._number = op.value((x, y))
        node.grad = 0.0
        node.label = ""
        node._op, node._serial = op, next(serials)
        node._a, node._b = a, b
        node._x, node._y = x, y
        node._adjoint = None
        return node

    return method


def _comparison(op: Op, reflected: bool = False) -> Callable[[Value, Any], Any]:
    def method(a: Any, b: Any) -> Any:
        if not isinstance(b, (Value, *NUMBER_TYPES)):
            return NotImplemented
        if reflected:
            a, b = b, a
        if trace_start.get():
            return op(a, b)
        return op.forward(number_of(a), number_of(b))

    return method


class Value(Symbol):
    """A real number in a computation graph.

    An inner node keeps its operation `_op`, its operands `_a` and `_b` (None for a constant), and
    the numbers `_x` and `_y` that they held at the time. A unary node has no `_b` or `_y`. Any
    other node keeps a tuple of operands in `_a` and their numbers in `_x`. Flat slots, with no
    closure or tuple for the common nodes, are what keeps the engine small and fast.
    """

    __slots__ = ("_number", "grad", "label", "_op", "_a", "_b", "_x", "_y", "_serial", "_adjoint")

    _number: float
    grad: float
    label: str
    _op: Any
    _a: Any
    _b: Any
    _x: Any
    _y: Any
    _serial: int
    _adjoint: Any  # Where the gradient gathers during backpropagation; None otherwise.
    _needs_gradient = True

    def __init__(self, data: Any, label: str = "") -> None:
        if label and not isinstance(label, str):
            raise TypeError(f"a label must be a string, got {type(label).__name__}")
        self._number = data if type(data) is float else as_float(data)
        self.grad = 0.0
        self.label = label
        self._op = self._a = self._b = self._x = self._y = self._adjoint = None
        self._serial = next(serials)

    backward = backprop.backward

    @property
    def data(self) -> float:
        """The number itself."""
        if trace_start.get():
            refuse_to_freeze(self, "reads the .data of")
        return self._number

    @data.setter
    def data(self, number: float) -> None:
        if trace_start.get():
            refuse_to_freeze(self, "sets the .data of")
        self._number = number if type(number) is float else as_float(number)

    @property
    def op(self) -> str | None:
        """The name of the operation that made this node, or None for a leaf."""
        return None if self._op is None else self._op.name

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The operands, in order. A plain number appears as a leaf of its own."""
        pairs = zip(self._operands(), self._numbers())
        return tuple(Constant(number) if node is None else node for node, number in pairs)

    @property
    def local_grads(self) -> tuple[float, ...]:
        """The derivative of this node with respect to each of its `inputs`."""
        if trace_start.get():
            refuse_to_freeze(self, "reads the .local_grads of")
        return tuple(local for _, local in self._edges(constants=True))

    def named(self, label: str) -> Value:
        """Set the label and return this node."""
        self.label = label
        return self

    def detach(self) -> Value:
        """A fresh leaf with the same number, so that no gradient flows back through it."""
        return table.detach(self) if trace_start.get() else Value(self._number)

    __add__, __radd__ = _binary(table.add), _binary(table.add, reflected=True)
    __sub__, __rsub__ = _binary(table.sub), _binary(table.sub, reflected=True)
    __mul__, __rmul__ = _binary(table.mul), _binary(table.mul, reflected=True)
    __truediv__, __rtruediv__ = _binary(table.div), _binary(table.div, reflected=True)
    __pow__, __rpow__ = _binary(table.power), _binary(table.power, reflected=True)
    __neg__ = _unary(table.neg)
    __pos__ = conjugate = _unary(table.identity)  # np.var calls `conjugate`.
    __abs__ = _unary(table.absolute)
    exp = _unary(table.exp)
    log = _unary(table.log)
    log1p = _unary(table.log1p)
    sqrt = _unary(table.sqrt)
    sin = _unary(table.sin)
    cos = _unary(table.cos)
    tan = _unary(table.tan)
    atan = arctan = _unary(table.atan)  # np.arctan calls `arctan`.
    tanh = _unary(table.tanh)
    sigmoid = _unary(table.sigmoid)
    softplus = _unary(table.softplus)
    relu = _unary(table.relu)
    step = _unary(table.step)

    def leaky_relu(self, slope: Any = 0.01) -> Value:
        return table.leaky_relu(self, slope)

    __lt__, __gt__ = _comparison(table.less), _comparison(table.less, reflected=True)
    __le__, __ge__ = _comparison(table.less_equal), _comparison(table.less_equal, reflected=True)
    __hash__ = object.__hash__

    def __eq__(self, other: Any) -> Any:
        """With a number, compare the data. With a Value, ask whether it is the same node."""
        return self is other if _asks_identity(self, other) else _equal(self, other)

    def __ne__(self, other: Any) -> Any:
        return self is not other if _asks_identity(self, other) else _unequal(self, other)

    def __and__(self, other: Any) -> Any:
        return table.both(self, other) if trace_start.get() else NotImplemented

    def __or__(self, other: Any) -> Any:
        return table.either(self, other) if trace_start.get() else NotImplemented

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> bool:
        if trace_start.get():
            refuse_to_freeze(self, "branches on")
        return self._number != 0

    def __float__(self) -> float:
        raise TypeError(
            "turning a Value into a float would drop its gradient: write v.data for the number, "
            "or v.exp() in place of math.exp(v). To get floats from a function that uses "
            "Values from outside, write grad(f, detach=True)"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"{type(self).__name__}(data={self.data}, grad={self.grad}{label})"

    __array_ufunc__ = ufuncs.apply
    __reduce__ = copying.reduce
    __deepcopy__ = copying.deepcopy

    def _apply(self, op: Op, operands: Sequence[Any]) -> Value:
        try:
            nodes, numbers = tuple(operands), [operand._number for operand in operands]
        except AttributeError:
            nodes = tuple([x if isinstance(x, Value) else None for x in operands])
            numbers = [number_of(operand) for operand in operands]
        number = op.value(numbers)
        if op.variadic or len(nodes) > 2 or not table.is_built_in(op):
            return _node(number, op, nodes, None, numbers, None)
        if len(nodes) == 1:
            return _node(number, op, nodes[0], None, numbers[0], None)
        return _node(number, op, nodes[0], nodes[1], numbers[0], numbers[1])

    def _operands(self) -> tuple[Any, ...]:
        """The operands, with None for each constant."""
        if self._y is not None:
            return self._a, self._b
        return () if self._op is None else self._a if type(self._a) is tuple else (self._a,)

    def _numbers(self) -> Sequence[float]:
        """What the operands held in the forward pass."""
        if self._y is not None:
            return float(self._x), float(self._y)
        return () if self._op is None else self._x if type(self._a) is tuple else (self._x,)

    def _edges(self, constants: bool = False) -> list[tuple[Any, float]]:
        """Each operand with its local derivative."""
        op, operands, numbers = self._op, self._operands(), self._numbers()
        if op is None:
            return []
        if op.variadic:
            edges = zip(operands, op.derivatives[0](numbers))
            return [edge for edge in edges if constants or edge[0] is not None]
        return [
            (operand, evaluate(derivative, numbers))
            for operand, derivative in zip(operands, op.derivatives)
            if constants or operand is not None
        ]


class Constant(Value):
    """A leaf that stands for a plain number, so that `backward` does not insist on its gradient."""

    __slots__ = ()
    _needs_gradient = False


def as_value(operand: Any) -> Value:
    """A Value as it is, and a plain number as a new leaf."""
    return operand if isinstance(operand, Value) else Value(operand)


def number_of(operand: Any) -> float:
    """The float in a Value or a plain number."""
    return operand._number if isinstance(operand, Value) else as_float(operand)


def _refuse_in_a_trace(values: Sequence[Value], action: str) -> None:
    for value in values if trace_start.get() else ():
        refuse_to_freeze(value, action)


def read_data(values: Sequence[Value]) -> np.ndarray:
    _refuse_in_a_trace(values, "reads the .data of")
    return np.fromiter([value._number for value in values], float, len(values))


def write_data(values: Sequence[Value], numbers: np.ndarray) -> None:
    _refuse_in_a_trace(values, "sets the .data of")
    for value, number in zip(values, numbers.tolist()):
        value._number = number


def _asks_identity(a: Value, b: Any) -> bool:
    if not isinstance(b, Value) or not trace_start.get() or a is b:
        return isinstance(b, Value)
    # In a trace, a Value may stand for what would otherwise be a bool or a float.
    if a._op not in table.CONDITIONS and b._op not in table.CONDITIONS:
        refuse("compares two Values with == or !=", "For equal numbers, write a - b == 0")
    return False


def _node(number: float, op: Op, a: Any, b: Any, x: Any, y: Any) -> Value:
    node = next(_blanks)
    node._number = number
    node.grad = 0.0
    node.label = ""
    node._op, node._serial = op, next(serials)
    node._a, node._b = a, b
    node._x, node._y = x, y
    node._adjoint = None
    return node


_blanks = starmap(object.__new__, repeat((Value,)))  # The quickest way to an empty Value.
_equal, _unequal = _comparison(table.equal), _comparison(table.unequal)
