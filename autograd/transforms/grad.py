"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian`, `hessian` and `hvp`.

Each differentiates by the argument `argnums`, or by a tuple of them, and passes the others through.
That is a number, an array, or any nest of lists, tuples and dicts of those. Results are floats.
If the argument holds Values, or the function uses Values from outside, the results are Values too,
so that no gradient is lost: that is also how transforms nest. `detach=True` gives floats even then.
With `allow_nan=True`, a NaN is returned and not raised.
"""

import math
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from autograd import table
from autograd.arrays.array import ValueArray
from autograd.core import internal
from autograd.core.collector import collector_paused
from autograd.core.context import TransformedCall, guard, inside_transform
from autograd.core.graph import ancestors, as_value, disagreement, number_of, read_data
from autograd.core.node import serials
from autograd.core.op import Array
from autograd.core.refusals import scipy_advice
from autograd.errors import NonFiniteError
from autograd.transforms.gradients import gradient_graph
from autograd.transforms.hessians import hessian_of
from autograd.transforms.jacobians import jacobian_of
from autograd.transforms.nests import (
    Form,
    Several,
    flatten,
    flatten_argument,
    flatten_nest,
    flatten_result,
    map_nest,
    unflatten,
)
from autograd.value import Value

# What a function gives, and so its derivative, depends on the numbers that it is called with.
Function = Callable[..., Any]
ArgNums = int | Sequence[int]

nan_is_allowed: ContextVar[bool] = ContextVar("nan_is_allowed", default=False)
"""Whether a transform around the caller has `allow_nan`."""


@dataclass(frozen=True, eq=False)
class Derivative:
    """The function that a transform gives."""

    f: Function
    detach: bool
    allow_nan: bool
    argnums: ArgNums = 0
    has_aux: bool = False
    of_one_number: bool = True
    with_value: bool = False
    is_second: bool = False

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        places, is_several = self._places(len(args)), not isinstance(self.argnums, int)
        start, aux = next(serials), None

        def f(x: Any) -> object:
            nonlocal aux
            given = dict(enumerate(args)) | dict(zip(places, x if is_several else [x]))
            try:
                result = self.f(*given.values(), **kwargs)
            except NonFiniteError:
                if not (self.of_one_number and nan_is_allowed.get()):
                    raise
                return math.nan
            if self.has_aux:
                if not isinstance(result, tuple | list) or len(result) != 2:
                    raise TypeError("with has_aux=True, the function must return (result, aux)")
                result, aux = result
            return single(result) if self.of_one_number else result

        x = Several(args[i] for i in places) if is_several else args[places[0]]
        with allowing_nan(self.f, self.allow_nan):
            value, slopes = _differentiate(f, x, self.detach, self.is_second)
        pair = Several if inside_transform.get() else tuple
        if self.has_aux:
            aux = map_nest(partial(_as_floats, start=0 if self.detach else start), aux)
            return pair([pair([value, aux]), slopes] if self.with_value else [slopes, aux])
        return pair([value, slopes]) if self.with_value else slopes

    @property
    def is_plain_gradient(self) -> bool:
        has_options = self.argnums != 0 or self.detach or self.has_aux
        return self.of_one_number and not (self.is_second or has_options)

    def _places(self, count: int) -> list[int]:
        wanted = [self.argnums] if isinstance(self.argnums, int) else list(self.argnums)
        places = [i % count for i in wanted if -count <= i < count]
        if not places or len(set(places)) != len(wanted):
            raise TypeError(
                f"argnums={self.argnums} must name different ones of the {count} argument(s) "
                "that are passed by position"
            )
        return places


# fmt: off
def value_and_grad(f: Function, argnums: ArgNums = 0, *, has_aux: bool = False,
                   detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives f(x) and its gradient; with `has_aux`, ((f(x), aux), gradient)."""
    return Derivative(f, detach, allow_nan, argnums, has_aux, with_value=True)


def grad(f: Function, argnums: ArgNums = 0, *, has_aux: bool = False,
         detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives the gradient of f; with `has_aux`, (gradient, aux)."""
    return Derivative(f, detach, allow_nan, argnums, has_aux)


def jacobian(f: Function, argnums: ArgNums = 0, *,
             detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""
    return Derivative(f, detach, allow_nan, argnums, of_one_number=False)


def hessian(f: Function, argnums: ArgNums = 0, *,
            detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return Derivative(f, detach, allow_nan, argnums, is_second=True)
# fmt: on


def hvp(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function of (x, v, *args) that gives the Hessian at x times v, without making it."""

    def slope_along(x: object, v: object, /, *args: object, **kwargs: object) -> object:
        (slopes, form), (direction, own) = map(flatten_argument, (grad(f)(x, *args, **kwargs), v))
        if form != own:
            raise ValueError("v must have the same form and shapes as x")
        return table.dot(*slopes, *direction)

    return grad(slope_along, detach=detach, allow_nan=allow_nan)


def _as_floats(x: Any, start: int) -> object:
    """Values as floats, unless they come from a node older than `start`, which wants a gradient."""
    if not (isinstance(x, Value) or (isinstance(x, np.ndarray) and x.dtype == object)):
        return x
    items, shape = flatten(x)
    nodes = ancestors(item for item in items if isinstance(item, Value))
    if guard.get() or not nodes or nodes[0].serial < start:
        return x
    return unflatten(np.array(list(map(number_of, items))), shape)


@contextmanager
def allowing_nan(f: Function, is_asked: bool) -> Iterator[None]:
    """It is enough that one of several nested transforms was asked to."""
    while isinstance(f, Derivative) and not is_asked:
        is_asked, f = f.allow_nan, f.f
    token = nan_is_allowed.set(is_asked or nan_is_allowed.get())
    try:
        yield
    finally:
        nan_is_allowed.reset(token)


@collector_paused()
def _differentiate(f: Function, x: object, detach: bool, is_second: bool) -> tuple[object, object]:
    given, in_form = flatten_argument(x)
    start = next(serials)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    results, out_form = flatten_result(call_on(f, xs, in_form, uses_numpy(x)), in_form)
    ys = list(map(as_value, results))
    nodes = ancestors(ys)
    is_nested = any(isinstance(x, Value) for x in given) or bool(nodes and nodes[0].serial < start)
    work = partial(
        _second if is_second else jacobian_of, ys, xs, nodes, allow_nan=nan_is_allowed.get()
    )

    if is_nested and (guard.get() or not detach):
        values, matrix = np.fromiter(ys, object), work(as_graph=True)
        if detach:  # A trace has no floats to give, but these pass no gradient either.
            values, matrix = internal.detach(values), internal.detach(matrix)
        values, matrix = values.view(ValueArray), matrix.view(ValueArray)
    else:
        context = copy_context()
        context.run(guard.set, None)  # Nothing in it can change, so nothing would be frozen.
        values, matrix = read_data(ys), context.run(work, as_graph=False)
    rows = in_form if is_second else out_form
    return unflatten(values, out_form), unflatten(matrix, rows, in_form)


def _second(
    ys: list[Value], xs: list[Value], nodes: list[Value], as_graph: bool, allow_nan: bool
) -> Array:
    """The Jacobian of the gradient."""
    if not as_graph and (matrix := hessian_of(nodes, xs)) is not None:
        return matrix
    found = gradient_graph(nodes, {x.serial for x in xs}, allow_nan)
    slopes = [as_value(found.get(x.serial, 0.0)) for x in xs]
    return jacobian_of(slopes, xs, ancestors(slopes), as_graph, allow_nan)


def uses_numpy(x: object) -> bool:
    """Whether the numbers in an argument are NumPy's floats, and not Python's."""
    if isinstance(x, ValueArray | Value):
        return outer.uses_numpy if (outer := inside_transform.get()) else isinstance(x, ValueArray)
    if isinstance(x, np.ndarray):
        return x.dtype != object
    if isinstance(x, list | tuple):
        return bool(x) and uses_numpy(x[0])
    return all(map(uses_numpy, x.values())) if isinstance(x, Mapping) else hasattr(x, "__array__")


def call_on(
    f: Function, xs: Sequence[Value], form: Form, as_numpy: bool, checked: bool = True
) -> object:
    """Call `f` on these variables: as one Value, as an array, or as a nest of those."""
    call = TransformedCall(as_numpy)
    token = inside_transform.set(call)
    try:
        result = f(unflatten(np.fromiter(xs, object).view(ValueArray), form))
    except (TypeError, ValueError, IndexError) as error:
        if advice := scipy_advice(traceback.walk_tb(error.__traceback__)):
            raise TypeError(advice) from error
        if call.rejections and error not in call.rejections:  # NumPy puts its own in their place.
            error.add_note(f"Before that: {call.rejections[-1]}")
        raise
    finally:
        inside_transform.reset(token)
    # The function caught an error that floats do not raise, so it may have taken another branch.
    is_in_doubt = call.rejections and checked and not guard.get()
    if is_in_doubt and (difference := difference_on_floats(f, xs, form, result)):
        raise TypeError(f"{difference}, after it caught this: {call.rejections[0]}")
    return result


def difference_on_floats(f: Function, xs: Sequence[Value], form: Form, result: object) -> str:
    """How `result` differs from what `f` gives on plain floats. Empty if it takes no floats."""
    try:
        with np.errstate(all="ignore"):
            numbers = list(map(number_of, flatten_nest(f(unflatten(read_data(xs), form)))[0]))
    except (TypeError, AttributeError, ArithmeticError, ValueError):
        return ""
    pair = disagreement(flatten_nest(result)[0], numbers)
    return f"the function gives {pair[0]:.9g} on Values but {pair[1]:.9g} on floats" if pair else ""


def single(result: object) -> object:
    items, form = flatten_nest(result)
    if form:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
