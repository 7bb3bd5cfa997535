"""What users add to this library's classes, or keep beside their code."""

import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close

import autograd as ag
import nn
from autograd import TraceError, Value, jit

inf, nan = math.inf, math.nan
X = np.linspace(-1, 1, 400)
T = pd.DataFrame({"x": [3.0, 1, 2], "y": [6.5, 1.5, 4]}, index=[2, 0, 1])


def test_pure_code_compiles_whatever_else_it_holds():
    config = {"out": Path("runs"), "leaky": True}
    table = T.assign(band=pd.cut(T.x, 2), month=pd.period_range("2020", periods=3, freq="M"))

    def f(x, flag=True):
        slope = 0.5 if flag is True and config["leaky"] is True else 0
        return ag.where(x > 0, x, slope * x) * table.x.sum()

    fast = jit(f)
    assert (fast(1), fast(-1)) == (6, -3)
    with pytest.raises(TraceError, match="file system"):
        jit(lambda x: x * config["out"].exists())(1)


def test_a_method_added_to_value_is_the_users_code(monkeypatch):
    monkeypatch.setattr(Value, "show", lambda v: print(v), raising=False)
    monkeypatch.setattr(Value, "act", lambda v: v + random.gauss(0, 1), raising=False)
    model, fast = nn.MLP(1, [2, 1], lambda z: z.act(), seed=0), jit(lambda x: x.act())
    assert "random.gauss" in nn.fit(model, X, X, epochs=1).reason
    for factor in 2, 3:
        Value.act = lambda v, factor=factor: factor * v
        assert fast(1) == factor
        assert model.predict(X) == close(model.predict(X, "eager"))


def test_a_method_that_is_replaced_makes_a_prediction_stale(monkeypatch):
    model, call = nn.MLP(1, [1], seed=0), nn.Layer.__call__
    before = model.predict(X)
    monkeypatch.setattr(nn.Layer, "__call__", lambda self, x: [2 * h for h in call(self, x)])
    assert model.predict(X) == close(2 * before)
