"""Independent steps of one kind run as blocks, and give what they give one by one."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import close, plan_of, weights_of

import autograd as ag
import nn
from autograd import NonFiniteError, Value, jit
from autograd.compiler.planning.plan import Matrices
from nn import prediction, remembered

M = np.random.default_rng(0).normal(size=(40, 40)) / 6
# Each makes 40 numbers of two such lists: in order, shuffled, repeated or mixed with constants.
WAYS = [
    lambda a, b: np.tanh(a) * np.cos(b),
    lambda a, b: a + b[::-1],
    lambda a, b: np.roll(a, 3) - np.sin(b[7]),
    lambda a, b: np.sin(a[np.arange(40) * 7 % 23] * b[np.arange(40) // 4]),
    lambda a, b: np.concatenate([a[:19], np.ones(4), np.exp(np.tanh(b[:17]))]) / (1 + a * a),
    lambda a, b: np.where(a > b.mean() + 0.0123, a, M[0]),
    lambda a, b: np.tanh(M @ a) + b,
    lambda a, b: (a.reshape(8, 5) @ M[:5, :5]).ravel(),
    lambda a, b: np.tanh(a.reshape(8, 5) @ b[:25].reshape(5, 5)).ravel(),
    lambda a, b: ag.softmax(a.reshape(4, 10)).ravel() + sum(b) / 40,
    lambda a, b: np.cumsum(a) / 20,
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WAYS), min_size=1, max_size=6), st.sampled_from([1, 3, 20]))
def test_random_programs(ways, rows):
    weights, xs = ag.array(M[1]), np.random.default_rng(0).normal(size=(rows, 40))

    def f(x):
        a, b = ag.array(x), weights
        for way in ways:
            a, b = way(a, b) + 0.1 * weights, a
        return a @ b

    expected = [np.hstack(ag.value_and_grad(f, detach=True)(x)) for x in xs]
    found = jit(ag.vmap(ag.value_and_grad(f)), detach=True)(xs)
    np.testing.assert_allclose(np.column_stack(found), expected, 1e-9, 1e-11)
    jit(f).backward(xs)
    by_weights = ag.gradients(ag.mean(map(f, xs)), weights)
    np.testing.assert_allclose(weights.grads, by_weights, 1e-9, 1e-11)


@pytest.mark.parametrize("add_up", [sum, np.sum])
def test_one_point_takes_few_instructions_for_many_rows(add_up):
    t = np.linspace(0, 1, 4096)
    fast = jit(lambda p: add_up((p[0] * np.exp(-p[1] * t) - t) ** 2))
    assert fast([2, 3]) == close(np.sum((2 * np.exp(-3 * t) - t) ** 2))
    assert len(plan_of(fast).forward) < 20


@pytest.mark.parametrize("points", [M[:1], M])
def test_positions_share_one_product(points):
    fast = jit(ag.vmap(lambda x: np.tanh(x.reshape(8, 5) @ M[:5, :3]).sum()))
    fast(points)
    plan = plan_of(fast)
    rows = [(list(plan.kinds)[plan.table[plan.table[i]]], plan.table[i]) for i in plan.forward]
    products = [(x.m, x.k, plan.table[row + 1]) for x, row in rows if isinstance(x, Matrices)]
    assert products == [(3, 5, 8)]


@pytest.mark.parametrize("n_in, n_out", [(1, 1), (3, 8), (17, 11), (200, 90)])
def test_products_of_every_size(n_in, n_out):
    X = np.random.default_rng(0).normal(size=(19, n_in))
    models = [nn.MLP(n_in, [n_out, n_in + 1, 1], "tanh", seed=0) for _ in range(2)]
    for model, engine in zip(models, ["eager", "compiled"]):
        optimizer = nn.SGD(model.parameters(), 0.1)
        nn.fit(
            model, X, X[:, 0], optimizer=optimizer, epochs=1, batch_size=12, seed=0, engine=engine
        )
    assert weights_of(models[1]) == pytest.approx(weights_of(models[0]), abs=1e-12)


def test_the_best_weights_come_back_to_their_own_places():
    class Transposed(nn.Module):
        def __init__(self):
            self.b, self.W = ag.array(np.zeros(3)), ag.array(M[:4, :3])

        def __call__(self, x):
            return x @ self.W + self.b

    X, models = M[:, :4], (Transposed(), Transposed())
    for model, engine in zip(models, ["eager", "compiled"]):
        options = {"validation": (X, -X[:, :3]), "patience": 3, "seed": 0, "engine": engine}
        nn.fit(model, X, X[:, :3], **options)
    assert weights_of(models[1]) == close(weights_of(models[0]))


# ---- A loop of one's own


def test_backward_adds_the_mean_gradient_to_values_from_outside():
    w, b = Value(2), Value(1)
    b.grad, scale = 10.0, b * 3
    line = jit(lambda x, k=1: k * (w * x + b) ** 2)
    assert line.backward([1, 2]) == 17 and (w.grad, b.grad) == (13, 18)
    w.data, w.grad = 0, 0.0
    assert line.backward([1], k=2) == 2 and w.grad == 4
    assert jit(lambda x: scale * x[0]).backward([[1], [3]]) == 6 and b.grad == 22 + 6


@pytest.mark.rescued
def test_backward_refuses_as_eager_code_does():
    w = Value(2)
    with pytest.raises(NonFiniteError, match=r"log\(-2\)"):
        jit(lambda x: ag.log(w * x)).backward([1, -1])
    assert w.grad == 0
    assert jit(lambda x: ag.where(x > 0, (w * x).sqrt(), w)).backward([0]) == 2 and w.grad == 1
    for f, rows in (ag.sin, [1]), (lambda x: [w, w], [1]), (lambda x: w, []), (lambda x: w, 1):
        with pytest.raises(ValueError):
            jit(f).backward(rows)


# ---- predict keeps its program


@pytest.mark.parametrize("engine", ["auto", "compiled"])
def test_predict_traces_again_only_after_a_change(engine, monkeypatch):
    model, traces, trace = nn.MLP(40, [30, 1], seed=0), [], prediction.compiled
    monkeypatch.setattr(
        prediction, "compiled", lambda *given, **k: traces.append(1) or trace(*given, **k)
    )
    first = model.layers[0].neurons[0]
    changes = [
        (lambda: None, 1),
        (lambda: setattr(first.b, "data", 5), 1),
        (lambda: nn.fit(model, M, M[0], epochs=1, engine="eager"), 1),
        (lambda: setattr(first, "activation", "tanh"), 2),
        (lambda: first.w.__setitem__(0, Value(9)), 3),
        (lambda: model.layers.append(nn.Layer(1, 1, "sigmoid", seed=0)), 4),
    ]
    for change, count in changes:
        change()
        assert model.predict(M, engine) == close(model.predict(M, "eager")) and len(traces) == count


def test_a_remembered_program_does_not_keep_its_model_alive():
    model = nn.MLP(40, [30, 1], seed=0)
    model.predict(M)
    layer = weakref.ref(model.layers[0])
    assert remembered.key_for(model, "predict", M.shape[1], False) in remembered.programs
    del model
    gc.collect()
    assert layer() is None
