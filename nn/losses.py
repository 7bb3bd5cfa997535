"""Losses. Each is `loss(prediction, target)`, and works on Values and on plain numbers."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from autograd import Value, mean, relu
from autograd.functions.signatures import Comparison, typed
from autograd.graphs.probabilities import has_scores, logs
from autograd.op import NUMBER_TYPES, as_float
from nn.inputs.targets import (
    Scalar,
    check_one_hot,
    log_probabilities,
    of_class,
    require,
    weighted_sum,
)

Loss = Callable[[Any, Any], Any]


@typed(Comparison)
def mse(prediction: object, target: object) -> Scalar:
    """The squared error of one pair, or its mean over two sequences. There is no factor of ½."""
    outputs, targets = paired(prediction, target)
    return _mean([(y - t) ** 2 for y, t in zip(outputs, targets)])


@typed(Comparison)
def hinge(prediction: object, target: object) -> Scalar:
    """max(0, 1 − target · prediction), for a score and a target of −1 or 1."""
    scores, targets = paired(prediction, target)
    for t in targets:
        require(abs(t) == 1, "hinge needs targets of -1 or 1 (for 0 or 1, use 2 * y - 1)", t)
    return _mean([relu(1 - t * score) for score, t in zip(scores, targets)])


@typed(Comparison)
def binary_cross_entropy(prediction: object, target: object) -> Scalar:
    """−t·log(p) − (1 − t)·log(q), for a probability p, q = 1 − p, and a target t from 0 to 1."""
    probabilities, targets = paired(prediction, target)
    for p, t in zip(probabilities, targets):
        require((t >= 0) & (t <= 1), "binary_cross_entropy needs targets from 0 to 1", t)
        if not has_scores(p):  # The output of a sigmoid or a softmax needs no check.
            require(
                ((p < 0) | (p > 1)) == 0,  # A NaN passes, so that backward() can name its cause.
                'binary_cross_entropy needs a probability, such as from output="sigmoid"',
                p,
            )
    terms = zip(targets, logs(probabilities), logs(probabilities, of_complements=True))
    return _mean([weighted_sum([t, 1 - t], [-log_p, -log_q]) for t, log_p, log_q in terms])


@typed(Comparison)
def cross_entropy(prediction: object, target: object) -> Scalar:
    """−log(p) of the right class, where p = softmax(scores). The target is an index or one-hot."""
    scores, shape = as_list(prediction)
    if len(shape) != 1:
        raise ValueError(
            f"cross_entropy needs one sample's scores for two or more classes, got shape {shape}; "
            "for several samples take the mean over them, and for a single probability use "
            "binary_cross_entropy"
        )
    log_ps = log_probabilities(scores)
    targets, _ = as_list(target)
    if len(targets) == 1:
        return -of_class(log_ps, targets[0])
    check_one_hot(targets, len(log_ps))
    return weighted_sum(targets, [-log_p for log_p in log_ps])


# ---- Helpers: reading predictions and targets of any shape


def _mean(losses: list[Scalar]) -> Scalar:
    """The mean, which adds no node to the graph if there is only one loss."""
    return losses[0] if len(losses) == 1 else mean(losses)


def paired(prediction: object, target: object) -> tuple[list[Scalar], list[Scalar]]:
    """The outputs and their targets, as two lists of one length."""
    outputs, output_shape = as_list(prediction)
    targets, target_shape = as_list(target)
    if output_shape != target_shape or not targets:
        raise ValueError(
            f"a loss needs one target for each output, got {_size(output_shape)} output(s) "
            f"and {_size(target_shape)} target(s)"
        )
    return outputs, targets


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape)) or "1"


def as_list(given: object) -> tuple[list[Scalar], tuple[int, ...]]:
    """The Values and floats in `given`, and its shape without any axis of length 1."""
    if isinstance(given, Value):
        return [given], ()
    if isinstance(given, NUMBER_TYPES):
        return [float(given)], ()
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "shape"):
        given = list(given)
    array = np.asarray(given, object).squeeze()
    return [x if isinstance(x, Value) else as_float(x) for x in array.flat], array.shape
