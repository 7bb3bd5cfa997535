"""Formulas on arrays whose cells are Values and plain numbers."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd import table
from autograd.graphs.nodes import number_of
from autograd.op import Array, Binary, Formula
from autograd.value import Value, apply, binary

Axes = int | Sequence[int] | None


def numbers_in(cells: Array) -> Array:
    if cells.dtype != object:
        return cells
    return np.fromiter(map(number_of, cells.flat), float, cells.size).reshape(cells.shape)


def each(formula: Formula, operands: Sequence[Array]) -> Any:
    """`formula` of each element, with NumPy's broadcasting."""
    with np.errstate(all="ignore"):
        return np.frompyfunc(_direct(formula), len(operands), 1)(*operands)


def _direct(op: Formula) -> Formula:
    """A row of two operands, without the detour by which a call finds the Value."""
    if not isinstance(op, Binary):
        return op

    def of_two(x: Any, y: Any) -> object:
        node = binary(op, x, y)
        return op(x, y) if node is NotImplemented else node

    return of_two


def along(formula: Formula, cells: Array, axis: Axes, keepdims: bool = False) -> Any:
    """One result for each list of the cells that lie along `axis`, or along all axes."""
    if axis is None and not keepdims:
        return formula(cells.ravel().tolist())
    axes = normalize_axis_tuple(range(cells.ndim) if axis is None else axis, cells.ndim)
    kept = [i for i in range(cells.ndim) if i not in axes]
    shape, length = [cells.shape[i] for i in kept], prod(cells.shape[i] for i in axes)
    lists = cells.transpose(*kept, *axes).reshape(prod(shape), length).tolist()
    results = np.fromiter(map(formula, lists), object, len(lists)).reshape(shape)
    return (np.expand_dims(results, axes) if keepdims else results)[()]


def across(formula: Formula, cells: Array, axis: int) -> Array:
    """Each list of cells along `axis` is replaced by another as long."""
    lines = np.moveaxis(cells, axis, -1)
    lists = lines.reshape(prod(lines.shape[:-1]), lines.shape[-1]).tolist()
    results = np.fromiter((x for line in lists for x in formula(line)), object, cells.size)
    return np.moveaxis(results.reshape(lines.shape), -1, axis)


def matmul(a: Array, b: Array) -> Any:
    """a @ b, with one `dot` node for each result."""
    if not (a.ndim and b.ndim and a.shape[-1] == b.shape[max(b.ndim - 2, 0)]):
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not fit a matrix product")
    rows, columns = a[None] if a.ndim == 1 else a, b[None] if b.ndim == 1 else b.swapaxes(-1, -2)
    with np.errstate(all="ignore"):
        results = _dots(_lines(rows)[..., :, None], _lines(columns)[..., None, :])
    return results[..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)][()]


Line = tuple[tuple[Value | None, ...], tuple[float, ...], bool]


def _lines(cells: Array) -> Array:
    """Each row or column is read once, however many results it goes into."""

    def read(line: list[Any]) -> Line:
        if cells.dtype.kind == "f":
            return (None,) * len(line), tuple(line), False
        node = apply(table.total, *line)
        return node.operands, node._numbers, any(x is not None for x in node.operands)

    *shape, length = cells.shape
    lists = cells.reshape(prod(shape), length).tolist()
    return np.fromiter(map(read, lists), object, len(lists)).reshape(shape)


def _dot(row: Line, column: Line) -> Value | float:
    values, numbers = row[0] + column[0], row[1] + column[1]
    number = table.dot.value(numbers)
    return Value(number, "", table.dot, values, numbers) if row[2] or column[2] else number


_dots: Formula = np.frompyfunc(_dot, 2, 1)
