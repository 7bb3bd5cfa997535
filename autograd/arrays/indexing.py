"""Indexing an array by Values, such as a sample's inputs. In a trace, that is a lookup."""

from typing import Any

import numpy as np

from autograd import auxiliary, special
from autograd.arrays.bools import stands_for_bools
from autograd.arrays.cells import Cells, along
from autograd.context import current_trace, holds, refuse
from autograd.graphs.nodes import number_of
from autograd.op import Array, where
from autograd.value import Value


def indexed(cells: Array, key: Any) -> Cells:
    """`cells[key]`, where Values and floats in the key count as whole numbers."""
    parts = list(key) if isinstance(key, tuple) else [key]
    for i, part in enumerate(parts):
        if not isinstance(part, Value | float | list) and not hasattr(part, "__array__"):
            continue
        indices = np.asarray(part)
        if indices.dtype.kind not in "Of":  # NumPy can take any but objects and floats.
            continue
        if stands_for_bools(indices):
            refuse("picks elements by a comparison", "Write np.where(mask, x, 0) for x[mask]")
        if current_trace() and indices.dtype == object:
            # Look each index up, and lay the results along the axis. The key then counts them off.
            axis = _axis_of(parts, i, cells.ndim)
            cells = np.stack([_picked(cells, axis, index) for index in indices.flat], axis)
            numbers = np.arange(indices.size)
        else:
            numbers = np.fromiter(map(whole_number, indices.flat), int)
        parts[i] = numbers.reshape(indices.shape)[()]
    return cells[tuple(parts)]


def whole_number(index: object) -> int:
    number = number_of(index)
    if not number.is_integer() or abs(number) > 2**53:
        raise IndexError(f"an index must be a whole number, got {number:g}")
    return int(number)


def _picked(cells: Array, axis: int, index: Value | float) -> Array:
    """The cells at one index along `axis`, in a trace. A negative index counts from the end."""
    if not isinstance(index, Value):
        return cells.take([whole_number(index)], axis).squeeze(axis)
    from_the_start = where(index < 0, index + cells.shape[axis], index)
    return np.asarray(looked_up(cells, from_the_start, axis), object)


def looked_up(cells: Array, index: Value, axis: int = 0) -> Any:
    """Index by a traced Value. The program will check that `index` is whole and within range."""
    nearest = special.minimum(special.maximum(special.floor(index), 0), cells.shape[axis] - 1)
    holds(auxiliary.equal(nearest, index))
    return along(lambda options: special.lookup(index, *options), cells, axis)


def _axis_of(parts: list[object], i: int, ndim: int) -> int:
    """The axis that part i of a key indexes."""
    if any(part is ... for part in parts[:i]):
        return ndim - sum(map(_axes_taken, parts[i:]))
    return sum(map(_axes_taken, parts[:i]))


def _axes_taken(part: object) -> int:
    """How many of the array's axes this part of a key uses up."""
    if isinstance(part, list | np.ndarray) and np.asarray(part).dtype == bool:
        return np.ndim(part)
    return 0 if part is None else 1
