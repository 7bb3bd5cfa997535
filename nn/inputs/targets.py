"""Reading and checking what a loss is given.

While a loss is traced, a comparison is a Value and not a bool. So these join checks with & and |,
and choose with `pick`.
"""

from collections.abc import Callable
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from autograd import Value, log_softmax, total
from autograd.arrays.indexing import looked_up
from autograd.auxiliary import chain
from autograd.context import current_trace, holds, is_compiling
from autograd.graphs.nodes import number_of
from autograd.graphs.probabilities import is_whole_softmax, logs
from autograd.op import pick

Scalar = Any  # A Value or a float


def require(condition: bool | Value, rule: str, *given: Scalar) -> None:
    if not holds(condition):
        raise ValueError(f"{rule}, got {', '.join(f'{number:g}' for number in given)}")


def weighted_sum(targets: list[Scalar], terms: list[Scalar]) -> Scalar:
    """Σ target · term. A target of 0 rules its term out, even an infinite one."""
    pairs = [(t, x) for t, x in zip(targets, terms) if isinstance(t, Value) or t != 0]
    products = [chain(t, x) if isinstance(t, Value) or t != 1 else x for t, x in pairs]
    return products[0] if len(products) == 1 else total(products)


def of_class(options: list[Scalar], index: Scalar) -> Scalar:
    """options[index]"""
    if isinstance(index, Value) and is_compiling():
        return looked_up(np.fromiter(options, object), index)
    hits, chosen = [index == i for i in range(len(options))], options[0]
    rule = f"the class index must be a whole number from 0 to {len(options) - 1}"
    require(reduce(or_, hits), rule, index)
    for hit, option in zip(hits[1:], options[1:]):
        chosen = pick(hit, option, chosen)
    return chosen


def check_one_hot(targets: list[Scalar], classes: int) -> None:
    if len(targets) != classes:
        raise ValueError(f"got {classes} scores but a one-hot row of {len(targets)}")
    valid = reduce(and_, [t >= 0 for t in targets], abs(total(targets) - 1) < 1e-3)
    require(valid, "a one-hot row must be non-negative and add up to 1", *targets)


def log_probabilities(scores: list[Scalar]) -> list[Scalar]:
    """log(p) for each class, from scores or from a softmax's outputs."""
    if all(isinstance(x, Value) and x.op == "softmax" for x in scores):
        # A trace follows a real call, which has checked this.
        if not current_trace() and not is_whole_softmax(scores):
            raise ValueError(
                "cross_entropy takes scores, or all the outputs of one softmax. For only some of "
                "them, write -log(p[k]); to make those add up to 1 again, pass np.log of them"
            )
        return logs(scores)
    if _are_probabilities(scores):
        raise ValueError(
            "cross_entropy takes scores, or outputs of softmax. These look like other "
            "probabilities, as from predict or from a mean of softmaxes: pass np.log of them"
        )
    return log_softmax(scores)


def _are_probabilities(xs: list[Scalar]) -> bool:
    if any(_is_a_probability(x, all) for x in xs):
        return True
    # The rest needs numbers. A trace has none, but it follows a real call, which had.
    if (
        current_trace()
        or min(numbers := list(map(number_of, xs))) <= 0
        or abs(sum(numbers) - 1) > 1e-9
    ):
        return False
    return all(not isinstance(x, Value) or _is_a_probability(x, any) for x in xs)


def _is_a_probability(x: Scalar, combine: Callable[[Any], bool], depth: int = 6) -> bool:
    """Whether `x` is one, perhaps scaled or clipped, or mixes `all` or `any` of them."""
    if not (isinstance(x, Value) and x.op not in (None, "dot") and depth):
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
