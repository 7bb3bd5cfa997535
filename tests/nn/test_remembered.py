"""The programs that fit and predict remember."""

import copy
import gc
import weakref

import numpy as np
import pytest
from support import close

import autograd as ag
import nn
from autograd.compiler import compilation

rng = np.random.default_rng(0)
X, y = rng.normal(size=(40, 3)), rng.normal(size=40)


@pytest.fixture
def traces(monkeypatch):
    made, trace = [], compilation.traced_graph
    monkeypatch.setattr(
        compilation, "traced_graph", lambda *x, **named: made.append(1) or trace(*x, **named)
    )
    return made


def fits(engine, calls):
    """The losses and the weights after a fit for each of the calls' options."""
    model = nn.MLP(3, [4, 1], "tanh", seed=0)
    losses = []
    for options in calls(model):
        options = {"X": X, "y": y, "epochs": 2, "seed": 0, "engine": engine, **options}
        losses += nn.fit(model, **options).loss
    return [*losses, *(p.data for p in model.parameters())]


def test_later_fits_of_a_model_are_not_traced(traces):
    def calls(model):
        yield {}
        yield {"X": X[:9] + 1, "y": y[:9], "batch_size": 4, "l2": 0.1}
        model.parameters()[0].data = 3.0
        yield {"optimizer": nn.SGD(model.parameters(), lr=0.01), "validation": (X, y)}

    assert fits("compiled", calls) == close(fits("eager", calls)) and len(traces) == 1


def test_a_fit_is_traced_again_after_any_change(traces):
    def calls(model):
        scale = [1.0]

        def loss(output, target):
            return scale[0] * (output - target) ** 2

        yield {}
        yield {"loss": loss}
        scale[0] = 3.0
        yield {"loss": loss}
        yield {"sample_weight": abs(y)}
        yield {"batch_size": 1}
        yield {"optimizer": nn.SGD(model.parameters()[:5], lr=0.1)}
        model.layers[0].neurons[0].activation = "relu"
        yield {}

    assert fits("compiled", calls) == close(fits("eager", calls)) and len(traces) == 7


@pytest.mark.parametrize("reads_the_model", [False, True])
def test_a_fit_keeps_neither_the_model_nor_the_data_alive(reads_the_model):
    def fitted():
        model, inputs = nn.MLP(3, [4, 1], seed=0), X.copy()

        def penalized(output, target):
            return nn.mse(output, target) + model.layers[0].neurons[0].b ** 2

        nn.fit(model, inputs, y, loss=penalized if reads_the_model else nn.mse, engine="compiled")
        return [weakref.ref(x) for x in (model, model.layers[0], inputs)]

    references = fitted()
    gc.collect()
    gc.collect()  # The first frees the model, and that lets go of its programs.
    assert [reference() for reference in references] == [None] * 3


@pytest.mark.parametrize(
    "activation, output", [("relu", "identity"), ("tanh", "softmax"), ("sigmoid", "sigmoid")]
)
def test_small_jobs_are_traced_once_they_add_up_and_keep_their_digits(activation, output, traces):
    model = nn.MLP(3, [20, 3], activation, output, seed=0)
    expected = copy.deepcopy(model).predict(X, "eager")
    for first in range(0, len(X), 4):
        assert (model.predict(X[first : first + 4]) == expected[first : first + 4]).all()
    assert len(traces) == 1


def test_a_model_that_cannot_be_traced_is_not_tried_on_every_call(traces):
    class Branching(nn.Module):
        def __init__(self):
            self.w = ag.Value(2.0)

        def __call__(self, x):
            return self.w * x[0] if x[0] > 0 else x[1]

    model = Branching()
    assert [model.predict([[1.0, 5]])[0] for _ in range(25)] == [2] * 25
    assert len(traces) == 2


def test_class_weights_in_a_plain_array_are_told_what_to_write():
    weights, labels = np.array([1.0, 3]), (y > 0) * 1

    def fitted(loss):
        return nn.fit(nn.MLP(3, [4, 2], seed=0), X, labels, loss=loss, epochs=60, seed=0)

    slow = fitted(lambda z, t: weights[t] * nn.cross_entropy(z, t))
    assert slow.engine == "eager" and "autograd.array(weights)[t]" in slow.reason
    quick = fitted(lambda z, t: ag.array(weights)[t] * nn.cross_entropy(z, t))
    assert quick.engine == "compiled" and quick.loss[:5] == close(slow.loss[:5])


def test_predict_sees_every_way_of_changing_the_weights(tmp_path):
    model, many = nn.MLP(3, [4, 1], "tanh", seed=0), np.tile(X, (20, 1))
    start = model.state_dict()
    nn.save(model, tmp_path / "model.json")

    def step():
        model(X[0]).backward()
        nn.SGD(model.parameters(), lr=0.1).step()

    for change in [
        step,
        lambda: model.load_state_dict(start),
        lambda: nn.fit(model, X, y, validation=(X, -y), patience=1, engine="compiled"),
        lambda: nn.load(tmp_path / "model.json", into=model),
    ]:
        before = model.predict(many)[:9]
        change()
        after = model.predict(many)[:9]
        assert after == close(model.predict(X[:9], "eager")) and (after != before).any()
