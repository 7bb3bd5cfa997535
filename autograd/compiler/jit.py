"""`jit`: the same function, compiled."""

import sys
from collections.abc import Hashable
from contextlib import suppress
from functools import update_wrapper
from itertools import compress
from typing import Any

import numpy as np

from autograd import auxiliary
from autograd.arrays.array import check_size
from autograd.compiler.arguments import Bound
from autograd.compiler.data import StepError
from autograd.compiler.trainer import Trainer, new_trainer
from autograd.compiler.versions import (
    Call,
    Version,
    call_for_real,
    new_version,
    refuse_outside_values,
)
from autograd.context import current_trace, inside_transform, refuse_in_trace
from autograd.errors import TraceError
from autograd.graphs.nodes import as_value, checked_number, number_of
from autograd.node import serials
from autograd.op import Array, as_float
from autograd.transforms.grad import (
    Derivative,
    Function,
    allowing_nan,
    call_on,
    nan_is_allowed,
    single,
    value_and_grad,
)
from autograd.transforms.pytrees import (
    Structure,
    flatten_argument,
    flatten_pytree,
    flatten_result,
    leaves,
    map_pytree,
    size,
    unflatten,
)
from autograd.transforms.vmap import Mapped, as_batch
from autograd.value import Value

EAGER_CALLS_BEFORE_WARNING = 10
NAN_ADVICE = (
    "its compiled code keeps giving NaN, and those calls are run again eagerly. Keep the unused "
    "branch of a where finite: divide by maximum(n, 1), say"
)


def jit(f: Function, *, allow_nan: bool = False, detach: bool = False) -> "Compiled":
    """`f` in machine code, which is built on the first call. `jit(f)(x)` is `f(x)`, in floats.

    `x` is a number, an array of any shape, or a pytree of those. For a batch, write
    `jit(vmap(f))`. Floats carry no gradient, so an `f` that uses Values from outside needs
    `detach=True`. With `allow_nan=True`, a NaN is returned and not raised.
    """
    if not callable(f):
        raise TypeError(f"jit takes a function, got {type(f).__name__}")
    return Compiled(f, allow_nan, detach)


class Compiled:
    """The function that `jit` gives."""

    def __init__(self, f: Function, allow_nan: bool = False, detach: bool = False) -> None:
        update_wrapper(self, f, updated=())
        self._given = f, allow_nan, detach
        self._call = Runner(f, allow_nan, detach)
        self._value_and_grad = Runner(value_and_grad(f), allow_nan, detach)
        if self._call.core is f:  # Then both trace the same function, and can share the programs.
            self._value_and_grad.versions = self._call.versions
        self._trainers: dict[Hashable, Trainer] = {}

    def __call__(self, x: object, *args: object, **kwargs: object) -> Any:
        """f(x), in floats and float arrays."""
        return self._call.run(x, args, kwargs)

    def value_and_grad(self, x: object, *args: object, **kwargs: object) -> tuple[Any, Any]:
        """f(x) and its gradient."""
        return self._value_and_grad.run(x, args, kwargs)

    def backward(self, rows: object, *args: object, **kwargs: object) -> float:
        """The mean of f over `rows`. Values that f uses from outside get its gradient."""
        f = Bound(self._call.f, args, kwargs)
        points, structure = _as_rows(rows)
        points = _as_numbers(points)
        refuse_in_trace("calls backward()", "Use grad(f) inside it")
        trainer = self._trainers.get(structure)
        if trainer is None or not f.is_like(trainer.given) or trainer.is_stale():
            trainer = new_trainer(f, points, structure, self._trainers)
        return trainer.backward(f, points, structure)

    def __reduce__(self) -> str | tuple[object, ...]:
        """A decorated function is pickled by its name, as other functions are."""
        name = getattr(self, "__qualname__", "")
        is_decorator = getattr(sys.modules.get(self.__module__), name, None) is self
        if is_decorator:
            return name
        f, allow_nan, detach = self._given
        # Model files hold a hash of this recipe, which had no `detach` in release 0.3.
        return Compiled, self._given if detach else (f, allow_nan)


class Runner:
    """Runs `f` in machine code.

    That code takes a batch and a gradient by itself, which is quicker than tracing them. So if `f`
    is a `vmap`, a `grad` or both of some function, only that `core` is traced.
    """

    def __init__(self, f: Function, allow_nan: bool, detach: bool) -> None:
        self.f = f
        self.versions: dict[Hashable, Version] = {}
        self._frozen: dict[int, str] = {}
        """The places of the further arguments whose values the code needs, each with the reason."""
        self._eager_calls = 0
        self._untraced: Bound | None = None
        """The latest further arguments that no version fitted."""

        self._is_mapped = isinstance(f, Mapped)
        if isinstance(f, Mapped):
            f = f.f
        self._gradient: Derivative | None = None
        if isinstance(f, Derivative) and f.is_plain_gradient:
            self._gradient = f
            allow_nan = allow_nan or f.allow_nan
            detach = detach or f.detach
            f = f.f
        self.core = f
        with allowing_nan(f, allow_nan):
            self._allow_nan = nan_is_allowed.get()
        self._detach = detach

    def run(self, x: object, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        """f(x, *args, **kwargs). The numbers of x go to the machine code as a matrix of points."""
        points, structure = _as_rows(x) if self._is_mapped else _as_row(x)
        has_values = points.dtype == object and any(isinstance(n, Value) for n in points.flat)
        if has_values or inside_transform.get() or current_trace():
            return self._on_values(Bound(self.f, args, kwargs), x, has_values)

        f = Bound(self.core, args, kwargs)
        results, gradients, result_structure = self._evaluate(f, _as_numbers(points), structure)
        lead = (len(points),) if self._is_mapped else ()
        if self._gradient is None:
            return unflatten(results, result_structure, lead=lead)
        gradient = unflatten(gradients, structure, lead=lead)
        if self._gradient.with_value:
            return unflatten(results, (), lead=lead), gradient
        return gradient

    def _on_values(self, f: Bound, x: object, has_values: bool) -> object:
        """Run the function as it is written, because the call is part of a larger graph."""
        items, structure = flatten_argument(as_batch(x)[0] if self._is_mapped else x)
        with allowing_nan(self.core, self._allow_nan):
            result = call_on(f, list(map(as_value, items)), structure)
        if self._detach and not has_values:
            return map_pytree(auxiliary.detach, result)
        return result

    def _evaluate(
        self, f: Bound, points: Array, structure: Structure
    ) -> tuple[Array, Array, Structure]:
        """Each point's results and gradient, and the structure of one point's results."""
        differentiates = self._gradient is not None
        key = structure, f.signature()
        version = self.versions.get(key)
        if version is None or not f.is_like(version.given, version.data) or version.is_stale():
            check_size(points.shape[1])
            with allowing_nan(self.core, self._allow_nan):
                version = self._compile(
                    key, Call(f, points, structure, differentiates, self._detach)
                )
            if version is None:
                return self._eagerly(f, points[0], structure)
        if differentiates and version.result_structure:
            single(np.zeros(size(version.result_structure)))  # This raises for several results.

        try:
            results, gradients, failed = version.evaluate(f, points, differentiates)
        except StepError:
            call = Call(f, points, structure, differentiates, self._detach)
            with allowing_nan(self.core, self._allow_nan):
                call_for_real(call)
                version = new_version(call, set())
            results, gradients, failed = version.evaluate(f, points, differentiates)
        except TraceError as error:  # The data does not fit its trace.
            if not version.data:
                raise
            self._frozen |= dict.fromkeys(version.data, str(error))
            self.versions.pop(key, None)
            return self._evaluate(f, points, structure)

        if self._allow_nan and differentiates and not np.isfinite(results).all():
            is_infinite = np.isinf(results[:, 0])
            gradients[~np.isfinite(results[:, 0])] = np.nan
            failed = [i for i in failed if not is_infinite[i]]
        if self._allow_nan and failed:
            call = Call(f, points[failed], structure, False, self._detach)
            failed = list(compress(failed, ~_are_truly_nan(version, call, results[failed])))
        for i in failed:  # The eager engine either names the cause, or knows the right answer.
            results[i], gradients[i], _ = self._eagerly(f, points[i], structure)
            self._count_eager_call(NAN_ADVICE)
        return results, gradients, version.result_structure

    def _compile(self, key: Hashable, call: Call) -> Version | None:
        """A new version for these arguments, or None if one eager call is quicker."""
        f = call.f
        old = self.versions.get(key)
        arrays = f.arrays() - self._frozen.keys()
        data = arrays if f.are_small(arrays) else set()
        if old:
            changes = set(f.changes(old.given))
            if old.is_stale():  # Only its reach sees a list or a table that is changed in place.
                changes |= {i for i in arrays if not isinstance(f.leaves[i], np.ndarray)}
            data = (data | old.data | changes) & (arrays | f.numbers()) - self._frozen.keys()
            if not f.is_like(old.given, but_for=data):
                # A frozen argument has changed. Tracing for each call would cost five times as
                # much as an eager call, so wait until the same argument comes twice running.
                is_repeated = self._untraced and f.is_like(self._untraced, but_for=data)
                self._untraced = f.copy()
                if not is_repeated:
                    self._count_eager_call(self._why_frozen(f, changes - data))
                    if len(call.points) == 1:
                        return None

        return self._with_most_data(key, call, data, arrays)

    def _with_most_data(
        self, key: Hashable, call: Call, data: set[int], arrays: set[int]
    ) -> Version:
        """A new version, which takes as much of `data` for data as the code allows."""
        call_for_real(call)
        # If the code needs the values of some of the data, find out which. Or it may only pick
        # from a large array that is frozen, and then that must be data too.
        wider = data | arrays if data else data
        choices = [data, wider, *(data - {i} for i in sorted(data, reverse=True)), set()]
        refusals: list[TraceError] = []
        for choice in dict.fromkeys(map(frozenset, choices)):
            try:
                version = new_version(call, set(choice), self.versions, key)
            except TraceError as error:
                refusals.append(error)
            else:
                self._frozen |= {place: str(refusals[0]) for place in data - choice}
                return version
        raise refusals[-1]

    def _why_frozen(self, f: Bound, places: set[int]) -> str:
        for place in places & self._frozen.keys():
            return f"an argument keeps changing that cannot be data: {self._frozen[place]}"
        kinds = ", ".join(sorted({type(f.leaves[i]).__name__ for i in places}))
        return f"an argument of type {kinds} keeps changing. Pass numbers or arrays in its place"

    def _count_eager_call(self, reason: str) -> None:
        self._eager_calls += 1
        if self._eager_calls == EAGER_CALLS_BEFORE_WARNING:
            print(f"hanagrad: jit is slow here, because {reason}.", file=sys.stderr)

    def _eagerly(
        self, f: Bound, point: Array, structure: Structure
    ) -> tuple[Array, Array, Structure]:
        """What `_evaluate` gives, for one point and without machine code."""
        start = next(serials)
        with allowing_nan(self.core, self._allow_nan):
            if self._gradient:
                x = unflatten(point.astype(float), structure)
                result, gradient = value_and_grad(f, detach=self._detach)(x)
            else:
                result = call_on(f, list(map(Value, point)), structure)
                gradient = []
            read = number_of if nan_is_allowed.get() else checked_number
        results, result_structure = flatten_result(result)
        if not self._detach:
            refuse_outside_values(results, start)
        slopes = map(number_of, flatten_argument(gradient)[0])
        return np.fromiter(map(read, results), float), np.fromiter(slopes, float), result_structure


def _are_truly_nan(version: Version, call: Call, results: Array) -> Array:
    """For each point, whether its results are NaN just where eager code's would be.

    Compiled code also gives NaN for a failed check, or by rounding at the edge of a domain.
    """
    is_nan = np.isnan(results)
    if version.confirmer is None and version.can_confirm_nan and is_nan.any():
        with allowing_nan(call.f.f, True), suppress(TraceError):
            version.confirmer = new_version(call, version.data, confirms_nan=True)
        version.can_confirm_nan = version.confirmer is not None
    if version.confirmer is None:
        return np.zeros(len(results), bool)
    exact, _, _ = version.confirmer.evaluate(call.f, call.points, False)
    return is_nan.any(axis=1) & (np.isnan(exact) == is_nan).all(axis=1)


def _as_row(x: object) -> tuple[Array, Structure]:
    """The numbers of an argument, as a matrix of one row, and its structure."""
    if type(x) is np.ndarray:
        return x.reshape(1, -1), x.shape
    if type(x) is float:
        return np.array([[x]]), ()
    items, structure = flatten_argument(x)
    return np.array([items]), structure


def _as_rows(x: object) -> tuple[Array, Structure]:
    """The numbers of a batch, as a matrix with a row for each item, and an item's structure."""
    batch, count = as_batch(x)
    if isinstance(batch, np.ndarray):
        return np.asarray(batch).reshape(count, -1), batch.shape[1:]
    parts = [np.asarray(array).reshape(count, -1) for array in leaves(batch)]
    first = map_pytree(lambda array: array[0], batch)
    return np.hstack(parts), flatten_pytree(first, lambda _: True)[1]


def _as_numbers(points: Array) -> Array:
    """The points in a numeric type. This raises for anything that is no real number."""
    if points.dtype.kind in "fiub":
        return points
    return np.vectorize(as_float, [float])(points.astype(object))
