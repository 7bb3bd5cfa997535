"""Functions of sequences, or with options. Values give a Value, and numbers a float."""

from collections.abc import Iterable
from typing import Any, TypeVar

from autograd import table
from autograd.op import Number
from autograd.signatures import Dot, Normalization, Operands, Reduction, typed
from autograd.value import Operand, Value

V = TypeVar("V", float, Value)


def leaky_relu(x: V | Number, slope: V | Number = 0.01) -> V:
    """x where it is positive, otherwise slope · x."""
    return table.leaky_relu(x, slope)


def logistic(
    x: V | Number, height: V | Number = 1, steepness: V | Number = 1, midpoint: V | Number = 0
) -> V:
    """The general logistic curve, height / (1 + e^(−steepness · (x − midpoint)))."""
    return table.mul(height, table.sigmoid(table.mul(steepness, table.sub(x, midpoint))))


@typed(Dot)
def dot(xs: Operands, ys: Operands, bias: Operand | None = None) -> Operand:
    """x1·y1 + x2·y2 + … (+ bias), as one node."""
    xs, ys = list(xs), list(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs sequences of equal length, got {len(xs)} and {len(ys)}")
    return table.dot(*xs, *ys) if bias is None else table.dot(*xs, *ys, bias)


@typed(Reduction)
def total(xs: Operands) -> Operand:
    """The sum, as one node."""
    return table.total(*xs)


@typed(Reduction)
def mean(xs: Operands) -> Operand:
    """The arithmetic mean."""
    xs = _some(xs, "mean")
    return total(xs) / len(xs)


@typed(Reduction)
def logsumexp(xs: Operands) -> Operand:
    """log(e^x1 + e^x2 + …) without overflow, as one node."""
    return table.logsumexp(*_some(xs, "logsumexp"))


@typed(Normalization)
def softmax(xs: Operands) -> list[Operand]:
    """Scores as probabilities: each e^x divided by the sum of them all."""
    scores, log_total = _shifted(_some(xs, "softmax"))
    return [table.probability(score, log_total) for score in scores]


@typed(Normalization)
def log_softmax(xs: Operands) -> list[Operand]:
    """The logarithms of `softmax`, still accurate where a probability rounds to 0 or 1."""
    scores, log_total = _shifted(_some(xs, "log_softmax"))
    return [score - log_total for score in scores]


def _shifted(scores: list[Any]) -> tuple[list[Any], Any]:
    """The scores less the largest, which becomes an exact 0, and their logsumexp."""
    top, is_top = table.largest(scores)
    shifted = [table.sub(x, top) for x in scores]
    if len(scores) > 1:
        shifted = [table.pick(t, 0.0, x) for x, t in zip(shifted, is_top)]
    return shifted, table.normalizer(*shifted)


def _some(xs: Iterable[object], name: str) -> list[Any]:
    xs = list(xs)
    if not xs:
        raise ValueError(f"{name} needs at least one number, got none")
    return xs
