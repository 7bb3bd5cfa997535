"""Functions of sequences, or with options. Values give a Value, and numbers a float."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from autograd import special, table
from autograd.arrays.array import like, wrapped
from autograd.arrays.cells import Axes, across, along
from autograd.functions.signatures import Dot, Normalization, Operands, Reduction, typed
from autograd.graphs import probabilities
from autograd.op import Formula, Number, T
from autograd.value import Operand, Value

V = TypeVar("V", float, Value)


def leaky_relu(x: V | Number, slope: V | Number = 0.01) -> V:
    """x where it is positive, otherwise slope · x."""
    return special.leaky_relu(x, slope)


def logistic(
    x: V | Number, height: V | Number = 1, steepness: V | Number = 1, midpoint: V | Number = 0
) -> V:
    """The general logistic curve, height / (1 + e^(−steepness · (x − midpoint)))."""
    return table.mul(height, table.sigmoid(table.mul(steepness, table.sub(x, midpoint))))


@typed(Dot)
def dot(xs: Operands, ys: Operands, bias: Operand | None = None) -> object:
    """x1·y1 + x2·y2 + … (+ bias), as one node. Of matrices, xs @ ys (+ bias)."""
    if max(getattr(xs, "ndim", 1), getattr(ys, "ndim", 1)) > 1:
        product = wrapped(np.asarray(xs)) @ wrapped(np.asarray(ys))
        return product if bias is None else product + bias
    xs = list(xs)
    ys = list(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs sequences of equal length, got {len(xs)} and {len(ys)}")
    if bias is None:
        return table.dot(*xs, *ys)
    return table.dot(*xs, *ys, bias)


def _reduction(f: Formula) -> Reduction:
    """Let a function of a sequence take arrays too: all the elements, or those along an `axis`."""

    def reduction(xs: Operands, axis: Axes = None, keepdims: bool = False) -> object:
        if axis is None and not keepdims:
            return f(np.asarray(xs).flat if hasattr(xs, "ndim") else xs)
        cells = np.asarray(xs)
        return like(along(f, cells, axis, keepdims), cells)

    return _named_like(f, reduction)


def _normalization(f: Formula) -> Normalization:
    """Let a function from a sequence to a list take arrays too, and work along one `axis`."""

    def normalization(xs: Operands, axis: int = -1) -> object:
        if axis == -1 and not hasattr(xs, "ndim"):
            return f(xs)
        cells = np.asarray(xs)
        return like(across(f, cells, axis), cells)

    return _named_like(f, normalization)


def _named_like(f: Formula, wrapper: Formula) -> Formula:
    """Give `wrapper` the name and the docstring of `f`. It keeps its own signature."""
    for attribute in "__name__", "__qualname__", "__doc__":
        setattr(wrapper, attribute, getattr(f, attribute))
    return wrapper


@_reduction
def total(xs: Operands) -> Operand:
    """The sum, as one node."""
    return table.total(*xs)


@_reduction
def mean(xs: Operands) -> Operand:
    """The arithmetic mean."""
    xs = _nonempty(xs, "mean")
    return total(xs) / len(xs)


@_reduction
def logsumexp(xs: Operands) -> Operand:
    """log(e^x1 + e^x2 + …) without overflow, as one node."""
    return special.logsumexp(*_nonempty(xs, "logsumexp"))


@_normalization
def softmax(xs: Operands) -> Operands:
    """Scores as probabilities: each e^x divided by the sum of them all."""
    return probabilities.softmax(_nonempty(xs, "softmax"))


@_normalization
def log_softmax(xs: Operands) -> Operands:
    """The logarithms of `softmax`, still accurate where a probability rounds to 0 or 1."""
    return probabilities.log_softmax(_nonempty(xs, "log_softmax"))


def _nonempty(xs: Iterable[T], name: str) -> list[T]:
    xs = list(xs)
    if not xs:
        raise ValueError(f"{name} needs at least one number, got none")
    return xs
