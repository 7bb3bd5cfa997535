"""Losses, each `loss(prediction, target)` and each ordinary Value code."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from autograd import (
    Value,
    log,
    log1p,
    log_softmax,
    logsumexp,
    mean,
    relu,
    softplus,
    total,
)
from autograd.op import NUMBER_TYPES, as_float
from autograd.table import chain, pick, probability, sigmoid, where
from autograd.value import Constant


def mse(prediction: Any, target: Any) -> Any:
    """The squared error of one pair, or its mean over two sequences. There is no factor of ½."""
    return _mean_over_pairs(lambda p, t: (p - t) ** 2, prediction, target)


def hinge(prediction: Any, target: Any) -> Any:
    """max(0, 1 − target · prediction), for a score and a target of −1 or 1."""

    def loss(score: Any, t: Any) -> Any:
        rule = "hinge needs targets of -1 or 1 (for labels of 0 or 1, use 2 * y - 1)"
        return relu(1 - _checked(t, abs(t) == 1, rule, t) * score)

    return _mean_over_pairs(loss, prediction, target)


def binary_cross_entropy(prediction: Any, target: Any) -> Any:
    """−t·log(p) − (1 − t)·log(1 − p), for a probability p and a target t from 0 to 1."""

    def loss(p: Any, t: Any) -> Any:
        t = _checked(t, (t >= 0) & (t <= 1), "binary_cross_entropy needs targets from 0 to 1", t)
        surprise_if_1, surprise_if_0 = _surprises(p)
        return chain(t, surprise_if_1) + chain(1 - t, surprise_if_0)

    return _mean_over_pairs(loss, prediction, target)


def cross_entropy(prediction: Any, target: Any) -> Any:
    """−log softmax(scores)[class], for one sample's scores and its class index or one-hot row."""
    (scores, shape), (targets, _) = _items(prediction), _items(target)
    if len(shape) != 1:
        raise ValueError(
            f"cross_entropy needs one sample's scores for two or more classes, got shape {shape}; "
            "for a single probability use binary_cross_entropy"
        )
    if all(_made_by(probability, p) for p in scores):
        scores = [p.inputs[0] for p in scores]

    if len(targets) == 1:
        hits = [targets[0] == i for i in range(len(scores))]
        chosen = scores[0]
        for hit, score in zip(hits[1:], scores[1:]):
            chosen = pick(hit, score, chosen)
        loss = logsumexp(pick(hit, 0.0, score - chosen) for hit, score in zip(hits, scores))
        rule = f"the class index must be a whole number from 0 to {len(scores) - 1}"
        return _checked(loss, reduce(or_, hits), rule, targets[0])

    if len(targets) != len(scores):
        raise ValueError(f"got {len(scores)} scores but a one-hot row of {len(targets)}")
    loss = -total(map(chain, targets, log_softmax(scores)))
    valid = reduce(and_, [t >= 0 for t in targets], abs(total(targets) - 1) < 1e-3)
    return _checked(loss, valid, "a one-hot row must be non-negative and add up to 1", *targets)


def _surprises(p: Any) -> tuple[Any, Any]:
    """−log(p) and −log(1 − p), from the scores behind p if there are any: p itself may round."""
    if _made_by(sigmoid, p):
        odds = p.inputs[0]
    elif _made_by(probability, p) and len(p.inputs[1].inputs) > 1:
        score, log_total = p.inputs
        rivals = list(log_total.inputs)
        del rivals[[_same(score, rival) for rival in rivals].index(True)]
        odds = score - logsumexp(rivals)
    else:
        rule = 'binary_cross_entropy needs a probability, such as from output="sigmoid"'
        p = _checked(p, ((p < 0) | (p > 1)) == 0, rule, p)
        return -log(p), -log1p(-p)
    return softplus(-odds), softplus(odds)


def _same(a: Value, b: Value) -> bool:
    return a is b or (type(a) is type(b) is Constant and a._number == b._number)


def _made_by(op: Any, node: Any) -> bool:
    return isinstance(node, Value) and node._op is op


def _checked(result: Any, holds: Any, rule: str, *given: Any) -> Any:
    """`result` if the rule holds. Compiled code cannot raise: it gives NaN, then reruns eagerly."""
    if isinstance(holds, Value):
        return where(holds, result, math.nan)
    if not holds:
        raise ValueError(f"{rule}, got {', '.join(f'{number:g}' for number in given)}")
    return result


def _mean_over_pairs(loss: Callable[[Any, Any], Any], prediction: Any, target: Any) -> Any:
    (predictions, shape), (targets, target_shape) = _items(prediction), _items(target)
    if shape != target_shape or not targets:
        sizes = ["×".join(map(str, s)) or "1" for s in (shape, target_shape)]
        raise ValueError(
            f"a loss needs one target for each output, got {sizes[0]} output(s) "
            f"and {sizes[1]} target(s)"
        )
    losses = list(map(loss, predictions, targets))
    return losses[0] if len(losses) == 1 else mean(losses)


def _items(given: Any) -> tuple[list[Any], tuple[int, ...]]:
    """The Values and floats in `given`, and its shape less any axis of length 1."""
    if isinstance(given, Value):
        return [given], ()
    if isinstance(given, NUMBER_TYPES):
        return [float(given)], ()
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "shape"):
        given = list(given)
    array = np.asarray(given, object).squeeze()
    return [x if isinstance(x, Value) else as_float(x) for x in array.flat], array.shape
