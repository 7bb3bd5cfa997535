"""What a Value needs to know while a function is being traced for compilation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NoReturn

from autograd.errors import TraceError
from autograd.graph import ancestors

if TYPE_CHECKING:
    from autograd.value import Value

# The serial number at which this thread's trace began, or 0 outside a trace. Older nodes are the
# inputs and weights, which will hold other numbers when the compiled function runs.
trace_start: ContextVar[int] = ContextVar("trace_start", default=0)


_refusals: ContextVar[list[TraceError]] = ContextVar("refusals")


@contextmanager
def tracing(start: int) -> Iterator[None]:
    outer = trace_start.set(start)
    try:
        yield
    finally:
        trace_start.reset(outer)


@contextmanager
def refusals_kept() -> Iterator[None]:
    """A refusal counts even if it is caught on its way, as NumPy does with one from an index."""
    refusals: list[TraceError] = []
    outer = _refusals.set(refusals)
    try:
        yield
    finally:
        _refusals.reset(outer)
        if refusals:
            raise refusals[0]


def refuse(what: str, advice: str) -> NoReturn:
    error = TraceError(f"cannot compile a function that {what}: that would be frozen. {advice}")
    _refusals.get([]).append(error)
    raise error


def refuse_to_freeze(node: Value, action: str) -> None:
    start = trace_start.get()
    with tracing(0):
        oldest = ancestors([node], stop=lambda ancestor: ancestor._serial < start)[0]
    if oldest._serial < start:
        refuse(
            f"{action} a Value which depends on an input or a weight",
            "Write where(x > 0, a, b) in place of an `if`, maximum(a, b) in place of max(a, b), "
            "and v or v.detach() in place of v.data",
        )
