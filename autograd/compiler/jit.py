"""`jit`: the same function, compiled."""

import sys
from collections.abc import Callable, Mapping
from functools import update_wrapper
from threading import RLock
from typing import Any

import numpy as np

from autograd.compiler.versions import Bound, Trainer, Version
from autograd.core.context import guard, inside_transform, refuse
from autograd.core.graph import as_value, checked_number, number_of
from autograd.core.op import T, as_float
from autograd.transforms import grad as transforms
from autograd.transforms.grad import Derivative, Function, allowing_nan, single, uses_numpy
from autograd.transforms.nests import Form, flatten_nest, size, unflatten
from autograd.value import Value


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
        self._versions: dict[tuple[Form, bool], Version] = {}
        self._trainers: dict[tuple[Form, bool], Trainer] = {}
        # The kernel takes a gradient by itself, which is quicker than tracing one.
        self._plain: Compiled | None = None
        if isinstance(f, Derivative) and f.of_one_number and not f.detach:
            self._plain = Compiled(f.f, allow_nan or f.allow_nan)
        self._lock = RLock()  # A machine has one memory.

    def __call__(self, x: object, *args: object, **kwargs: object) -> Any:
        """f(x), in floats and float arrays."""
        if self._plain and isinstance(self._f, Derivative):
            both = self._plain.value_and_grad(x, *args, **kwargs)
            return both if self._f.with_value else both[1]
        return self._run(x, Bound(self._f, args, kwargs, uses_numpy(x)), False)[0]

    def value_and_grad(self, x: object, *args: object, **kwargs: object) -> tuple[Any, Any]:
        """f(x) and its gradient."""
        return self._run(x, Bound(self._f, args, kwargs, uses_numpy(x)), True)

    def backward(self, rows: object, *args: object, **kwargs: object) -> float:
        """The mean of f over `rows`. Values that f uses from outside get its gradient."""
        points, f = np.asarray(rows), Bound(self._f, args, kwargs, uses_numpy(rows))
        if points.dtype.kind not in "fiub":
            points = np.vectorize(as_float, [float])(np.asarray(rows, object))
        if points.ndim not in (1, 2) or not points.size:
            raise ValueError(f"backward takes one sample a row, got shape {points.shape}")
        if guard.get():
            refuse("calls backward()", "Use grad(f) inside it")
        with self._lock:
            trainer = self._trainers.get(key := (points.shape[1:], f.uses_numpy))
            if trainer is None or trainer.is_stale(f):
                trainer = self._trainers[key] = Trainer(f, points)
            return trainer.backward(f, points)

    def __reduce__(self) -> str | tuple[object, ...]:
        name = getattr(self, "__qualname__", "")
        is_decorator = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_decorator else (Compiled, (self._f, self._allow_nan))

    def _run(self, x: object, f: Bound, differentiate: bool) -> tuple[object, object]:
        is_dict = type(x) is not np.ndarray and isinstance(x, Mapping)
        items, form = flatten_nest(x) if is_dict else (x, None)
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
            version = self._versions.get(key := (form, f.uses_numpy))
            if version is None or version.is_stale(f):
                version = self._allowing_nan(Version, f, points, form, differentiate)
                self._versions[key] = version
            if differentiate and version.form:
                single(np.zeros(size(version.form)))
            values, gradients, failed = version.evaluate(points, differentiate)

        for i in failed:  # The eager engine either names the cause, or knows the right answer.
            point = unflatten(points[i].astype(float if f.uses_numpy else object), form)
            values[i], gradients[i] = self._allowing_nan(_numbers, f, point, differentiate)
        if many:
            return unflatten(values, version.form, lead=(len(points),)), gradients
        value = unflatten(values, version.form)
        return value, unflatten(gradients, form) if differentiate else None

    def _allowing_nan(self, work: Callable[..., T], *arguments: object) -> T:
        with allowing_nan(self._f, self._allow_nan):
            return work(*arguments)


def _eagerly(f: Bound, x: object, differentiate: bool) -> tuple[object, object]:
    if differentiate:
        return transforms.value_and_grad(f)(x)
    items, form = transforms.as_point(x)
    return f.call_on(list(map(as_value, items)), form), None


def _numbers(f: Bound, x: object, differentiate: bool) -> tuple[object, list[float]]:
    if differentiate:
        value, gradient = transforms.value_and_grad(f, detach=True)(x)
        return value, flatten_nest(gradient)[0]
    read = number_of if transforms.nan_is_allowed.get() else checked_number
    return list(map(read, flatten_nest(_eagerly(f, x, False)[0])[0])), []
