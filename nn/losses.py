"""Losses, each `loss(prediction, target)` and each ordinary Value code."""

import math
from collections.abc import Callable, Iterable
from functools import cache, reduce
from operator import and_, or_
from typing import Any

import numpy as np

from autograd import Value, log, log1p, log_softmax, logsumexp, mean, relu, softplus, total
from autograd.freezing import guard, holds
from autograd.graph import number_of
from autograd.op import NUMBER_TYPES, as_float
from autograd.signatures import Comparison, typed
from autograd.table import chain, normalizer, pick, probability, refined, sigmoid

Loss = Callable[[Any, Any], Any]  # Of one output and one target, or of a list of each
Scalar = Any  # The same code runs on Values and on floats, and on conditions while it is traced.


@typed(Comparison)
def mse(prediction: object, target: object) -> Scalar:
    """The squared error of one pair, or its mean over two sequences. There is no factor of ½."""
    return _mean_over_pairs(lambda p, t: (p - t) ** 2, prediction, target)


@typed(Comparison)
def hinge(prediction: object, target: object) -> Scalar:
    """max(0, 1 − target · prediction), for a score and a target of −1 or 1."""

    def loss(score: Scalar, t: Scalar) -> Scalar:
        rule = "hinge needs targets of -1 or 1 (for labels of 0 or 1, use 2 * y - 1)"
        _require(abs(t) == 1, rule, t)
        return relu(1 - t * score)

    return _mean_over_pairs(loss, prediction, target)


@typed(Comparison)
def binary_cross_entropy(prediction: object, target: object) -> Scalar:
    """−t·log(p) − (1 − t)·log(1 − p), for a probability p and a target t from 0 to 1."""
    rivals = cache(_rivals_of_the_favourite)

    def loss(p: Scalar, t: Scalar) -> Scalar:
        _require((t >= 0) & (t <= 1), "binary_cross_entropy needs targets from 0 to 1", t)
        surprise_if_1, surprise_if_0 = _surprises(p, rivals)
        return _weighted([t, 1 - t], [surprise_if_1, surprise_if_0])

    return _mean_over_pairs(loss, prediction, target)


@typed(Comparison)
def cross_entropy(prediction: object, target: object) -> Scalar:
    """−log softmax(scores)[class], for one sample's scores and its class index or one-hot row."""
    (scores, shape), (targets, _) = _items(prediction), _items(target)
    if len(shape) != 1:
        raise ValueError(
            f"cross_entropy needs one sample's scores for two or more classes, got shape {shape}; "
            "for several samples take the mean over them, and for a single probability use "
            "binary_cross_entropy"
        )
    probabilities = scores if _is_one_softmax(scores) else None
    if probabilities:
        scores = [p.inputs[0] for p in probabilities]
    elif _are_probabilities(scores):
        raise ValueError(
            "cross_entropy takes scores, or all the outputs of one softmax. These look like other "
            "probabilities, as from predict or from a mean of softmaxes: pass np.log of them"
        )

    if len(targets) == 1:
        hits = [targets[0] == i for i in range(len(scores))]
        chosen = _chosen(hits, scores)
        loss = normalizer(*[pick(hit, 0.0, score - chosen) for hit, score in zip(hits, scores)])
        if probabilities:
            loss = refined(-log(_chosen(hits, probabilities)), loss)
        rule = f"the class index must be a whole number from 0 to {len(scores) - 1}"
        _require(reduce(or_, hits), rule, targets[0])
        return loss

    if len(targets) != len(scores):
        raise ValueError(f"got {len(scores)} scores but a one-hot row of {len(targets)}")
    surprises = [-x for x in log_softmax(scores)]
    if probabilities:
        surprises = [refined(-log(p), exact) for p, exact in zip(probabilities, surprises)]
    valid = reduce(and_, [t >= 0 for t in targets], abs(total(targets) - 1) < 1e-3)
    _require(valid, "a one-hot row must be non-negative and add up to 1", *targets)
    return _weighted(targets, surprises)


def _is_one_softmax(xs: list[Scalar]) -> bool:
    if not all(_made_by(probability, x) and x.operands[1] is xs[0].operands[1] for x in xs):
        return False
    return len(set(map(id, xs))) == len(xs) == len(xs[0].operands[1].operands)


def _are_probabilities(xs: list[Scalar]) -> bool:
    if any(_is_a_probability(x, all) for x in xs):
        return True
    # The rest needs numbers. A trace has none, but it follows a real call, which had.
    if guard.get() or min(numbers := list(map(number_of, xs))) <= 0 or abs(sum(numbers) - 1) > 1e-9:
        return False
    return all(not isinstance(x, Value) or _is_a_probability(x, any) for x in xs)


def _is_a_probability(x: Scalar, combine: Callable[[Any], bool], depth: int = 6) -> bool:
    """Whether `x` is one, perhaps scaled or clipped, or mixes `all` or `any` of them."""
    if not (isinstance(x, Value) and x.operation and depth):
        return False
    first, *_ = parts = [operand for operand in x.operands if operand is not None]
    is_normalized = x.op == "div" and parts[-1].op in ("total", "add") and len(parts) == 2
    if x.op == "softmax" or (is_normalized and (first.op == "exp" or _sums(parts[1], first))):
        return True
    if x.op == "sub" and x.operands[0] is None and first.op == "sigmoid":
        return True
    is_mix = x.op in ("add", "total", "mul", "div", "maximum", "minimum", "identity")
    return is_mix and combine(_is_a_probability(part, combine, depth - 1) for part in parts)


def _sums(whole: Value, part: Value) -> bool:
    return whole.op == "total" and any(x is part for x in whole.operands)


def _weighted(targets: list[Scalar], surprises: list[Scalar]) -> Scalar:
    """Σ target · surprise, without the terms that a plain 0 rules out."""
    pairs = [(t, x) for t, x in zip(targets, surprises) if isinstance(t, Value) or t != 0]
    terms = [chain(t, x) if isinstance(t, Value) or t != 1 else x for t, x in pairs]
    return terms[0] if len(terms) == 1 else total(terms)


def _chosen(hits: list[bool], options: list[Any]) -> Any:
    chosen = options[0]
    for hit, option in zip(hits[1:], options[1:]):
        chosen = pick(hit, option, chosen)
    return chosen


def _surprises(
    p: Scalar, rivals_of_the_favourite: Callable[[Value], Value]
) -> tuple[Scalar, Scalar]:
    """−log(p) and −log(1 − p), refined by the scores behind p if there are any: p may round."""
    if _made_by(sigmoid, p):
        odds = p.inputs[0]
    elif _made_by(probability, p):
        score, log_total = p.inputs
        is_favourite = _is_favourite(score, log_total)
        rivals = log_total + log1p(-pick(is_favourite, 0.0, p))
        odds = score - pick(is_favourite, rivals_of_the_favourite(log_total), rivals)
    else:
        rule = 'binary_cross_entropy needs a probability, such as from output="sigmoid"'
        _require(((p < 0) | (p > 1)) == 0, rule, p)
        return -log(p), -log1p(-p)
    complement = refined(1 - p, sigmoid(-odds))
    return refined(-log(p), softplus(-odds)), refined(-log(complement), softplus(odds))


def _is_favourite(score: Value, log_total: Value) -> bool:
    """Only one class of a softmax can be this likely, and only there does 1 − p lose digits."""
    return score - log_total > math.log(0.6)


def _rivals_of_the_favourite(log_total: Value) -> Value:
    return logsumexp(pick(_is_favourite(x, log_total), -math.inf, x) for x in log_total.inputs)


def _made_by(op: Scalar, node: Any) -> bool:
    return isinstance(node, Value) and node.operation is op


def _require(condition: bool | Value, rule: str, *given: Scalar) -> None:
    if not holds(condition):
        raise ValueError(f"{rule}, got {', '.join(f'{number:g}' for number in given)}")


def _mean_over_pairs(loss: Callable[[Any, Any], Any], prediction: Any, target: Scalar) -> Scalar:
    (predictions, shape), (targets, target_shape) = _items(prediction), _items(target)
    if shape != target_shape or not targets:
        sizes = ["×".join(map(str, s)) or "1" for s in (shape, target_shape)]
        raise ValueError(
            f"a loss needs one target for each output, got {sizes[0]} output(s) "
            f"and {sizes[1]} target(s)"
        )
    losses = list(map(loss, predictions, targets))
    return losses[0] if len(losses) == 1 else mean(losses)


def _items(given: object) -> tuple[list[Any], tuple[int, ...]]:
    """The Values and floats in `given`, and its shape less any axis of length 1."""
    if isinstance(given, Value):
        return [given], ()
    if isinstance(given, NUMBER_TYPES):
        return [float(given)], ()
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "shape"):
        given = list(given)
    array = np.asarray(given, object).squeeze()
    return [x if isinstance(x, Value) else as_float(x) for x in array.flat], array.shape
