"""Running a function once on Values, to learn the graph that it builds for any input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd.compilation.watch import Watch
from autograd.graph import by_age, serials
from autograd.tracing import refusals_kept, refuse, tracing
from autograd.value import Value, as_value

ALWAYS_TRACED_TWICE = 50_000  # Operands. A larger graph is checked only if it changed some state.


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
    is_small = sum(len(node._operands()) for node in first.steps) <= ALWAYS_TRACED_TWICE
    if watch.drew_random_numbers():
        refuse("draws random numbers", "Draw them outside, and pass them in as inputs")
    if is_small or watch.replaced():
        with watch.counters_run_ahead():
            second = _record(run)
        if _outline(second) != _outline(first):
            refuse(
                "builds another graph on a later call, from state or from random numbers",
                "Pass in what changes as an input",
            )
    return first


def _record(run: Callable[[], list[Any]]) -> Trace:
    start = next(serials)
    with tracing(start), refusals_kept():
        outputs = list(map(as_value, run()))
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
