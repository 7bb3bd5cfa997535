"""Formulas on arrays whose cells are Values and plain numbers."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd import table
from autograd.graphs.nodes import number_of
from autograd.op import Array, Binary, Formula
from autograd.value import Value, apply, binary

Axes = int | Sequence[int] | None
Cells = Array | Value | float
"""An array, or a single cell where NumPy would give a scalar."""


def call_with(
    function: Formula, convert: Formula, given: Iterable[object], options: Mapping[str, object]
) -> Any:
    """Call `function` with `convert` applied to each argument."""
    return function(*map(convert, given), **{key: convert(x) for key, x in options.items()})


def numbers_in(cells: Array) -> Array:
    """The same array with each Value replaced by its number."""
    if cells.dtype != object:
        return cells
    return np.fromiter(map(number_of, cells.flat), float, cells.size).reshape(cells.shape)


def each(formula: Formula, operands: Sequence[Array]) -> Cells:
    """`formula` of each element, with NumPy's broadcasting."""
    with np.errstate(all="ignore"):
        return np.frompyfunc(_direct(formula), len(operands), 1)(*operands)


def _direct(op: Formula) -> Formula:
    """A quicker way to call a binary operation, which skips the search for the Value."""
    if not isinstance(op, Binary):
        return op

    def of_two(x: Value | float, y: Value | float) -> Value | float:
        node = binary(op, x, y)
        return op(x, y) if node is NotImplemented else node

    return of_two


def along(formula: Formula, cells: Array, axis: Axes, keepdims: bool = False) -> Any:
    """One result for each list of the cells that lie along `axis`, or along all axes."""
    if axis is None and not keepdims:
        return formula(cells.ravel().tolist())
    axes = normalize_axis_tuple(range(cells.ndim) if axis is None else axis, cells.ndim)
    kept = [i for i in range(cells.ndim) if i not in axes]
    shape = [cells.shape[i] for i in kept]
    length = prod(cells.shape[i] for i in axes)
    results = _per_line(formula, cells.transpose(*kept, *axes).reshape(*shape, length))
    if keepdims:
        results = np.expand_dims(results, axes)
    return results[()]  # This takes the cell out of an array with no axes.


def across(formula: Formula, cells: Array, axis: int) -> Array:
    """Replace each list of cells along `axis` by `formula` of it, which must be as long."""
    lines = np.moveaxis(cells, axis, -1)
    results = np.fromiter((x for line in _lists(lines) for x in formula(line)), object, cells.size)
    return np.moveaxis(results.reshape(lines.shape), -1, axis)


def _lists(cells: Array) -> list[list[Value | float]]:
    """Every line of cells along the last axis."""
    *shape, length = cells.shape
    return cells.reshape(prod(shape), length).tolist()


def _per_line(formula: Formula, cells: Array) -> Array:
    """One result for each line of cells along the last axis."""
    return np.fromiter(map(formula, _lists(cells)), object).reshape(cells.shape[:-1])


def matmul(a: Array, b: Array) -> Cells:
    """a @ b, with one `dot` node for each result."""
    if not (a.ndim and b.ndim and a.shape[-1] == b.shape[max(b.ndim - 2, 0)]):
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not fit a matrix product")
    rows = _lines(a)
    columns = _lines(b.mT if b.ndim > 1 else b)
    if a.ndim > 1 and b.ndim > 1:  # Broadcasting then pairs every row with every column.
        rows = rows[..., :, None]
        columns = columns[..., None, :]
    return each(_dot, [rows, columns])


# A row or a column: its Values (None for a plain number), its numbers, and whether it has a Value
Line = tuple[tuple[Value | None, ...], tuple[float, ...], bool]


def _lines(cells: Array) -> Array:
    """An array of Lines, so that each is read only once, however many results it goes into."""

    def read(line: list[float]) -> Line:
        if cells.dtype.kind == "f":
            return (None,) * len(line), tuple(line), False
        node = apply(table.total, *line)  # This sorts the cells into operands and numbers.
        return node.operands, node._numbers, any(x is not None for x in node.operands)

    return _per_line(read, cells)


def _dot(row: Line, column: Line) -> Value | float:
    row_values, row_numbers, row_has_value = row
    column_values, column_numbers, column_has_value = column
    numbers = row_numbers + column_numbers
    number = table.dot.value(numbers)
    if row_has_value or column_has_value:
        return Value(number, "", table.dot, row_values + column_values, numbers)
    return number
