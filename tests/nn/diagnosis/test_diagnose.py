"""Each kind of finding names its broken models, its remedy works, and healthy models get none."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from support import PEOPLE, weights_of

import autograd as ag
import nn


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    outputs: int
    output: str
    loss: object


@cache
def task(name):
    rng = np.random.default_rng(0)
    if name == "moons":
        X, y = datasets.make_moons(120, noise=0.1, random_state=0)
        ends = 1, "sigmoid", nn.binary_cross_entropy
    elif name == "wave":
        X = rng.uniform(-3, 3, (120, 1))
        y, ends = np.sin(X[:, 0]) + rng.normal(0, 0.1, 120), (1, "identity", nn.mse)
    elif name == "saddle":
        X = rng.normal(size=(120, 3))
        y, ends = X[:, 0] * X[:, 1] + rng.normal(0, 0.1, 120), (1, "identity", nn.mse)
    else:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        ends = 3, "identity", nn.cross_entropy
    order = rng.permutation(len(X))[:120]
    return Task(((X - X.mean(0)) / X.std(0))[order], y[order], *ends)


TASKS = ["moons", "wave", "iris"]


def network(data, activation="tanh", hidden=(12,), seed=0, change=None):
    model = nn.MLP(data.X.shape[1], [*hidden, data.outputs], activation, data.output, seed)
    for name, parameter in model.named_parameters().items() if change else ():
        parameter.data = change(name, parameter.data)
    return model


def train(model, data, rate=0.01, epochs=200, kind=nn.Adam, **options):
    options |= {"optimizer": kind(model.parameters(), rate), "epochs": epochs, "batch_size": 30}
    return nn.fit(model, data.X, data.y, loss=data.loss, seed=0, engine="compiled", **options)


def kinds(model, data, history=None):
    found = nn.diagnose(model, data.X, data.y, loss=data.loss, history=history).findings
    assert all(re.search(r"\d", finding.text) for finding in found)
    return [finding.kind for finding in found]


def error(model, data):
    """The share of the variance that is left, or of the rows that are in the wrong class."""
    outputs = model.predict(data.X)
    if data.loss is nn.mse:
        return np.mean((outputs - data.y) ** 2) / data.y.var()
    return np.mean((outputs.argmax(1) if outputs.ndim > 1 else outputs > 0.5) != data.y)


def learns(model, data, **options):
    try:
        train(model, data, **options)
    except ag.NonFiniteError:
        return False
    return error(model, data) < 0.08


DEEP = (8,) * 8
# The model that is broken, that which the remedy asks for, and how both are trained
BROKEN = {
    "symmetric": ({"change": lambda name, w: 0.0}, {}, {"kind": nn.Momentum, "rate": 0.03}),
    "dead": (
        {"activation": "relu", "change": lambda name, w: -9.0 if name[0] == "b" else w},
        {"activation": "leaky_relu"},
        {},
    ),
    "saturated": (
        {"hidden": (12, 12), "change": lambda name, w: 60 * w},
        {"hidden": (12, 12)},
        {"kind": nn.SGD, "rate": 0.1},
    ),
    "vanishing": (
        {"activation": "sigmoid", "hidden": DEEP},
        {"hidden": DEEP},
        {"kind": nn.SGD, "rate": 0.05},
    ),
    "exploding": (
        {"activation": "relu", "hidden": DEEP, "change": lambda name, w: 4 * w},
        {"activation": "relu", "hidden": DEEP},
        {"kind": nn.SGD, "rate": 0.03},
    ),
}


@pytest.mark.rescued
@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("kind", BROKEN)
def test_broken_networks(kind, name):
    (broken, mended, options), data = BROKEN[kind], task(name)
    for seed in range(2):
        assert kind in kinds(model := network(data, seed=seed, **broken), data)
        assert not learns(model, data, **options)
        assert learns(model := network(data, seed=seed, **mended), data, **options)
        assert kinds(model, data) == []


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("scale, shift", [(300, 2000), (1e-4, 0)])
def test_unscaled_inputs(name, scale, shift):
    data = task(name)._replace(X=task(name).X * scale + shift)
    assert not learns(model := network(data), data)
    assert kinds(model, data)[0] == "unscaled"
    assert learns(model := nn.Sequential(nn.Standardize(data.X), network(data)), data)


@pytest.mark.parametrize("name", ["wave", "saddle"])
@pytest.mark.parametrize("output", ["sigmoid", "relu", "tanh"])
def test_unreachable_targets(name, output):
    data = task(name)._replace(y=3 * task(name).y)
    assert not learns(model := network(data._replace(output=output)), data)
    assert kinds(model, data)[0] == "unreachable"
    assert learns(network(data), data)


@pytest.mark.parametrize("name", ["wave", "saddle"])
def test_unscaled_targets(name):
    data = task(name)._replace(y=80 * task(name).y + 150)
    assert not learns(model := network(data), data)
    assert kinds(model, data)[0] == "unscaled"
    assert learns(network(data), data._replace(y=(data.y - data.y.mean()) / data.y.std()))


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_sigmoids_as_scores(name):
    data = task(name)
    history = train(model := network(data._replace(output="sigmoid")), data)
    (finding,) = nn.diagnose(model, data.X, data.y, loss=data.loss, history=history).findings
    assert finding.kind == "unreachable" and f"above {np.e / (np.e + 2):.0%}" in finding.text
    assert train(network(data), data).loss[-1] < history.loss[-1] / 5


def test_neurons_behind_a_dead_layer_are_not_symmetric():
    data = task("wine")
    assert kinds(network(data, "relu", (2, 2, 2), seed=5), data) == ["dead"]


def test_first_steps_that_overshoot():
    history = train(model := network(data := task("saddle"), "relu", (8,)), data, 10, epochs=40)
    assert kinds(model, data, history)[-1] == "rate"


def test_a_loss_that_rescales_the_output_can_reach_its_targets():
    data = task("wave")._replace(output="tanh", y=5 * task("wave").y)
    assert kinds(network(data), data._replace(loss=lambda p, t: nn.mse(10 * p, t))) == []


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("rate, advice, better", [(8, "a tenth", 0.03), (1e-5, "Raise", 0.01)])
def test_a_wrong_rate(name, rate, advice, better):
    data = task(name)
    history = train(model := network(data, hidden=(12, 12)), data, rate, epochs=40)
    assert error(model, data) > 0.15
    found = nn.diagnose(model, data.X, data.y, loss=data.loss, history=history).findings
    assert found[-1].kind == "rate" and advice in found[-1].text
    assert learns(network(data, hidden=(12, 12)), data, rate=better)


@pytest.mark.parametrize("name", TASKS)
def test_overfitting(name):
    whole, rng = task(name), np.random.default_rng(1)
    y = np.where(rng.random(120) < 0.25, rng.permutation(whole.y), whole.y)
    data, held = whole._replace(X=whole.X[:30], y=y[:30]), (whole.X[30:], y[30:])
    options = {"epochs": 3000, "validation": held}
    history = train(model := network(data, hidden=(24, 24)), data, **options)
    assert kinds(model, data, history) == ["overfitting"]
    cured = train(model := network(data, hidden=(24, 24)), data, patience=50, **options)
    assert kinds(model, data, cured) == []
    assert cured.validation_loss[cured.best_epoch] < 0.7 * history.validation_loss[-1]


def test_120_healthy_runs_get_at_most_two_findings():
    found = []
    for name in [*TASKS, "saddle", "wine"]:
        whole = task(name)
        data, held = whole._replace(X=whole.X[:90], y=whole.y[:90]), (whole.X[90:], whole.y[90:])
        for activation, hidden in ("relu", (12, 12)), ("tanh", (12,)), ("sigmoid", (12,)):
            for seed in range(8):
                model = network(data, activation, hidden, seed)
                before = kinds(model, data) if seed < 2 else []
                history = train(model, data, 0.02, 30 * (seed + 1), validation=held)
                found += [(name, activation, seed, x) for x in before + kinds(model, data, history)]
    assert len(found) <= 2, found


class Arrays(nn.Module):
    def __init__(self):
        self.W, self.b = ag.array(np.eye(4, 2)), ag.array(np.full(4, -1000.0))
        self.v = ag.array([1.0, 2, 3, 4])

    def __call__(self, x):
        return self.v @ ag.relu(self.W @ ag.array(x) + self.b)


def test_a_model_of_arrays_and_a_table_in_japanese():
    model, table = Arrays(), pd.DataFrame(PEOPLE, columns=["kg", "cm"])
    before = weights_of(model)
    unscaled, dead = nn.diagnose(model, table, [1, 0, 0, 1], language="ja").findings
    assert "入力 cm は平均 172、標準偏差 8.26" in unscaled.text
    assert (dead.kind, "4 個のうち 4 個" in str(dead)) == ("dead", True)
    assert weights_of(model) == before and not any(p.grad for p in model.parameters())


def test_it_says_what_it_did_not_examine():
    line = type("Line", (nn.Module,), {"w": ag.Value(2), "__call__": lambda self, x: self.w * x[0]})
    said = str(nn.diagnose(line(), [1], [5]))
    assert "mse is 9." in said and "no layers were examined" in said and "history=" in said
    with pytest.raises(TypeError, match="what fit returned"):
        nn.diagnose(line(), [1], [5], history=[1.0, 0.5])


def test_overfitting_names_the_best_epoch_counting_from_1():
    data = task("wave")
    history = nn.History([9.0, 8, 7, 6, 5, 4, 3, 2], [9.0, 7, 5, 6, 7, 8, 9, 10])
    found = nn.diagnose(network(data), data.X, data.y, history=history).findings
    (text,) = [finding.text for finding in found if finding.kind == "overfitting"]
    assert "rose from 5 in epoch 3 to 10, while the training loss fell from 7 to 2" in text


@pytest.mark.parametrize("outgoing, is_symmetric", [([1, 1], True), ([1, 2], False)])
def test_equal_neurons_are_symmetric_only_if_their_gradients_are_equal(outgoing, is_symmetric):
    hidden, output = nn.Layer(1, 2, "tanh"), nn.Layer(2, 1, "identity")
    hidden.load_state_dict({"weight": [[0.5], [0.5]], "bias": [0, 0]})
    output.load_state_dict({"weight": [outgoing], "bias": [0]})
    model = nn.MLP.from_layers([hidden, output])
    assert ("symmetric" in kinds(model, task("wave"))) == is_symmetric
