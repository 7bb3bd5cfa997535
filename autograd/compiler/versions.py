"""What `jit` makes of a function, for one form of input and one set of further arguments."""

import random
from collections.abc import Collection, Hashable, Sequence
from functools import partial

import numpy as np

from autograd import auxiliary, special, table
from autograd.compiler.arguments import Bound, asks_about_types
from autograd.compiler.compilation import Executable, Task, Traced, compiled
from autograd.compiler.jumps import before_jumps
from autograd.compiler.running.machine import Machine, Results
from autograd.compiler.tracing import Graph
from autograd.errors import TraceError
from autograd.functions.noise import QUIET, Noise
from autograd.functions.sequences import dot, mean
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import ancestors, as_value, descendants, number_of, read_data
from autograd.node import serials
from autograd.nonfinite import describe
from autograd.op import Array, Logical
from autograd.transforms.grad import Check, call_on, single
from autograd.transforms.nests import Form, flatten_nest, flatten_result, size, unflatten
from autograd.value import Constant, Value

ROUNDED_AS_IN_NUMPY = {table.add, table.sub, table.mul, table.div, table.neg, special.absolute}


class Version(Executable):
    """A function's program. Its first weights are the numbers of the arguments that are data."""

    def __init__(
        self, traced: Traced, f: Bound, data: Collection[int], form: Form, differentiates: bool
    ) -> None:
        super().__init__(traced)
        self.given = f.copy()
        self.data = sorted(data)
        """The places of the arguments that may hold other numbers on later calls."""
        self.form = form
        """The form of the function's result."""
        self.weights = traced.weights[len(traced.task.weights) :]
        self.machine = Machine(traced.program)
        self._differentiates = differentiates and size(form) == 1
        self._takes_many = len(traced.task.examples) > 1

    def evaluate(self, f: Bound, points: Array, differentiate: bool) -> Results:
        weights = None
        if self.weights or self.data:
            weights = np.concatenate([*f.numbers(self.data), read_data(self.weights)])
        return self.machine.evaluate(weights, points, differentiate)

    def outputs(self, rows: Array) -> Array:
        """This uses the very machine code that the first call is about to need."""
        batches = [np.vstack([rows, rows[:1]])] if self._takes_many else rows[:, None]
        return np.vstack([self.evaluate(self.given, x, self._differentiates)[0] for x in batches])


@collector_paused()
def new_version(
    f: Bound,
    points: Array,
    form: Form,
    data: Collection[int],
    differentiates: bool,
    detach: bool,
    cache: dict[Hashable, Version],
    key: Hashable,
) -> Version:
    """Compile `f` for points of this form, with the arguments at the places in `data` as data."""
    whole = f.reach()
    if data and f.may_notice_values(data, whole):
        raise TraceError("cannot compile an argument as data for code that asks about types")
    start = next(serials)
    results, result_form = flatten_result(f.call_on(_variables(points[0]), form))
    if not list(map(as_value, results)):
        raise ValueError("the function's result is empty")
    whole.require_pure()
    general, data_leaves = f.on_values(sorted(data))

    def on_floats(row: Array) -> list[float]:
        results = flatten_nest(f(unflatten(row.astype(float), form)))[0]
        return [number_of(x) + 0 * number_of(x) for x in results]  # An inf becomes NaN: no verdict.

    def on_values(row: Array) -> list[object]:
        # Code that asks about types may take another branch on floats. The caller's own points
        # cannot show that, as they may lie on a jump where NumPy's rounding takes another side.
        asks = whole.asks_identity or asks_about_types(whole)
        is_made_up = asks and not (points == row).all(axis=1).any()
        check: Check = "always" if is_made_up else "in doubt"
        return flatten_nest(call_on(f, _variables(row), form, check))[0]

    def executable(traced: Traced) -> Version:
        graph = traced.graph
        if not detach and graph.older and graph.older[0].serial < start:
            refuse_outside_values(graph.outputs, start)
        if data:
            _refuse_rounded_data(graph, data_leaves)
        return Version(traced, f, data, result_form, differentiates)

    task = Task(
        run=lambda inputs: flatten_nest(general.call_on(inputs, form))[0],
        reach=f.replaced(dict.fromkeys(data)).reach() if data else whole,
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


def _constants(row: Array) -> list[Value]:
    return list(map(Constant, row))


def refuse_outside_values(results: Sequence[object], start: int) -> None:
    """Raise if the results could pass a gradient to a Value that is older than `start`."""

    def stops(node: Value) -> bool:
        blocks = node.operation is auxiliary.detach or isinstance(node.operation, Logical)
        return blocks or node.serial < start

    for node in ancestors((x for x in results if isinstance(x, Value)), stops):
        if node.serial < start and not node.is_constant:
            raise TraceError(
                f"the function uses {describe(node)} from outside, and jit gives floats, which "
                "would drop its gradient. If no gradient is wanted, write jit(f, detach=True). "
                "To train it, use jit(f).backward(rows) or leave jit out"
            )


def _refuse_rounded_data(graph: Graph, data: list[Value]) -> None:
    """Eagerly, NumPy does the work on data alone. Its sums and functions round in their own way."""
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


class Trainer(Executable):
    """The program behind `.backward(rows)`, which gives the gradients of the weights."""

    def __init__(self, traced: Traced, f: Bound, form: Form, has_dropout: bool) -> None:
        super().__init__(traced)
        if not self.weights:
            raise ValueError("the function uses no Value from outside, so none can get a gradient")
        self.given = f.copy()
        self._form = form
        self._has_dropout = has_dropout
        self._machine = Machine(traced.program, len(self.weights))
        self._are_leaves = not any(weight.operation for weight in self.weights)

    def outputs(self, rows: Array) -> Array:
        return self._machine.evaluate(read_data(self.weights), rows, True)[0]

    def backward(self, f: Bound, rows: Array) -> float:
        if self._has_dropout:
            rows = np.column_stack([rows, random.choices(range(special.KEYS), k=len(rows))])
        losses, sums, failed = self._machine.evaluate(read_data(self.weights), rows, True)
        gradients = sums / len(rows)
        if failed or np.isnan(gradients).any():
            # The eager engine either names the cause, or knows the right answer.
            loss = mean(_loss(f, self._form, _constants(row)) for row in rows)
            loss.backward()
            return loss.data
        if self._are_leaves:
            for weight, gradient in zip(self.weights, gradients.tolist()):
                weight.grad += gradient
        else:
            dot(self.weights, gradients).backward()
        return float(losses.mean())


@collector_paused()
def new_trainer(f: Bound, rows: Array, form: Form, cache: dict[Hashable, Trainer]) -> Trainer:
    reach = f.reach()
    with Noise(0.0) as noise:
        single(f.call_on(_constants(rows[0]), form))
    has_dropout = noise.sites > 0
    if has_dropout:
        rows = np.column_stack([rows, range(len(rows))])
    task = Task(lambda inputs: [_loss(f, form, inputs)], reach, _constants, rows)
    return compiled(task, partial(Trainer, f=f, form=form, has_dropout=has_dropout), cache, form)


def _loss(f: Bound, form: Form, row: list[Value]) -> Value:
    """`f` of one row. If there is dropout, the row ends with one more number: its key."""
    count = size(form)
    with Noise(row[count] if len(row) > count else QUIET):
        return as_value(single(f.call_on(row[:count], form)))
