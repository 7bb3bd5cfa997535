"""Running a function once on Values, to learn the graph that it builds for any input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from autograd.compilation.watch import Watch
from autograd.errors import TraceError
from autograd.graph import ancestors, serials
from autograd.tracing import trace_start
from autograd.value import Value


@dataclass
class Trace:
    outputs: list[Value]
    nodes: list[Value]
    """The outputs and all that is behind them, oldest first."""
    start: int
    """A node with a lower serial number was there already: it is an input or a weight."""


def trace(run: Callable[[], list[Any]], *uses: Any) -> Trace:
    """The graph that `run` builds. `uses` are the user's functions and objects that it calls."""
    watch = Watch(*uses)
    first = _record(run)
    if watch.drew_random_numbers():
        raise TraceError(
            "cannot compile a function that draws random numbers: they would be frozen. "
            "Draw them outside and pass them in as inputs"
        )
    if watch.changed() and _outline(_record(run)) != _outline(first):
        raise TraceError(
            "cannot compile a function that keeps state from one call to the next: "
            "its second call built another graph than its first"
        )
    return first


@contextmanager
def tracing(start: int) -> Iterator[None]:
    token = trace_start.set(start)
    try:
        yield
    finally:
        trace_start.reset(token)


def _record(run: Callable[[], list[Any]]) -> Trace:
    start = next(serials)
    with tracing(start):
        outputs = [y if isinstance(y, Value) else Value(y) for y in run()]
    return Trace(outputs, ancestors(outputs, stop=lambda node: node._serial < start), start)


def _outline(graph: Trace) -> list[Any]:
    """What is the same in two traces of the same computation."""
    place = {node: i for i, node in enumerate(graph.nodes)}
    return [place[output] for output in graph.outputs] + [
        node._serial
        if node._serial < graph.start
        else (
            node._op or repr(node._number),
            [place.get(x, repr(n)) for x, n in zip(node._operands(), node._numbers())],
        )
        for node in graph.nodes
    ]
