"""What a Value offers besides arithmetic: a view of its record, comparing, printing and copying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count, repeat
from numbers import Number as AnyNumber
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

import numpy as np

from autograd import special, table
from autograd.core import copying, internal
from autograd.core.conditions import Decided, Unordered
from autograd.core.context import guard, inside_transform, refuse
from autograd.core.op import NUMBER_TYPES, Logical, Number, Op, Symbol, as_float, autograd
from autograd.core.refusals import reject, unsupported
from autograd.core.ufuncs import NUMPY_NAMES

N = TypeVar("N", bound="Conveniences")
serials, get_serial, get_data = count(1), attrgetter("serial"), attrgetter("_data")
IN_MICROGRAD = {None: "", "add": "+", "sub": "-", "mul": "*", "div": "/", "relu": "ReLU"}


class Conveniences(Symbol):
    """The base class of Value."""

    __slots__ = ()
    _data: float
    grad: float
    label: str
    operation: Op | None
    operands: tuple[Any, ...]
    _numbers: tuple[float, ...]
    serial: int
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
    def numbers(self) -> Sequence[float]:
        """What the operands held in the forward pass, whatever their `.data` is now."""
        if watching := guard.get():
            watching(self, "reads the .numbers of")
        return self._numbers

    @property
    def inputs(self) -> tuple[Any, ...]:
        """The operands, in order. A plain number appears as a leaf of its own."""
        pairs = zip(self.operands, self._numbers)
        return tuple(autograd.value.Constant(x) if node is None else node for node, x in pairs)

    @property
    def local_grads(self) -> tuple[float, ...]:
        """The derivative of this node with respect to each of its `inputs`."""
        edges = self.operation.edges(self.numbers, self.numbers) if self.operation else ()
        return tuple(local for _, local in edges)

    @property
    def _prev(self) -> set[Any]:
        """As in micrograd. A plain number is the same leaf each time, so ids can name boxes."""
        pairs = enumerate(zip(self.operands, self._numbers))
        return {_leaf(self.serial, i, x) if node is None else node for i, (node, x) in pairs}

    @property
    def _op(self) -> str:
        return "**" if self.op == "pow" else IN_MICROGRAD.get(self.op, self.op or "")

    def named(self, label: str) -> Self:
        """Set the label and return this node."""
        self.label = label  # type: ignore[misc]
        return self

    def detach(self) -> Any:
        """A fresh leaf with the same number, so that no gradient flows back through it."""
        return internal.detach(self) if guard.get() else autograd.value.Value(self._data)

    def __pos__(self) -> Self: return internal.identity(self)
    def __abs__(self) -> Self: return special.absolute(self)
    def sqrt(self) -> Self:    return table.sqrt(self)
    def sin(self) -> Self:     return table.sin(self)
    def cos(self) -> Self:     return table.cos(self)
    def tan(self) -> Self:     return table.tan(self)
    def step(self) -> Self:    return table.step(self)
    def atan(self) -> Self:    return special.atan(self)
    def log1p(self) -> Self:   return special.log1p(self)
    def expm1(self) -> Self:   return special.expm1(self)
    def log2(self) -> Self:    return special.log2(self)
    def log10(self) -> Self:   return special.log10(self)
    def sinh(self) -> Self:    return special.sinh(self)
    def cosh(self) -> Self:    return special.cosh(self)
    def asin(self) -> Self:    return special.asin(self)
    def acos(self) -> Self:    return special.acos(self)
    def asinh(self) -> Self:   return special.asinh(self)
    def atanh(self) -> Self:   return special.atanh(self)
    def erf(self) -> Self:     return special.erf(self)
    def erfc(self) -> Self:    return special.erfc(self)
    def lgamma(self) -> Self:  return special.lgamma(self)
    def digamma(self) -> Self: return special.digamma(self)
    def floor(self) -> Self:   return special.floor(self)
    def softplus(self) -> Self: return special.softplus(self)
    def leaky_relu(self, slope: Any = 0.01) -> Self: return special.leaky_relu(self, slope)
    # On an object array that np.array made, a ufunc looks for each element's method of its name.
    __floor__, arcsin, arccos, arctan, fabs, conjugate = floor, asin, acos, atan, __abs__, __pos__
    arcsinh, arctanh = asinh, atanh
    def arctan2(self, x: Any) -> Self: return special.atan2(self, x)
    def hypot(self, y: Any) -> Self:   return special.hypot(self, y)
    def exp2(self) -> Self:            return table.power(2, self)

    def __lt__(self, other: Other) -> bool: return _compare(internal.less, self, other)
    def __gt__(self, other: Other) -> bool: return _compare(internal.less, other, self)
    def __le__(self, other: Other) -> bool: return _compare(internal.less_equal, self, other)
    def __ge__(self, other: Other) -> bool: return _compare(internal.less_equal, other, self)

    def __eq__(self, other: object) -> bool:
        """With a number, compare the data. With a Value, ask whether it is the same node."""
        if self._asks_identity(other):
            return self is other
        return _compare(internal.equal, self, other)

    def __ne__(self, other: object) -> bool:
        if self._asks_identity(other):
            return self is not other
        return _compare(internal.unequal, self, other)

    __hash__ = object.__hash__
    __pandas_priority__ = 5000  # Above pandas' own, which then leaves its arithmetic to us
    _mask = property(lambda _: unsupported("np.ma", "Use np.where"))  # It would read our `_data`.

    def __array_ufunc__(self, *given: Any, **options: Any) -> Any:
        return autograd.arrays.array.array_ufunc(self, *given, **options)

    def __array_function__(self, *given: Any) -> Any:
        return autograd.arrays.array.array_function(self, *given)

    def _apply(self, op: Op, operands: Sequence[object]) -> Any:
        return record(op, *operands)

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

    def _asks_identity(self, other: object) -> bool:
        if not isinstance(other, Node) or self.equals_by_number or other.equals_by_number:
            return False
        if inside_transform.get():  # There a Value stands for the float that the code expects.
            return False
        if not guard.get() or self is other:
            return True
        # In a trace, a Value may stand for what would otherwise be a bool or a float.
        if not any(isinstance(node.operation, Logical) for node in (self, other)):
            refuse("compares two Values with == or !=", "For equal numbers, write a - b == 0")
        return False


Node = Conveniences
Other = Node | Number


def record(op: Op, *inputs: object) -> Any:
    """Like `unary` and `binary` in value.py, for any number of Values and plain numbers."""
    operands: Any = inputs
    if all(map(isinstance, inputs, repeat(Node))):
        numbers = tuple(map(get_data, inputs))
    else:
        operands = tuple([x if isinstance(x, Node) else None for x in inputs])
        numbers = tuple([as_float(x) if v is None else v._data for x, v in zip(inputs, operands)])
    return autograd.value.Value(op.value(numbers), "", op, operands, numbers)


@lru_cache(100_000)
def _leaf(serial: int, place: int, number: float) -> Any:
    return autograd.value.Constant(number)


def sweep(
    nodes: Sequence[N], shares: Callable[[N, Any], Iterable[tuple[N, Any]]]
) -> dict[int, Any]:
    """Like `chain_rule`, but `shares(node, gradient)` says what each operand gets."""
    gradients: dict[int, Any] = {nodes[-1].serial: 1.0}
    for node in reversed(nodes):
        for operand, share in shares(node, gradients.setdefault(node.serial, 0.0)):
            key = operand.serial  # A share may be a Value, for which 0 + share would be a node.
            gradients[key] = gradients[key] + share if key in gradients else share
    return {node.serial: gradients[node.serial] for node in nodes}


def with_foreign_operand(op: Op, a: Any, b: Any) -> Any:
    """One operand is neither a Value nor a number. It gets its turn, unless it is pandas'."""
    other = b if isinstance(a, Node) else a
    if getattr(other, "__pandas_priority__", 5000) >= Node.__pandas_priority__:
        return NotImplemented
    return autograd.arrays.array.array_ufunc(a, getattr(np, NUMPY_NAMES[op]), "__call__", a, b)


def _compare(op: Op, a: Any, b: Any) -> Any:
    """A bool, or under a transform or a trace a condition."""
    if not isinstance(a, _OPERANDS) or not isinstance(b, _OPERANDS):
        return with_foreign_operand(op, a, b)
    if watching := guard.get():
        return watching.undecided(op(a, b))
    x = a._data if isinstance(a, Node) else float(a)
    y = b._data if isinstance(b, Node) else float(b)
    if (x != x or y != y) and op in (internal.less, internal.less_equal):
        return Unordered(False)
    truth = op.forward(x, y)
    return Decided(truth) if inside_transform.get() else truth


AnyNumber.register(Node)  # So that np.isscalar says what it says of a float
_OPERANDS: Any = Node, *NUMBER_TYPES
