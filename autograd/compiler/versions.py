"""What `jit` makes of a function for one form of input, and when that goes stale."""

import random
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from autograd import table
from autograd.compiler.arguments import Bound, asks_about_types
from autograd.compiler.checking import crosscheck, made_up_points, spread
from autograd.compiler.jumps import before_jumps
from autograd.compiler.machine import Machine, Results
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import Graph, lowered, trace, traced_graph
from autograd.core.collector import collector_paused
from autograd.core.graph import ancestors, as_value, descendants, number_of, read_data
from autograd.core.internal import detach
from autograd.core.node import serials
from autograd.core.noise import QUIET, Noise
from autograd.core.nonfinite import describe
from autograd.core.op import Logical, Op
from autograd.errors import TraceError
from autograd.functions import dot, mean
from autograd.special import KEYS, absolute
from autograd.transforms.grad import call_on, single
from autograd.transforms.nests import Form, flatten_nest, flatten_result, size, unflatten
from autograd.value import Constant, Value


class _Traced:
    """`f`, compiled for one form of input and the other arguments given."""

    def __init__(self, f: Bound, data: Collection[int] = ()) -> None:
        """The arguments at the places in `data` may hold other numbers on later calls."""
        self.given, self.data = f.copy(), sorted(data)
        self._reach = _reach_of(f.replaced(dict.fromkeys(data)) if data else f)

    def is_stale(self, f: Bound) -> bool:
        has_arguments = f.args or f.kwargs or self.given.args or self.given.kwargs
        is_other = has_arguments and not f.is_like(self.given, but_for=self.data)
        return bool(is_other) or self._reach.is_stale()


def _reach_of(f: Bound) -> Reach:
    arguments = {f"argument {key}": x for key, x in [*enumerate(f.args, 2), *f.kwargs.items()]}
    reach = Reach({getattr(f.f, "__name__", "f"): f.f} | arguments)
    reach.require_pure()
    return reach


class Version(_Traced):
    @collector_paused()
    def __init__(
        self,
        f: Bound,
        points: np.ndarray,
        form: Form,
        differentiate: bool,
        data: Collection[int],
        detach: bool,
    ) -> None:
        """It is traced at the first of `points`."""
        super().__init__(f, data)
        whole = _reach_of(f) if data else self._reach
        if data and f.may_notice_values(data, whole):
            raise TraceError("cannot compile an argument as data for code that asks about types")

        def run(f: Bound, inputs: list[Value]) -> list[object]:
            return flatten_nest(f.call_on(inputs, form))[0]

        start = next(serials)
        inputs = list(map(Value, points[0]))
        results, self.form = flatten_result(f.call_on(inputs, form))
        if not list(map(as_value, results)):
            raise ValueError("the function's result is empty")
        whole.require_pure()
        general, given = f.on_values(self.data) if data else (f, [])
        reach = _reach_of(general) if data else self._reach
        graph = traced_graph(lambda: run(general, inputs), reach)
        if not detach and graph.older and graph.older[0].serial < start:
            refuse_outside_values(graph.outputs, start)
        if given:
            _refuse_rounded_data(graph, given)
        program, weights = lowered(graph, inputs, given)
        self.machine, self.weights = Machine(program), weights[len(given) :]

        def on_floats(row: np.ndarray) -> list[object]:
            results = flatten_nest(f(unflatten(row.astype(float), form)))[0]
            return [number_of(x) + 0 * number_of(x) for x in results]  # Inf, as NaN, is left out.

        def compiled(rows: np.ndarray) -> np.ndarray:
            """With the code that the caller is about to need."""
            parts = [np.vstack([rows, rows[:1]])] if len(points) > 1 else rows[:, None]
            is_single = size(self.form) == 1
            return np.vstack([self.evaluate(f, x, differentiate and is_single)[0] for x in parts])

        made_up = made_up_points(program, points[0].astype(float))
        rows = points[spread(program, len(points))] if len(points) > 1 else made_up
        with whole.dry_run():
            # On floats NumPy code is far quicker. Values know their rounding, so they decide.
            try:
                if crosscheck(on_floats, compiled, rows):
                    return
            except TraceError:
                # Code that asks about types may take another branch on floats. The caller's own
                # points cannot show that, as they may lie on a jump where NumPy takes its own side.
                for row in made_up[1:] if whole.asks_identity or asks_about_types(whole) else ():
                    with suppress(ArithmeticError, LookupError, ValueError):
                        call_on(f, list(map(Value, row)), form, check="always")
            except (TypeError, AttributeError):
                pass
            crosscheck(lambda row: run(f, list(map(Value, row))), compiled, rows)

    def evaluate(self, f: Bound, points: np.ndarray, differentiate: bool) -> Results:
        weights = None
        if self.weights or self.data:
            weights = np.concatenate([*f.numbers(self.data), read_data(self.weights)])
        return self.machine.evaluate(weights, points, differentiate)


def refuse_outside_values(results: Sequence[object], start: int) -> None:
    """Raise if the results could pass a gradient to a Value that is older than `start`."""

    def stops(node: Value) -> bool:
        return (
            node.serial < start or node.operation is detach or isinstance(node.operation, Logical)
        )

    for node in ancestors((x for x in results if isinstance(x, Value)), stops):
        if node.serial < start and not node.is_constant:
            raise TraceError(
                f"the function uses {describe(node)} from outside, and jit gives floats, which "
                "would drop its gradient. If no gradient is wanted, write jit(f, detach=True). "
                "To train it, use jit(f).backward(rows) or leave jit out"
            )


def _refuse_rounded_data(graph: Graph, data: list[Value]) -> None:
    """Eagerly, NumPy does the work on data alone. Its sums and functions round in their own way."""
    of_data = {x.serial for x in data}
    others = {x.serial for x in graph.older} - of_data
    mixed = {x.serial for x in descendants(others, [*graph.older, *graph.newer])}
    deciding = before_jumps(graph.outputs, graph.newer, False, graph.derivatives) - mixed
    for node in descendants(of_data, [*graph.older, *graph.newer]) if deciding else ():
        if node.serial in deciding and node.operation and not _rounds_alike(node.operation):
            raise TraceError(f"cannot compile an argument as data, if its {node.op} decides a jump")


def _rounds_alike(op: Op) -> bool:
    return op.selects or op in (table.add, table.sub, table.mul, table.div, table.neg, absolute)


class Trainer(_Traced):
    """Its program gives the gradients of the weights. If it has dropout, a row ends with a key."""

    @collector_paused()
    def __init__(self, f: Bound, rows: np.ndarray) -> None:
        super().__init__(f)
        self._form, inputs, key = rows.shape[1:], list(map(Constant, rows[0].flat)), Constant(0)
        with Noise(0.0) as noise:
            single(f.call_on(inputs, self._form))
        self._is_noisy = noise.sites > 0
        given = [*inputs, key] if self._is_noisy else inputs
        program, self._weights = trace(lambda: [self._of_row(f, given)], self._reach, given)
        if not self._weights:
            raise ValueError("the function uses no Value from outside, so none can get a gradient")
        self._machine = Machine(program, len(self._weights))
        self._are_leaves = not any(weight.operation for weight in self._weights)
        tried = rows.reshape(len(rows), -1)[spread(program, len(rows))]
        with self._reach.dry_run():
            crosscheck(
                lambda row: [self._of_row(f, list(map(Constant, row)))],
                lambda rows: self._machine.evaluate(read_data(self._weights), rows, True)[0],
                np.column_stack([tried, range(len(tried))]) if self._is_noisy else tried,
            )

    def _of_row(self, f: Bound, row: Sequence[Value]) -> Value:
        inputs, key = (row[:-1], row[-1]) if self._is_noisy else (row, QUIET)
        with Noise(key):
            return as_value(single(f.call_on(inputs, self._form)))

    def backward(self, f: Bound, rows: np.ndarray) -> float:
        machine, weights, rows = self._machine, self._weights, rows.reshape(len(rows), -1)
        if self._is_noisy:
            rows = np.column_stack([rows, random.choices(range(KEYS), k=len(rows))])
        losses, sums, failed = machine.evaluate(read_data(weights), rows, True)
        gradients = sums / len(rows)
        if failed or np.isnan(gradients).any():  # Eagerly, it names the cause or knows the answer.
            loss = mean(self._of_row(f, list(map(Constant, row))) for row in rows)
            loss.backward()
            return loss.data
        if self._are_leaves:
            for weight, gradient in zip(weights, gradients.tolist()):
                weight.grad += gradient
        else:
            dot(weights, gradients).backward()
        return float(losses.mean())
