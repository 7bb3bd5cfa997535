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
from autograd.graph import ancestors
from autograd.tracing import trace_start
from autograd.value import Value

Function = Callable[..., Any]

# The variables of the transforms that are running now.
_open_variables: ContextVar[tuple[Value, ...]] = ContextVar("open_variables", default=())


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


def _differentiate(f: Function, x: Any) -> tuple[Any, Any]:
    given, in_shape = flatten(x, "the point to differentiate at")
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    with variables(xs, in_shape) as argument:
        results, out_shape = flatten(f(argument), "the function's result")
    ys = [y if isinstance(y, Value) else Value(y) for y in results]

    nested = any(isinstance(item, Value) for item in given) or (
        inside_transform() and not set(ancestors(ys)).isdisjoint(_open_variables.get())
    )
    differentiate = gradient_graph if nested else gradient_numbers
    shape = len(ys), len(xs)
    matrix = np.full(shape, Value(0.0), object) if nested else np.zeros(shape)
    column, wanted = {x: j for j, x in enumerate(xs)}, set(xs)
    for i, y in enumerate(ys):
        for variable, gradient in differentiate(y, wanted).items():
            matrix[i, column[variable]] = gradient
    values = np.fromiter(ys, object) if nested else np.array([y._number for y in ys])
    return shaped(values, out_shape), shaped(matrix, out_shape + in_shape)


def inside_transform() -> bool:
    """Whether the caller is part of a function that is being differentiated or compiled."""
    return bool(_open_variables.get() or trace_start.get())


@contextmanager
def variables(xs: list[Value], shape: tuple[int, ...]) -> Iterator[Any]:
    """Mark `xs` as being differentiated by, and give them in the form that a function takes."""
    token = _open_variables.set((*_open_variables.get(), *xs))
    try:
        yield shaped(np.fromiter(xs, object), shape)
    finally:
        _open_variables.reset(token)


def flatten(x: Any, what: str) -> tuple[list[Any], tuple[int, ...]]:
    """The items of a number or 1-D sequence, and its shape."""
    if isinstance(x, Value):
        return [x], ()
    array = np.asarray(list(x) if isinstance(x, Iterator) else x, dtype=object)
    if array.ndim > 1:
        raise ValueError(f"{what} must be a number or a 1-D sequence, got shape {array.shape}")
    return array.ravel().tolist(), array.shape


def shaped(array: np.ndarray, shape: tuple[int, ...]) -> Any:
    return array.reshape(shape) if shape else array.item()


def single(result: Any) -> Any:
    items, shape = flatten(result, "the function's result")
    if shape:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
