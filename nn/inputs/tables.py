"""Turning lists, arrays and pandas objects into checked tables of numbers."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from autograd.op import NUMBER_TYPES
from nn.inputs.columns import Names, are_numbered, column_names, column_order

T = TypeVar("T")
Data = Iterable[Any]  # Rows as lists, an array, or a pandas table or column


def listed(data: T) -> T | list[object]:
    """An iterator as a list, so that it can be read twice. Other data comes back as it is."""
    return list(data) if isinstance(data, Iterator) else data


def as_matrix(data: Data, name: str, columns: Names = None) -> np.ndarray:
    """A 2-D array of finite numbers, one sample a row, with any named columns in this order.

    `name` is what error messages call the data.
    """
    labels = column_names(data)
    order = column_order(labels, columns, name)
    data = listed(data)
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):  # Masked cells are missing.
        data = np.ma.filled(data.astype(float), np.nan)
    try:
        matrix = np.asarray(data)
    except ValueError:
        raise ValueError(_uneven_row(data, name)) from None
    if matrix.ndim not in (1, 2):
        got = f"shape {matrix.shape}" if matrix.ndim else type(data).__name__
        raise ValueError(f"{name} must have one sample a row (1-D or 2-D), got {got}")
    if not matrix.size:
        raise ValueError(f"{name} has no {'columns' if len(matrix) else 'rows'}")
    if matrix.dtype.kind not in "biuf":
        matrix = _only_numbers(np.asarray(data, object), name, labels)
    matrix = matrix.reshape(len(matrix), -1)
    if columns and not are_numbered(columns) and matrix.shape[1] != len(columns):
        raise ValueError(
            f"{name} has {matrix.shape[1]} columns, but the model expects {reprlib.repr(columns)}"
        )
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(_bad_cell(name, row, column, labels, float(matrix[row, column])))
    return matrix if order is None else matrix[:, order]


def as_rows(data: Any, columns: Names, count: int | None) -> Data:
    """The data for `predict`. A pandas Series is a column, unless it looks like one sample.

    That shows in its labels or, for a model that takes `count` inputs, in its length.
    """
    if not hasattr(data, "axes") or data.ndim != 1:
        return listed(data)
    if isinstance(data.name, str) and data.index.dtype.kind in "iu":  # As in X["height"]
        return data
    if columns:
        count = len(columns)
    if len(data) == count and (count != 1 or list(data.index) == columns):
        return data.to_frame().T
    return data


def as_samples(
    X: Data, y: Data, x_names: Names = None, y_names: Names = None, prefix: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """X and y as checked arrays of floats. Error messages put `prefix` before their names."""
    inputs = as_matrix(X, prefix + "X", x_names)
    targets = as_matrix(y, prefix + "y", y_names)
    if len(inputs) != len(targets):
        raise ValueError(f"{prefix}X has {len(inputs)} rows but {prefix}y has {len(targets)}")
    check_pairing(X, y, prefix + "X", "y")
    return np.ascontiguousarray(inputs, float), np.ascontiguousarray(targets, float)


def check_pairing(X: object, y: object, x_name: str, y_name: str) -> None:
    """Refuse two pandas objects whose rows pair up differently by label and by position."""
    if not (hasattr(X, "axes") and hasattr(y, "axes")):
        return
    x_index = X.axes[0]
    y_index = y.axes[0]
    if not x_index.equals(y_index) and Counter(x_index) == Counter(y_index):
        raise ValueError(
            f"{x_name} and {y_name} have the same index labels in different orders. To pair the "
            f"rows by label, pass {y_name}.loc[X.index]; by position, {y_name}.to_numpy()"
        )


def _only_numbers(cells: np.ndarray, name: str, labels: Names) -> np.ndarray:
    """An array of objects as floats. The first cell that is no number raises."""
    for (row, column), cell in np.ndenumerate(cells.reshape(len(cells), -1)):
        if not isinstance(cell, NUMBER_TYPES):
            raise ValueError(_bad_cell(name, row, column, labels, cell))
    return cells.astype(float)


def _bad_cell(name: str, row: int, column: int, labels: Names, cell: object) -> str:
    """The error message for a cell that is not a finite number."""
    label = repr(labels[column]) if labels and not are_numbered(labels) else column
    return f"{name} must hold finite numbers, but row {row}, column {label} is {cell!r}"


def _uneven_row(data: Data, name: str) -> str:
    """The error message for data that NumPy cannot make an array of."""
    shapes = [np.array(row, object).shape for row in data]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            return (
                f"row {i} of {name} has shape {shape}, but row 0 has shape {shapes[0]}. Pad the "
                "rows to one length with a spare symbol, and mask that in the loss with where"
            )
    return f"{name} must hold a plain number in each cell"
