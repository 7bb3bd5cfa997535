"""Running a function once on Values, to learn the graph that it builds for any input."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from autograd.auxiliary import equal
from autograd.compiler.jumps import before_jumps
from autograd.compiler.purity.reach import Reach
from autograd.conditions import Condition
from autograd.context import current_trace, inside_transform, refuse, tracing
from autograd.errors import TraceError
from autograd.graphs.nodes import ancestors, as_value
from autograd.node import serials
from autograd.op import Formula, where
from autograd.symbols.ufuncs import UFUNCS
from autograd.table import total
from autograd.value import Value, topological_order


class Graph(NamedTuple):
    """What a traced function has built."""

    outputs: list[Value]
    older: list[Value]
    """The nodes that it used, but that were there before: inputs and weights."""
    newer: list[Value]
    exact: set[int]
    """The serial numbers of the nodes that lead up to a jump."""
    derivatives: set[int]
    """Those of the nodes that the table's derivatives have made."""


def traced_graph(
    run: Callable[[], Iterable[object]],
    reach: Reach,
    differentiates: bool = True,
    is_for_reading: bool = False,
) -> Graph:
    trace = Tracer(is_for_reading)
    with reach.dry_run(), tracing(trace):
        try:
            results = outputs = list(map(as_value, run()))
            if trace.requirements and not is_for_reading:
                holds = equal(total(*trace.requirements), len(trace.requirements))
                outputs = [where(holds, output, math.nan) for output in outputs]
            trace.unused.difference_update(x.serial for x in outputs + trace.requirements)
            # `is` and `type` cannot be intercepted. Their only mark is a comparison left unused.
            asker = reach.asks_identity if trace.unused else reach.asks_about_a_comparison
            if asker and trace.comparisons:
                refuse(
                    f"may ask whether a comparison is True, False or a bool itself (in {asker})",
                    "Write where(x > 0, a, b)",
                )
        finally:
            if trace.refusals:
                raise trace.refusals[0]
    nodes = ancestors(outputs, trace.is_older)
    split = bisect(nodes, trace.start, key=lambda node: node.serial)
    older, newer = nodes[:split], nodes[split:]

    with_kinks = differentiates or bool(trace.derivatives)
    exact = before_jumps(results, newer, with_kinks, trace.derivatives)
    return Graph(outputs, older, newer, exact, trace.derivatives)


class Undecided(Condition, Value):
    """A condition in a trace: a node, since its answer depends on the inputs."""

    __slots__ = ()

    @property
    def _data(self) -> float:  # type: ignore[override]
        """An operation that takes this as an operand reads its number."""
        if isinstance(trace := current_trace(), Tracer):
            trace.unused.discard(self.serial)
        return vars(Value)["_data"].__get__(self)

    def _joined(self, operation: Formula, other: object) -> Condition:
        return _the_trace().as_condition(UFUNCS[operation.__name__](self, other))

    def __hash__(self) -> int:
        refuse("uses a comparison as a key", "Write where(x > 0, a, b)")

    def __invert__(self) -> Condition:
        if inside_transform.get():
            return super().__invert__()
        # Eagerly, a model gets plain bools, and compiled it must do the same.
        if self.serial not in _the_trace().numpy_bools:
            refuse("applies ~ to a single comparison", "That gives -1 or -2: write np.logical_not")
        return np.logical_not(self)


def _the_trace() -> "Tracer":
    trace = current_trace()
    assert isinstance(trace, Tracer)
    return trace


class Tracer:
    def __init__(self, is_for_reading: bool) -> None:
        self.start, self.is_for_reading = next(serials), is_for_reading
        self.refusals: list[TraceError] = []
        self.requirements: list[Any] = []
        self.softmaxes: dict[int, Any] = {}
        self.comparisons, self.unused = 0, set[int]()
        self.numpy_bools: set[int] = set()
        self.derivatives: set[int] = set()

    def is_older(self, node: Value) -> bool:
        """Then it is an input or a weight, which will hold other numbers on later runs."""
        return node.serial < self.start

    def as_condition(self, comparison: Any, is_numpys: bool = False) -> Undecided:
        comparison.__class__ = Undecided
        self.comparisons += 1
        self.unused.add(comparison.serial)
        if is_numpys:
            self.numpy_bools.add(comparison.serial)
        return comparison

    def refuse_if_varying(self, node: Value, action: str) -> None:
        if self.is_older(topological_order(node, self.is_older)[0]):
            refuse(
                f"{action} a Value which depends on an input or a weight",
                "Write where(x > 0, a, b) in place of an `if`, maximum(a, b) in place of "
                "max(a, b), autograd.array([a, b]) in place of np.array([a, b]), and v or "
                "v.detach() in place of v.data",
            )
