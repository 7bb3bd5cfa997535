"""NumPy's functions other than ufuncs. Any that is not named here is refused."""

import math
from typing import Any

import numpy as np

from autograd import table
from autograd.arrays.bools import as_test, stands_for_bools
from autograd.arrays.calls import unsupported
from autograd.arrays.cells import Axes, along, each, numbers_in
from autograd.op import Array, Formula

# fmt: off
AS_THEY_ARE = {
    # These come down to ufuncs, or to plain arithmetic.
    "sum", "mean", "prod", "cumsum", "cumprod", "max", "min", "amax", "amin", "ptp", "clip", "any",
    "all", "var", "std", "diff", "trace", "outer", "inner", "tensordot", "einsum", "kron", "cross",
    "convolve", "polyval", "trapezoid", "linalg.matrix_power", "apply_along_axis",
    # These only move cells about, or look at the shape.
    "concatenate", "stack", "hstack", "vstack", "dstack", "column_stack", "block", "append",
    "insert", "delete", "split", "array_split", "hsplit", "vsplit", "unstack", "reshape", "ravel",
    "squeeze", "expand_dims", "transpose", "swapaxes", "moveaxis", "matrix_transpose",
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_to", "broadcast_arrays", "meshgrid",
    "tile", "repeat", "roll", "flip", "fliplr", "flipud", "rot90", "pad", "take", "take_along_axis",
    "diag", "diagonal", "fill_diagonal", "tril", "triu", "copy", "copyto", "real", "zeros_like",
    "ones_like", "empty_like", "full_like", "shape", "ndim", "size", "iscomplexobj", "result_type",
    "can_cast", "may_share_memory", "shares_memory", "array_repr", "array_str", "array2string",
    "lib.stride_tricks.sliding_window_view",
}
# These give positions or truths, which have no gradient, so they look at the numbers.
ON_NUMBERS = {
    "argmax", "argmin", "argsort", "nonzero", "flatnonzero", "argwhere", "searchsorted", "digitize",
    "isclose", "allclose", "array_equal",
}
# fmt: on


def implementation(function: Any) -> Formula:
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name in ON_NUMBERS:
        return lambda *given, **options: function(*map(_numbers, given), **options)
    if name not in AS_THEY_ARE and name not in OUR_OWN:
        unsupported(f"np.{name}")
    return OUR_OWN.get(name) or function._implementation


def _numbers(given: object) -> object:
    return numbers_in(np.asarray(given)) if isinstance(given, np.ndarray | list) else given


def where(condition: Any, *branches: object) -> Any:
    if not branches:
        return np.nonzero(condition)
    if type(condition) is int and condition < 0:
        raise TypeError("~ of a single comparison is -1 or -2 in Python: write np.logical_not")
    test, *options = (np.asarray(x) for x in (condition, *branches))
    if all(map(stands_for_bools, options)):
        return each(lambda *xs: as_test(table.unequal, table.where(*xs), 0), [test, *options])
    return each(table.where, [test, *options])


def dot(a: Any, b: Any) -> Any:
    if not (np.ndim(a) and np.ndim(b)):
        return np.multiply(a, b)
    return np.matmul(a, b) if np.ndim(b) < 3 else np.tensordot(a, b, (-1, -2))


def norm(x: Array, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    is_vector = (x.ndim if axis is None else np.size(axis)) == 1
    if ord is None or ord == (2 if is_vector else "fro"):
        return along(lambda xs: table.sqrt(table.dot(*xs, *xs)), np.asarray(x), axis, keepdims)
    if not is_vector or isinstance(ord, str) or ord == 0:
        unsupported(f"np.linalg.norm with ord={ord!r} on this shape")
    options: Any = {"axis": axis, "keepdims": keepdims}
    if abs(ord) == math.inf:
        return (np.max if ord > 0 else np.min)(abs(x), **options)
    return np.sum(abs(x), **options) if ord == 1 else np.sum(abs(x) ** ord, **options) ** (1 / ord)


def average(a: Any, axis: int | None = None, weights: Any = None, keepdims: Any = False) -> Any:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    if np.shape(weights) != np.shape(a):
        if axis is None or np.shape(weights) != (np.shape(a)[axis],):
            raise ValueError("the weights must have the array's shape, or lie along one given axis")
        weights = np.moveaxis(np.reshape(weights, (-1,) + (1,) * (np.ndim(a) - 1)), 0, axis)
    whole = np.sum(weights, axis, keepdims=keepdims)
    return np.sum(np.multiply(a, weights), axis, keepdims=keepdims) / whole


def sort(a: Array, axis: int | None = -1) -> Array:
    return np.take_along_axis(a if axis is not None else a.ravel(), np.argsort(a, axis), axis or 0)


def median(a: Array, axis: int | None = None) -> Any:
    def middle(xs: list[Any]) -> object:  # A NaN is sorted to the end.
        return xs[-1] if np.isnan(xs[-1]) else (xs[len(xs) // 2] + xs[(len(xs) - 1) // 2]) / 2

    return along(middle, np.asarray(sort(a, axis)), axis)


def count_nonzero(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(a != 0, axis, keepdims=keepdims)


OUR_OWN: dict[str, Formula] = {
    **{f.__name__: f for f in (where, dot, average, sort, median, count_nonzero)},
    "linalg.norm": norm,
    "vdot": lambda a, b: np.ravel(a) @ np.ravel(b),
}
