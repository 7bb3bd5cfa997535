"""Metrics: called like a loss, but only to be watched. They pass no gradient back."""

import math
from contextlib import suppress

from autograd import Value
from autograd.functions.signatures import Comparison, typed
from autograd.graphs.nodes import number_of
from autograd.op import pick
from autograd.transforms.pytrees import flatten
from nn.inputs.targets import Scalar, check_one_hot, of_class, require
from nn.losses import Loss, as_list


@typed(Comparison)
def accuracy(prediction: object, target: object) -> Scalar:
    """1 if one sample's class is predicted rightly, or else 0.

    Several outputs predict the class of the largest. One predicts class 1 if it is above 0.5.
    """
    outputs, shape = as_list(prediction)
    targets, _ = as_list(target)
    if len(shape) > 1 or not outputs or (len(outputs) == 1 and len(targets) > 1):
        raise ValueError("accuracy takes one sample: for several, take the mean over them")
    for output in outputs:  # Only a NaN fails this check.
        require(output <= math.inf, "accuracy cannot tell the class of a prediction", output)
    if len(outputs) == 1:
        require(
            (targets[0] == 0) | (targets[0] == 1),
            "accuracy needs a target of 0 or 1 (for -1 or 1, use lambda p, t: p * t > 0)",
            *targets,
        )
        outputs = [0.5, *outputs]  # Class 1 wins if its output is above 0.5.
    if len(targets) == 1:
        right_class = of_class(list(range(len(outputs))), targets[0])
    else:
        check_one_hot(targets, len(outputs))
        right_class = _argmax(targets)
    return pick(_argmax(outputs) - right_class == 0, 1.0, 0.0)


def threshold_for(loss: Loss, labels: list[float]) -> float:
    """The output that separates two classes: halfway between their labels, or 0 for a logit.

    The output counts as a logit if an output of 0 has the same loss for both labels.
    """
    with suppress(ValueError, TypeError, IndexError, AttributeError):  # The loss may refuse a 0.
        low, high = (_loss_at_zero(loss, label) for label in labels)
        if low and math.isclose(low, high):
            return 0.0
    return sum(labels) / 2


def _loss_at_zero(loss: Loss, label: float) -> float:
    items, _ = flatten(loss(Value(0), Value(label)))
    return number_of(items[0])


def _argmax(xs: list[Scalar]) -> Scalar:
    """The index of the largest number, or of the first if several are largest."""
    index = 0
    largest = xs[0]
    for i, x in enumerate(xs[1:], 1):
        index = pick(x > largest, i, index)
        largest = pick(x > largest, x, largest)
    return index
