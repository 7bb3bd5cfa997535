"""Turning lists, arrays and pandas objects into checked tables of numbers."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from autograd import Value
from autograd.internals import NUMBER_TYPES, Number

Names = list[str] | None
Sample = Value | Number | Iterable[Value | Number]
Data = Iterable[Any]  # Rows as lists, an array, or a pandas table or column


def column_names(data: object) -> Names:
    return list(map(str, data.columns)) if hasattr(data, "columns") else None


def as_matrix(data: Any, name: str, columns: Names = None) -> np.ndarray:
    """A 2-D array of finite numbers, one sample a row, with any named columns in this order."""
    labels = column_names(data)
    order = _order(labels, columns, name)
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):  # What it masks is missing.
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
    if columns and not _are_numbers(columns) and matrix.shape[1] != len(columns):
        raise ValueError(
            f"{name} has {matrix.shape[1]} columns, but the model expects {reprlib.repr(columns)}"
        )
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(_bad_cell(name, row, column, labels, float(matrix[row, column])))
    return matrix if order is None else matrix[:, order]


def is_a_row(data: Any, columns: Names, count: int | None) -> bool:
    """Whether `data` is a pandas Series that holds one sample, and not one column.

    That shows in its labels or, for a model that takes `count` inputs, in its length.
    """
    if not hasattr(data, "axes") or data.ndim != 1:
        return False
    if isinstance(data.name, str) and data.index.dtype.kind in "iu":  # As in X["height"]
        return False
    count = len(columns) if columns else count
    return len(data) == count and (count != 1 or list(data.index) == columns)


class Row(list[Any]):
    """One sample's inputs, with the names of their columns."""

    def __init__(self, items: Iterable[object], names: Names) -> None:
        super().__init__(items)
        self.names = None if _are_numbers(names) else names


def as_row(x: Any, columns: Names) -> Any:
    """A sample whose columns have names as a `Row` in the order of `columns`; all else as it is."""
    if not hasattr(x, "axes"):
        is_plain = type(x) in (list, tuple) or (isinstance(x, np.ndarray) and x.ndim == 1)
        return Row(x, columns) if columns and is_plain and len(x) == len(columns) else x
    if x.ndim == 2 and len(x) != 1:
        raise ValueError(f"a call takes one sample, got {len(x)} rows: use predict for a table")
    cells, labels = np.asarray(x, object).ravel(), list(map(str, x.axes[-1]))
    order = _order(labels, columns, "the sample")
    return Row(
        cells[order or slice(None)], labels if _are_numbers(columns) and not order else columns
    )


def _are_numbers(labels: Names) -> bool:
    """pandas numbers the columns that have no names."""
    return not labels or labels == list(map(str, range(len(labels))))


def as_sample(x: Sample, n_in: int, columns: Names = None) -> list[Any]:
    """The inputs of one call of a model, as a list."""
    if isinstance(x, (str, dict, set)):
        raise TypeError(f"the inputs must be a sequence of numbers, got {type(x).__name__}")
    xs = [x] if isinstance(x, (Value, *NUMBER_TYPES)) else as_row(x, columns)
    xs = xs if isinstance(xs, list) else list(xs)
    if len(xs) != n_in:
        raise ValueError(
            f"expected {n_in} inputs, got {len(xs)} "
            "(a call takes one sample; fit and predict take one sample a row, as in [[1, 2]])"
        )
    return xs


def as_samples(
    X: Any, y: Any, x_names: Names = None, y_names: Names = None, prefix: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    inputs, targets = as_matrix(X, prefix + "X", x_names), as_matrix(y, prefix + "y", y_names)
    if len(inputs) != len(targets):
        raise ValueError(f"{prefix}X has {len(inputs)} rows but {prefix}y has {len(targets)}")
    check_pairing(X, y, prefix + "X", "y")
    return np.ascontiguousarray(inputs, float), np.ascontiguousarray(targets, float)


def check_pairing(X: Any, y: Any, x_name: str, y_name: str) -> None:
    is_shuffled = hasattr(X, "axes") and hasattr(y, "axes") and not X.index.equals(y.index)
    if is_shuffled and Counter(X.index) == Counter(y.index):
        raise ValueError(
            f"{x_name} and {y_name} have the same index labels in different orders. To pair the "
            f"rows by label, pass {y_name}.loc[X.index]; by position, {y_name}.to_numpy()"
        )


def _order(given: Names, wanted: Names, name: str) -> list[int] | None:
    """Where each wanted column is, or None if they count by position."""
    if not given or not wanted or given == wanted:
        return None
    place = {label: i for i, label in enumerate(given)}
    if len(place) == len(given) == len(wanted) and place.keys() == set(wanted):
        return [place[label] for label in wanted]
    if _are_numbers(given) or _are_numbers(wanted):
        return None
    missing = list(Counter(wanted) - Counter(given))
    extra = list(Counter(given) - Counter(wanted))
    faults = []
    if extra:
        faults.append(f"has the columns {reprlib.repr(extra)} too many")
    if missing:
        faults.append(f"lacks the columns {reprlib.repr(missing)}, which the model expects")
    fault = ", and ".join(faults) or "has columns of one name, in another order than the model's"
    raise ValueError(
        f"{name} {fault}. Select or rename them, or pass .to_numpy() to go by position"
    )


def _only_numbers(cells: np.ndarray, name: str, labels: Names) -> np.ndarray:
    for (row, column), cell in np.ndenumerate(cells.reshape(len(cells), -1)):
        if not isinstance(cell, NUMBER_TYPES):
            raise ValueError(_bad_cell(name, row, column, labels, cell))
    return cells.astype(float)


def _bad_cell(name: str, row: int, column: int, labels: Names, cell: object) -> str:
    label = repr(labels[column]) if labels and not _are_numbers(labels) else column
    return f"{name} must hold finite numbers, but row {row}, column {label} is {cell!r}"


def _uneven_row(data: Data, name: str) -> str:
    shapes = [np.array(row, object).shape for row in data]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            return (
                f"row {i} of {name} has shape {shape}, but row 0 has shape {shapes[0]}. Pad the "
                "rows to one length with a spare symbol, and mask that in the loss with where"
            )
    return f"{name} must hold a plain number in each cell"
