"""Metrics: called like a loss, but only to be watched. They pass no gradient back."""

import math
from contextlib import suppress

from autograd import Value
from autograd.functions.signatures import Comparison, typed
from autograd.graphs.nodes import number_of
from autograd.op import pick
from autograd.transforms.nests import flatten
from nn.inputs.targets import Scalar, check_one_hot, of_class, require
from nn.losses import Loss, as_list


@typed(Comparison)
def accuracy(prediction: object, target: object) -> Scalar:
    """1 if one sample's class is predicted rightly, or else 0.

    Several outputs predict the class of the largest. One predicts class 1 if it is above 0.5.
    """
    (outputs, shape), (targets, _) = as_list(prediction), as_list(target)
    if len(shape) > 1 or (len(outputs) == 1 < len(targets)):
        raise ValueError("accuracy takes one sample: for several, take the mean over them")
    for output in outputs:
        require(output <= math.inf, "accuracy cannot tell the class of a prediction", output)
    if len(outputs) == 1:
        rule = "accuracy needs a target of 0 or 1 (for -1 or 1, use lambda p, t: p * t > 0)"
        require((targets[0] == 0) | (targets[0] == 1), rule, targets[0])
        outputs = [0.5, outputs[0]]
    if len(targets) == 1:
        right_class = of_class(list(range(len(outputs))), targets[0])
    else:
        check_one_hot(targets, len(outputs))
        right_class = _argmax(targets)
    return pick(_argmax(outputs) - right_class == 0, 1.0, 0.0)


def threshold_for(loss: Loss, labels: list[float]) -> float:
    """Where a single output is undecided: halfway between the labels, unless it is a logit."""
    with suppress(ValueError, TypeError, IndexError, AttributeError):  # It wants other outputs.
        low, high = (number_of(flatten(loss(Value(0), Value(x)))[0][0]) for x in labels)
        if low and math.isclose(low, high):
            return 0.0
    return sum(labels) / 2


def _argmax(xs: list[Scalar]) -> Scalar:
    """The place of the largest, and of the first if several are equal."""
    place, largest = 0, xs[0]
    for i, x in enumerate(xs[1:], 1):
        place, largest = pick(x > largest, i, place), pick(x > largest, x, largest)
    return place
