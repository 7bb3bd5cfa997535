"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian` and `hessian`.

Each differentiates by the first argument, a number or a 1-D sequence, and passes other arguments
through. Results are floats and float arrays. They are Values instead when the argument holds
Values, or when the function uses the variable of a transform around it: that is how they nest.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from autograd.derivatives import gradient_graph, gradient_numbers
from autograd.graph import ancestors, collector_paused
from autograd.tracing import trace_start
from autograd.value import Value, as_value, read_data

Function = Callable[..., Any]

# The variables of the transforms that are running now.
open_variables: ContextVar[tuple[Value, ...]] = ContextVar("open_variables", default=())


def value_and_grad(f: Function) -> Function:
    """The function that gives f(x) and its gradient."""

    def value_and_gradient(x: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return _differentiate(lambda x: single(f(x, *args, **kwargs)), x)

    return value_and_gradient


def grad(f: Function) -> Function:
    """The function that gives the gradient of f."""
    both = value_and_grad(f)
    return lambda x, *args, **kwargs: both(x, *args, **kwargs)[1]


def jacobian(f: Function) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""
    return lambda x, *args, **kwargs: _differentiate(lambda x: f(x, *args, **kwargs), x)[1]


def hessian(f: Function) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return jacobian(grad(f))


@collector_paused()
def _differentiate(f: Function, x: Any) -> tuple[Any, Any]:
    given, in_shape = as_point(x)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    outer = open_variables.get()
    with variables(xs, in_shape) as argument:
        results, out_shape = flatten(f(argument))
        ys = list(map(as_value, results))
        nested = any(isinstance(item, Value) for item in given) or (
            bool(outer) and not set(ancestors(ys)).isdisjoint(outer)
        )
        as_values = nested or bool(trace_start.get())
        matrix = _jacobian(ys, xs, as_values)
    values = np.fromiter(ys, object) if as_values else read_data(ys)
    if as_values and not nested:  # A trace has no floats to give; these pass no gradient either.
        values, matrix = map(np.vectorize(Value.detach, [object]), (values, matrix))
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
    return bool(open_variables.get() or trace_start.get())


@contextmanager
def variables(xs: list[Value], shape: tuple[int, ...]) -> Iterator[Any]:
    """Mark `xs` as being differentiated by, and give them in the form that a function takes."""
    token = open_variables.set((*open_variables.get(), *xs))
    try:
        yield shaped(np.fromiter(xs, object), shape)
    finally:
        open_variables.reset(token)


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
