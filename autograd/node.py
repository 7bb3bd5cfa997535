"""What a Value offers besides arithmetic: rarer functions, comparing, printing and copying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from numbers import Number as AnyNumber
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar

from autograd import auxiliary, special, table
from autograd.conditions import Decided, Unordered
from autograd.context import current_trace, inside_transform, refuse
from autograd.op import NUMBER_TYPES, Formula, Logical, Number, Op, Symbol
from autograd.refusals import reject, unsupported

N = TypeVar("N", bound="Node")
serials = count(1)
"""The source of serial numbers, which tell the nodes' ages."""
get_serial = attrgetter("serial")
get_data = attrgetter("_data")
up_to_date: set[object] = set()
"""Code that keeps a copy of many Values' numbers puts a token here. Any write removes them all."""
IN_MICROGRAD = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "relu": "ReLU"}


class Node(Symbol):
    """The base class of Value."""

    __slots__ = ()
    _data: float
    data: Any
    grad: float
    label: str
    operation: Op | None
    operands: tuple[Any, ...]
    _numbers: tuple[float, ...]
    serial: int
    is_constant: ClassVar[bool] = False
    """True for a leaf that stands for a plain number, whose gradient may be NaN."""
    equals_by_number: ClassVar[bool] = False
    """True if `==` compares its number even with another Value."""

    # The files that are named here build on this class, and fill these in.
    _constant: ClassVar[Formula]  # value.py: makes the leaf that stands for a plain number
    _with_array: ClassVar[Formula]  # arrays/protocols.py: an operator whose other side is no number
    __array_ufunc__: ClassVar[Formula]  # arrays/protocols.py
    __array_function__: ClassVar[Formula]  # arrays/protocols.py
    __deepcopy__: ClassVar[Formula]  # graphs/copying.py, which also sets __reduce__

    @property
    def op(self) -> str | None:
        """The name of the operation that made this node, or None for a leaf."""
        return self.operation.name if self.operation else None

    @property
    def numbers(self) -> Sequence[float]:
        """What the operands held in the forward pass, whatever their `.data` is now."""
        if trace := current_trace():
            trace.refuse_if_varying(self, "reads the .numbers of")
        return self._numbers

    @property
    def inputs(self) -> tuple[Any, ...]:
        """The operands, in order. A plain number appears as a leaf of its own."""
        pairs = zip(self.operands, self._numbers)
        return tuple(self._constant(x) if node is None else node for node, x in pairs)

    @property
    def local_grads(self) -> tuple[float, ...]:
        """The derivative of this node with respect to each of its `inputs`."""
        if self.operation is None:
            return ()
        # The numbers stand in for the operands, so that a plain number gets its derivative too.
        return tuple(local for _, local in self.operation.edges(self.numbers, self.numbers))

    @property
    def _prev(self) -> set[Node]:
        """The set of operands, under micrograd's name."""
        pairs = enumerate(zip(self.operands, self._numbers))
        return {_leaf(self.serial, i, x) if node is None else node for i, (node, x) in pairs}

    @property
    def _op(self) -> str:
        """The operation, as micrograd writes it."""
        name = self.op or ""
        return IN_MICROGRAD.get(name, name)

    def named(self, label: str) -> Self:
        """Set the label and return this node."""
        self.label = label  # type: ignore[misc]
        return self

    # fmt: off
    def __pos__(self) -> Self: return auxiliary.identity(self)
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
    def exp2(self) -> Self:     return table.power(2, self)
    def leaky_relu(self, slope: Self | Number = 0.01) -> Self:
        return special.leaky_relu(self, slope)
    def arctan2(self, x: Self | Number) -> Self: return special.atan2(self, x)
    def hypot(self, y: Self | Number) -> Self:   return special.hypot(self, y)

    def __lt__(self, other: Other) -> bool: return _compare(auxiliary.less, self, other)
    def __gt__(self, other: Other) -> bool: return _compare(auxiliary.less, other, self)
    def __le__(self, other: Other) -> bool: return _compare(auxiliary.less_equal, self, other)
    def __ge__(self, other: Other) -> bool: return _compare(auxiliary.less_equal, other, self)
    # fmt: on

    __floor__ = floor
    # On an object array that np.array made, a ufunc calls each element's method of its own name.
    arcsin = asin
    arccos = acos
    arctan = atan
    arcsinh = asinh
    arctanh = atanh
    fabs = __abs__
    conjugate = __pos__

    def __eq__(self, other: object) -> bool:
        """With a number, compare the data. With a Value, ask whether it is the same node."""
        if self._asks_identity(other):
            return self is other
        return _compare(auxiliary.equal, self, other)

    def __ne__(self, other: object) -> bool:
        if self._asks_identity(other):
            return self is not other
        return _compare(auxiliary.unequal, self, other)

    __hash__ = object.__hash__
    __pandas_priority__ = 5000  # Above pandas' own, which then leaves its arithmetic to us

    @property
    def _mask(self) -> NoReturn:
        """np.ma asks for this, and would go on to take `_data` for a masked array's numbers."""
        unsupported("np.ma", "Use np.where")

    def __bool__(self) -> bool:
        if trace := current_trace():
            trace.refuse_if_varying(self, "branches on")
        return self._data != 0

    if not TYPE_CHECKING:  # A type checker that saw these would accept math.exp(v).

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

    def _asks_identity(self, other: object) -> bool:
        """Whether == and != mean "the same node" here, and not "the same number"."""
        if not isinstance(other, Node) or self.equals_by_number or other.equals_by_number:
            return False
        if inside_transform.get():  # There a Value stands for the float that the code expects.
            return False
        if not current_trace() or self is other:
            return True
        # In a trace, a Value may stand for what would otherwise be a bool or a float.
        if not any(isinstance(node.operation, Logical) for node in (self, other)):
            refuse("compares two Values with == or !=", "For equal numbers, write a - b == 0")
        return False


Other = Node | Number


@lru_cache(100_000)
def _leaf(serial: int, place: int, number: float) -> Node:
    """The same leaf each time for one operand of one node, since micrograd's pictures go by id."""
    return Node._constant(number)


def sweep(
    nodes: Sequence[N], shares: Callable[[N, Any], Iterable[tuple[N, object]]]
) -> dict[int, Any]:
    """Like `chain_rule`, but `shares(node, gradient)` says what each operand gets."""
    gradients: dict[int, Any] = {nodes[-1].serial: 1.0}
    for node in reversed(nodes):
        gradient = gradients.setdefault(node.serial, 0.0)
        for operand, share in shares(node, gradient):
            if operand.serial in gradients:
                gradients[operand.serial] += share
            else:  # A share may be a Value, for which 0 + share would be one more node.
                gradients[operand.serial] = share
    return {node.serial: gradients[node.serial] for node in nodes}


def _compare(op: Op, a: Any, b: Any) -> Any:
    """A bool, or under a transform or a trace a condition."""
    if not isinstance(a, _COMPARABLE) or not isinstance(b, _COMPARABLE):
        return Node._with_array(op, a, b)
    if trace := current_trace():
        return trace.as_condition(op(a, b))
    x = a._data if isinstance(a, Node) else float(a)
    y = b._data if isinstance(b, Node) else float(b)
    if (x != x or y != y) and op in (auxiliary.less, auxiliary.less_equal):  # One of them is NaN.
        return Unordered(False)
    truth = op.forward(x, y)
    return Decided(truth) if inside_transform.get() else truth


AnyNumber.register(Node)  # So that np.isscalar says what it says of a float
_COMPARABLE: Any = Node, *NUMBER_TYPES
