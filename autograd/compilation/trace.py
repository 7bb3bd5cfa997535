"""Running a function once on Values, to learn the graph that it builds for any input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograd import table
from autograd.graph import by_age, serials
from autograd.purity.reach import Reach
from autograd.tracing import refusals_kept, tracing
from autograd.value import Value, as_value


@dataclass
class Trace:
    start: int
    """A node with a lower serial number was there already: it is an input or a weight."""
    outputs: list[Value]
    steps: list[Value]
    """The operations that lead to the outputs, oldest first."""
    earlier_results: list[Value]
    """Inner nodes from before the start that these use."""


def trace(run: Callable[[], list[Any]], reach: Reach) -> Trace:
    """The graph that `run` builds. Since `reach` was taken, `run` must have had one real call."""
    start = next(serials)
    with reach.rehearsal(), tracing(start), refusals_kept():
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
                    groups.append(node._operands()[node._op is table.refined :])
    return sorted(new, key=by_age), old
