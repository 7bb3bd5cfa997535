"""A loss or a metric tells scores from probabilities, or refuses."""

import math

import numpy as np
import pytest
from scipy import special
from support import close

import autograd as ag
import nn
from autograd import Value, array

inf, nan = math.inf, math.nan


@pytest.mark.parametrize(
    "probabilities",
    [
        lambda z: [ag.softmax(z)[0], z[1]],
        lambda z: (ag.softmax(z) + ag.softmax(-z)) / 2,
        lambda z: ag.softmax(z) * 1.0,
        lambda z: ag.softmax(30 * z) * 1.0,
        lambda z: np.clip(ag.softmax(z), 1e-7, 1) + 1e-9,
        lambda z: np.clip(ag.softmax(10 * z)[:2], 1e-3, 1) + 1e-3,
        lambda z: (a := ag.sigmoid(z[0])) * ag.softmax(z) + (1 - a) * ag.softmax(-z),
        lambda z: np.exp(z) / np.exp(z).sum(),
        lambda z: [p := ag.sigmoid(z[0]), 1 - p],
    ],
)
def test_softmax_is_never_applied_twice(probabilities, transform):
    with pytest.raises(ValueError, match="np.log"):
        transform(lambda z: nn.cross_entropy(probabilities(z), 0))([1, 2, 0.5])


def test_scores_may_add_up_to_1_and_a_softmax_may_come_in_any_order(transform):
    for scores in [0.3, 0.7], [0, 1]:
        expected = -special.log_softmax(scores)[0]
        assert transform(lambda z: nn.cross_entropy(z, 0))(scores)[0] == close(expected)
    assert transform(lambda z: nn.cross_entropy([z, 1 - z], 0))(0.5) == close((math.log(2), -1))
    value, gradient = transform(lambda z: nn.cross_entropy(ag.softmax(z)[::-1], 0))([1, 2, 0.5])
    p = special.softmax([1, 2, 0.5])
    assert (value, gradient) == (close(-math.log(p[2])), close(p - [0, 0, 1]))


@pytest.mark.parametrize("count", [3, 120])
@pytest.mark.parametrize(
    "part", [lambda p, q: p[1:], lambda p, q: [p[1], *p[1:]], lambda p, q: [q[0], *p[1:]]]
)
def test_part_of_a_softmax_is_refused_since_floats_would_be_taken_for_scores(part, count):
    z = array(np.linspace(0, 1, count))
    with pytest.raises(ValueError, match="all the outputs of one softmax"):
        nn.cross_entropy(part(ag.softmax(z), ag.softmax(2 * z)), 1)
    expected = -special.log_softmax(z.numbers)[1]
    assert nn.cross_entropy(ag.softmax(z), 1).data == close(expected)


@pytest.mark.parametrize("prediction", [[nan] * 3, [0, nan, 1], nan, [Value(nan), 1]])
def test_accuracy_refuses_a_nan(prediction):
    with pytest.raises(ValueError, match="cannot tell the class"):
        nn.accuracy(prediction, 0)


def test_accuracy_refuses_an_empty_prediction():
    with pytest.raises(ValueError, match="one sample"):
        nn.accuracy([], 0)
