"""One row of data, in the form that `fit` and `predict` hand to a model and a loss."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from autograd import table
from autograd.compilation.trace import Trace, trace
from autograd.op import NUMBER_TYPES
from autograd.purity.reach import Reach
from autograd.tracing import refuse, trace_start
from autograd.transforms import inside_transform
from autograd.value import Constant, Value, number_of


@Real.register
class Datum(Constant):
    """A Value that also serves as the number it holds: as an index, as a key, and in `==`."""

    __slots__ = ()

    def __float__(self) -> float:
        if trace_start.get():
            refuse(
                "uses an input as a plain number, such as an index or a key",
                "Use one-hot inputs, or where(x == 1, a, b)",
            )
        return self._number

    def __int__(self) -> int:
        return int(float(self))

    def __index__(self) -> int:
        if not float(self).is_integer():
            raise TypeError(f"an index must be a whole number, got {float(self)}")
        return int(self)

    def __mod__(self, other: Any) -> float:
        return float(self) % other

    def __floordiv__(self, other: Any) -> float:
        return float(self) // other

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, (Value, *NUMBER_TYPES)):
            return NotImplemented
        return table.equal(self, other) if trace_start.get() else self._number == number_of(other)

    def __ne__(self, other: Any) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else equal == 0

    def __hash__(self) -> int:
        if trace_start.get() and inside_transform():  # A `grad` in the model walks the graph.
            return id(self)
        return hash(float(self))


def sample(row: np.ndarray, letter: str) -> list[Any]:
    return [Datum(number, f"{letter}{i}") for i, number in enumerate(row.tolist(), 1)]


def trace_sample(run: Callable[[], list[Any]], data: list[Any], reach: Reach) -> Trace:
    """Trace `run`, which works on `data`. Afterwards those are nodes again, each its own."""
    graph = trace(run, reach)
    for datum in data:
        datum.__class__ = Constant
    return graph
