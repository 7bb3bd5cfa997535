"""Running a function once on Values, to learn the graph that it builds for any input."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

import numpy as np

from autograd.auxiliary import equal
from autograd.compiler.jumps import before_jumps
from autograd.compiler.purity.reach import Reach
from autograd.conditions import Condition
from autograd.context import current_trace, inside_transform, refuse, tracing
from autograd.errors import TraceError
from autograd.graphs.nodes import ancestors, as_value
from autograd.node import get_serial, serials
from autograd.op import Formula, Symbol, where
from autograd.symbols.ufuncs import UFUNCS
from autograd.table import total
from autograd.value import Constant, Value, apply, topological_order


class Fed(Constant):
    """A number of an argument that is data. The trace makes it, but each call feeds in another."""

    __slots__ = "source", "stand_in"
    source: np.dtype
    """The type that the number has in the argument."""
    stand_in: object
    """If it is a number on its own, what data.py knows of it."""

    def __hash__(self) -> int:
        refuse("uses an argument's number as a key", "Compare it with where")


class Graph(NamedTuple):
    """What a traced function has built."""

    outputs: list[Value]
    older: list[Value]
    """The nodes that it used, but that were there before: inputs and weights."""
    newer: list[Value]
    """The nodes that it made, in order."""
    exact: set[int]
    """The serial numbers of the nodes that lead up to a jump."""
    derivatives: set[int]
    """The serial numbers of the nodes that the table's derivatives have made."""
    negations: set[int]
    """The serial numbers of the nodes that `~` has made of what may be Python's bools."""


def traced_graph(
    run: Callable[[], Iterable[object]],
    reach: Reach,
    differentiates: bool = True,
    is_for_reading: bool = False,
    is_exact: bool = False,
    confirms_nan: bool = False,
) -> Graph:
    """Call `run`, whose code is within `reach`, and return the graph of its results.

    Raises TraceError unless that graph holds for any numbers in the inputs and weights.
    `is_exact` and `confirms_nan` are as in a `compilation.Task`.
    """
    trace = Tracer(is_for_reading)
    with reach.dry_run(), tracing(trace):
        try:
            results = list(map(as_value, run()))
            outputs = trace.guarded(results, 0.0 if confirms_nan else math.nan)
            trace.refuse_if_asked_for_a_bool(outputs, reach)
        finally:
            if trace.refusals:  # A refusal counts even if the function has caught it.
                raise trace.refusals[0]
    nodes = ancestors(outputs, trace.is_older)
    split = bisect(nodes, trace.start, key=get_serial)
    older = nodes[:split]
    newer: list[Value] = []
    for node in nodes[split:]:
        (older if isinstance(node, Fed) else newer).append(node)
    if is_exact:
        exact = set(map(get_serial, newer))
    else:
        with_kinks = differentiates or bool(trace.derivatives)
        exact = before_jumps(results, newer, with_kinks, trace.derivatives)
    return Graph(outputs, older, newer, exact, trace.derivatives, trace.negations)


class Undecided(Condition, Value):
    """A condition in a trace: a node, since its answer depends on the inputs."""

    __slots__ = ()

    @property
    def _data(self) -> float:  # type: ignore[override]
        """An operation reads the numbers of its operands, which marks this one as used."""
        trace = current_trace()
        if isinstance(trace, Tracer):
            trace.unused.discard(self.serial)
        return vars(Value)["_data"].__get__(self)

    def _joined(self, operation: Formula, other: object) -> Condition:
        return _the_trace().as_condition(UFUNCS[operation.__name__](self, other))

    def __hash__(self) -> int:
        refuse("uses a comparison as a key", "Write where(x > 0, a, b)")

    def __invert__(self) -> Condition:
        if inside_transform.get():
            negation = cast(Undecided, super().__invert__())
            if self.serial not in _the_trace().numpy_bools:
                _the_trace().negations.add(negation.serial)
            return negation
        # An eager model gets Python's bools, where ~ is not "not", and compiling may not differ.
        if self.serial not in _the_trace().numpy_bools:
            refuse("applies ~ to a single comparison", "That gives -1 or -2: write np.logical_not")
        return np.logical_not(self)


def _the_trace() -> "Tracer":
    trace = current_trace()
    assert isinstance(trace, Tracer)
    return trace


class Tracer:
    """A trace that is under way. The rest of the source knows it as a `context.Trace`."""

    def __init__(self, is_for_reading: bool) -> None:
        self.start = next(serials)
        self.is_for_reading = is_for_reading
        self.refusals: list[TraceError] = []
        self.requirements: list[Symbol] = []
        self.derivatives: set[int] = set()
        self.negations: set[int] = set()
        self.softmaxes: dict[int, object] = {}
        self.has_comparisons = False
        self.unused: set[int] = set()
        """The serial numbers of the comparisons that no operation has read."""
        self.numpy_bools: set[int] = set()
        """The serial numbers of the comparisons that would be NumPy's bools on floats."""

    def is_older(self, node: Value) -> bool:
        """Whether the node is an input or a weight, which will hold other numbers on later runs."""
        return node.serial < self.start

    def as_condition(self, comparison: Value, is_numpys: bool = False) -> Undecided:
        comparison.__class__ = Undecided
        self.has_comparisons = True
        self.unused.add(comparison.serial)
        if is_numpys:
            self.numpy_bools.add(comparison.serial)
        return cast(Undecided, comparison)

    def guarded(self, results: list[Value], otherwise: float) -> list[Value]:
        """The results, or `otherwise` in their place wherever one of the requirements fails."""
        if self.is_for_reading or not self.requirements:
            return results
        all_hold = equal(apply(total, *self.requirements), len(self.requirements))
        return [where(all_hold, result, otherwise) for result in results]

    def refuse_if_asked_for_a_bool(self, outputs: list[Value], reach: Reach) -> None:
        """Refuse code that may apply `is` or `type` to a comparison.

        Neither can be intercepted. The only mark that they leave is a comparison that goes unused.
        """
        self.unused.difference_update(map(get_serial, [*outputs, *self.requirements]))
        asker = reach.asks_identity if self.unused else reach.asks_about_a_comparison
        if asker and self.has_comparisons:
            refuse(
                f"may ask whether a comparison is True, False or a bool itself (in {asker})",
                "Write where(x > 0, a, b)",
            )

    def refuse_if_varying(self, node: Value, action: str) -> None:
        nodes = topological_order(node, self.is_older)
        if any(self.is_older(x) or isinstance(x, Fed) for x in nodes):
            refuse(
                f"{action} a Value which depends on an input or a weight",
                "Write where(x > 0, a, b) in place of an `if`, maximum(a, b) in place of "
                "max(a, b), autograd.array([a, b]) in place of np.array([a, b]), and v or "
                "v.detach() in place of v.data",
            )
