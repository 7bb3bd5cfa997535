"""Choosing between running Values one by one and compiling them."""

from collections.abc import Callable
from typing import TypeVar

from autograd.graph import serials

T = TypeVar("T")

# The choice rests on estimates, never on a clock, so that one script always gives the same digits.
SECONDS_PER_NODE = 0.5e-6
SECONDS_PER_PARAMETER = 0.15e-6


def check_engine(engine: str) -> None:
    if engine not in ("auto", "eager", "compiled"):
        raise ValueError(f'engine must be "auto", "eager" or "compiled", got {engine!r}')


def with_cost(run: Callable[[], T], parameters: int) -> tuple[T, float]:
    """The result for one sample, and about how long a sample takes eagerly, forward and back."""
    first = next(serials)
    result = run()
    nodes = next(serials) - first
    return result, nodes * SECONDS_PER_NODE + parameters * SECONDS_PER_PARAMETER
