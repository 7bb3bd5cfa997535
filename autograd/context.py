"""How the rest of the source meets a trace, and a transform.

To compile a function, the compiler runs it once on Values and keeps the graph. That is a *trace*.
The numbers in those Values are only examples, so code that acted on one would be frozen to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from autograd.errors import TraceError
from autograd.op import Symbol


class Trace(Protocol):
    """All that code outside the compiler may know of a trace."""

    is_for_reading: bool
    """Whether the graph will be shown on a page, and not turned into machine code."""
    refusals: list[TraceError]
    """The errors that `refuse` has raised. They count even if NumPy or the user caught them."""
    requirements: list[Symbol]
    """The conditions that compiled code must check."""
    derivatives: set[int]
    """The serial numbers of the nodes that the table's derivatives have made."""
    softmaxes: dict[int, object]
    """A cache for graphs/probabilities.py, by the serial number of a softmax's logsumexp."""

    def refuse_if_varying(self, node: Any, action: str) -> None:
        """Refuse the action if `node` depends on an input or a weight."""

    def as_condition(self, comparison: Any, is_numpys: bool = False) -> Any:
        """The node as a condition. `is_numpys` says that on floats it would be an np.bool_."""


_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)

current_trace = _trace.get
"""Call this to get the trace that is under way, or None."""


@contextmanager
def tracing(trace: Trace | None) -> Iterator[None]:
    """Make `trace` the current one."""
    token = _trace.set(trace)
    try:
        yield
    finally:
        _trace.reset(token)


def is_compiling() -> bool:
    """Whether a trace is under way that will become machine code."""
    trace = current_trace()
    return trace is not None and not trace.is_for_reading


def holds(condition: object) -> bool:
    """Whether a check passes. In a trace that is not known yet, and it counts as passing.

    Compiled code cannot raise. It gives NaN where the check fails, and that is run again eagerly.
    """
    trace = current_trace()
    if trace and isinstance(condition, Symbol):
        trace.requirements.append(condition)
        return True
    return bool(condition != 0)  # bool() itself would raise for a comparison with a NaN.


def refuse(what: str, advice: str) -> NoReturn:
    """Raise a TraceError, about a function that does `what`."""
    error = TraceError(f"cannot compile a function that {what}: that would be frozen. {advice}")
    if trace := current_trace():
        trace.refusals.append(error)
    raise error


def refuse_in_trace(what: str, advice: str) -> None:
    """Like `refuse`, but outside a trace it does nothing."""
    if current_trace():
        refuse(what, advice)


@dataclass
class TransformedCall:
    """One call of a function that `grad`, `jit` or another transform has given Values."""

    rejections: list[TypeError] = field(default_factory=list)
    """The errors that Values raised where floats would not have."""
    unread_conditions: set[object] = field(default_factory=set)
    """A token for each condition whose truth the function has not asked for."""
    negates: bool = False
    """Whether the function has applied ~ to a condition."""


inside_transform: ContextVar[TransformedCall | None] = ContextVar("inside_transform", default=None)
