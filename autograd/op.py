"""What an operation is, and how its formulas run.

A formula is an ordinary function, written for floats. Run on a `Symbol`, which imitates a float,
it gives whatever that kind of symbol builds: a graph (Value), printed text, or machine code.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Formula = Callable[..., Any]
Number = float | int | np.floating | np.integer | np.bool_ | Fraction | Decimal
NUMBER_TYPES = (int, float, np.floating, np.integer, np.bool_, Real, Decimal)
Array = NDArray[Any]
S = TypeVar("S", bound="Symbol")
T = TypeVar("T")
TABLE: dict[str, Op] = {}
"""Every built-in operation by its name."""
IN_C = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "truediv": "/", "abs": "fabs"}
"""How C writes the functions of Python's `operator` module."""


class Applied(Protocol[T]):
    """What an operation needs to know of a node that it has made."""

    operands: tuple[T, ...]
    _numbers: tuple[float, ...]


class Symbol:
    """Something other than a number that formulas can run on."""

    __slots__ = ()

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        """Return `op` of `operands`, which are symbols of this kind and plain numbers."""
        raise NotImplementedError


class Op:
    """An operation: call it on numbers to get a float, or on Values to get a Value.

    table.py describes the arguments, and special.py describes `machine`.
    """

    __slots__ = """
        name symbol forward derivatives fixed_slopes selects pole printed machine in_c _expansion
    """.split()  # noqa: SIM905

    on_arrays: ClassVar[Formula]
    """Applies an operation to each element. The arrays folder, which lies above, fills this in."""

    def __init__(
        self,
        name: str,
        symbol: str,
        forward: Formula,
        *derivatives: Formula | float,
        selects: bool = False,
        pole: Formula | None = None,
        printed: Sequence[Formula] = (),
        machine: str | Formula = "",
    ) -> None:
        self.name = name
        self.symbol = symbol
        self.forward = forward
        self.derivatives = tuple(d if callable(d) else _always(d) for d in derivatives)
        self.fixed_slopes = tuple(None if callable(d) else d for d in derivatives)
        self.selects = selects
        self.pole = pole
        self.printed = printed
        self.machine = machine
        self._expansion = machine if callable(machine) else forward
        self.in_c = ""  # The name of the function in C's math library, if that has it
        if not isinstance(self, Primitive):
            if getattr(math, forward.__name__, None) is forward:
                self.in_c = forward.__name__
            self.machine = machine or IN_C.get(forward.__name__, self.in_c)
            TABLE.setdefault(name, self)

    @overload
    def __call__(self, *operands: Number) -> float: ...
    @overload
    def __call__(self, *operands: S | Number) -> S: ...
    @overload
    def __call__(self, *operands: Array | Symbol | Number) -> Array: ...
    def __call__(self, *operands: Any) -> Any:
        """Apply the operation to numbers, to symbols such as Values, or to arrays of either."""
        is_variadic = isinstance(self, Variadic)
        if len(operands) != len(self.derivatives) and not is_variadic:
            raise TypeError(
                f"{self.name} takes {len(self.derivatives)} operand(s), one for each of its "
                f"derivatives, but got {len(operands)}"
            )
        for operand in operands:
            if type(operand) is not float:
                break
        else:  # All are floats, which is the usual case and must be quick.
            return self.value(operands)
        if not is_variadic:
            for operand in operands:
                if getattr(operand, "ndim", 0):
                    return Op.on_arrays(self, operands)
        for operand in operands:
            if isinstance(operand, Symbol):
                return operand._apply(self, operands)
        number = self.value([x if type(x) is float else as_float(x) for x in operands])
        if np.float64 in map(type, operands):  # `evaluate` relies on NumPy's floats staying so.
            return np.float64(number)
        return number

    def expanded(self, operands: Sequence[object]) -> Any:
        """The result in terms of other operations, for a back end that lacks this one."""
        return self._expansion(*operands)

    def value(self, numbers: Sequence[float]) -> float:
        """The result for these floats. It is inf or NaN where Python would raise an error."""
        try:
            return float(self.forward(*numbers))
        except (ArithmeticError, ValueError, TypeError):
            return evaluate(self.forward, numbers)

    def local_derivatives(self, node: Applied[T]) -> Iterable[tuple[T, float]]:
        """The `edges` of a node that this operation made. A derivative without an answer is NaN."""
        try:
            return self.edges(node.operands, node._numbers)
        except (ArithmeticError, ValueError):
            return [(operand, math.nan) for operand in node.operands]

    def edges(self, operands: Sequence[T], numbers: Sequence[float]) -> Iterable[tuple[T, float]]:
        """Each operand with its local derivative, which is not worked out for an operand None."""
        return [
            (operand, math.nan if operand is None else evaluate(derivative, numbers))
            for operand, derivative in zip(operands, self.derivatives)
        ]

    def slopes(self, at: Sequence[object], places: Iterable[int]) -> list[Any]:
        """The derivatives by the operands at these `places`. `at` may hold any kind of symbol."""
        return [self.derivatives[i](*at) for i in places]

    def __deepcopy__(self, memo: object) -> Op:
        return self

    def __repr__(self) -> str:
        return f"<operation {self.name}>"


class Variadic(Op):
    """An operation on any number of operands. Each of its two formulas takes them as one list."""

    def expanded(self, operands: Sequence[object]) -> Any:
        return self._expansion(operands)

    def value(self, numbers: Sequence[float]) -> float:
        return self.forward(numbers)

    def edges(self, operands: Sequence[T], numbers: Sequence[float]) -> Iterable[tuple[T, float]]:
        return zip(operands, self.derivatives[0](numbers))

    def slopes(self, at: Sequence[object], places: Iterable[int]) -> list[Any]:
        listed = self.derivatives[0](at)
        return [listed[i] for i in places]


class Logical(Op):
    """A comparison, which becomes a node only while a function is being compiled."""

    def __init__(self, name: str, symbol: str, forward: Formula, machine: str) -> None:
        super().__init__(name, symbol, forward, 0.0, 0.0, selects=True, machine=machine)


class Primitive(Op):
    """An operation that a user declared, whose formulas may work on floats alone."""


class Unary(Op):
    """An operation on one operand. It differs from `Op` only in its types and its speed."""

    __slots__ = ()
    if TYPE_CHECKING:

        @overload  # type: ignore[override, no-overload-impl]
        def __call__(self, x: Number, /) -> float: ...
        @overload
        def __call__(self, x: S, /) -> S: ...
        @overload
        def __call__(self, x: Array, /) -> Array: ...

    def local_derivatives(self, node: Applied[T]) -> Iterable[tuple[T, float]]:
        try:
            return ((node.operands[0], self.derivatives[0](node._numbers[0])),)
        except (ArithmeticError, ValueError):
            return super().local_derivatives(node)


class Binary(Op):
    """An operation on two operands. It differs from `Op` only in its types and its speed."""

    __slots__ = ()
    if TYPE_CHECKING:

        @overload  # type: ignore[override, no-overload-impl]
        def __call__(self, x: Number, y: Number, /) -> float: ...
        @overload
        def __call__(self, x: S | Number, y: S | Number, /) -> S: ...
        @overload
        def __call__(self, x: Array | Symbol | Number, y: Array | Symbol | Number, /) -> Array: ...

    def local_derivatives(self, node: Applied[T]) -> Iterable[tuple[T, float]]:
        a, b = node.operands
        x, y = node._numbers
        by_x, by_y = self.derivatives
        try:
            first = 0.0 if a is None else by_x(x, y)
            second = 0.0 if b is None else by_y(x, y)
            return (a, first), (b, second)
        except (ArithmeticError, ValueError):
            return super().local_derivatives(node)


def _always(slope: float) -> Formula:
    """A constant derivative as a formula of up to three operands."""
    return lambda x, y=None, z=None: slope


def evaluate(formula: Formula, numbers: Sequence[float]) -> float:
    """Run a formula under IEEE 754 rules: inf or NaN where Python would raise or turn complex."""
    try:
        return float(formula(*numbers))
    except (ArithmeticError, ValueError, TypeError):
        if getattr(formula, "__module__", "") == math.__name__:
            formula = getattr(np, formula.__name__, formula)
    with np.errstate(all="ignore"):
        return as_float(formula(*map(np.float64, numbers)))


def as_float(number: object) -> float:
    """A real number of any type as a Python float; anything else is an error."""
    if isinstance(number, NUMBER_TYPES):
        return float(number)
    if isinstance(number, Symbol):
        advice = "use it as it is, or write v.detach() for a fresh leaf or v.data for its number"
    elif isinstance(number, str):
        advice = "write float(text) to read a number from text"
    elif isinstance(number, (list, tuple, np.ndarray)):
        advice = "work element by element, as in array(xs) or np.exp(xs)"
    else:
        advice = "write an int or a float, such as 2.0"
    raise TypeError(f"expected a real number, got {type(number).__name__}: {advice}")


def as_label(label: object) -> str:
    """A label as a plain string. None means no label."""
    if label and not isinstance(label, str):
        raise TypeError(f"a label must be a string, got {type(label).__name__}")
    return str(label or "")


def pick(condition: Symbol | Number, a: Any, b: Any) -> Any:
    """`a if condition else b`, which also works when the condition is not known yet."""
    if condition is True:
        return a
    if condition is False:
        return b
    if isinstance(condition, Symbol | np.ndarray):
        return where(condition, a, b)
    return a if float(condition) else b


where = Op(
    "where",
    "where",
    lambda c, x, y: x if c else y,
    0.0,
    lambda c, x, y: pick(c != 0, 1.0, 0.0),
    lambda c, x, y: pick(c != 0, 0.0, 1.0),
    selects=True,
    machine="?:",
)
