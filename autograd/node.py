"""What a Value offers besides arithmetic: a view of its record, comparing, printing and copying."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dis import opmap, opname
from itertools import count
from numbers import Number as AnyNumber
from threading import RLock
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

import numpy as np

from autograd import copying, special, table
from autograd.errors import NonFiniteError
from autograd.freezing import guard, inside_transform, refuse
from autograd.op import NUMBER_TYPES, Condition, Formula, Number, Op, Symbol, as_float
from autograd.refusals import reject

N = TypeVar("N", bound="Node")
Shares = Callable[[N, Any], Iterable[tuple[N, Any]]]
"""From a node and its gradient to what each operand gets of it."""

serials = count(1)
one_thread_at_a_time = RLock()  # Graphs in different threads may share nodes.


class Node(Symbol):
    """The base of Value, which says what each slot holds."""

    __slots__ = ()
    _data: float
    grad: float
    label: str
    serial: int
    operation: Op | None
    _left: Any
    _right: Any
    _x: Any
    _y: Any
    _seen_by: object
    _gradient: Any
    _serials: ClassVar = serials
    is_constant: ClassVar[bool] = False
    """True for a leaf that stands for a plain number, whose gradient nobody insists on."""
    equals_by_number: ClassVar[bool] = False
    """True if `==` compares its number even with another Value."""

    @property
    def data(self) -> float:
        """The number itself."""
        if watching := guard.get():
            watching(self, "reads the .data of")
        return self._data

    @data.setter
    def data(self, number: Number) -> None:
        if watching := guard.get():
            watching(self, "sets the .data of")
        self._data = number if type(number) is float else as_float(number)  # type: ignore[misc]

    @property
    def op(self) -> str | None:
        """The name of the operation that made this node, or None for a leaf."""
        return self.operation.name if self.operation else None

    @property
    def operands(self) -> tuple[Self | None, ...]:
        """The operands, in order, with None for each plain number."""
        if self._y is not None:
            return self._left, self._right
        return (self._left,) if self.operation else ()

    @property
    def numbers(self) -> Sequence[float]:
        """What the operands held in the forward pass, whatever their `.data` is now."""
        if watching := guard.get():
            watching(self, "reads the .numbers of")
        return self._numbers

    @property
    def inputs(self) -> tuple[Self, ...]:
        """The operands, in order. A plain number appears as a leaf of its own."""
        pairs = zip(self.operands, self._numbers)
        return tuple(self._leaf(number, True) if node is None else node for node, number in pairs)

    @property
    def local_grads(self) -> tuple[float, ...]:
        """The derivative of this node with respect to each of its `inputs`."""
        edges = self.operation.edges(self.numbers, self.numbers) if self.operation else ()
        return tuple(local for _, local in edges)

    def named(self, label: str) -> Self:
        """Set the label and return this node."""
        self.label = label  # type: ignore[misc]
        return self

    def detach(self) -> Self:
        """A fresh leaf with the same number, so that no gradient flows back through it."""
        return table.detach(self) if guard.get() else self._leaf(self._data, False)

    # fmt: off
    def expm1(self) -> Self:   return special.expm1(self)
    def log2(self) -> Self:    return special.log2(self)
    def log10(self) -> Self:   return special.log10(self)
    def sinh(self) -> Self:    return special.sinh(self)
    def cosh(self) -> Self:    return special.cosh(self)
    def asin(self) -> Self:    return special.asin(self)
    def acos(self) -> Self:    return special.acos(self)
    def erf(self) -> Self:     return special.erf(self)
    def erfc(self) -> Self:    return special.erfc(self)
    def lgamma(self) -> Self:  return special.lgamma(self)
    def digamma(self) -> Self: return special.digamma(self)
    def floor(self) -> Self:   return special.floor(self)
    __floor__ = floor

    def __lt__(self, other: Node | Number) -> bool: return _compare(table.less, self, other)
    def __gt__(self, other: Node | Number) -> bool: return _compare(table.less, other, self)
    def __le__(self, other: Node | Number) -> bool: return _compare(table.less_equal, self, other)
    def __ge__(self, other: Node | Number) -> bool: return _compare(table.less_equal, other, self)
    # fmt: on

    def __eq__(self, other: object) -> bool:
        """With a number, compare the data. With a Value, ask whether it is the same node."""
        return self is other if self._asks_identity(other) else _compare(table.equal, self, other)

    def __ne__(self, other: object) -> bool:
        if self._asks_identity(other):
            return self is not other
        return _compare(table.unequal, self, other)

    __hash__ = object.__hash__
    __array_ufunc__: ClassVar[Formula]  # The package `arrays` teaches NumPy about Values.

    def __bool__(self) -> bool:
        if watching := guard.get():
            watching(self, "branches on")
        return self._data != 0

    if not TYPE_CHECKING:  # Or a type checker would accept math.exp(v).

        def __float__(self) -> NoReturn:
            reject(
                "a float cannot carry a Value's gradient. For math.exp(v), write np.exp(v). To "
                "assign into an array, make it with autograd.array(np.zeros(n)), not np.zeros(n). "
                "Where no gradient is wanted, write v.data, or for SciPy grad(f, detach=True)"
            )

        def __index__(self) -> NoReturn:
            reject(
                "a Value cannot serve as a whole number, as in an index into a list or a float "
                "array. Write autograd.array(items)[index], or use an nn.Embedding"
            )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad}{label})"

    __reduce__ = copying.reduce
    __deepcopy__ = copying.deepcopy

    def _leaf(self, x: float, constant: bool) -> Any:
        raise NotImplementedError

    @property
    def _numbers(self) -> Sequence[float]:
        if self._y is not None:
            return float(self._x), float(self._y)
        return (self._x,) if self.operation else ()

    @staticmethod
    def _values_and_numbers(operands: Sequence[Any]) -> tuple[tuple[Any, ...], list[float]]:
        """Each operand if it is a Value, or else None; and each one's number."""
        try:
            return tuple(operands), [operand._data for operand in operands]
        except AttributeError:
            values = tuple([x if isinstance(x, Node) else None for x in operands])
            return values, [x._data if isinstance(x, Node) else as_float(x) for x in operands]

    def _asks_identity(self, other: object) -> bool:
        if not isinstance(other, Node) or self.equals_by_number or other.equals_by_number:
            return False
        if inside_transform.get():  # There a Value stands for the float that the code expects.
            return False
        if not guard.get() or self is other:
            return True
        # In a trace, a Value may stand for what would otherwise be a bool or a float.
        if not any(isinstance(node.operation, Condition) for node in (self, other)):
            refuse("compares two Values with == or !=", "For equal numbers, write a - b == 0")
        return False


def with_a_stranger(op: Op, a: Any, b: Any) -> Any:
    """One operand is neither a Value nor a number. pandas leaves its arithmetic to us."""
    node, other = (a, b) if isinstance(a, Node) else (b, a)
    if not (op.numpy and hasattr(other, "__pandas_priority__")):
        return NotImplemented
    return type(node).__array_ufunc__(node, getattr(np, op.numpy), "__call__", a, b)


def _compare(op: Op, a: Any, b: Any) -> Any:
    """A bool, except in a trace, where the answer is not known yet and is a node."""
    if not isinstance(a, _OPERANDS) or not isinstance(b, _OPERANDS):
        return with_a_stranger(op, a, b)
    call = inside_transform.get()
    is_numpys = bool(call and call.uses_numpy)
    if watching := guard.get():
        return watching.undecided(op(a, b), is_numpys)
    x = a._data if isinstance(a, Node) else float(a)
    y = b._data if isinstance(b, Node) else float(b)
    # A comparison that is written out gives False for a NaN. One inside np.maximum would lose it.
    if (x != x or y != y) and op in ORDERS and _callers_instructions()[0] != "COMPARE_OP":
        raise NonFiniteError(
            "a Value that is nan has no place in an order, so max, min or sort would lose it. For "
            "NumPy's rules for nan, write autograd.array([a, b]) in place of np.array([a, b])"
        )
    if is_numpys:
        return np.bool_(op.forward(x, y))
    if call and _callers_instructions()[1] == "UNARY_INVERT":
        reject("~ of a single comparison is -1 or -2 in Python: write np.logical_not")
    return op.forward(x, y)


def _callers_instructions() -> tuple[str, str]:
    """What the code that made a comparison is doing, and what it does next."""
    frame = sys._getframe(3)
    codes = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 20 : 2].replace(CACHE, b"")
    return opname[codes[0]], opname[codes[min(1, len(codes) - 1)]]


ORDERS, CACHE = (table.less, table.less_equal), bytes([opmap["CACHE"]])
AnyNumber.register(Node)  # So that np.isscalar says what it says of a float
_OPERANDS: Any = Node, *NUMBER_TYPES
