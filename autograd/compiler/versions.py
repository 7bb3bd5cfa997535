"""The program behind a call of a jitted function.

A *version* serves one structure of the first argument, and one set of further arguments.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from autograd import auxiliary, special, table
from autograd.compiler.arguments import Bound, asks_about_types
from autograd.compiler.compilation import Executable, Task, Traced, compiled
from autograd.compiler.jumps import before_jumps
from autograd.compiler.running.machine import Machine, Results
from autograd.compiler.tracing import Graph
from autograd.errors import TraceError
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import ancestors, as_value, descendants, number_of, read_data
from autograd.node import serials
from autograd.nonfinite import describe
from autograd.op import Array, Logical
from autograd.transforms.grad import Check, call_on
from autograd.transforms.pytrees import Structure, flatten_pytree, flatten_result, size, unflatten
from autograd.value import Value

ROUNDED_AS_IN_NUMPY = {table.add, table.sub, table.mul, table.div, table.neg, special.absolute}


class Version(Executable):
    """A function's program. Its first weights are the numbers of the arguments that are data."""

    def __init__(
        self,
        traced: Traced,
        f: Bound,
        data: list[int],
        result_structure: Structure,
        differentiates: bool,
    ) -> None:
        super().__init__(traced)
        self.given = f.copy()
        """The further arguments that were traced."""
        self.data = data
        """The places of the arguments that may hold other numbers on later calls."""
        self.result_structure = result_structure
        self.weights = self.other_weights  # The Values that stood for the data are not needed now.
        self.machine = Machine(self.program)
        self._differentiates = differentiates and size(result_structure) == 1
        self._takes_many = len(traced.task.examples) > 1

    def evaluate(self, f: Bound, points: Array, differentiate: bool) -> Results:
        """Run the machine code, with the data that `f` holds."""
        weights = None
        if self.weights or self.data:
            weights = np.concatenate([*f.numbers(self.data), read_data(self.weights)])
        return self.machine.evaluate(weights, points, differentiate)

    def outputs(self, rows: Array) -> Array:
        """One point and many have different machine code. Check the one that is about to run."""
        # A repeated row makes sure that there are many. Its extra output is ignored.
        batches = [np.vstack([rows, rows[:1]])] if self._takes_many else rows[:, None]
        return np.vstack([self.evaluate(self.given, x, self._differentiates)[0] for x in batches])


@collector_paused()
def new_version(
    f: Bound,
    points: Array,
    structure: Structure,
    data: list[int],
    differentiates: bool,
    detach: bool,
    cache: dict[Hashable, Version],
    key: Hashable,
) -> Version:
    """Compile `f` for such points, with the arguments at the places in `data` as data."""
    reach = f.reach()
    if data and f.may_notice_values(data, reach):
        raise TraceError("cannot compile an argument as data for code that asks about types")
    start = next(serials)
    results, result_structure = flatten_result(call_on(f, _variables(points[0]), structure))
    if not list(map(as_value, results)):  # as_value raises for a result that is not a number.
        raise ValueError("the function's result is empty")
    reach.require_pure()
    general, data_leaves = f.on_values(data)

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
        if data:
            _refuse_rounded_data(graph, data_leaves)
        return Version(traced, f, data, result_structure, differentiates)

    task = Task(
        run=lambda inputs: flatten_pytree(call_on(general, inputs, structure))[0],
        # The data is left out of the reach, as a change in it does not make the program stale.
        reach=f.replaced(dict.fromkeys(data)).reach() if data else reach,
        leaves=_variables,
        examples=points,
        weights=data_leaves,
        real_call=on_values,
        quick_call=on_floats,
        may_make_up_rows=True,
    )
    return compiled(task, executable, cache, key)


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


def _refuse_rounded_data(graph: Graph, data: list[Value]) -> None:
    """Raise if a jump depends on something that NumPy computes from the data alone.

    In an eager call that work is done on floats, and NumPy's sums and functions round differently.
    """
    deciding = before_jumps(graph.outputs, graph.newer, False, graph.derivatives)
    if not deciding:
        return
    nodes = graph.older + graph.newer
    of_data = {x.serial for x in data}
    others = {x.serial for x in graph.older} - of_data
    deciding -= {x.serial for x in descendants(others, nodes)}
    for node in descendants(of_data, nodes):
        op = node.operation
        if op and node.serial in deciding and not op.selects and op not in ROUNDED_AS_IN_NUMPY:
            raise TraceError(f"cannot compile an argument as data, if its {op.name} decides a jump")
