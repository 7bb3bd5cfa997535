"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian` and `hessian`.

Each differentiates by the first argument, a number or a 1-D sequence, and passes other arguments
through. Results are floats and float arrays. If the argument holds Values, or the function uses
Values from outside, the results are Values too, so that no gradient is lost: that is also how
transforms nest. `detach=True` gives floats even then.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from typing import Any

import numpy as np

from autograd import table
from autograd.collector import collector_paused
from autograd.derivatives import gradient_graph, gradient_numbers
from autograd.freezing import guard
from autograd.graph import ancestors, as_value, read_data
from autograd.node import serials
from autograd.op import Array
from autograd.ufuncs import ValueArray
from autograd.value import Value, topological_order

# What a function gives, and so its derivative, depends on the numbers that it is called with.
Function = Callable[..., Any]
Shape = tuple[int, ...]

inside_transform: ContextVar[bool] = ContextVar("inside_transform", default=False)
"""Whether the caller is part of a function that is being differentiated or compiled."""


def value_and_grad(f: Function, *, detach: bool = False) -> Function:
    """The function that gives f(x) and its gradient."""
    return lambda x, *args, **kw: _differentiate(lambda x: single(f(x, *args, **kw)), x, detach)


def grad(f: Function, *, detach: bool = False) -> Function:
    """The function that gives the gradient of f."""
    both = value_and_grad(f, detach=detach)
    return lambda x, *args, **kw: both(x, *args, **kw)[1]


def jacobian(f: Function, *, detach: bool = False) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""
    return lambda x, *args, **kw: _differentiate(lambda x: f(x, *args, **kw), x, detach)[1]


def hessian(f: Function, *, detach: bool = False) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return jacobian(grad(f), detach=detach)


@collector_paused()
def _differentiate(f: Function, x: object, detach: bool) -> tuple[object, object]:
    given, in_shape = as_point(x)
    start = next(serials)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    results, out_shape = flatten(call_on(f, xs, in_shape))
    ys = list(map(as_value, results))

    def is_older(node: Value) -> bool:
        return node.serial < start

    is_nested = any(isinstance(item, Value) for item in given)
    if guard.get():
        is_nested = is_nested or any(map(is_older, ancestors(ys, is_older)))
    matrix = None
    if not is_nested or (detach and not guard.get()):
        context = copy_context()
        context.run(guard.set, None)  # Nothing in it can change, so nothing would be frozen.
        matrix = context.run(
            _jacobian, ys, xs, np.zeros((len(ys), len(xs))), 0 if detach else start
        )
    if matrix is not None:
        return shaped(read_data(ys), out_shape), shaped(matrix, out_shape + in_shape)
    values, zeros = np.fromiter(ys, object), np.full((len(ys), len(xs)), Value(0.0), object)
    matrix = _jacobian(ys, xs, zeros, 0)
    assert matrix is not None
    if detach:  # A trace has no floats to give, but these pass no gradient either.
        values, matrix = table.detach(values), table.detach(matrix)
    return shaped(values, out_shape), shaped(matrix, out_shape + in_shape)


def _jacobian(ys: list[Value], xs: list[Value], matrix: Array, start: int) -> Array | None:
    """Fill `matrix`, of floats or of Values. Gives up on meeting a node older than `start`."""
    differentiate = gradient_graph if matrix.dtype == object else gradient_numbers
    column = {x.serial: j for j, x in enumerate(xs)}
    for i, nodes in enumerate(map(topological_order, ys)):
        if nodes[0].serial < start:
            return None
        for serial, gradient in differentiate(nodes, column).items():
            matrix[i, column[serial]] = gradient
    return matrix


def call_on(f: Function, xs: list[Value], shape: Shape) -> object:
    """Call `f` on these variables, as one Value or as an array of them."""
    token = inside_transform.set(True)
    try:
        return f(shaped(np.fromiter(xs, object).view(ValueArray), shape))
    finally:
        inside_transform.reset(token)


def flatten(x: object) -> tuple[list[Any], Shape]:
    """The items of a number, a sequence or an array, and its shape."""
    if isinstance(x, Value):
        return [x], ()
    array = np.asarray(list(x) if isinstance(x, Iterator) else x, dtype=object)
    return array.ravel().tolist(), array.shape


def as_point(x: object) -> tuple[list[Any], Shape]:
    items, shape = flatten(x)
    if len(shape) > 1:
        raise ValueError(f"x must be a number or a 1-D sequence, got shape {shape}")
    return items, shape


def shaped(array: np.ndarray, shape: Shape) -> object:
    return array.reshape(shape) if shape else array.item()


def single(result: object) -> object:
    items, shape = flatten(result)
    if shape:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
