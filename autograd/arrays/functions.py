"""NumPy's functions other than ufuncs. Any that is not named here is refused."""

import inspect
import math
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from autograd import auxiliary, op, special, table
from autograd.arrays import linalg
from autograd.arrays.bools import as_numbers
from autograd.arrays.cells import Axes, Cells, along, call_with, each, numbers_in
from autograd.context import current_trace, holds
from autograd.op import Array, Formula
from autograd.refusals import unsupported
from autograd.value import Value

# NumPy's own code for these comes down to ufuncs, or to plain arithmetic.
ARITHMETIC = """
    sum mean prod cumsum cumprod max min amax amin ptp clip any all var diff trace outer tensordot
    kron cross polyval trapezoid linalg.matrix_power apply_along_axis
""".split()  # noqa: SIM905
# These only move cells about, or look at the shape.
STRUCTURAL = """
    concatenate stack hstack vstack dstack column_stack block append insert delete split array_split
    hsplit vsplit unstack reshape ravel squeeze expand_dims transpose swapaxes moveaxis
    matrix_transpose atleast_1d atleast_2d atleast_3d broadcast_to broadcast_arrays meshgrid tile
    repeat roll flip fliplr flipud rot90 pad take take_along_axis diag diagonal fill_diagonal tril
    triu copy copyto real zeros_like ones_like empty_like full_like shape ndim size iscomplexobj
    result_type can_cast may_share_memory shares_memory array_repr array_str array2string
    lib.stride_tricks.sliding_window_view
""".split()  # noqa: SIM905
AS_THEY_ARE = {*ARITHMETIC, *STRUCTURAL}
# These give positions or truths, which have no gradient, so they look at the numbers.
ON_NUMBERS = """
    argmax argmin argsort nonzero flatnonzero argwhere searchsorted digitize isclose allclose
    array_equal
""".split()  # noqa: SIM905


def name_of(function: Formula) -> str:
    """A NumPy function's name as the lists here have it, such as "linalg.norm"."""
    return f"{function.__module__}.{function.__name__}".removeprefix("numpy.")


def implementation(function: Any) -> Formula:
    """The function that does the work of NumPy's `function` on arrays of Values."""
    name = name_of(function)
    if name in AS_THEY_ARE:
        return function._implementation  # NumPy's own code, without the dispatch that led here
    if name in OUR_OWN:
        return partial(_call_our_own, name)
    if name in ON_NUMBERS:
        return lambda *given, **options: call_with(function, _numbers, given, options)
    return unsupported(f"np.{name}")


def _numbers(x: object) -> object:
    return numbers_in(np.asarray(x)) if isinstance(x, np.ndarray | list) else x


def _call_our_own(name: str, /, *given: object, **options: object) -> object:
    """Call our version of a function, after refusing the arguments that it cannot honour."""
    try:
        arguments = _signature(OUR_OWN[name]).bind(*given, **options).arguments
    except TypeError as error:
        unsupported(f"np.{name} with these arguments ({error})", "Leave that out")
    if arguments.get("out") is not None:
        unsupported(f"np.{name} with out=", "Assign its result instead")
    if arguments.get("dtype") not in (None, float, np.float64, object):
        unsupported(f"np.{name} with dtype=", "Leave that out")
    return OUR_OWN[name](*given, **options)


_signature = cache(inspect.signature)


def where(condition: Any, *branches: object) -> Cells | tuple[Array, ...]:
    if not branches:
        return np.nonzero(condition)
    if type(condition) is int and condition < 0:
        raise TypeError("~ of a single comparison is -1 or -2 in Python: write np.logical_not")
    return each(op.where, [np.asarray(x) for x in (condition, *branches)])


def einsum(
    *operands: object, out: None = None, dtype: None = None, optimize: object = False
) -> Cells:
    """`optimize` is ignored, since the order that it would find changes only the rounding."""
    return _on_objects(np.einsum, *operands)


def _on_objects(function: Formula, *given: object) -> Cells:
    """Run NumPy's loop for plain object arrays, which uses Python's own + and *."""
    return function(*[np.asarray(as_numbers(x)) if isinstance(x, np.ndarray) else x for x in given])


def dot(a: Array, b: Array, out: None = None) -> Cells:
    if not (np.ndim(a) and np.ndim(b)):
        return np.multiply(a, b)
    return np.matmul(a, b) if np.ndim(b) < 3 else np.tensordot(a, b, (-1, -2))


def norm(
    x: Array, ord: float | str | None = None, axis: Any = None, keepdims: bool = False
) -> Cells:
    axis_count = x.ndim if axis is None else np.size(axis)
    euclidean = 2 if axis_count == 1 else "fro"
    if ord is None or ord == euclidean:
        return along(lambda xs: special.norm(*xs), np.asarray(x), axis, keepdims)
    if axis_count != 1 or isinstance(ord, str) or ord == 0:
        unsupported(f"np.linalg.norm with ord={ord!r} on this shape")
    if ord == 1:
        result = np.sum(abs(x), axis, keepdims=True)
    else:
        extreme = np.max if ord > 0 else np.min
        result = extreme(abs(x), axis, keepdims=True)
        if not math.isinf(ord):  # In units of the extreme element, no power overflows.
            unit = np.where((result > 0) & (result < math.inf), result, 1)
            result = unit * np.sum((abs(x) / unit) ** ord, axis, keepdims=True) ** (1 / ord)
    return result if keepdims else result.squeeze(axis)[()]


def std(
    a: Array,
    axis: Axes = None,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Cells:
    """Computed as a norm, whose slopes are bounded, where those of √variance are not."""

    def spread(xs: list[Value]) -> object:
        return table.div(special.norm(*xs), math.sqrt(max(len(xs) - ddof, 0)))

    return along(spread, np.asarray(a - np.mean(a, axis, keepdims=True)), axis, keepdims)


def average(
    a: Array,
    axis: Axes = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Cells | tuple[Cells, Cells]:
    if weights is None and not returned:
        return np.mean(a, axis, keepdims=keepdims)
    weights = np.ones(np.shape(a)) if weights is None else np.multiply(weights, 1.0)
    if np.shape(weights) != np.shape(a):
        if not isinstance(axis, int) or np.shape(weights) != (np.shape(a)[axis],):
            raise ValueError("the weights must have the array's shape, or lie along one given axis")
        shape = [1] * np.ndim(a)
        shape[axis] = -1
        weights = np.reshape(weights, shape)
    whole = np.sum(weights, axis, keepdims=keepdims)
    if not holds(np.all(whole != 0)):
        raise ZeroDivisionError("the weights add up to 0, so they cannot be normalized")
    result = np.sum(np.multiply(a, weights), axis, keepdims=keepdims) / whole
    return (result, whole + np.zeros(np.shape(result))) if returned else result


def sort(
    a: Array,
    axis: int | None = -1,
    kind: Literal["quicksort", "mergesort", "heapsort", "stable"] | None = None,
    *,
    stable: bool | None = None,
) -> Array:
    order = np.argsort(a, axis, kind, stable=stable)
    return np.take_along_axis(a, order, axis)


def median(
    a: Array,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Cells:
    def middle(cells: list[Value]) -> object:
        if not cells:
            raise ValueError("median needs at least one number, got none")
        order = np.argsort(numbers_in(np.array(cells, object)))  # A NaN comes last.
        xs = [cells[i] for i in order]
        if np.isnan(xs[-1]):
            return xs[-1]
        half = len(xs) // 2
        return xs[half] if len(xs) % 2 else (xs[half - 1] + xs[half]) / 2

    return along(middle, np.asarray(a), axis, keepdims)


def interp(
    x: Array, xp: Array, fp: Array, left: float | None = None, right: float | None = None
) -> Cells:
    """At each x, the height of the straight segments that join the points (xp, fp)."""
    x, xp, fp = map(linalg.cells_of, (x, xp, fp))
    if xp.ndim != 1 or xp.shape != fp.shape or not holds(np.all(xp[1:] >= xp[:-1])):
        raise ValueError("np.interp needs xp to increase, and one fp for each of them")
    if not holds(np.all(np.isfinite(xp)) & np.all(np.isfinite(fp))):
        raise ValueError("on Values, np.interp needs finite numbers in xp and fp")
    flat = x.ravel()
    inner = xp[1:-1]
    # Find the segment i of each x. A trace cannot search, so it counts the points up to x.
    if current_trace() and any(isinstance(cell, Value) for cell in (*flat, *inner)):
        i = np.sum((flat[:, None] >= inner) * 1.0, 1)
    else:
        i = np.searchsorted(inner, flat, "right")
    slopes = np.diff(fp) / np.diff(xp) if len(xp) > 1 else 0 * fp
    # The last point lies on the last segment too, but is measured from that segment's end.
    is_last = flat >= xp[-1]
    run = flat - np.where(is_last, xp[-1], xp[i])
    line = np.where(is_last, fp[-1], fp[i]) + auxiliary.chain(run, slopes[i])
    line = np.where(flat > xp[-1], fp[-1] if right is None else right, line)
    return np.where(flat < xp[0], fp[0] if left is None else left, line).reshape(x.shape)[()]


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Cells:
    parts = [linalg.cells_of(x) for x in (m, y) if x is not None]
    if max(x.ndim for x in parts) > 2 or (not rowvar and any(x.shape[:-1] == (1,) for x in parts)):
        raise ValueError("np.cov takes vectors, or matrices of several observations")
    rows = np.vstack([x if rowvar else x.T for x in parts])
    centred = rows - np.mean(rows, 1, keepdims=True)
    if ddof is None:
        ddof = 0 if bias else 1
    freedom = max(rows.shape[1] - ddof, 0)
    return (centred @ centred.T / freedom).squeeze()[()]


def count_nonzero(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Cells:
    return np.sum(a != 0, axis, keepdims=keepdims)


OUR_OWN: dict[str, Formula] = {
    "where": where,
    "einsum": einsum,
    "dot": dot,
    "std": std,
    "average": average,
    "sort": sort,
    "median": median,
    "interp": interp,
    "cov": cov,
    "count_nonzero": count_nonzero,
    "linalg.norm": norm,
    "linalg.solve": linalg.solve,
    "linalg.inv": linalg.inv,
    "linalg.det": linalg.det,
    "linalg.slogdet": linalg.slogdet,
    "linalg.cholesky": linalg.cholesky,
    "inner": lambda a, b: _on_objects(np.inner, a, b),
    "convolve": lambda a, v, mode="full": _on_objects(np.convolve, a, v, mode),
    "vdot": lambda a, b: np.ravel(a) @ np.ravel(b),
}
