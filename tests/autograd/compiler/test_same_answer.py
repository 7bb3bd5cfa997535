"""jit changes the speed and never the answer: for any shape, with weights, and on jumps."""

import math
import operator
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import close, version_of, weights_of

import autograd as ag
import nn
from autograd import TraceError, Value, grad, jit, value_and_grad, vmap

tenths = st.integers(-12, 12).map(lambda n: n / 10) | st.integers(-3, 3).map(float)
blocks = arrays(float, array_shapes(min_dims=0, max_dims=3, max_side=3), elements=tenths)
nests = st.recursive(
    blocks | tenths,
    lambda part: (
        st.tuples(blocks.map(np.atleast_1d), part)
        | st.dictionaries(st.sampled_from("abc"), part, min_size=1)
    ),
    max_leaves=3,
)

# All are plain arithmetic from left to right, so floats round them just as Values do.
STEPS = [
    lambda a, b, w: a * 10 - 3 * b,
    lambda a, b, w: a * w + b,
    lambda a, b, w: 0.1 * a + (0.3 * b - 0.4),
    lambda a, b, w: ag.dot([0.1, w, 0.3], [a, b, 1], -0.4),
    lambda a, b, w: ag.total([a, 0.1, b, 0.2, -0.3, w, -a]),
    lambda a, b, w: reduce(operator.add, [k / 10 * x for k, x in enumerate([a, b] * 9)]),
    lambda a, b, w: a / 0.1 - b * b,
    lambda a, b, w: ag.exp(ag.log(1 + a * a)) - 1 - b * b,
    lambda a, b, w: ag.sin(a) * ag.sin(a) + ag.cos(a) * ag.cos(a) - 1,
    lambda a, b, w: ag.tanh(a) - (2 * ag.sigmoid(2 * a) - 1),
    lambda a, b, w: (1 + abs(a)) ** 3 - (1 + abs(b)) ** 1.5,
    lambda a, b, w: ag.hypot(a, 0.4) - 0.5,
    lambda a, b, w: ag.erf(a) + ag.erfc(a) - 1,
    lambda a, b, w: ag.logsumexp([a, b, a, w, 0.1]) - ag.logsumexp([0.1, w, a, a, b]),
]
JUMPS = [
    lambda a, b: ag.floor(a) * b,
    lambda a, b: ag.step(a) + b,
    lambda a, b: ag.where(a > 0, b, -1.0),
    lambda a, b: (a <= b) * b,
    lambda a, b: ag.relu(a),
    lambda a, b: abs(a) + ag.leaky_relu(a),
    lambda a, b: ag.maximum(a, 0) - ag.minimum(a, b),
]
recipes = st.lists(
    st.tuples(st.sampled_from(STEPS), st.sampled_from(JUMPS)), min_size=1, max_size=3
)


def numbers_of(nest):
    if isinstance(nest, dict | tuple):
        parts = nest.values() if isinstance(nest, dict) else nest
        return [x for part in parts for x in numbers_of(part)]
    return [nest] if isinstance(nest, Value) else np.ravel(nest).tolist()


def form_of(nest):
    if isinstance(nest, dict):
        return {key: form_of(part) for key, part in nest.items()}
    return tuple(map(form_of, nest)) if isinstance(nest, tuple) else list(np.shape(nest))


def mapped(f, nest):
    if isinstance(nest, dict):
        return {key: mapped(f, part) for key, part in nest.items()}
    return tuple(mapped(f, part) for part in nest) if isinstance(nest, tuple) else f(nest)


def following(recipe, w):
    def f(nest):
        xs = numbers_of(nest)[-4:]
        for step, jump in recipe:
            xs = [jump(step(a, b, w), b) for a, b in zip(xs, xs[1:] + xs[:1])]
        return ag.total(xs)

    return f


def assert_alike(found, expected):
    assert form_of(found) == form_of(expected)
    assert numbers_of(found) == pytest.approx(numbers_of(expected), rel=1e-11, abs=1e-12)


@settings(max_examples=80)
@given(recipes, nests, tenths)
def test_floats_eager_and_compiled_agree(recipe, x, number):
    weight = Value(number)
    f, on_floats = following(recipe, weight), following(recipe, number)
    eager = value_and_grad(f, detach=True)
    assert eager(x)[0] == on_floats(x)
    assert_alike(jit(eager)(x), eager(x))

    items = [mapped(lambda part, k=k: np.round(part + k / 10, 1), x) for k in range(9)]
    together = jit(vmap(eager))(items)
    for i, item in enumerate(items):
        assert_alike(mapped(operator.itemgetter(i), together), eager(item))

    if weight in ag.topological_order(ag.total([f(mapped(ag.array, x)), Value(0)])):
        try:
            jit(f)(x)
        except TraceError as error:
            assert "detach=True" in str(error)
        else:  # The weight only decides a comparison.
            assert ag.gradients(f(mapped(ag.array, x)), [weight]) == [0]


@settings(max_examples=25)
@given(recipes, arrays(float, (11, 2), elements=tenths), tenths)
def test_every_engine_takes_the_eager_side_with_a_weight(recipe, X, number):
    class Model(nn.Module):
        def __init__(self):
            self.w = Value(number)

        def __call__(self, x):
            return following(recipe, self.w)(tuple(x)) + self.w

    model, rows = Model(), np.tile(X, (60, 1))
    expected = pytest.approx(np.tile(model.predict(X, "eager"), 60), rel=1e-11, abs=1e-12)
    assert model.predict(rows) == expected and model.predict(rows, "compiled") == expected
    jit(model).backward(X)
    (slope,) = ag.gradients(ag.mean(model(list(ag.array(x))) for x in X), [model.w])
    assert model.w.grad == pytest.approx(slope, rel=1e-11, abs=1e-12)


@pytest.mark.parametrize("rows, engine", [(1, "auto"), (5000, "auto"), (5000, "compiled")])
def test_a_perceptron_on_its_threshold_fires_for_any_number_of_rows(rows, engine):
    neuron = nn.Neuron(2, "step", weights=[0.1, 0.3], bias=-0.4)
    first = Value(0).serial
    assert (neuron.predict(np.ones((rows, 2)), engine) == 1).all()
    assert Value(0).serial - first < 100, "the rows ran eagerly"


@pytest.mark.parametrize("batch_size", [1, 64])
def test_a_step_of_training_takes_the_eager_side_of_each_relu(batch_size):
    rng = np.random.default_rng(0)
    X, found = rng.integers(-2, 3, (batch_size, 3)), []
    for engine in "eager", "compiled":
        model = nn.MLP(3, [40, 6, 1], seed=0)
        for i, parameter in enumerate(model.parameters()):
            parameter.data = (i * i % 11 - 5) / 10
        optimizer = nn.SGD(model.parameters(), 0.1)
        nn.fit(model, X, X[:, 0], optimizer=optimizer, epochs=1, batch_size=None, engine=engine)
        found.append(weights_of(model))
    assert found[1] == pytest.approx(found[0], rel=1e-11, abs=1e-13)


def test_multiplying_and_adding_are_not_fused_before_a_jump():
    fast = jit(lambda x: ag.floor(x * 10 - 3))
    assert [fast(x) for x in (1.25, 0.3, 0.7)] == [9, 0, 4]
    inside = jit(vmap(lambda x: np.linalg.norm(x) <= 1.3))
    points = np.array([[0.5, 1.2, 0, 0, 0], [0.3, 0.4, 1.2, 0, 0], [0, 0, 0, 1.2, 0.5]])
    assert inside(points).tolist() == [np.linalg.norm(x).data <= 1.3 for x in ag.array(points)]


@pytest.mark.rescued
def test_data_that_decides_a_jump_is_rounded_as_numpy_does_it():
    def f(x, y):
        return x * (y > y.mean()).sum()

    fast = jit(f)
    for y in np.arange(21) / 10, np.arange(21)[::-1] / 10 + 0.3, np.arange(21) * 0.3:
        assert fast(1.0, y) == f(1.0, y)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: nn.cross_entropy(np.tanh(x), 1),
        lambda x: nn.binary_cross_entropy(ag.sigmoid(x.sum()), 1) + np.sum(x**2),
        ag.hessian(lambda x: nn.cross_entropy(np.exp(x) ** 3, 1)),
    ],
)
def test_smooth_code_keeps_its_fast_arithmetic(f):
    fast = jit(f)
    fast([0.5, 1, 2])
    assert not any(step.tree.is_exact for step in version_of(fast).machine.program.steps)


# ---- Shapes and batches


def test_a_matrix_is_one_point():
    def loss(W):
        return np.sum((W @ W) ** 2)

    W = np.array([[1.0, 2], [3, 4]])
    assert jit(grad(loss))(W).tolist() == [[158, 274], [266, 482]]
    assert jit(loss).value_and_grad(W.tolist())[0] == loss(W)


ROWS = np.array([[1.0, 2], [3, 4], [5, 7]])
BOTH = pytest.mark.parametrize("wrap", [lambda f: f, jit], ids=["eager", "compiled"])


@BOTH
@pytest.mark.parametrize(
    "rows", [ROWS, ROWS.tolist(), list(ROWS), list(map(tuple, ROWS)), pd.DataFrame(ROWS, [7, 8, 9])]
)
def test_vmap_takes_rows_in_any_form_and_stacks_each_part(wrap, rows):
    def f(x, k, *, shift):
        return x[0] * k, {"outer": np.outer(x, x), "pair": [x[1], shift]}

    first, rest = wrap(vmap(f))(rows, 2, shift=1)
    assert first.tolist() == [2, 6, 10] and rest["pair"].tolist() == [[2, 1], [4, 1], [7, 1]]
    assert rest["outer"].tolist() == np.einsum("ni,nj->nij", ROWS, ROWS).tolist()


@BOTH
def test_vmap_maps_each_array_of_a_nest_and_composes(wrap):
    labels = np.array([1, 0, 1])
    assert wrap(vmap(lambda p: p[0][p[1]]))((ROWS, labels)).tolist() == [2, 3, 7]
    slopes = wrap(vmap(grad(lambda p: p["x"].sum() * p["k"])))({"x": ROWS, "k": [1, 2, 3]})
    assert slopes["x"].tolist() == [[1, 1], [2, 2], [3, 3]] and slopes["k"].tolist() == [3, 7, 12]
    assert wrap(vmap(vmap(grad(ag.sin))))(ROWS) == close(np.cos(ROWS))
    assert wrap(grad(lambda X: vmap(np.prod)(X).sum()))(ROWS).tolist() == ROWS[:, ::-1].tolist()
    values, slopes = wrap(vmap(value_and_grad(ag.exp)))([0])
    assert values.tolist() == slopes.tolist() == [1]


@BOTH
@pytest.mark.parametrize(
    "batch, fault",
    [
        (2.0, "first axis"),
        ([], "first axis"),
        ((ROWS, np.ones(2)), r"\(3, 2\), \(2,\)"),
        ([np.ones(2), np.ones(3)], "item 1"),
        (([1, 2], [3, 4]), "tuple of arrays"),
    ],
)
def test_vmap_refuses_what_is_no_batch(wrap, batch, fault):
    with pytest.raises(ValueError, match=fault):
        wrap(vmap(np.sum))(batch)


def test_a_batch_is_traced_once_for_any_number_of_rows():
    fast = jit(vmap(value_and_grad(np.prod)))
    for count in 1, 3, 1000:
        assert fast(np.full((count, 2), 3))[0].tolist() == [9] * count
    assert version_of(fast).machine.program.inputs == 2


# ---- Values from outside


@pytest.mark.parametrize("transform", [lambda f: f, grad, ag.hessian, lambda f: vmap(grad(f))])
def test_the_gradient_of_an_outside_value_is_never_dropped(transform):
    w = Value(2.0, "w")
    f = transform(lambda t: w * np.sum(t * t))
    with pytest.raises(TraceError, match=r"uses w from outside.*detach=True"):
        jit(f)([1.0])
    plain = transform(lambda t: 2 * np.sum(t * t))(np.ones(1))
    assert jit(f, detach=True)([1.0]) == plain
    assert ag.gradients(np.sum(jit(f)([Value(1)])), [w]) == [np.sum(plain) / 2]


def test_detach_may_stand_on_the_transform_or_on_the_value():
    w = Value(2.0)
    assert jit(grad(lambda t: w * t * t, detach=True))(1.0) == 4
    assert jit(grad(lambda t: (w * t, w + t), has_aux=True, detach=True))(1.0) == (2, 3)
    assert jit(lambda t: w.detach() * t * (w > 0))(3.0) == 6


def test_a_compiled_derivative_in_a_loss_trains_the_same_weights_in_both_engines():
    found = []
    for engine in "eager", "compiled":
        model = nn.Neuron(1, "identity", weights=[2])
        slope = grad(lambda t, model=model: model(t) * t)
        with pytest.raises(TraceError, match="detach=True"):
            fast = jit(slope)
            nn.fit(model, [1], [0], loss=lambda p, t, f=fast: p + f(1.0), engine=engine)
        fast = jit(slope, detach=True)
        options = {"optimizer": nn.SGD(model.parameters(), 0.1), "epochs": 1, "engine": engine}
        nn.fit(model, [1], [0], loss=lambda p, t, f=fast: p * f(1.0), **options)
        found.append(weights_of(model))
    assert found[0] == found[1] == close([1.6, -0.4])


@pytest.mark.rescued
def test_a_call_that_runs_eagerly_is_held_to_the_same_rule():
    w = Value(math.pi)
    fast = jit(lambda x, name: x * w if name == "weighted" else x)
    assert fast(1.0, "plain") == 1
    with pytest.raises(TraceError, match="detach=True"):
        fast(1.0, "weighted")
