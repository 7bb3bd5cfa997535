"""The one sample that a call of a model gets, and the labels of its inputs and outputs."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from autograd.op import NUMBER_TYPES, Number
from autograd.value import Constant, Value
from nn.inputs.columns import Names, are_numbered, column_order

Sample = Value | Number | Iterable[Value | Number]


class Row(list[Value | Number]):
    """One sample's inputs, with the names of their columns."""

    def __init__(self, items: Iterable[Value | Number], names: Names) -> None:
        super().__init__(items)
        self.names = None if are_numbered(names) else names


def as_row(x: Any, columns: Names) -> Any:
    """The sample as a `Row` in the order of `columns`, if it has names or can take those.

    Anything else comes back as it is.
    """
    if not hasattr(x, "axes"):  # It is not from pandas, so it has no names of its own.
        is_flat = type(x) in (list, tuple) or (isinstance(x, np.ndarray) and x.ndim == 1)
        if columns and is_flat and len(x) == len(columns):
            return Row(x, columns)
        return x
    if x.ndim == 2 and len(x) != 1:
        raise ValueError(f"a call takes one sample, got {len(x)} rows: use predict for a table")
    cells = np.asarray(x, object).ravel()
    labels = list(map(str, x.axes[-1]))
    order = column_order(labels, columns, "the sample")
    if order:
        return Row(cells[order], columns)
    return Row(cells, labels if are_numbered(columns) else columns)


def as_sample(x: Sample, n_in: int, columns: Names) -> list[Value | Number]:
    """The inputs of one call of a model, as a list."""
    if isinstance(x, (str, dict, set)):
        raise TypeError(f"the inputs must be a sequence of numbers, got {type(x).__name__}")
    xs = [x] if isinstance(x, (Value, *NUMBER_TYPES)) else as_row(x, columns)
    if not isinstance(xs, list):  # A Row is a list already, and so keeps its names.
        xs = list(xs)
    if len(xs) != n_in:
        raise ValueError(
            f"expected {n_in} inputs, got {len(xs)} "
            "(a call takes one sample; fit and predict take one sample a row, as in [[1, 2]])"
        )
    return xs


class Inputs(list[Value]):
    """One sample that has been checked and labelled."""


def as_inputs(x: Sample, n_in: int, columns: Names) -> Inputs:
    """The inputs of one call as Values, labelled with their columns' names or x1, x2, …"""
    if type(x) is Inputs and len(x) == n_in:  # A layer has done the work for its neurons.
        return x
    xs = as_sample(x, n_in, columns)
    names = getattr(xs, "names", None) or numbered("x", n_in)
    return Inputs([x if isinstance(x, Value) else Constant(x, name) for x, name in zip(xs, names)])


@lru_cache(8)
def numbered(letter: str, count: int) -> list[str]:
    """Labels such as x1, x2 and x3."""
    return [f"{letter}{i + 1}" for i in range(count)]


def labelled(node: Value, label: str) -> Value:
    """The node, with this label unless it has one."""
    if isinstance(node, Value) and not node.label:
        node.label = label
    return node
