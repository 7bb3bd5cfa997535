"""Running a function once on Values, to learn the graph that it builds for any input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd.compilation.watch import Watch
from autograd.errors import TraceError
from autograd.graph import by_age, serials
from autograd.tracing import tracing
from autograd.value import Value


@dataclass
class Trace:
    start: int
    """A node with a lower serial number was there already: it is an input or a weight."""
    outputs: list[Value]
    steps: list[Value]
    """The operations that lead to the outputs, oldest first."""
    earlier_results: list[Value]
    """Inner nodes from before the start that these use."""


def trace(run: Callable[[], list[Any]], *uses: Any) -> Trace:
    """The graph that `run` builds. `uses` are the user's functions and objects that it calls."""
    watch = Watch(*uses)
    first = _record(run)
    if watch.drew_random_numbers():
        raise TraceError(
            "cannot compile a function that draws random numbers: they would be frozen. "
            "Draw them outside and pass them in as inputs"
        )
    if watch.replaced() and _outline(_record(run)) != _outline(first):
        raise TraceError(
            "cannot compile a function that keeps state from one call to the next: "
            "its second call built another graph than its first"
        )
    return first


def _record(run: Callable[[], list[Any]]) -> Trace:
    start = next(serials)
    with tracing(start):
        outputs = [y if isinstance(y, Value) else Value(y) for y in run()]
    return Trace(start, outputs, *operations_since(start, outputs))


def operations_since(start: int, outputs: list[Value]) -> tuple[list[Value], list[Value]]:
    """The inner nodes behind `outputs` made after `start`, and the older ones that those use.

    Unlike `ancestors` this passes over leaves, which are most of a network.
    """
    new: list[Value] = []
    old: list[Value] = []
    seen = set()
    groups: list[Any] = [outputs]
    while groups:
        for node in groups.pop():
            if node is not None and node._op is not None and node not in seen:
                seen.add(node)
                if node._serial < start:
                    old.append(node)
                else:
                    new.append(node)
                    groups.append(node._operands())
    return sorted(new, key=by_age), old


def _outline(graph: Trace) -> list[Any]:
    """What is the same in two traces of the same computation."""
    place = {node: i for i, node in enumerate(graph.steps)}

    def name(node: Value | None, number: float) -> Any:
        if node is not None and node._serial < graph.start:
            return -node._serial
        return repr(number) if node not in place else place[node]

    steps = [(n._op, list(map(name, n._operands(), n._numbers()))) for n in graph.steps]
    return [steps, [name(output, output._number) for output in graph.outputs]]
