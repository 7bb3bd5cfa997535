"""Compiled results are held against real calls, in case the proof of purity is wrong."""

import math
import random

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import TraceError, jit
from autograd.compiler.purity.reach import Reach

inf, nan = math.inf, math.nan
X = np.linspace(-1, 1, 400)


@pytest.fixture
def no_purity_analysis(monkeypatch):
    monkeypatch.setattr(Reach, "require_pure", lambda self: None)
    random.seed(0)


def noisy(z):
    return z * (random.random() > 0.5) + random.gauss(0, 1e-3)


@pytest.mark.usefixtures("no_purity_analysis")
def test_the_net_catches_a_frozen_random_draw():
    model = nn.MLP(1, [3, 1], noisy, seed=0)
    for run in (
        lambda: jit(noisy)(1.0),
        lambda: jit(ag.vmap(noisy))(X),
        lambda: jit(lambda x: model(x) ** 2).backward(X),
        lambda: model.predict(X, "compiled"),
        lambda: nn.fit(model, X, X, engine="compiled"),
        lambda: nn.playground(model, X, X),
    ):
        with pytest.raises(TraceError, match="where a real call gives"):
            run()
    assert len(set(model.predict(np.zeros(400)))) == 400
    history = nn.fit(model, X, X, epochs=40)
    assert history.engine == "eager" and "where a real call gives" in history.reason


def test_the_net_catches_a_branch_that_the_first_point_does_not_take():
    def helper(is_positive, x):
        return ag.where(is_positive, x, 0) + (is_positive is True)

    with pytest.raises(TraceError, match="on Values but .* on floats"):
        jit(lambda x: helper(x > 0, x))(-1.0)


def test_the_net_lets_a_model_fit_exactly():
    for seed in range(12):
        model = nn.MLP(1, [8, 1], "tanh", seed=seed)
        optimizer = nn.SGD(model.parameters(), 0.1)
        history = nn.fit(model, [0, 1], [1, 0], optimizer=optimizer, epochs=8000, engine="compiled")
        assert history.loss[-1] < 1e-25


def test_the_net_catches_a_model_that_is_not_the_one_that_was_trained(monkeypatch):
    monkeypatch.setattr("nn.training.compiled.write_data", lambda values, numbers: None)
    with pytest.raises(TraceError, match="where a real call gives"):
        nn.fit(nn.MLP(1, [3, 1], seed=0), X, X, engine="compiled", epochs=2)


def test_the_net_lets_rounding_through():
    def chaos(x):
        for _ in range(200):
            x = 3.9 * x - 3.9 * x * x
        return x

    assert 0 < jit(chaos)(0.3) < 1
    assert jit(lambda x: (x * 0.1 - 0.1 * x) + ag.sin(x) ** 2 + ag.cos(x) ** 2 - 1)(0.7) < 1e-15
