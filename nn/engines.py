"""Choosing between running Values one by one and compiling them."""

from collections.abc import Callable
from typing import TypeVar

from autograd import TraceError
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


def compiled_or_none(engine: str, pays: bool, compile: Callable[[], T]) -> T | None:
    if engine == "compiled":
        return compile()
    if engine == "auto" and pays:
        try:
            return compile()
        except (TraceError, TypeError):  # A real error comes up eagerly too.
            pass
    return None
