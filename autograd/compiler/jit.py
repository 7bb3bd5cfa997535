"""`jit`: the same function, compiled."""

import sys
from collections.abc import Callable, Mapping
from functools import update_wrapper
from threading import RLock
from typing import Any

import numpy as np

from autograd.compiler.arguments import Bound
from autograd.compiler.versions import Trainer, Version
from autograd.core.context import guard, inside_transform, refuse
from autograd.core.graph import as_value, checked_number, number_of
from autograd.core.op import T, as_float
from autograd.errors import TraceError
from autograd.transforms import grad as transforms
from autograd.transforms.grad import Derivative, Function, allowing_nan, single, uses_numpy
from autograd.transforms.nests import (
    Branches, Form, flatten_argument, flatten_nest, flatten_result, size, unflatten,
)  # fmt: skip
from autograd.value import Value

MOST_VERSIONS = 16


def jit(f: Function, *, allow_nan: bool = False) -> "Compiled":
    """Compile `f`, a function of a number, a vector or a nest of arrays, on its first call."""
    if not callable(f):
        raise TypeError(f"jit takes a function, got {type(f).__name__}")
    return Compiled(f, allow_nan)


class Compiled:
    """Takes one point as `grad` does, or a 2-D array with one point a row."""

    def __init__(self, f: Function, allow_nan: bool = False) -> None:
        update_wrapper(self, f, updated=())
        self._f, self._allow_nan = f, allow_nan
        self._versions: dict[tuple[object, ...], Version] = {}
        self._takes_data = True  # Until tracing needs an argument's numbers
        self._untraced: Bound | None = None
        self._trainers: dict[tuple[Form, bool], Trainer] = {}
        # The kernel takes a gradient by itself, which is quicker than tracing one.
        self._plain: Compiled | None = None
        if isinstance(f, Derivative) and f.is_plain_gradient:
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
        items, form = (x, None) if type(x) is np.ndarray else _as_nest(x)
        points = np.asarray(items)
        if points.dtype.kind not in "fiub" or inside_transform.get():
            has_values = inside_transform.get() or any(isinstance(p, Value) for p in points.flat)
            if points.ndim < 2 and has_values:  # The graph around it must not lose gradients.
                return self._allowing_nan(_eagerly, f, x, differentiate)
            points = np.vectorize(as_float, [float])(np.asarray(items, object))
        if points.ndim > 2 or not points.size:
            raise ValueError(
                f"x must be one point, or one point a row; got shape {points.shape}. "
                "For one array of any shape, pass (x,)"
            )
        many = points.ndim == 2
        form = form or points.shape[many:]
        points = points if many else points.reshape(1, -1)

        key = form, f.uses_numpy, f.shapes() if f.args or f.kwargs else ()
        with self._lock:
            version = self._versions.get(key)
            if version is None or version.is_stale(f):
                version = self._allowing_nan(self._renewed, version, f, points, form, differentiate)
                if version is None:
                    point = _point(f, points[0], form)
                    return self._allowing_nan(_in_floats, f, point, differentiate)
                self._versions = dict([*self._versions.items()][-MOST_VERSIONS:]) | {key: version}
            if differentiate and version.form:
                single(np.zeros(size(version.form)))
            values, gradients, failed = version.evaluate(f, points, differentiate)

        for i in failed:  # The eager engine either names the cause, or knows the right answer.
            both = self._allowing_nan(_in_floats, f, _point(f, points[i], form), differentiate)
            values[i], gradients[i] = (flatten_nest(x)[0] for x in both)
        if many:
            return unflatten(values, version.form, lead=(len(points),)), gradients
        value = unflatten(values, version.form)
        return value, unflatten(gradients, form) if differentiate else None

    def _renewed(
        self, old: Version | None, f: Bound, points: np.ndarray, form: Form, differentiate: bool
    ) -> Version | None:
        """A version for these arguments, or None if one eager call is the better deal."""
        data = f.small_arrays() | (f.changed_data(old.given, old.data) if old else set())
        data = data if self._takes_data else set()
        if old and len(points) == 1 and not f.is_like(old.given, but_for=data):
            # Tracing for each call would cost five times as much. So wait for a repeat.
            is_repeated = self._untraced and f.is_like(self._untraced, but_for=data)
            self._untraced = f.copy()
            if not is_repeated:
                return None
        try:
            return Version(f, points, form, differentiate, data)
        except TraceError:
            if not data:
                raise
        except (TypeError, ValueError, IndexError) as error:
            if len(points) > 1:
                error.add_note("jit took x as one point a row. For one matrix, pass (x,)")
            raise
        self._takes_data = False
        return Version(f, points, form, differentiate, ())

    def _allowing_nan(self, work: Callable[..., T], *arguments: object) -> T:
        with allowing_nan(self._f, self._allow_nan):
            return work(*arguments)


def _as_nest(x: Any) -> tuple[object, Form | None]:
    """The numbers and the form of a nest. Anything else makes one array, and stays as it is."""
    if not isinstance(x, list | tuple | Mapping) or (type(x) is list and _are_plain_numbers(x)):
        return x, None
    items, form = flatten_argument(x)
    if isinstance(form, Branches):
        is_a_table = form.kind is list and len(set(form.parts)) == 1 and _is_a_vector(form.parts[0])
    else:
        is_a_table = len(form) == 2 and isinstance(x, tuple)
    if is_a_table:
        raise ValueError(
            "vectors of one length may be several points, or one set of parameters: pass "
            "np.array(x) for the first, or a tuple of arrays for the second"
        )
    return (items, form) if isinstance(form, Branches) else (x, None)


def _is_a_vector(form: Form) -> bool:
    return type(form) is tuple and len(form) == 1


def _are_plain_numbers(rows: list[Any]) -> bool:
    """Whether they are all numbers, or all lists of numbers of one length. It is quick."""
    kinds = set(map(type, rows))
    if kinds == {list}:
        return len(set(map(len, rows))) == 1 and set(map(type, rows[0])) <= {int, float}
    return kinds <= {int, float}


def _point(f: Bound, row: np.ndarray, form: Form) -> object:
    return unflatten(row.astype(float if f.uses_numpy else object), form)


def _eagerly(f: Bound, x: object, differentiate: bool) -> tuple[object, object]:
    if differentiate:
        return transforms.value_and_grad(f)(x)
    items, form = flatten_argument(x)
    return f.call_on(list(map(as_value, items)), form), None


def _in_floats(f: Bound, x: object, differentiate: bool) -> tuple[object, object]:
    if differentiate:
        return transforms.value_and_grad(f, detach=True)(x)
    read = number_of if transforms.nan_is_allowed.get() else checked_number
    results, form = flatten_result(_eagerly(f, x, False)[0], flatten_argument(x)[1])
    return unflatten(np.array(list(map(read, results))), form), ()
