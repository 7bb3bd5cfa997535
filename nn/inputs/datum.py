"""One row of data, in the form that `fit` and `predict` hand to a model, and its cost."""

from collections.abc import Callable
from numbers import Real
from typing import TypeVar

import numpy as np

from autograd import Value
from autograd.context import refuse_in_trace
from autograd.node import serials
from autograd.value import Constant

T = TypeVar("T")
# Engines are chosen by estimates, never by a clock, so that a script always gives the same digits.
SECONDS_PER_NODE = 2e-6
SECONDS_PER_PARAMETER = 0.2e-6


@Real.register
class Datum(Constant):
    """A Value that also serves as the number it holds: as an index, as a key, and in `==`."""

    __slots__ = ()
    equals_by_number = True

    def __float__(self) -> float:
        refuse_in_trace(
            "uses an input as a plain number, such as an index or a key",
            "For weights[t], write autograd.array(weights)[t] in its place. Or look it up in an "
            "nn.Embedding, or use where(x == 1, a, b)",
        )
        return self.data

    def __int__(self) -> int:
        return int(float(self))

    def __index__(self) -> int:
        if not float(self).is_integer():
            raise TypeError(f"an index must be a whole number, got {float(self)}")
        return int(self)

    def __mod__(self, other: float) -> float:
        return float(self) % other

    def __floordiv__(self, other: float) -> float:
        return float(self) // other

    def __hash__(self) -> int:
        return hash(float(self))


def sample(row: np.ndarray, letter: str = "x") -> list[Value]:
    """The numbers of a row as Values, labelled x1, x2, … or with another letter."""
    return [Datum(number, f"{letter}{i}") for i, number in enumerate(row.tolist(), 1)]


def with_cost(run: Callable[[], T], parameters: int) -> tuple[T, float]:
    """Run one sample. Give its result, and about how many seconds it takes forward and back."""
    first = next(serials)
    result = run()
    nodes = next(serials) - first
    return result, nodes * SECONDS_PER_NODE + parameters * SECONDS_PER_PARAMETER
