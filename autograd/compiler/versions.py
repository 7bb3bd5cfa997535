"""The program behind a call of a jitted function.

A *version* serves one structure of the first argument, and one set of further arguments.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from autograd import auxiliary
from autograd.compiler.arguments import Bound, asks_about_types
from autograd.compiler.compilation import Executable, Task, Traced, compiled
from autograd.compiler.data import Feed
from autograd.compiler.number_types import refuse_other_arithmetic
from autograd.compiler.running.machine import Machine, Results
from autograd.errors import TraceError
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import ancestors, as_value, number_of
from autograd.node import serials
from autograd.nonfinite import describe
from autograd.op import Array, Logical
from autograd.transforms.grad import Check, call_on
from autograd.transforms.pytrees import Structure, flatten_pytree, flatten_result, size, unflatten
from autograd.value import Value

ARITHMETIC_ERRORS = set(map(id, [ArithmeticError, OverflowError, ZeroDivisionError]))
# In an array of integers, these cut off the fractions that Values would keep.
KEEP_THE_TYPE = {"copy", "zeros_like", "ones_like", "empty_like", "full_like", "insert", "pad"}


class Call(NamedTuple):
    """A call that is to be compiled."""

    f: Bound
    points: Array
    structure: Structure
    differentiates: bool
    detach: bool


class Version(Executable):
    """A function's program. Its first weights are the numbers that the `feed` takes from data."""

    def __init__(
        self, traced: Traced, call: Call, data: set[int], feed: Feed, result_structure: Structure
    ) -> None:
        super().__init__(traced)
        self.given = call.f.copy()
        """The further arguments that were traced."""
        self.data = data
        """The places of the arguments that may hold other numbers on later calls."""
        self.result_structure = result_structure
        self.weights = self.other_weights
        self.machine = Machine(self.program)
        self.can_confirm_nan = not traced.graph.derivatives
        """False if only the eager engine can tell a true NaN, as for 0 × inf in a gradient."""
        self.confirmer: Version | None = None
        """The same function with the eager engine's rounding, to confirm a NaN."""
        self._feed = feed
        feed.leaves = []  # The Values that stood for the data are not needed now.
        self._differentiates = call.differentiates and size(result_structure) == 1
        self._takes_many = len(call.points) > 1

    def evaluate(self, f: Bound, points: Array, differentiate: bool) -> Results:
        """Run the machine code, with the data that `f` holds."""
        weights = self.numbers() if self.weights else None
        if self.data:
            weights = np.concatenate([*self._feed.numbers(f.leaves), self.numbers()], dtype=float)
        return self.machine.evaluate(weights, points, differentiate)

    def outputs(self, rows: Array) -> Array:
        """One point and many have different machine code. Check the one that is about to run."""
        # A repeated row makes sure that there are many. Its extra output is ignored.
        batches = [np.vstack([rows, rows[:1]])] if self._takes_many else rows[:, None]
        return np.vstack([self.evaluate(self.given, x, self._differentiates)[0] for x in batches])


@collector_paused()
def new_version(
    call: Call,
    data: set[int],
    cache: dict[Hashable, Version] | None = None,
    key: Hashable = None,
    confirms_nan: bool = False,
) -> Version:
    """Compile the call after `call_for_real`, with the arguments at these places as `data`."""
    f, points, structure, _, detach = call
    reach = f.reach()
    if data and asks_about_types(reach):
        raise TraceError("it asks about types, and so could tell data from its stand-in")
    if data and not ARITHMETIC_ERRORS.isdisjoint(reach.reached):
        raise TraceError("it may catch an error that plain numbers raise, and Values do not")
    start = next(serials)
    feed = Feed(len(f.leaves))
    result_structure: Structure = ()

    def run(inputs: list[Value]) -> list[Value]:
        nonlocal result_structure
        results, result_structure = _results(f.with_stand_ins(data, feed), inputs, structure)
        return results

    def on_floats(row: Array) -> list[float]:
        results, _ = flatten_pytree(f(unflatten(row.astype(float), structure)))
        # An inf becomes a NaN, so that the check leaves this row out.
        return [x if math.isfinite(x) else math.nan for x in map(number_of, results)]

    def on_values(row: Array) -> list[object]:
        # Code that asks about types may take another branch on floats. The caller's own points
        # cannot show that, as they may lie on a jump where NumPy's rounding takes another side.
        asks = reach.asks_identity or asks_about_types(reach)
        check: Check = "in doubt"
        if asks and not (points == row).all(axis=1).any():
            check = "always"
        return flatten_pytree(call_on(f, _variables(row), structure, check))[0]

    def executable(traced: Traced) -> Version:
        graph = traced.graph
        if not detach and graph.older and graph.older[0].serial < start:
            refuse_outside_values(graph.outputs, start)
        if feed.has_other_types and reach.mentions(KEEP_THE_TYPE):
            raise TraceError("it may copy data that is not of float64. Pass float64")
        if data:
            refuse_other_arithmetic(graph, reach)
        return Version(traced, call, data, feed, result_structure)

    task = Task(
        run=run,
        # The data is left out of the reach, as a change in it does not make the program stale.
        reach=f.replaced(dict.fromkeys(data)).reach() if data else reach,
        leaves=_variables,
        examples=points,
        weights=feed.leaves,  # The trace fills this list.
        real_call=on_values,
        quick_call=on_floats,
        may_make_up_rows=True,
        is_exact=confirms_nan,
        confirms_nan=confirms_nan,
    )
    return compiled(task, executable, cache, key)


def call_for_real(call: Call) -> None:
    """Raise the function's own error if it has one, or TraceError if a call changes anything."""
    reach = call.f.reach()
    _results(call.f, _variables(call.points[0]), call.structure)
    reach.require_pure()


def _results(f: Bound, inputs: list[Value], structure: Structure) -> tuple[list[Value], Structure]:
    results, result_structure = flatten_result(call_on(f, inputs, structure))
    if not results:
        raise ValueError("the function's result is empty")
    return list(map(as_value, results)), result_structure  # as_value raises for all but numbers.


def _variables(row: Array) -> list[Value]:
    return list(map(Value, row))


def refuse_outside_values(results: Sequence[object], start: int) -> None:
    """Raise if the results could pass a gradient to a Value that is older than `start`."""

    def stops(node: Value) -> bool:
        if node.serial < start:
            return True
        return node.operation is auxiliary.detach or isinstance(node.operation, Logical)

    for node in ancestors((x for x in results if isinstance(x, Value)), stops):
        if node.serial < start and not node.is_constant:
            raise TraceError(
                f"the function uses {describe(node)} from outside, and jit gives floats, which "
                "would drop its gradient. If no gradient is wanted, write jit(f, detach=True). "
                "To train it, use jit(f).backward(rows) or leave jit out"
            )
