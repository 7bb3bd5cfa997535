"""`jit`: the same function, compiled."""

import sys
from dataclasses import dataclass
from functools import update_wrapper
from threading import RLock
from typing import Any

import numpy as np

from autograd.compilation.machine import Machine
from autograd.compilation.plan import Plan
from autograd.compilation.trace import trace
from autograd.graph import collector_paused
from autograd.nonfinite import check_output
from autograd.op import as_float
from autograd.purity.reach import Reach
from autograd.tracing import tracing
from autograd.transforms import (
    Function,
    flatten,
    inside_transform,
    shaped,
    single,
    value_and_grad,
    variables,
)
from autograd.value import Value, as_value, read_data


def jit(f: Function) -> "Compiled":
    """Compile `f`, a function of a number or a 1-D sequence, on its first call."""
    if not callable(f):
        raise TypeError(f"jit takes a function, got {type(f).__name__}")
    return Compiled(f)


class Compiled:
    """Takes one point as `grad` does, or a 2-D array with one point a row."""

    def __init__(self, f: Function) -> None:
        update_wrapper(self, f, updated=())
        self._f = f
        self._programs: dict[tuple[int, ...], _Program] = {}
        self._lock = RLock()  # A program has one memory.

    def __call__(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """f(x), as a float or a float array."""
        return self._run(x, _Call(self._f, args, kwargs), False)[0]

    def value_and_grad(self, x: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """f(x) and its gradient."""
        return self._run(x, _Call(self._f, args, kwargs), True)

    def __reduce__(self) -> Any:
        name = getattr(self, "__qualname__", "")
        is_decorator = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_decorator else (Compiled, (self._f,))

    def _run(self, x: Any, f: "_Call", differentiate: bool) -> tuple[Any, Any]:
        points = np.asarray(x)
        if points.dtype.kind not in "fiub" or inside_transform():
            if points.ndim < 2 and (
                inside_transform() or any(isinstance(p, Value) for p in points.flat)
            ):
                return self._as_graph(x, f, differentiate)
            points = np.vectorize(as_float, [float])(np.asarray(x, object))
        if points.ndim > 2 or not points.size:
            raise ValueError(f"x must be one point, or one point a row; got shape {points.shape}")
        many = points.ndim == 2
        shape = points.shape[many:]
        table = points if many else points.reshape(1, -1)

        with self._lock:
            program = self._programs.get(shape)
            if program is None or program.is_stale(f):
                program = self._programs[shape] = _Program(f, table[0], shape)
            if differentiate and program.shape:
                single(np.zeros(program.shape))
            program.read_weights()
            values, gradients, failed = program.machine.evaluate(table, differentiate)

        for i in failed:  # The eager engine either names the cause, or knows the right answer.
            point = shaped(table[i].astype(float), shape)
            if differentiate:
                values[i], gradients[i] = value_and_grad(f, detach=True)(point)
            else:
                with variables(list(map(Value, table[i])), shape) as argument:
                    values[i] = checked_numbers(f(argument))
        if many:
            return values.reshape(-1, *program.shape), gradients
        value = shaped(values, program.shape)
        return value, gradients[0] if shape or not differentiate else gradients.item()

    def _as_graph(self, x: Any, f: "_Call", differentiate: bool) -> tuple[Any, Any]:
        """Inside another graph, f has to become part of it, or gradients would be lost."""
        if differentiate:
            return value_and_grad(f)(x)
        items, shape = flatten(x)
        with variables(list(map(as_value, items)), shape) as argument:
            return f(argument), None


@dataclass(eq=False)
class _Call:
    """`f` with all its arguments but the first."""

    f: Function
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, x: Any) -> Any:
        return self.f(x, *self.args, **self.kwargs)


class _Program:
    """`f`, compiled for one shape of input and the other arguments given."""

    @collector_paused()
    def __init__(self, f: _Call, point: Any, shape: tuple[int, ...]) -> None:
        inputs = [Value(number) for number in point]

        def run() -> list[Any]:
            with variables(inputs, shape) as argument:
                results, self.shape = flatten(f(argument))
            if not results:
                raise ValueError("the function's result is empty")
            return results

        arguments = {f"argument {i}": x for i, x in enumerate(f.args, 2)} | f.kwargs
        self._f, self._reach = f, Reach({getattr(f.f, "__name__", "f"): f.f} | arguments)
        self._reach.require_pure()
        with tracing(0):
            run()
        graph = trace(run, self._reach)
        plan = Plan(graph, inputs, differentiate=not self.shape)
        self.machine = Machine(plan)
        places = [i for i, node in enumerate(plan.shared) if node._serial < graph.start]
        self._weights, self._places = [plan.shared[i] for i in places], np.array(places)

    def is_stale(self, f: _Call) -> bool:
        old = self._f
        if f.args or f.kwargs or old.args or old.kwargs:
            return not _same((f.args, f.kwargs), (old.args, old.kwargs)) or self._reach.is_stale()
        return self._reach.is_stale()

    def read_weights(self) -> None:
        if self._weights:
            self.machine.shared[0, self._places] = read_data(self._weights)


def checked_numbers(result: Any) -> list[float]:
    """The numbers in a function's result. A NaN raises, naming where it began."""
    items = flatten(result)[0]
    for item in items:
        check_output(as_value(item))
    return [as_value(item).data for item in items]


def _same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, dict):
        return list(a) == list(b) and all(_same(a[k], b[k]) for k in a)
    if isinstance(a, (tuple, list)):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b)
    return isinstance(a, (int, float, str, np.generic)) and a == b
