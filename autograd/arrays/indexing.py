"""Indexing an array by Values, such as a sample's inputs. In a trace, that is a lookup."""

from typing import Any

import numpy as np

from autograd import auxiliary, special
from autograd.arrays.bools import stands_for_bools
from autograd.arrays.cells import along
from autograd.context import current_trace, holds, refuse
from autograd.graphs.nodes import number_of
from autograd.op import Array, where
from autograd.value import Value


def indexed(cells: Array, key: Any) -> Any:
    parts = list(key) if isinstance(key, tuple) else [key]
    for i, part in enumerate(parts):
        if not isinstance(part, Value | float | list | np.ndarray):
            continue
        if (indices := np.asarray(part)).dtype.kind not in "Of":
            continue
        if stands_for_bools(indices):
            refuse("picks elements by a comparison", "Write np.where(mask, x, 0) for x[mask]")
        is_traced = bool(current_trace()) and indices.dtype == object
        if is_traced:
            # Along this axis, each index gets a place of its own, which holds what it picks.
            axis = _axis_of(parts, i, cells.ndim)
            cells = np.stack([_picked(cells, axis, index) for index in indices.flat], axis)
        numbers = range(indices.size) if is_traced else map(whole_number, indices.flat)
        parts[i] = np.fromiter(numbers, int).reshape(indices.shape)[()]
    return cells[tuple(parts)]


def whole_number(index: object) -> int:
    if not (number := number_of(index)).is_integer() or abs(number) > 2**53:
        raise IndexError(f"an index must be a whole number, got {number:g}")
    return int(number)


def _picked(cells: Array, axis: int, index: Any) -> Array:
    count = cells.shape[axis]
    if not isinstance(index, Value):
        return cells.take([whole_number(index)], axis).squeeze(axis)
    from_the_start = where(index < 0, index + count, index)
    return np.asarray(looked_up(cells, from_the_start, axis), object)


def looked_up(cells: Array, index: Value, axis: int = 0) -> Any:
    """For a trace. The program will check that `index` is whole, and from 0 up to the length."""
    nearest = special.minimum(special.maximum(special.floor(index), 0), cells.shape[axis] - 1)
    holds(auxiliary.equal(nearest, index))
    return along(lambda options: special.lookup(index, *options), cells, axis)


def _axis_of(parts: list[Any], i: int, ndim: int) -> int:
    def taken(part: Any) -> int:
        is_mask = isinstance(part, list | np.ndarray) and np.asarray(part).dtype == bool
        return np.ndim(part) if is_mask else part is not None

    if any(part is ... for part in parts[:i]):
        return ndim - sum(map(taken, parts[i:]))
    return sum(map(taken, parts[:i]))
