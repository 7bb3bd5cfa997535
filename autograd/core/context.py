"""While a function is being compiled, the numbers in its Values are only examples.

Code that acts on one would be frozen to it, so whatever gives one away tells the `guard` first.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from autograd.core.op import Symbol
from autograd.errors import TraceError


class Guard(Protocol):
    refusals: list[TraceError]
    """A refusal counts even if it is caught on its way, as NumPy does with one from an index."""

    requirements: list[Any]
    softmaxes: dict[int, Any]
    """The shifted scores of each, by the serial number of their logsumexp."""
    derivatives: set[int]
    """The serial numbers of the nodes that the table's derivatives have made."""
    is_for_reading: bool
    """Whether the graph will be shown, and not turned into machine code."""

    def __call__(self, node: Any, action: str) -> None:
        """Refuse if `node` depends on an input or a weight."""

    def undecided(self, comparison: Any, is_numpys: bool = False) -> Any:
        """The node as a condition. `is_numpys` says that floats would give a bool of NumPy's."""


@dataclass
class TransformedCall:
    """One call of a function that is being differentiated or compiled."""

    rejections: list[TypeError] = field(default_factory=list)
    unread_conditions: set[object] = field(default_factory=set)
    negates: bool = False
    """Whether the function has applied ~ to a condition."""


guard: ContextVar[Guard | None] = ContextVar("guard", default=None)
inside_transform: ContextVar[TransformedCall | None] = ContextVar("inside_transform", default=None)


def is_compiling() -> bool:
    return (watching := guard.get()) is not None and not watching.is_for_reading


def holds(condition: Any) -> bool:
    """Whether a check passes. In a trace it is not known yet, and counts as passing.

    Compiled code cannot raise. It gives NaN where the check fails, and that is run again eagerly.
    """
    watching = guard.get()
    if watching and isinstance(condition, Symbol):
        watching.requirements.append(condition)
        return True
    return bool(condition != 0)  # A comparison with a NaN does not let itself be asked directly.


def refuse(what: str, advice: str) -> NoReturn:
    error = TraceError(f"cannot compile a function that {what}: that would be frozen. {advice}")
    if watching := guard.get():
        watching.refusals.append(error)
    raise error
