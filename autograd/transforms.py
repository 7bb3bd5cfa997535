"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian` and `hessian`.

Each differentiates by the first argument, a number or a 1-D sequence, and passes other arguments
through. Results are floats and float arrays. If the argument holds Values, or the function uses
Values from outside, the results are Values too, so that no gradient is lost: that is also how
transforms nest. `detach=True` gives floats even then.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from autograd import table
from autograd.derivatives import gradient_graph, gradient_numbers
from autograd.graph import ancestors, collector_paused, serials
from autograd.tracing import trace_start, tracing
from autograd.ufuncs import ValueArray
from autograd.value import Value, as_value, read_data

Function = Callable[..., Any]

_inside: ContextVar[bool] = ContextVar("inside_transform", default=False)


def value_and_grad(f: Function, *, detach: bool = False) -> Function:
    """The function that gives f(x) and its gradient."""

    def value_and_gradient(x: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return _differentiate(lambda x: single(f(x, *args, **kwargs)), x, detach)

    return value_and_gradient


def grad(f: Function, *, detach: bool = False) -> Function:
    """The function that gives the gradient of f."""
    both = value_and_grad(f, detach=detach)
    return lambda x, *args, **kwargs: both(x, *args, **kwargs)[1]


def jacobian(f: Function, *, detach: bool = False) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""

    def matrix(x: Any, *args: Any, **kwargs: Any) -> Any:
        return _differentiate(lambda x: f(x, *args, **kwargs), x, detach)[1]

    return matrix


def hessian(f: Function, *, detach: bool = False) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return jacobian(grad(f), detach=detach)


@collector_paused()
def _differentiate(f: Function, x: Any, detach: bool) -> tuple[Any, Any]:
    given, in_shape = as_point(x)
    start = next(serials)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    with variables(xs, in_shape) as argument:
        results, out_shape = flatten(f(argument))
        return _results(results, out_shape, given, xs, in_shape, start, detach)


def _results(
    results: Any, out_shape: Any, given: Any, xs: Any, in_shape: Any, start: int, detach: bool
) -> Any:
    ys = list(map(as_value, results))
    nodes = [] if detach else ancestors(ys, stop=lambda node: node._serial < start)
    is_nested = any(isinstance(item, Value) for item in given) or any(
        node._serial < start for node in nodes[:1]
    )
    if (is_nested and not detach) or (detach and trace_start.get()):
        values, matrix = np.fromiter(ys, object), _jacobian(ys, xs, True)
        if detach:  # A trace has no floats to give, but these pass no gradient either.
            values, matrix = table.detach(values), table.detach(matrix)
    else:
        with tracing(0):
            values, matrix = read_data(ys), _jacobian(ys, xs, False)
    return shaped(values, out_shape), shaped(matrix, out_shape + in_shape)


def _jacobian(ys: list[Value], xs: list[Value], as_values: bool) -> np.ndarray:
    differentiate = gradient_graph if as_values else gradient_numbers
    shape = len(ys), len(xs)
    matrix = np.full(shape, Value(0.0), object) if as_values else np.zeros(shape)
    column, wanted = {x: j for j, x in enumerate(xs)}, set(xs)
    for i, y in enumerate(ys):
        for x, gradient in differentiate(y, wanted).items():
            matrix[i, column[x]] = gradient
    return matrix


def inside_transform() -> bool:
    """Whether the caller is part of a function that is being differentiated or compiled."""
    return _inside.get()


@contextmanager
def variables(xs: list[Value], shape: tuple[int, ...]) -> Iterator[Any]:
    """Mark `xs` as being differentiated by, and give them in the form that a function takes."""
    token = _inside.set(True)
    try:
        yield shaped(np.fromiter(xs, object).view(ValueArray), shape)
    finally:
        _inside.reset(token)


def flatten(x: Any) -> tuple[list[Any], tuple[int, ...]]:
    """The items of a number, a sequence or an array, and its shape."""
    if isinstance(x, Value):
        return [x], ()
    array = np.asarray(list(x) if isinstance(x, Iterator) else x, dtype=object)
    return array.ravel().tolist(), array.shape


def as_point(x: Any) -> tuple[list[Any], tuple[int, ...]]:
    items, shape = flatten(x)
    if len(shape) > 1:
        raise ValueError(f"x must be a number or a 1-D sequence, got shape {shape}")
    return items, shape


def shaped(array: np.ndarray, shape: tuple[int, ...]) -> Any:
    return array.reshape(shape) if shape else array.item()


def single(result: Any) -> Any:
    items, shape = flatten(result)
    if shape:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
