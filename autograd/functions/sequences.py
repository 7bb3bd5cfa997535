"""Functions of sequences, or with options. Values give a Value, and numbers a float."""

from collections.abc import Iterable
from functools import update_wrapper
from typing import Any, TypeVar

import numpy as np

from autograd import special, table
from autograd.arrays.array import like, wrapped
from autograd.arrays.cells import Axes, across, along
from autograd.functions.signatures import Dot, Normalization, Operands, Reduction, typed
from autograd.graphs import probabilities
from autograd.op import Formula, Number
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
def dot(xs: Any, ys: Any, bias: Any = None) -> Any:
    """x1·y1 + x2·y2 + … (+ bias), as one node. Of matrices, xs @ ys (+ bias)."""
    if max(getattr(xs, "ndim", 1), getattr(ys, "ndim", 1)) > 1:
        product = wrapped(np.asarray(xs)) @ wrapped(np.asarray(ys))
        return product if bias is None else product + bias
    xs, ys = list(xs), list(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs sequences of equal length, got {len(xs)} and {len(ys)}")
    return table.dot(*xs, *ys) if bias is None else table.dot(*xs, *ys, bias)


def _reduction(f: Formula) -> Reduction:
    """Of an array, `f` takes all the elements, or those along an `axis`."""

    def reduction(xs: Operands, axis: Axes = None, keepdims: bool = False) -> object:
        if axis is None and not keepdims:
            return f(np.asarray(xs).flat if hasattr(xs, "ndim") else xs)
        return like(along(f, cells := np.asarray(xs), axis, keepdims), cells)

    return typed(Reduction)(_named_like(f, reduction))


def _normalization(f: Formula) -> Normalization:
    """Of an array, `f` gives an array, and works along the last axis or another."""

    def normalization(xs: Operands, axis: int = -1) -> object:
        if axis == -1 and not hasattr(xs, "ndim"):
            return f(xs)
        return like(across(f, cells := np.asarray(xs), axis), cells)

    return typed(Normalization)(_named_like(f, normalization))


def _named_like(f: Formula, wrapper: Formula) -> Formula:
    del update_wrapper(wrapper, f, ["__name__", "__qualname__", "__doc__"]).__wrapped__
    return wrapper


@_reduction
def total(xs: Operands) -> Operand:
    """The sum, as one node."""
    return table.total(*xs)


@_reduction
def mean(xs: Operands) -> Operand:
    """The arithmetic mean."""
    xs = _some(xs, "mean")
    return total(xs) / len(xs)


@_reduction
def logsumexp(xs: Operands) -> Operand:
    """log(e^x1 + e^x2 + …) without overflow, as one node."""
    return special.logsumexp(*_some(xs, "logsumexp"))


@_normalization
def softmax(xs: Operands) -> list[Operand]:
    """Scores as probabilities: each e^x divided by the sum of them all."""
    return probabilities.softmax(_some(xs, "softmax"))


@_normalization
def log_softmax(xs: Operands) -> list[Operand]:
    """The logarithms of `softmax`, still accurate where a probability rounds to 0 or 1."""
    return probabilities.log_softmax(_some(xs, "log_softmax"))


def _some(xs: Iterable[object], name: str) -> list[Any]:
    xs = list(xs)
    if not xs:
        raise ValueError(f"{name} needs at least one number, got none")
    return xs
