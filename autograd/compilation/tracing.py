"""Running a function once on Values, to learn the graph that it builds for any input."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from autograd.compilation.lowering import Lowering
from autograd.compilation.program import Program
from autograd.errors import TraceError
from autograd.freezing import guard, refuse
from autograd.graph import ancestors, as_value
from autograd.node import serials
from autograd.purity.reach import Reach
from autograd.table import total, where
from autograd.value import Value, Wide, topological_order


def trace(
    run: Callable[[], Iterable[object]],
    reach: Reach,
    inputs: Sequence[Value],
    weights: Sequence[Value] = (),
) -> tuple[Program, list[Value]]:
    """What `run` computes from `inputs`, and its weights: these, then any other older Values.

    `run` must have had one real call since `reach` was taken.
    """
    outputs, older, newer = traced_graph(run, reach)
    lowering = Lowering(inputs, weights, older)
    return lowering.program(newer, outputs), lowering.weights


def traced_graph(
    run: Callable[[], Iterable[object]], reach: Reach
) -> tuple[list[Value], list[Value], list[Value]]:
    """The outputs of `run`, the older nodes that it used, and the nodes that it made."""
    watching = _Guard()
    with reach.rehearsal():
        token = guard.set(watching)
        try:
            outputs = list(map(as_value, run()))
            if watching.requirements:
                holds = total(*watching.requirements) == len(watching.requirements)
                outputs = [where(holds, output, math.nan) for output in outputs]
        finally:
            guard.reset(token)
            if watching.refusals:
                raise watching.refusals[0]
    nodes = ancestors(outputs, watching.is_older)
    older = bisect(nodes, watching.start, key=lambda node: node.serial)
    return outputs, nodes[:older], nodes[older:]


class _Undecided(Wide):
    __slots__ = ()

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
        if isinstance(other, _Undecided | bool | np.bool_):
            refuse(
                "adds comparisons that NumPy may hold as bools",
                "Write a | b for either one, or total([a, b]) for a count",
            )
        return super().__add__(other)

    __radd__ = __add__

    def __invert__(self) -> Value:
        return np.logical_not(self)


class _Guard:
    def __init__(self) -> None:
        self.start = next(serials)
        self.refusals: list[TraceError] = []
        self.requirements: list[Value] = []

    def is_older(self, node: Value) -> bool:
        """Then it is an input or a weight, which will hold other numbers on later runs."""
        return node.serial < self.start

    def undecided(self, condition: Value, in_array: bool = False) -> Value:
        condition.__class__ = _InArray if in_array else _Undecided
        return condition

    def __call__(self, node: Value, action: str) -> None:
        if self.is_older(topological_order(node, self.is_older)[0]):
            refuse(
                f"{action} a Value which depends on an input or a weight",
                "Write where(x > 0, a, b) in place of an `if`, maximum(a, b) in place of "
                "max(a, b), and v or v.detach() in place of v.data",
            )
