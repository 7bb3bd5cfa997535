"""Reading and checking what a loss is given.

While a loss is traced, a comparison is a Value and not a bool. So the functions here join checks
with & and |, and choose with `pick`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import and_, or_

import numpy as np

from autograd import Value, log_softmax, total
from autograd.arrays.indexing import looked_up
from autograd.auxiliary import chain
from autograd.context import current_trace, holds, is_compiling
from autograd.graphs.nodes import number_of
from autograd.graphs.probabilities import is_whole_softmax, logs
from autograd.op import pick

Scalar = Value | float


def require(condition: bool | Value, rule: str, *given: Scalar) -> None:
    """Raise unless the condition holds. The message states the rule and the `given` numbers."""
    if not holds(condition):
        raise ValueError(f"{rule}, got {', '.join(f'{number:g}' for number in given)}")


def weighted_sum(targets: list[Scalar], terms: list[Scalar]) -> Scalar:
    """Σ target · term. A target of 0 rules its term out, even an infinite one."""
    products: list[Scalar] = []
    for target, term in zip(targets, terms):
        if isinstance(target, Value) or target not in (0, 1):
            products.append(chain(target, term))  # A product in which 0 · inf is 0
        elif target == 1:
            products.append(term)
    return products[0] if len(products) == 1 else total(products)


def of_class(options: Sequence[Scalar], index: Scalar) -> Scalar:
    """options[index], for a class index that may be a float or a Value."""
    if isinstance(index, Value) and is_compiling():
        return looked_up(np.fromiter(options, object), index)
    chosen = options[0]
    hits = [index == i for i in range(len(options))]
    rule = f"the class index must be a whole number from 0 to {len(options) - 1}"
    require(reduce(or_, hits), rule, index)
    for hit, option in zip(hits[1:], options[1:]):
        chosen = pick(hit, option, chosen)
    return chosen


def check_one_hot(targets: list[Scalar], classes: int) -> None:
    if len(targets) != classes:
        raise ValueError(f"got {classes} scores but a one-hot row of {len(targets)}")
    adds_up = abs(total(targets) - 1) < 1e-3
    is_valid = reduce(and_, [t >= 0 for t in targets], adds_up)
    require(is_valid, "a one-hot row must be non-negative and add up to 1", *targets)


def log_probabilities(scores: list[Scalar]) -> Sequence[Scalar]:
    """log(p) for each class, from scores or from a softmax's outputs."""
    outputs = [x for x in scores if isinstance(x, Value) and x.op == "softmax"]
    if len(outputs) == len(scores):
        # A trace follows an eager call, which has checked this.
        if not current_trace() and not is_whole_softmax(outputs):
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
    """Whether these look like probabilities, by their graphs or by adding up to 1."""
    if any(_is_a_probability(x, all) for x in xs):
        return True
    if current_trace():  # A trace has no numbers, but it follows an eager call, which had.
        return False
    numbers = list(map(number_of, xs))
    if min(numbers) <= 0 or abs(sum(numbers) - 1) > 1e-9:
        return False
    return all(_is_a_probability(x, any) for x in xs if isinstance(x, Value))


def _is_a_probability(x: Scalar, combine: Callable[[Iterable[bool]], bool], depth: int = 6) -> bool:
    """Whether the last `depth` operations behind `x` show that it is a probability.

    A sum, a product or a clipping counts if its operands do: `combine` is `all` or `any`.
    """
    if not isinstance(x, Value) or depth == 0:
        return False
    if x.op == "softmax":
        return True
    if x.op == "sub":  # 1 − sigmoid(z)
        left, right = x.operands
        return left is None and right is not None and right.op == "sigmoid"
    if x.op not in ("add", "total", "mul", "div", "maximum", "minimum", "identity"):
        return False
    operands = [operand for operand in x.operands if operand is not None]
    if x.op == "div" and len(operands) == 2 and _is_share(*operands):
        return True
    return combine(_is_a_probability(operand, combine, depth - 1) for operand in operands)


def _is_share(part: Value, whole: Value) -> bool:
    """Whether part / whole is an exp over a sum, as in a softmax, or a term over its own total."""
    if part.op == "exp":
        return whole.op in ("total", "add")
    return whole.op == "total" and any(x is part for x in whole.operands)
