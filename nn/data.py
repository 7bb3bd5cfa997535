"""Turning lists, arrays and pandas objects into checked tables of numbers."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from autograd import Value
from autograd.op import NUMBER_TYPES, Number

Names = list[str] | None
Sample = Value | Number | Iterable[Value | Number]
Data = Iterable[Any]  # Rows as lists, an array, or a pandas table or column


def column_names(data: object) -> Names:
    return list(map(str, data.columns)) if hasattr(data, "columns") else None


def as_table(data: Any, name: str, columns: Names = None) -> np.ndarray:
    """A 2-D array of finite numbers, one sample a row, with any named columns in this order."""
    order = _order(column_names(data), columns, name)
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):  # What it masks is missing.
        data = np.ma.filled(data.astype(float), np.nan)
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
    return table if order is None else table[:, order]


def as_row(x: Any, columns: Names) -> Any:
    """A pandas row or one-row table as a list in the order of `columns`; all else as it is."""
    if not hasattr(x, "axes"):
        return x
    if x.ndim == 2 and len(x) != 1:
        raise ValueError(f"a call takes one sample, got {len(x)} rows: use predict for a table")
    cells, labels = np.asarray(x, object).ravel(), list(map(str, x.axes[-1]))
    return cells[_order(labels, columns, "the sample") or slice(None)].tolist()


def as_sample(x: Sample, n_in: int, columns: Names = None) -> list[Any]:
    """The inputs of one call of a model, as a list."""
    if isinstance(x, (str, dict, set)):
        raise TypeError(f"the inputs must be a sequence of numbers, got {type(x).__name__}")
    xs = [x] if isinstance(x, (Value, *NUMBER_TYPES)) else list(as_row(x, columns))
    if len(xs) != n_in:
        raise ValueError(
            f"expected {n_in} inputs, got {len(xs)} "
            "(a call takes one sample; fit and predict take one sample a row, as in [[1, 2]])"
        )
    return xs


def as_samples(
    X: Any, y: Any, x_names: Names = None, y_names: Names = None, prefix: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    inputs, targets = as_table(X, prefix + "X", x_names), as_table(y, prefix + "y", y_names)
    if len(inputs) != len(targets):
        raise ValueError(f"{prefix}X has {len(inputs)} rows but {prefix}y has {len(targets)}")
    is_shuffled = hasattr(X, "axes") and hasattr(y, "axes") and not X.index.equals(y.index)
    if is_shuffled and Counter(X.index) == Counter(y.index):
        raise ValueError(
            f"{prefix}X and {prefix}y have the same index labels in different orders. To pair the "
            "rows by label, pass y.loc[X.index]; to pair them by position, pass y.to_numpy()"
        )
    return np.ascontiguousarray(inputs, float), np.ascontiguousarray(targets, float)


def _order(given: Names, wanted: Names, name: str) -> list[int] | None:
    """Where each wanted column is, or None if they count by position."""
    if not given or not wanted or given == wanted:
        return None
    place = {label: i for i, label in enumerate(given)}
    if len(place) == len(given) == len(wanted) and place.keys() == set(wanted):
        return [place[label] for label in wanted]
    if any(labels == list(map(str, range(len(labels)))) for labels in (given, wanted)):
        return None  # pandas numbers the columns that have no names.
    raise ValueError(
        f"{name} has the columns {reprlib.repr(given)}, but the model expects "
        f"{reprlib.repr(wanted)}. Rename them, or pass .to_numpy() to go by position"
    )


def _only_numbers(cells: np.ndarray, name: str) -> np.ndarray:
    for (row, column), cell in np.ndenumerate(cells.reshape(len(cells), -1)):
        if not isinstance(cell, NUMBER_TYPES):
            raise ValueError(_bad_cell(name, row, column, cell))
    return cells.astype(float)


def _bad_cell(name: str, row: int, column: int, cell: object) -> str:
    return f"{name} must hold finite numbers, but row {row}, column {column} is {cell!r}"


def _uneven_row(data: Data, name: str) -> str:
    shapes = [np.array(row, object).shape for row in data]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            return f"row {i} of {name} has shape {shape}, but row 0 has shape {shapes[0]}"
    return f"{name} must hold a plain number in each cell"
