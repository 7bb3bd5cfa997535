"""For type checkers: plain numbers give a float, and any Value among them gives a Value."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar, cast, overload

from autograd.op import Array, Formula, Number
from autograd.value import Operand, Value

T = TypeVar("T")
Numbers = Iterable[Number]
Operands = Iterable[Operand]
NestedNumbers = Number | Numbers | Iterable[Numbers]
NestedOperands = Operand | Operands | Iterable[Operands]


# mypy: disable-error-code="overload-overlap"
class Reduction(Protocol):
    @overload
    def __call__(
        self, xs: NestedOperands, axis: int | tuple[int, ...], keepdims: bool = False
    ) -> Array: ...
    @overload
    def __call__(self, xs: NestedOperands, axis: None = None, *, keepdims: bool) -> Array: ...
    @overload
    def __call__(self, xs: Numbers) -> float: ...
    @overload
    def __call__(self, xs: Operands) -> Value: ...


class Normalization(Protocol):
    @overload
    def __call__(self, xs: Array, axis: int = -1) -> Array: ...
    @overload
    def __call__(self, xs: Numbers) -> list[float]: ...
    @overload
    def __call__(self, xs: Operands) -> list[Value]: ...


class Dot(Protocol):
    @overload
    def __call__(self, xs: Numbers, ys: Numbers, bias: Number | None = None) -> float: ...
    @overload
    def __call__(self, xs: Operands, ys: Operands, bias: Operand | None = None) -> Value: ...


class Comparison(Protocol):
    @overload
    def __call__(self, prediction: NestedNumbers, target: NestedNumbers) -> float: ...
    @overload
    def __call__(self, prediction: NestedOperands, target: NestedOperands) -> Value: ...


def typed(signature: Callable[..., T]) -> Callable[[Formula], T]:
    """Give a function one of these signatures. It changes nothing else."""
    return lambda function: cast(T, function)
