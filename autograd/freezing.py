"""While a function is being compiled, the numbers in its Values are only examples.

Code that acts on one would be frozen to it, so whatever gives one away tells the `guard` first.
"""

from contextvars import ContextVar
from typing import Any, NoReturn, Protocol

from autograd.errors import TraceError


class Guard(Protocol):
    refusals: list[TraceError]
    """A refusal counts even if it is caught on its way, as NumPy does with one from an index."""

    requirements: list[Any]

    def __call__(self, node: Any, action: str) -> None:
        """Refuse if `node` depends on an input or a weight."""

    def undecided(self, condition: Any, in_array: bool = False) -> Any:
        """The node that stands for the answer to a comparison: a bool of Python's or NumPy's."""


guard: ContextVar[Guard | None] = ContextVar("guard", default=None)
inside_transform: ContextVar[bool] = ContextVar("inside_transform", default=False)
"""Whether the caller is part of a function that is being differentiated or compiled."""


def require(condition: Any) -> None:
    """In a trace: compiled code cannot raise, so it gives NaN where this fails and is rerun."""
    watching = guard.get()
    assert watching
    watching.requirements.append(condition)


def refuse(what: str, advice: str) -> NoReturn:
    error = TraceError(f"cannot compile a function that {what}: that would be frozen. {advice}")
    if watching := guard.get():
        watching.refusals.append(error)
    raise error
