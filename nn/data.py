"""Turning lists, arrays and pandas objects into checked tables of numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd import Value
from autograd.op import NUMBER_TYPES


def as_table(data: Any, name: str) -> np.ndarray:
    """A 2-D array of finite numbers, one sample a row. Rows count by position, never by index."""
    if isinstance(data, Iterator):
        data = list(data)
    if hasattr(data, "filled"):  # A masked array: what it masks is missing.
        data = data.astype(float).filled(np.nan)
    try:
        table = np.asarray(data)
    except ValueError:
        raise ValueError(_uneven_row(data, name)) from None
    if table.ndim not in (1, 2):
        got = f"shape {table.shape}" if table.ndim else type(data).__name__
        raise ValueError(f"{name} must have one sample a row (1-D or 2-D), got {got}")
    if not table.size:
        raise ValueError(f"{name} has no {'columns' if len(table) else 'rows'}")
    if table.dtype.kind not in "biuf":
        table = _only_numbers(np.asarray(data, object), name)
    table = table.reshape(len(table), -1)
    if not np.isfinite([table.min(), table.max()]).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise ValueError(_bad_cell(name, row, column, float(table[row, column])))
    return table


def as_sample(x: Any, n_in: int) -> list[Any]:
    """The inputs of one call of a model, as a list."""
    if isinstance(x, (str, dict, set)):
        raise TypeError(f"the inputs must be a sequence of numbers, got {type(x).__name__}")
    xs = [x] if isinstance(x, (Value, *NUMBER_TYPES)) else list(x)
    if len(xs) != n_in:
        raise ValueError(
            f"expected {n_in} inputs, got {len(xs)} "
            "(a call takes one sample; fit and predict take one sample a row, as in [[1, 2]])"
        )
    return xs


def as_samples(X: Any, y: Any, prefix: str = "") -> tuple[np.ndarray, np.ndarray]:
    inputs, targets = as_table(X, prefix + "X"), as_table(y, prefix + "y")
    if len(inputs) != len(targets):
        raise ValueError(f"{prefix}X has {len(inputs)} rows but {prefix}y has {len(targets)}")
    return np.ascontiguousarray(inputs, float), np.ascontiguousarray(targets, float)


def _only_numbers(cells: np.ndarray, name: str) -> np.ndarray:
    for (row, column), cell in np.ndenumerate(cells.reshape(len(cells), -1)):
        if not isinstance(cell, NUMBER_TYPES):
            raise ValueError(_bad_cell(name, row, column, cell))
    return cells.astype(float)


def _bad_cell(name: str, row: int, column: int, cell: Any) -> str:
    return f"{name} must hold finite numbers, but row {row}, column {column} is {cell!r}"


def _uneven_row(data: Any, name: str) -> str:
    shapes = [np.array(row, object).shape for row in data]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            return f"row {i} of {name} has shape {shape}, but row 0 has shape {shapes[0]}"
    return f"{name} must hold a plain number in each cell"
