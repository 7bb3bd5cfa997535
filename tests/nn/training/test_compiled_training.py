"""Compiled training gives what eager training gives."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import erf, run_python, weights_of

import autograd as ag
import nn
from autograd import TraceError, Value
from autograd.compiler.programs.program import Product
from autograd.op import TABLE, Variadic
from nn import prediction
from nn.training import compiled
from nn.training.fit import new_job

OPTIMIZERS = [nn.SGD, nn.Momentum, nn.Adagrad, nn.RMSProp, nn.Adadelta, nn.Adam]
# The loss, the number of outputs and their activation, and targets made from class indices
TASKS = {
    "mse": (nn.mse, 2, "identity", lambda c: np.column_stack([c, -c])),
    "hinge": (nn.hinge, 1, "tanh", lambda c: 2 * (c % 2) - 1),
    "binary": (nn.binary_cross_entropy, 1, "sigmoid", lambda c: c / 2),
    "index": (nn.cross_entropy, 3, "identity", lambda c: c),
    "one-hot": (nn.cross_entropy, 3, "softmax", lambda c: np.eye(3)[c]),
}


class HandWritten(nn.Module):
    """Plain operators, a matrix used twice and transposed, a filter, and a primitive."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.W = np.array([[Value(w) for w in row] for row in rng.normal(0, 0.5, (3, 3))])
        self.b, self.filter, self.gain = (
            [Value(0.1) for _ in range(3)],
            [Value(0.5), Value(-0.3)],
            Value(1),
        )

    def __call__(self, x):
        h = np.tanh(self.W @ x + self.b)
        h = [erf(z) + skip for z, skip in zip(self.W.T @ h, self.W @ h)]
        return [self.gain * ag.dot(self.filter, [h[i - 1], h[i]], x[i]) for i in range(3)]


def tied():
    layer = nn.Layer(3, 3, "tanh", seed=0)
    return nn.Sequential(layer, layer)


BODIES = [lambda: nn.Layer(3, 3, "leaky_relu", seed=0), HandWritten, tied]


def train(engine, build, optimizer, loss, X, y, **options):
    model = build()
    optimizer = optimizer(model.parameters(), lr=0.02)
    history = nn.fit(model, X, y, loss=loss, optimizer=optimizer, seed=0, engine=engine, **options)
    state = [number for p in optimizer.params for number in optimizer.state[p].values()]
    many = np.tile(X, (20, 1))  # Enough for "auto" to use NumPy
    predictions = [
        *model.predict(X, engine).flat,
        *model.predict(many, engine.replace("compiled", "auto")).flat,
    ]
    return [*history.loss, *history.validation_loss, *weights_of(model), *state, *predictions]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=6)
@given(body=st.sampled_from(BODIES), rows=st.integers(5, 20), batch_size=st.integers(1, 11))
def test_every_loss_and_optimizer(task, optimizer, body, rows, batch_size):
    loss, outputs, activation, targets = TASKS[task]
    rng = np.random.default_rng(rows)
    X, y = rng.normal(size=(rows, 3)), targets(rng.integers(3, size=rows))

    def build():
        return nn.Sequential(nn.Standardize(X), body(), nn.Layer(3, outputs, activation, seed=1))

    options = {"epochs": 2, "batch_size": batch_size, "l2": 0.01, "validation": (X[:3], y[:3])}
    expected = train("eager", build, optimizer, loss, X, y, **options)
    got = train("compiled", build, optimizer, loss, X, y, **options)
    assert got == pytest.approx(expected, rel=1e-8, abs=1e-11)


class SignDescent(nn.Optimizer):
    @staticmethod
    def rule(w, g, t, lr):
        return (w - lr * g / (abs(g) + 0.01) / t,)


X = np.random.default_rng(0).normal(size=(300, 2))
y = X[:, 0] > 0


@pytest.mark.parametrize("optimizer", [*OPTIMIZERS, SignDescent])
@pytest.mark.parametrize("batch_size", [1, 5, 290])
def test_a_tiny_model_with_one_lane_and_many(optimizer, batch_size):
    job = lambda: nn.MLP(2, [2, 2], "sigmoid", seed=0), optimizer, nn.cross_entropy, X, y
    expected, got = (train(e, *job, epochs=2, batch_size=batch_size) for e in ("eager", "compiled"))
    assert got == pytest.approx(expected, rel=1e-8, abs=1e-11)


@pytest.mark.rescued
def test_training_goes_on_after_a_step_that_only_eager_can_take():
    def build():  # For x below 0 the unused branch holds -inf, which BLAS multiplies by 0.
        inner = nn.Neuron(1, "identity", seed=0)
        model = nn.Sequential(lambda x: ag.where(x[0] > 0, inner(x[0].relu().log()), 0))
        model.inner = inner
        return model

    job = build, nn.Adam, nn.mse, X[:20, 0], y[:20]
    expected, got = (train(e, *job, epochs=2, batch_size=2) for e in ("eager", "compiled"))
    assert got == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    "activation",
    [
        lambda z: z if z > 0 else 0.1 * z,
        lambda z: z * z.data,
        lambda z: z * (random.random() < 0.9),
    ],
)
def test_what_cannot_be_compiled_is_refused_or_run_eagerly(activation):
    nn.fit(nn.MLP(2, [1]), X, y, epochs=1, engine="compiled")
    assert nn.fit(nn.MLP(2, [9, 1]), X, y, epochs=3).engine == "compiled"
    model = nn.MLP(2, [9, 1], activation)
    assert nn.fit(model, X, y, epochs=3).engine == "eager"
    for call in (
        lambda: nn.fit(model, X, y, engine="compiled"),
        lambda: model.predict(X, "compiled"),
    ):
        with pytest.raises(TraceError):
            call()


@pytest.mark.parametrize("op", [*TABLE.values(), erf])
def test_predictions_in_numpy_equal_eager_ones(op, monkeypatch):
    grid = np.array(list(itertools.product([-40, -1.5, 0, 0.5, 1, 40], repeat=3)) * 5)
    arity = 3 if isinstance(op, Variadic) else len(op.derivatives)
    expected = np.array([op(*row[:arity]) for row in grid.tolist()])
    grid, expected = grid[~np.isnan(expected)], expected[~np.isnan(expected)]
    calls, eagerly = [], prediction.checked_number
    monkeypatch.setattr(prediction, "checked_number", lambda y: calls.append(1) or eagerly(y))
    model = nn.Sequential(lambda x: op(*x[:arity]))
    assert model.predict(np.tile(grid, (5, 1))) == pytest.approx(
        np.tile(expected, 5), rel=1e-14, abs=0
    )
    assert len(calls) == 1


def test_an_optimizers_own_step_is_not_skipped():
    class Stubborn(nn.SGD):
        def step(self):
            self.steps += 1

    model = nn.MLP(2, [9, 1], seed=0)
    nn.fit(model, X, y, optimizer=Stubborn(model.parameters()), epochs=3)
    assert weights_of(model) == weights_of(nn.MLP(2, [9, 1], seed=0))


def test_a_layer_written_with_plain_operators_becomes_a_matrix_product():
    model = HandWritten()
    weights, data = model.parameters(), (np.eye(3), np.eye(3))
    job = new_job(model, *data, nn.mse, nn.SGD(weights), 3)
    engine = compiled.CompiledEngine(job, None, 0, -1.0, job.reach(), False)
    steps = engine.descent.plan.program.steps
    shapes = [(len(x.results), len(x.operands)) for x in steps if isinstance(x, Product)]
    assert shapes[0] == (3, 4)


def test_small_jobs_never_load_llvm():
    script = """
import sys, autograd, nn
heavy = {"llvmlite", "matplotlib", "pygraphviz", "scipy"}
assert not heavy & sys.modules.keys()
model = nn.MLP(2, [2, 1])
nn.fit(model, [[0, 1]] * 4, [0] * 4, epochs=300, batch_size=1)
model.predict([[0, 1]] * 100)
print(heavy & sys.modules.keys())
"""
    assert run_python(script).stdout == "set()\n"


class Function(nn.Module):
    def __init__(self, f):
        self.f, self.w = f, [Value(0.1), Value(-0.2)]

    def __call__(self, x):
        return self.f(self, x)


@pytest.mark.parametrize(
    "f",
    [
        lambda m, x: ag.dot(m.w, x, 1.0),
        lambda m, x: ag.dot(m.w, x, x[0]),
        lambda m, x: ag.grad(lambda t: ag.tanh(m.w[0] * t + m.w[1] * x[1]))(x[0]),
        lambda m, x: m.w[0] * (x[0] == x[1]) + m.w[1] * (x[0] != 0),
    ],
)
def test_unusual_models_compile(f):
    job = lambda: Function(f), nn.SGD, nn.mse, X[:20].round(), y[:20]
    assert train("compiled", *job, epochs=2) == pytest.approx(train("eager", *job, epochs=2))


@pytest.mark.parametrize(
    "f",
    [
        lambda m, x: m.w[x[0]] * x[1],
        lambda m, x: np.array(m.w)[x[0]],
        lambda m, x: {1: m.w[0]}.get(x[0], m.w[1]),
        lambda m, x: m.w[0] * (x[0] % 2) + m.w[1] * (x[1] in {0, 2}),
    ],
)
def test_inputs_serve_as_plain_numbers_and_are_not_frozen(f):
    tokens, model = (X > 0).astype(int).tolist(), Function(f)
    assert model.predict(tokens * 9).tolist() == [model(x).data for x in tokens * 9]
    assert nn.fit(model, tokens, y, epochs=5).engine == "eager"
    with pytest.raises(TraceError, match="nn.Embedding"):
        nn.fit(model, tokens, y, engine="compiled")


def test_a_schedule_may_read_and_change_things():
    def run(engine):
        model, strength = nn.MLP(2, [3, 1], seed=0), [1.0]
        optimizer = nn.Momentum(model.parameters(), lr=0.01)

        def schedule(epoch):
            optimizer.momentum, strength[0] = epoch / 10, 1 + epoch // 2
            return optimizer.lr * 0.9 + abs(model.parameters()[0].data) / 1000

        options = {"optimizer": optimizer, "schedule": schedule, "epochs": 5, "engine": engine}
        return nn.fit(model, X, y, loss=lambda p, t: strength[0] * nn.mse(p, t), seed=0, **options)

    assert run("compiled").loss == pytest.approx(run("eager").loss, rel=1e-10)


@pytest.mark.parametrize(
    "schedule",
    [nn.step_decay(0.1, 2), nn.cosine_decay(0.1, 9), lambda epoch: max(np.exp(-epoch), 0.1)],
)
def test_plain_schedules_run_ahead_of_the_kernel(schedule, monkeypatch):
    monkeypatch.setattr(compiled.CompiledEngine, "paused", None)
    model = Function(lambda m, x: np.tanh(ag.dot(m.w, x)))
    assert len(nn.fit(model, X, y, schedule=schedule, epochs=9, engine="compiled").loss) == 9


@pytest.mark.parametrize("engine", ["eager", "compiled"])
def test_equal_inputs_are_not_merged(engine):
    model = nn.Sequential(lambda x: ag.gradients(2 * x[0] + 3 * x[1], x, create_graph=True))
    assert model.predict([[1, 1]], engine).tolist() == [[2, 3]]


def test_a_layer_in_numpy_matches_numpys_own_product():
    layer = nn.Layer(2, 3, "identity", seed=0)
    expected = np.tile(X, (9, 1)) @ layer.state_dict()["weight"].T
    assert layer.predict(np.tile(X, (9, 1))) == pytest.approx(expected, rel=1e-12)
