"""Functions of sequences, or with options. Values give a Value, and numbers a float."""

from collections.abc import Iterable
from typing import Any

from autograd import table


def leaky_relu(x: Any, slope: Any = 0.01) -> Any:
    """x where it is positive, otherwise slope · x."""
    return table.leaky_relu(x, slope)


def logistic(x: Any, height: Any = 1, steepness: Any = 1, midpoint: Any = 0) -> Any:
    """The general logistic curve, height / (1 + e^(−steepness · (x − midpoint)))."""
    return table.mul(height, table.sigmoid(table.mul(steepness, table.sub(x, midpoint))))


def dot(xs: Iterable[Any], ys: Iterable[Any], bias: Any = None) -> Any:
    """x1·y1 + x2·y2 + … (+ bias), as one node."""
    xs, ys = list(xs), list(ys)
    if len(xs) != len(ys):
        raise ValueError(f"dot needs sequences of equal length, got {len(xs)} and {len(ys)}")
    return table.dot(*xs, *ys) if bias is None else table.dot(*xs, *ys, bias)


def total(xs: Iterable[Any]) -> Any:
    """The sum, as one node."""
    return table.total(*xs)


def mean(xs: Iterable[Any]) -> Any:
    """The arithmetic mean."""
    xs = _some(xs, "mean")
    return total(xs) / len(xs)


def logsumexp(xs: Iterable[Any]) -> Any:
    """log(e^x1 + e^x2 + …) without overflow, as one node."""
    return table.logsumexp(*_some(xs, "logsumexp"))


def softmax(xs: Iterable[Any]) -> list[Any]:
    """Scores as probabilities: each e^x divided by the sum of them all."""
    scores, log_total = _shifted(_some(xs, "softmax"))
    return [table.probability(score, log_total) for score in scores]


def log_softmax(xs: Iterable[Any]) -> list[Any]:
    """The logarithms of `softmax`, still accurate where a probability rounds to 0 or 1."""
    scores, log_total = _shifted(_some(xs, "log_softmax"))
    return [score - log_total for score in scores]


def _shifted(scores: list[Any]) -> tuple[list[Any], Any]:
    """The scores less the largest, which becomes an exact 0, and their logsumexp."""
    top, is_top = table.largest(scores)
    shifted = [table.sub(x, top) for x in scores]
    if len(scores) > 1:
        shifted = [table.pick(t, 0.0, x) for x, t in zip(shifted, is_top)]
    return shifted, logsumexp(shifted)


def _some(xs: Iterable[Any], name: str) -> list[Any]:
    xs = list(xs)
    if not xs:
        raise ValueError(f"{name} needs at least one number, got none")
    return xs
