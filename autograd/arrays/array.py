"""`array`: a NumPy array of Values, on which NumPy's functions use the table's operations."""

from collections.abc import Iterator, Sized
from itertools import islice
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from autograd.arrays import bools
from autograd.arrays.cells import numbers_in
from autograd.arrays.indexing import indexed
from autograd.arrays.readout import Readout
from autograd.context import current_trace, refuse, refuse_in_trace
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import as_value, write_data
from autograd.op import Array, Formula, as_label
from autograd.refusals import unsupported
from autograd.value import Value

MOST_VALUES = 10_000_000


@collector_paused()
def array(data: object, label: str | None = None) -> "ValueArray":
    """An array of Values: numbers become new leaves, and Values stay.

    With the label "W", its elements are named W[0,0], W[0,1] and so on.
    """
    if has_gaps(data):
        raise ValueError("the array has masked entries: fill them in, or leave them out")
    if isinstance(data, Iterator):
        data = list(islice(data, MOST_VALUES + 1))  # The iterator may be endless.
    check_size(size_of(data))
    if current_trace():
        data = bools.as_numbers(data)
    cells = np.asarray(data, object)
    if any(isinstance(cell, list | tuple | np.ndarray) for cell in cells.flat):
        raise ValueError("the rows of an array must be of equal length")
    values = np.fromiter(map(as_value, cells.flat), object)
    if as_label(label):
        for index, value in zip(np.ndindex(cells.shape), values):
            subscript = ",".join(map(str, index))
            value.label = f"{label}[{subscript}]" if index else label
    return values.reshape(cells.shape).view(ValueArray)


def check_size(count: int) -> None:
    if count > MOST_VALUES:
        raise ValueError(
            f"an array or an argument holds up to {MOST_VALUES:,} Values, since each is a Python "
            "object. Data that needs no gradient can stay in a plain NumPy array"
        )


def size_of(data: object) -> int:
    """How many cells `data` has, judged by its first row."""
    if hasattr(data, "size"):
        return data.size
    if isinstance(data, str) or not isinstance(data, Sized):
        return 1
    if len(data) == 0:
        return 0
    return len(data) * size_of(next(iter(data)))  # type: ignore[call-overload]


def has_gaps(data: object) -> bool:
    """Whether `data` is an array with masked entries. Only a masked array makes np.ma load."""
    return isinstance(data, np.ndarray) and hasattr(data, "mask") and np.ma.is_masked(data)


def wrapped(result: Any) -> Any:
    """View each array of objects in `result` as a ValueArray, and any other as a plain array."""
    if type(result) in (list, tuple):
        return type(result)(map(wrapped, result))
    if type(result) in (np.ndarray, ValueArray):
        kind = ValueArray if result.dtype == object else np.ndarray
        return result if type(result) is kind else result.view(kind)
    return result


def like(results: Any, *given: Array) -> Any:
    """`results` as Values, or as floats if there can be no Value in what was `given`."""
    if object in [x.dtype for x in given] or not np.ndim(results):
        return wrapped(results)
    return results.astype(float)


class ValueArray(np.ndarray):
    """An array whose cells are Values, and plain numbers where those were mixed in."""

    __slots__ = ()
    __pandas_priority__ = __array_priority__ = Value.__pandas_priority__

    @property
    def numbers(self) -> Array:
        """A copy of each cell's `.data`. Assign to this to set them all."""
        return Readout.of(numbers_in(np.asarray(self)))

    @numbers.setter
    def numbers(self, numbers: ArrayLike) -> None:
        write_data(*self._paired(numbers))

    @property
    def grads(self) -> Array:
        """A copy of each cell's `.grad`. Assign to this to set them all."""
        refuse_in_trace("reads .grads", "Use grad(f) inside it")
        grads = (x.grad if isinstance(x, Value) else 0.0 for x in self.flat)
        return Readout.of(np.fromiter(grads, float, self.size).reshape(self.shape))

    @grads.setter
    def grads(self, grads: ArrayLike) -> None:
        refuse_in_trace("sets .grads", "Do that outside it")
        values, numbers = self._paired(grads)
        for value, grad in zip(values, numbers.tolist()):
            value.grad = grad

    def _misnamed(self, *_: object) -> NoReturn:
        raise AttributeError(
            "an array has .grads and .numbers, where each of its Values has .grad and .data"
        )

    grad = data = property(_misnamed, _misnamed)

    def backward(self) -> NoReturn:
        raise TypeError("backward starts from one Value: write a.sum().backward(), say")

    def _paired(self, numbers: ArrayLike) -> tuple[list[Value], Array]:
        """The Values in a flat list, and one of `numbers` for each."""
        if not all(isinstance(x, Value) for x in self.flat):
            raise TypeError("this array also holds plain numbers: make them Values with array()")
        return list(self.flat), np.broadcast_to(np.asarray(numbers, float), self.shape).ravel()

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return self.flat
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if type(key) in (int, slice):
            return super().__getitem__(key)
        return wrapped(indexed(np.asarray(self), key))

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, ValueArray) and bools.stands_for_bools(key):
            if np.ndim(value) or key.shape != self.shape:
                refuse("assigns by a comparison", "Write np.where(mask, new, x)")
            value = np.where(key, value, self)
            key = ...
        if bools.stands_for_bools(self):
            value = bools.as_bools(value)
        elif bools.has_bools(value):
            value = bools.as_numbers(value)
        super().__setitem__(key, value)

    def astype(self, dtype: Any, *options: Any, **named: Any) -> Any:
        """A Value counts as a float already, and keeps its gradient."""
        wanted = np.dtype(dtype)
        if wanted.kind == "b":
            return self != 0
        if bools.stands_for_bools(self) and wanted.kind != "O":
            return self * 1.0
        if wanted not in (float, object):
            unsupported(f"astype({wanted})", "Use .numbers, which have no gradient")
        return self.copy()

    # NumPy's own methods of these names would bypass the hooks in protocols.py. Its functions do
    # not, and like any function they get the array as their first argument.
    dot: Formula = np.dot
    std: Formula = np.std
    argmax: Formula = np.argmax
    argmin: Formula = np.argmin
    argsort: Formula = np.argsort

    def sort(self, *options: Any, **named: Any) -> None:
        self[...] = np.sort(self, *options, **named)

    def fill(self, value: object) -> None:
        self[...] = value

    def __imatmul__(self, other: Any) -> Any:  # type: ignore[misc]
        return np.matmul(self, other, out=self)
