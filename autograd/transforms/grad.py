"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian` and `hessian`.

Each differentiates by the first argument, and passes other arguments through. That is a number, a
1-D sequence, or a dict, perhaps nested, of numbers and arrays. Results are floats and float arrays.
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
from typing import Any

import numpy as np

from autograd.arrays.array import ValueArray
from autograd.core import internal
from autograd.core.collector import collector_paused
from autograd.core.context import TransformedCall, guard, inside_transform
from autograd.core.graph import ancestors, as_value, disagreement, number_of, read_data
from autograd.core.node import serials
from autograd.core.op import Array
from autograd.core.refusals import scipy_advice
from autograd.errors import NonFiniteError
from autograd.transforms.gradients import gradient_graph, gradient_numbers
from autograd.transforms.nests import Form, Several, flatten, flatten_nest, unflatten
from autograd.value import Value, topological_order

# What a function gives, and so its derivative, depends on the numbers that it is called with.
Function = Callable[..., Any]

nan_is_allowed: ContextVar[bool] = ContextVar("nan_is_allowed", default=False)
"""Whether a transform around the caller has `allow_nan`."""


@dataclass(frozen=True, eq=False)
class Derivative:
    """The function that a transform gives."""

    f: Function
    detach: bool
    allow_nan: bool
    of_one_number: bool = True
    with_value: bool = False

    def __call__(self, x: object, /, *args: object, **kwargs: object) -> Any:
        def f(x: object) -> object:
            try:
                result = self.f(x, *args, **kwargs)
            except NonFiniteError:
                if not (self.of_one_number and nan_is_allowed.get()):
                    raise
                return math.nan
            return single(result) if self.of_one_number else result

        with allowing_nan(self.f, self.allow_nan):
            both = _differentiate(f, x, self.detach)
        return both if self.with_value else both[1]


def value_and_grad(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives f(x) and its gradient."""
    return Derivative(f, detach, allow_nan, with_value=True)


def grad(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives the gradient of f."""
    return Derivative(f, detach, allow_nan)


def jacobian(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""
    return Derivative(f, detach, allow_nan, of_one_number=False)


def hessian(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return jacobian(grad(f), detach=detach, allow_nan=allow_nan)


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
def _differentiate(f: Function, x: object, detach: bool) -> tuple[object, ...]:
    given, in_form = as_point(x)
    start = next(serials)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    results, out_form = flatten_nest(call_on(f, xs, in_form, uses_numpy(x)))
    ys = list(map(as_value, results))

    def is_older(node: Value) -> bool:
        return node.serial < start

    def formed(values: Array, matrix: Array) -> tuple[object, object]:
        return unflatten(values, out_form), unflatten(matrix, out_form, in_form)

    is_nested = any(isinstance(item, Value) for item in given)
    if guard.get():
        is_nested = is_nested or any(map(is_older, ancestors(ys, is_older)))
    matrix = None
    if not is_nested or (detach and not guard.get()):
        context = copy_context()
        context.run(guard.set, None)  # Nothing in it can change, so nothing would be frozen.
        zeros = np.zeros((len(ys), len(xs)))
        matrix = context.run(_jacobian, ys, xs, zeros, 0 if detach else start)
    if matrix is not None:
        both = formed(read_data(ys), matrix)
        return Several(both) if inside_transform.get() else both
    values, zeros = np.fromiter(ys, object), np.full((len(ys), len(xs)), Value(0.0), object)
    matrix = _jacobian(ys, xs, zeros, 0)
    assert matrix is not None
    if detach:  # A trace has no floats to give, but these pass no gradient either.
        values, matrix = internal.detach(values), internal.detach(matrix)
    return Several(formed(values.view(ValueArray), matrix.view(ValueArray)))


def _jacobian(ys: list[Value], xs: list[Value], matrix: Array, start: int) -> Array | None:
    """Fill `matrix`, of floats or of Values. Gives up on meeting a node older than `start`."""
    differentiate = gradient_graph if matrix.dtype == object else gradient_numbers
    column = {x.serial: j for j, x in enumerate(xs)}
    for i, nodes in enumerate(map(topological_order, ys)):
        if nodes[0].serial < start:
            return None
        for serial, gradient in differentiate(nodes, column, nan_is_allowed.get()).items():
            matrix[i, column[serial]] = gradient
    return matrix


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
    """Call `f` on these variables: as one Value, as an array, or as a dict of those."""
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


def as_point(x: object) -> tuple[list[Any], Form]:
    if isinstance(x, Mapping):
        return flatten_nest(x)
    items, shape = flatten(x)
    if len(shape) > 1:
        raise ValueError(
            f"x must be a number, a 1-D sequence or a dict, got shape {shape}: "
            'for a matrix, pass {"W": W}'
        )
    return items, shape


def single(result: object) -> object:
    items, form = flatten_nest(result)
    if form:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
