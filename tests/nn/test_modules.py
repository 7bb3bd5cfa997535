import math
import pickle
import random
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from support import PEOPLE, UNEQUAL, central_differences, close, hanako, roughly, weights_of

import autograd as ag
import nn
from autograd import Value
from nn import MLP, Layer, Neuron, Sequential, Standardize


@pytest.mark.parametrize(
    "x, numbers, loss, expected",
    [
        ((-2, -1), None, 0.226866287191, [
            0.0214695352658, 0.0107347676329, 0.0214695352658, 0.0107347676329, -0.0112692202430,
            -0.0112692202430, -0.0107347676329, -0.0107347676329, -0.237617559528,
        ]),
        ((-3.75, -6.5), None, 0.249982322187, [
            3.31441411995e-5, 5.74498447458e-5, 3.31441411995e-5, 5.74498447458e-5,
            -8.83875015827e-6, -8.83875015827e-6, -8.83843765320e-6, -8.83843765320e-6,
            -0.249991160625,
        ]),
        ((-3.75, -6.5), UNEQUAL, 0.124201900666, [
            0.0781256835247, 0.135417851443, -0.0348499049752, -0.060406501957, -0.121436087715,
            -0.0281644844628, -0.0208335156066, 0.00929330799339, -0.160860613217,
        ]),
    ],
)  # fmt: skip
def test_hanakos_gradients(x, numbers, loss, expected):
    result, weights = hanako(x, numbers)
    result.backward()
    assert result.data == close(loss)
    assert [weights[name].grad for name in UNEQUAL] == close(expected)


@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=4),
    st.sampled_from(["sigmoid", "tanh", "softplus", "identity", "relu", "leaky_relu"]),
    st.integers(0, 1000),
)
def test_random_networks_match_finite_differences(widths, activation, seed):
    model, rng = MLP(widths[0], widths[1:], activation), np.random.default_rng(seed)
    parameters, x, y = model.parameters(), rng.normal(size=widths[0]), rng.normal(size=widths[-1])
    point = rng.normal(size=len(parameters))

    def loss(numbers):
        for parameter, number in zip(parameters, numbers):
            parameter.data = number
        return nn.mse(model(x), y)

    loss(point).backward()
    assert [p.grad for p in parameters] == roughly(
        central_differences(lambda p: loss(p).data, point)
    )


def test_labels_and_the_order_of_parameters():
    assert list(MLP(2, [2, 1]).named_parameters()) == [
        "w1",
        "w2",
        "b1",
        "w3",
        "w4",
        "b2",
        "w5",
        "w6",
        "b3",
    ]
    stack = Sequential(Layer(1, 2), Layer(2, 1))
    assert list(stack.named_parameters()) == ["w1", "b1", "w2", "b2", "w3", "w4", "b3"]
    assert [y.label for y in stack[0]([1]) + stack([1])] == ["h1", "h2", "o1"]


def test_any_form_of_input_and_sizes():
    model = MLP(2, (1, 2), seed=0)
    expected = [y.data for y in MLP(2, [1, 2], seed=0)([-1, -2])]
    for x in (-1, -2), np.array([-1, -2]), (x for x in [-1, -2]), [Value(-1), -2]:
        assert [y.data for y in model(x)] == expected


def test_seeds_and_starting_weights():
    random.seed(0)
    first = weights_of(MLP(2, [2]))
    assert weights_of(MLP(2, [2])) != first
    random.seed(0)
    assert weights_of(MLP(2, [2])) == first
    for activation, gain in ("relu", 2), ("tanh", 1):
        spread = Layer(400, 20, activation, seed=0).state_dict()["weight"].std()
        assert spread == pytest.approx(math.sqrt(gain / 400), rel=0.05)


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: Neuron(2)([1, 2, 3]), "expected 2 inputs, got 3"),
        (lambda: Neuron(2, weights=[1]), "2 inputs was given 1"),
        (lambda: Neuron(2, "softmax"), "unknown activation"),
        (lambda: MLP(2, [1], "rellu"), "rellu"),
        (lambda: MLP(2, []), "empty"),
        (lambda: MLP(2, [0, 1]), "at least 1"),
        (lambda: MLP(2, [1], output="softmax"), "sigmoid"),
        (lambda: MLP(10**5, [10**5]), "PyTorch"),
        (lambda: Layer(5000, 1000), "5,001,000 parameters"),
        (lambda: nn.mse([Value(1), Value(2)], 1), "2 output.* 1 target"),
        (lambda: nn.mse([], []), "0 output"),
        (lambda: nn.cross_entropy([Value(1), 2], 2), "from 0 to 1, got 2"),
        (lambda: nn.cross_entropy([Value(1), 2], -1), "got -1"),
        (lambda: nn.cross_entropy([Value(1), 2], 0.5), "got 0.5"),
        (lambda: nn.cross_entropy([Value(1), 2], [1, 1]), "add up to 1"),
        (lambda: nn.cross_entropy([Value(1), 2], [1, 0, 0]), "2 scores"),
        (lambda: nn.cross_entropy(Value(1), 0), "binary_cross_entropy"),
        (lambda: nn.binary_cross_entropy(Value(1.5), 1), "probability"),
        (lambda: nn.binary_cross_entropy(Value(0.5), -1), "from 0 to 1"),
        (lambda: nn.hinge(Value(1), 0), "-1 or 1"),
    ],
)
def test_bad_input_names_its_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


TAIL = 4.248354255291589e-18  # σ(−40)


@pytest.mark.parametrize(
    "loss, z, value, slope",
    [
        (lambda z: nn.mse([z, 1, 1, 1], [1, 0, 0, 1]), 1, 0.5, 0),
        (lambda z: nn.hinge(z, -1), 0.5, 1.5, 1),
        (lambda z: nn.hinge([z, z], [1, -1]), 2, 1.5, 0.5),
        (lambda z: nn.binary_cross_entropy(z.sigmoid(), 0), 40, 40, 1),
        (lambda z: nn.binary_cross_entropy(z.sigmoid(), 0), 0, math.log(2), 0.5),
        (lambda z: nn.binary_cross_entropy(z.sigmoid(), True), 40, TAIL, -TAIL),
        (lambda z: nn.binary_cross_entropy(ag.softmax([z, 0])[0], 0), 40, 40, 1),
        (lambda z: nn.binary_cross_entropy(z, 1), 0.25, math.log(4), -4),
        (lambda z: nn.binary_cross_entropy(z, 1), 1, 0, -1),
        (lambda z: nn.cross_entropy([z, 0], 0), 40, TAIL, -TAIL),
        (lambda z: nn.cross_entropy([z, -math.inf, 0], [0, 0, 1]), 0, math.log(2), 0.5),
        (lambda z: nn.cross_entropy(ag.softmax([z, 0]), 1), 1000, 1000, 1),
        (lambda z: nn.cross_entropy(ag.softmax([z, 0]), [0, 1]), 1000, 1000, 1),
    ],
)
def test_losses(loss, z, value, slope):
    assert ag.value_and_grad(loss)(z) == close((value, slope), 1e-14)


class Custom(nn.Module):
    def __init__(self):
        self.gain = Value(2)
        self.grid = [[Value(1), Value(2)], [Value(3), 4]]
        self.parts = {"a": Layer(1, 1, seed=0), "b": Layer(1, 1, seed=1)}
        self.array = np.array([[Value(5)], [Value(6)]])
        self.again, self.itself, self.result = self.gain, self, self.gain * 2
        self.data = np.zeros(3)


def test_a_users_module_finds_each_parameter_once():
    model = Custom()
    names = model.named_parameters()
    assert len(names) == len(model.parameters()) == 10
    assert names["gain"] is model.gain and names["grid.1.0"] is model.grid[1][0]
    assert names["parts.b.neurons.0.b"] is model.parts["b"].neurons[0].b
    state = model.state_dict()
    assert state["array"].tolist() == [[5], [6]] and "data" not in state
    model.load_state_dict({name: 2 * array for name, array in state.items()})
    assert weights_of(model) == [2 * w for w in weights_of(Custom())]


def test_state_dict_has_pytorchs_shapes_and_loads_all_or_nothing():
    model = MLP(3, [2, 1], seed=0)
    before, state = weights_of(model), MLP(3, [2, 1], seed=1).state_dict()
    assert {name: array.shape for name, array in state.items()} == {
        "layers.0.weight": (2, 3),
        "layers.0.bias": (2,),
        "layers.1.weight": (1, 2),
        "layers.1.bias": (1,),
    }
    for bad in [1, 2], [math.nan], ["1"]:
        with pytest.raises(ValueError, match="layers.1.bias"):
            model.load_state_dict(state | {"layers.1.bias": bad})
    assert weights_of(model) == before


def test_standardize():
    assert Standardize(PEOPLE, scale=False)([60, 165]) == [-3.75, -6.5]
    X = [[0.1, 1, 1e300], [0.1, 3, -1e300], [0.1, 2, 0]]
    root = math.sqrt(1.5)
    assert Standardize(X)([1.1, 3, 1e300]) == close([1, root, root])
    assert Standardize(X).parameters() == []


def test_a_pickled_model_keeps_its_optimizer():
    model = MLP(2, [2, 1], ag.tanh, seed=0)
    twin, optimizer = pickle.loads(pickle.dumps((model, nn.Adam(model.parameters()))))
    assert optimizer.params == twin.parameters() != model.parameters()
    assert twin([1, 2]).data == model([1, 2]).data


def test_a_weight_that_is_not_a_leaf_is_refused():
    model = Custom()
    model.scaled = [Value(1) * 0.1]
    with pytest.raises(ValueError, match=r"scaled\.0 is the result of an operation"):
        model.parameters()


def test_an_activation_in_a_sequential_applies_to_each_element():
    assert Sequential(ag.relu, Value.tanh, ag.total)([Value(-1), Value(2)]) == math.tanh(2)


@pytest.mark.parametrize("z", [-600, -40, -1, 0.5, 40, 600])
@pytest.mark.parametrize(
    "probabilities, loss",
    [
        (lambda z: [z.sigmoid()], lambda o: nn.binary_cross_entropy(o, 1)),
        (lambda z: ag.softmax([z, 0]), lambda o: nn.binary_cross_entropy(o[0], 1)),
        (lambda z: ag.softmax([z, 0]), lambda o: nn.cross_entropy(o, 0)),
        (lambda z: ag.softmax([z, 0]), lambda o: nn.cross_entropy(o, [1, 0])),
    ],
)
def test_a_probability_gets_its_gradient_and_the_tails_keep_their_digits(probabilities, loss, z):
    o, rest = float(1 / (1 + mp.exp(-z))), float(1 / (1 + mp.exp(z)))
    score = Value(z)
    outputs = probabilities(score)
    loss(outputs).backward()
    assert (outputs[0].grad, score.grad) == close((-1 / o, -rest), 1e-14)
    assert ag.gradients(loss(outputs), outputs[:1], create_graph=True)[0].data == close(-1 / o)

    def f(z):
        return loss(probabilities(z))

    assert ag.hessian(f)(z) == close(o * rest, 1e-13)
    assert ag.jit(f).value_and_grad(z)[1] == close(-rest, 1e-13)


def test_binary_cross_entropy_over_a_softmax_is_linear_in_the_classes():
    scores = np.random.default_rng(0).normal(size=300) + 12 * (np.arange(300) == 7)
    targets, p = np.arange(300) == 3, scipy.special.softmax(scores)
    loss = nn.binary_cross_entropy(ag.softmax(map(Value, scores)), targets)
    assert loss.data == close(-np.log(np.where(targets, p, 1 - p)).mean())
    assert sum(len(node.inputs) for node in ag.topological_order(loss)) < 300 * 60


def test_a_cross_entropy_is_recorded_as_a_textbook_draws_it():
    def made(y):
        return [node.op for node in ag.topological_order(y) if node.op]

    scores = [Value(1), Value(2), Value(3)]
    outputs = ag.softmax(scores)
    for prediction, target in (scores, 0), (outputs, 0), (outputs, [1, 0, 0]):
        assert made(nn.cross_entropy(prediction, target)) == ["softmax", "log", "neg"]
    assert made(nn.binary_cross_entropy(scores[0].sigmoid(), 0)) == ["sigmoid", "sub", "log", "neg"]
    p = scipy.special.softmax([1, 2, 3])
    assert outputs[0].inputs == tuple(scores)
    assert outputs[0].local_grads == close(p[0] * ([1, 0, 0] - p))


@pytest.mark.parametrize("classes", [3, 100, 101, 3000])
@pytest.mark.parametrize("margin", [0, 50, 900])
def test_softmax_keeps_its_tails_at_any_size_and_a_large_one_is_linear(classes, margin):
    scores = ag.array([margin] + [0] * (classes - 1))
    outputs = ag.softmax(scores)
    with mp.workdps(500):
        rest = (classes - 1) / (mp.exp(margin) + classes - 1)
        expected = [float(-mp.log(1 - rest)), float(-rest), float(-mp.log(rest)), float(1 - rest)]
    right, wrong = nn.cross_entropy(outputs, 0), nn.binary_cross_entropy(outputs[0], 0)
    found = [x for y in (right, wrong) for x in (y.data, ag.gradients(y, [scores[0]])[0])]
    assert found == close(expected)
    edges = sum(len(node.inputs) for node in ag.topological_order(outputs.sum()))
    assert edges <= max(classes * 7, 101 * 100)


def test_probabilities_without_a_history_are_not_taken_for_scores():
    with pytest.raises(ValueError, match="np.log"):
        nn.cross_entropy(MLP(2, [3], output="softmax", seed=0).predict([[1, 2]])[0], 0)


def test_rounding_noise_is_not_a_spread():
    assert Standardize(np.diff(np.arange(200) * 0.1))([0.1001]) == close([1e-4], 1e-9)
    assert Standardize([1e-20, 3e-20])([3e-20]) == close([1])


@dataclass(frozen=True)
class Gain:
    value: Value


def hiding_places():
    class Hiding(nn.Module):
        __slots__ = ("slot",)
        shared = Value(1)

        def __init__(self):
            self.slot, self.gain, self.queue = Value(2), Gain(Value(3)), deque([Value(4)])
            self.space = SimpleNamespace(inner=Gain(Value(5)))
            self.optimizer = nn.SGD([Value(9)])

    return Hiding()


def test_values_are_found_in_any_container(tmp_path):
    model = hiding_places()
    assert sorted(weights_of(model)) == [1, 2, 3, 4, 5]
    for parameter in model.parameters():
        parameter.data *= 2
    nn.save(model, tmp_path / "model.json")
    assert weights_of(nn.load(tmp_path / "model.json", hiding_places())) == weights_of(model)
