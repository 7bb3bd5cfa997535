"""Running a function once on Values, to learn the graph that it builds for any input."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import partialmethod
from typing import Any, NoReturn, Self

import numpy as np

from autograd.arrays.bools import is_bool
from autograd.compiler.lowering import Lowering
from autograd.compiler.program import Program
from autograd.compiler.purity.reach import Reach
from autograd.core.context import guard, refuse
from autograd.core.graph import ancestors, as_value
from autograd.core.internal import both, either, where
from autograd.core.node import serials
from autograd.core.op import Op
from autograd.errors import TraceError
from autograd.table import total
from autograd.value import Value, topological_order


def trace(
    run: Callable[[], Iterable[object]],
    reach: Reach,
    inputs: Sequence[Value],
    weights: Sequence[Value] = (),
    merges_equal_nodes: bool = False,
) -> tuple[Program, list[Value]]:
    """What `run` computes from `inputs`, and its weights: these, then any other older Values.

    `run` must have had one real call since `reach` was taken.
    """
    outputs, older, newer = traced_graph(run, reach)
    lowering = Lowering(inputs, weights, older)
    return lowering.program(newer, outputs, merges_equal_nodes), lowering.weights


def traced_graph(
    run: Callable[[], Iterable[object]], reach: Reach, is_for_reading: bool = False
) -> tuple[list[Value], list[Value], list[Value]]:
    """The outputs of `run`, the older nodes that it used, and the nodes that it made."""
    watching = _Guard(is_for_reading)
    with reach.dry_run():
        token = guard.set(watching)
        try:
            outputs = list(map(as_value, run()))
            if watching.requirements and not is_for_reading:
                holds = total(*watching.requirements) == len(watching.requirements)
                outputs = [where(holds, output, math.nan) for output in outputs]
            watching.unused.difference_update(x.serial for x in outputs + watching.requirements)
            # `is` and `type` cannot be intercepted. Their only mark is a comparison left unused.
            asker = reach.asks_identity if watching.unused else reach.asks_about_a_comparison
            if asker and watching.comparisons:
                refuse(
                    f"may ask whether a comparison is True, False or a bool itself (in {asker})",
                    "Write where(x > 0, a, b)",
                )
        finally:
            guard.reset(token)
            if watching.refusals:
                raise watching.refusals[0]
    nodes = ancestors(outputs, watching.is_older)
    older = bisect(nodes, watching.start, key=lambda node: node.serial)
    return outputs, nodes[:older], nodes[older:]


class _Undecided(Value):
    """A comparison in a trace. Eagerly, this would be a bool of Python's."""

    __slots__ = ()

    @property
    def _data(self) -> float:  # type: ignore[override]
        """An operation that takes this as an operand reads its number."""
        if isinstance(watching := guard.get(), _Guard):
            watching.unused.discard(self.serial)
        return vars(Value)["_data"].__get__(self)

    def _logic(self, op: Op, other: Any) -> Any:
        watching = guard.get()
        if not (watching and is_bool(other)):
            return NotImplemented
        is_numpys = any(isinstance(x, _InArray | np.bool_) for x in (self, other))
        return watching.undecided(op(self, other), is_numpys)

    __and__ = __rand__ = partialmethod(_logic, both)
    __or__ = __ror__ = partialmethod(_logic, either)

    def __hash__(self) -> int:
        refuse("uses a comparison as a key", "Write where(x > 0, a, b)")

    def __invert__(self) -> Value:
        refuse("applies ~ to a single comparison", "That gives -1 or -2: write np.logical_not")

    @property
    def __array_struct__(self) -> NoReturn:
        """NumPy asks for this of whatever it puts into an array."""
        self.__class__ = _InArray
        raise AttributeError("__array_struct__")


class _InArray(_Undecided):
    """Eagerly, this would be a bool of NumPy's, for which True + True is True."""

    __slots__ = ()

    def __add__(self, other: Any) -> Value:
        if is_bool(other):
            refuse(
                "adds comparisons that NumPy may hold as bools",
                "Write a | b for either one, or total([a, b]) for a count",
            )
        return super().__add__(other)

    def __mul__(self, other: Any) -> Value:
        return self._logic(both, other) if is_bool(other) else super().__mul__(other)

    __radd__, __rmul__ = __add__, __mul__

    def __abs__(self) -> Self:
        return self

    def __invert__(self) -> Value:
        return np.logical_not(self)


class _Guard:
    def __init__(self, is_for_reading: bool) -> None:
        self.start, self.is_for_reading = next(serials), is_for_reading
        self.refusals: list[TraceError] = []
        self.requirements: list[Value] = []
        self.softmaxes: dict[int, Any] = {}
        self.comparisons, self.unused = 0, set[int]()

    def is_older(self, node: Value) -> bool:
        """Then it is an input or a weight, which will hold other numbers on later runs."""
        return node.serial < self.start

    def undecided(self, condition: Value, in_array: bool = False) -> Value:
        condition.__class__ = _InArray if in_array else _Undecided
        self.comparisons += 1
        self.unused.add(condition.serial)
        return condition

    def __call__(self, node: Value, action: str) -> None:
        if self.is_older(topological_order(node, self.is_older)[0]):
            refuse(
                f"{action} a Value which depends on an input or a weight",
                "Write where(x > 0, a, b) in place of an `if`, maximum(a, b) in place of "
                "max(a, b), and v or v.detach() in place of v.data",
            )
