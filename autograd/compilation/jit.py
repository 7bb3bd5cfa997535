"""`jit`: the same function, compiled."""

import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import update_wrapper
from threading import RLock
from typing import Any

import numpy as np

from autograd import transforms
from autograd.collector import collector_paused
from autograd.compilation.machine import Machine
from autograd.compilation.tracing import trace
from autograd.forms import Form, put_together, size, take_apart
from autograd.freezing import guard, inside_transform, refuse
from autograd.functions import dot, mean
from autograd.graph import as_value, checked_number, number_of, read_data
from autograd.noise import QUIET, Noise
from autograd.op import T, as_float
from autograd.purity.reach import Reach
from autograd.special import KEYS
from autograd.transforms import Function, allowing_nan, as_point, call_on, single
from autograd.value import Constant, Value


def jit(f: Function, *, allow_nan: bool = False) -> "Compiled":
    """Compile `f`, a function of a number, a 1-D sequence or a dict, on its first call."""
    if not callable(f):
        raise TypeError(f"jit takes a function, got {type(f).__name__}")
    return Compiled(f, allow_nan)


class Compiled:
    """Takes one point as `grad` does, or a 2-D array with one point a row."""

    def __init__(self, f: Function, allow_nan: bool = False) -> None:
        update_wrapper(self, f, updated=())
        self._f, self._allow_nan = f, allow_nan
        self._versions: dict[Form, _Version] = {}
        self._trainers: dict[Form, _Trainer] = {}
        self._lock = RLock()  # A machine has one memory.

    def __call__(self, x: object, *args: object, **kwargs: object) -> Any:
        """f(x), in floats and float arrays."""
        return self._run(x, _Bound(self._f, args, kwargs), False)[0]

    def value_and_grad(self, x: object, *args: object, **kwargs: object) -> tuple[Any, Any]:
        """f(x) and its gradient."""
        return self._run(x, _Bound(self._f, args, kwargs), True)

    def backward(self, rows: object, *args: object, **kwargs: object) -> float:
        """The mean of f over `rows`. Values that f uses from outside get its gradient."""
        points, f = np.asarray(rows), _Bound(self._f, args, kwargs)
        if points.dtype.kind not in "fiub":
            points = np.vectorize(as_float, [float])(np.asarray(rows, object))
        if points.ndim not in (1, 2) or not points.size:
            raise ValueError(f"backward takes one sample a row, got shape {points.shape}")
        if guard.get():
            refuse("calls backward()", "Use grad(f) inside it")
        with self._lock:
            trainer = self._trainers.get(points.shape[1:])
            if trainer is None or trainer.is_stale(f):
                trainer = self._trainers[points.shape[1:]] = _Trainer(f, points)
            return trainer.backward(f, points)

    def __reduce__(self) -> str | tuple[object, ...]:
        name = getattr(self, "__qualname__", "")
        is_decorator = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_decorator else (Compiled, (self._f, self._allow_nan))

    def _run(self, x: object, f: "_Bound", differentiate: bool) -> tuple[object, object]:
        items, form = (
            take_apart(x) if type(x) is not np.ndarray and isinstance(x, Mapping) else (x, None)
        )
        points = np.asarray(items)
        if points.dtype.kind not in "fiub" or inside_transform.get():
            has_values = inside_transform.get() or any(isinstance(p, Value) for p in points.flat)
            if points.ndim < 2 and has_values:  # The graph around it must not lose gradients.
                return self._allowing_nan(_eagerly, f, x, differentiate)
            points = np.vectorize(as_float, [float])(np.asarray(items, object))
        if points.ndim > 2 or not points.size:
            raise ValueError(f"x must be one point, or one point a row; got shape {points.shape}")
        many = points.ndim == 2
        form = form or points.shape[many:]
        points = points if many else points.reshape(1, -1)

        with self._lock:
            version = self._versions.get(form)
            if version is None or version.is_stale(f):
                version = self._versions[form] = self._allowing_nan(_Version, f, points[0], form)
            if differentiate and version.form:
                single(np.zeros(size(version.form)))
            if version.weights:
                version.machine.set_weights(read_data(version.weights))
            values, gradients, failed = version.machine.evaluate(points, differentiate)

        for i in failed:  # The eager engine either names the cause, or knows the right answer.
            point = put_together(points[i].astype(float), form)
            values[i], gradients[i] = self._allowing_nan(_numbers, f, point, differentiate)
        if many:
            return put_together(values, version.form, lead=(len(points),)), gradients
        value = put_together(values, version.form)
        return value, put_together(gradients, form) if differentiate else None

    def _allowing_nan(self, work: Callable[..., T], *arguments: object) -> T:
        with allowing_nan(self._f, self._allow_nan):
            return work(*arguments)


def _eagerly(f: Function, x: object, differentiate: bool) -> tuple[object, object]:
    if differentiate:
        return transforms.value_and_grad(f)(x)
    items, form = as_point(x)
    return call_on(f, list(map(as_value, items)), form), None


def _numbers(f: Function, x: object, differentiate: bool) -> tuple[object, list[float]]:
    if differentiate:
        value, gradient = transforms.value_and_grad(f, detach=True)(x)
        return value, take_apart(gradient)[0]
    read = number_of if transforms.nan_is_allowed.get() else checked_number
    return list(map(read, take_apart(_eagerly(f, x, False)[0])[0])), []


@dataclass(eq=False)
class _Bound:
    """`f` with all its arguments but the first."""

    f: Function
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def __call__(self, x: object) -> object:
        return self.f(x, *self.args, **self.kwargs)


class _Traced:
    """`f`, compiled for one form of input and the other arguments given."""

    def __init__(self, f: _Bound) -> None:
        arguments = {f"argument {key}": x for key, x in [*enumerate(f.args, 2), *f.kwargs.items()]}
        self._f, self._reach = f, Reach({getattr(f.f, "__name__", "f"): f.f} | arguments)
        self._reach.require_pure()

    def is_stale(self, f: _Bound) -> bool:
        old = self._f
        has_arguments = f.args or f.kwargs or old.args or old.kwargs
        is_other = has_arguments and not _same((f.args, f.kwargs), (old.args, old.kwargs))
        return bool(is_other) or self._reach.is_stale()


class _Version(_Traced):
    @collector_paused()
    def __init__(self, f: _Bound, point: np.ndarray, form: Form) -> None:
        super().__init__(f)
        inputs = list(map(Value, point))
        results, self.form = take_apart(call_on(f, inputs, form))
        if not list(map(as_value, results)):
            raise ValueError("the function's result is empty")
        program, self.weights = trace(
            lambda: take_apart(call_on(f, inputs, form))[0], self._reach, inputs
        )
        self.machine = Machine(program, read_data(self.weights))


class _Trainer(_Traced):
    """Its program gives the gradients of the weights. If it has dropout, a row ends with a key."""

    @collector_paused()
    def __init__(self, f: _Bound, rows: np.ndarray) -> None:
        super().__init__(f)
        self._form, inputs, key = rows.shape[1:], list(map(Constant, rows[0].flat)), Constant(0)
        with Noise(0.0, insists=False) as noise:
            single(call_on(f, inputs, self._form))
        self._is_noisy = noise.sites > 0
        given = [*inputs, key] if self._is_noisy else inputs
        program, self._weights = trace(lambda: [self._of_row(f, given)], self._reach, given)
        if not self._weights:
            raise ValueError("the function uses no Value from outside, so none can get a gradient")
        self._machine = Machine(program, read_data(self._weights), len(self._weights))
        self._are_leaves = not any(weight.operation for weight in self._weights)

    def _of_row(self, f: _Bound, row: Sequence[Value]) -> Value:
        inputs, key = (row[:-1], row[-1]) if self._is_noisy else (row, QUIET)
        with Noise(key, insists=False):
            return as_value(single(call_on(f, inputs, self._form)))

    def backward(self, f: _Bound, rows: np.ndarray) -> float:
        machine, weights, rows = self._machine, self._weights, rows.reshape(len(rows), -1)
        if self._is_noisy:
            rows = np.column_stack([rows, random.choices(range(KEYS), k=len(rows))])
        machine.set_weights(read_data(weights))
        machine.shared[1] = 0.0
        losses, _, failed = machine.evaluate(rows, True)
        gradients = machine.shared[1, machine.layout.places_of_trained] / len(rows)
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


def _same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, dict):
        return list(a) == list(b) and all(_same(a[k], b[k]) for k in a)
    if type(a) in (tuple, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if type(a) is np.ndarray:
        return a.dtype == b.dtype != object and np.array_equal(a, b)
    return isinstance(a, (int, float, str, np.generic)) and a == b
