"""Nests of parameters, argnums, has_aux and hvp, and Jacobians forwards."""

import math
from collections import OrderedDict, namedtuple
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import optimize, stats
from support import KINKED_STEPS, STEPS, central_differences, close, points, programs, roughly
from test_table import SAMPLES

import autograd as ag
from autograd.op import TABLE
from autograd.transforms import hessians, jacobians

BOTH = pytest.mark.parametrize("wrap", [lambda f: f, ag.jit], ids=["eager", "compiled"])
W, V = np.array([[1.0, 2], [3, 4]]), np.array([1.0, 10])
Pair = namedtuple("Pair", "w b")


def listed(nest):
    """With each container's type."""
    if isinstance(nest, dict):
        return {key: listed(x) for key, x in nest.items()}
    return (
        (type(nest), *map(listed, nest))
        if isinstance(nest, list | tuple)
        else np.array(nest).tolist()
    )


@BOTH
@pytest.mark.parametrize(
    "f, x, expected",
    [
        (lambda p: sum((w @ V + b).sum() for w, b in p), [(W, V)] * 2, [(V + 0 * W, V / V)] * 2),
        (lambda p: np.sum(p[0] * p[1]), [W, W.T], [W.T, W]),
        (lambda p: p[0] @ p[1], (V, -V), (-V, V)),
        (lambda p: p.w * p.b, Pair(2.0, 3.0), Pair(3.0, 2.0)),
        (lambda p: p[0] * p[1]["v"].sum(), [2, {"v": [1, 3]}], [4, {"v": np.full(2, 2)}]),
        (lambda p: p[0] * p[1], (2, 3), np.array([3, 2])),
    ],
)
def test_the_gradient_has_the_form_of_any_nest(wrap, f, x, expected):
    assert listed(wrap(ag.grad(f))(x)) == listed(expected)
    assert ag.gradcheck(f, x)


def test_a_compiled_step_gives_back_its_list_of_arrays():
    def step(p):
        return [w - g for w, g in zip(p, ag.grad(lambda p: np.sum(p[0] * p[1]))(p))]

    assert listed(ag.jit(step)([W, W.T])) == listed([W - W.T, W.T - W])
    assert listed(ag.jit(step)([V, -V])) == listed([2 * V, -2 * V])


def model(a, w, x, shift=0):
    y = w @ x + shift
    return a * y.sum(), {"y": y, "half": a / 2}


@BOTH
def test_argnums_and_has_aux(wrap):
    aux = {"y": [22, 44], "half": 1}
    slopes, found = wrap(ag.grad(model, (1, 0), has_aux=True))(2.0, W, V, shift=1)
    assert listed(slopes) == (tuple, [[2, 20], [2, 20]], 66) and listed(found) == aux
    (value, found), slope = wrap(ag.value_and_grad(model, -1, has_aux=True))(2.0, W, V + 1 / 3)
    assert (value, *slope) == close([2 * (64 + 10 / 3), 8, 12]) and found["y"].dtype == float
    assert wrap(ag.jacobian(lambda a, x: a * x**2, argnums=1))(3.0, V).tolist() == [[6, 0], [0, 60]]


def test_aux_may_be_anything_and_keeps_a_gradient_that_is_wanted():
    w = ag.Value(3)
    _, (text, plain, kept) = ag.grad(lambda x: (x, ("text", 2 * x, w * x)), has_aux=True)(5.0)
    assert (text, type(plain), ag.gradients(kept, [w])) == ("text", float, [5])
    with pytest.raises(TypeError, match=r"\(result, aux\)"):
        ag.grad(ag.sin, has_aux=True)(1.0)
    for argnums in 2, (0, 0), (0, -2):
        with pytest.raises(TypeError, match="different ones of the 2"):
            ag.grad(np.add, argnums)(1.0, 2.0)


@dataclass(frozen=True)
class Report:
    score: object


@BOTH
def test_an_aux_in_any_container_comes_back_as_floats(wrap):
    def f(x):
        return x * x, OrderedDict(report=Report(2 * x), is_positive=x > 0)

    _, aux = wrap(ag.grad(f, has_aux=True))(3.0)
    assert type(aux) is OrderedDict and type(aux["report"].score) is float
    assert aux == {"report": Report(6), "is_positive": True}


@BOTH
@pytest.mark.parametrize("kind", [tuple, list])
def test_a_jacobian_by_several_arguments_goes_by_output_first(wrap, kind):
    slopes = ag.jacobian(lambda a, b: kind([a * b, a + 10 * b]), (0, 1))
    assert wrap(slopes)(2.0, 3.0) == kind([(3, 2), (1, 10)])


@BOTH
@pytest.mark.parametrize(
    "x, loses",
    [
        (np.ma.masked_array([1.0, 2], [False, True]), "mask"),
        (W.view(np.matrix), r"\*"),
        (pd.Series([1.0, 2], [1, 2]), "labels"),
        ({"table": pd.DataFrame(W)}, "labels"),
    ],
)
def test_an_argument_that_means_more_than_its_numbers_is_refused(wrap, x, loses):
    with pytest.raises(TypeError, match=f"would lose .*{loses}"):
        wrap(ag.grad(np.sum))(x)


@BOTH
@pytest.mark.parametrize("make", [np.zeros, lambda n: [np.zeros(n // 2 + 1)] * 2])
def test_too_large_an_argument_is_refused(wrap, make):
    with pytest.raises(ValueError, match="up to 10,000,000"):
        wrap(ag.grad(np.sum))(make(10**7 + 1))


@BOTH
def test_ordinary_variations_of_a_call_work(wrap):
    assert wrap(ag.value_and_grad(lambda x: x[:1] ** 2))(V) == (1, close([2, 0]))
    assert wrap(ag.grad(np.multiply, np.int64(1)))(2.0, 3.0) == 2
    product = wrap(ag.hvp(lambda p: p["a"] ** 2 * p["b"]))
    assert product({"a": 2, "b": 3}, {"b": 10, "a": 1}) == {"a": 46, "b": 4}


@pytest.mark.rescued
@BOTH
def test_second_derivatives_past_an_unused_branch_or_an_infinite_bound(wrap):
    def branch(p):
        return ag.where(p[0] > 0, p[1] * p[0] ** 1.5, 0.0) + p[0] * p[1]

    def binned(p, stats=ag.stats):
        return [3, 10, 5] @ np.log(np.diff(stats.norm.cdf([-np.inf, -1, 1, np.inf], p[0], p[1])))

    assert wrap(ag.hessian(branch))([-1.0, 2]).tolist() == [[0, 1], [1, 0]]
    point, on_floats = [0.3, 2], lambda p: binned(p, stats)
    expected = central_differences(
        lambda p: np.array(central_differences(on_floats, p)), point, 1e-3
    )
    assert wrap(ag.hessian(binned))(point) == close(np.array(expected), 1e-4)
    assert wrap(ag.hvp(binned))(point, V) == close(expected @ V, 1e-4)


@pytest.mark.rescued
def test_a_zero_that_changes_its_sign_is_seen():
    held, number = [0.0], 0.0
    by_argument = ag.jit(lambda x, y: np.arctan2(y, x))
    from_outside = ag.jit(lambda x: [np.arctan2(held[0], x), np.arctan2(number, x)])
    assert [by_argument(-1.0, 0.0), *from_outside(-1.0)] == [math.pi] * 3
    held[0] = -0.0
    assert from_outside(-1.0).tolist() == [-math.pi, math.pi]
    number = -0.0
    assert [by_argument(-1.0, -0.0), *from_outside(-1.0)] == [-math.pi] * 3


def rosenbrock(x, a=100):
    return np.sum(a * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@BOTH
def test_hvp_serves_scipy(wrap):
    x, v, product = np.array([1.5, -0.5, 2]), np.array([1.0, 2, -3]), wrap(ag.hvp(rosenbrock))
    assert product(x, v) == close(optimize.rosen_hess_prod(x, v))
    options = {"jac": ag.grad(rosenbrock), "hessp": product, "method": "trust-ncg"}
    assert optimize.minimize(rosenbrock, x, (50,), **options).x == pytest.approx(1, abs=1e-3)
    assert ag.hvp(lambda p: p["a"] ** 3)({"a": 2}, {"a": 5}) == {"a": 60}
    with pytest.raises(ValueError, match="same form"):
        product(x, V)


@pytest.fixture
def only_forwards(monkeypatch):
    def refuse(*_):
        raise ValueError("it went backwards")

    for name in "gradient_graph", "gradient_numbers":
        monkeypatch.setattr(jacobians, name, refuse)


def trajectory(p, steps=40):
    """Lotka and Volterra's predators and prey."""
    u, v, path = 1.0, 0.5, []
    for _ in range(steps):
        u, v = u + 0.1 * u * (p[0] - p[1] * v), ag.maximum(v + 0.1 * v * (p[2] * u - p[3]), 0.45)
        path += [u, v]
    return path


@pytest.mark.parametrize(
    "transform",
    [
        ag.jacobian,
        lambda f: ag.jit(ag.jacobian(f)),
        lambda f: lambda x: ag.jacobian(f)(ag.array(x)).numbers,
    ],
    ids=["floats", "compiled", "Values"],
)
def test_a_tall_jacobian_goes_forwards(transform, only_forwards):
    slopes = transform(trajectory)
    for p in [1.1, 0.4, 0.1, 0.4], [0.5, 1, 1.5, 0.3]:
        expected = central_differences(lambda p: np.array(trajectory(p)), p)
        assert slopes(p) == roughly(np.array(expected).T)


def test_tracing_a_tall_jacobian_grows_linearly():
    def nodes(steps):
        first = ag.Value(0).serial
        ag.jit(ag.jacobian(lambda p: trajectory(p, steps)))([1.1, 0.4, 0.1, 0.4])
        return ag.Value(0).serial - first

    assert nodes(800) < 2.2 * nodes(400)


@given(programs(STEPS + KINKED_STEPS), points)
def test_forwards_equals_backwards(program, point):
    xs = [ag.Value(x + i / 7001) for i, x in enumerate(point, 1)]
    ys = program(xs)
    nodes = ag.topological_order(ag.total(ys))[:-1]
    expected = pytest.approx(np.array([ag.gradients(y, xs) for y in ys]), rel=1e-9, abs=1e-12)
    assert jacobians._tangents(ys, xs, nodes) == expected
    assert ag.array(jacobians._tangent_graphs(ys, xs, nodes, False)).numbers == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_a_hessian_in_floats_equals_that_from_a_graph_of_the_gradient(name):
    """test_table.py holds the second of those against mpmath."""
    found = 0
    for point in SAMPLES[name][1]:
        xs = list(map(ag.Value, point))
        y = TABLE[name](*xs)
        if (matrix := hessians.hessian_of(ag.topological_order(y), xs)) is not None:
            expected = [ag.gradients(g, xs) for g in ag.gradients(y, xs, create_graph=True)]
            assert matrix == pytest.approx(np.array(expected), rel=1e-10, abs=1e-300), point
            found += 1
    assert found > 0.9 * len(SAMPLES[name][1])


def test_an_ordinary_hessian_builds_no_graph_of_the_gradient():
    def count(transform):
        first = ag.Value(0).serial
        return transform(rosenbrock)(np.arange(5.0)), ag.Value(0).serial - first

    (matrix, nodes), (_, fewest) = count(ag.hessian), count(ag.grad)
    assert matrix == close(optimize.rosen_hess(np.arange(5.0))) and nodes == fewest


@pytest.mark.rescued
@BOTH
def test_a_pole_in_a_tall_jacobian_is_still_named(wrap):
    slopes = wrap(ag.jacobian(lambda p: trajectory([p[0], 1, 1, np.sqrt(p[1]) ** 2 - 9])))
    assert np.isfinite(slopes([1, 9])).all()
    with pytest.raises(ag.NonFiniteError, match="sqrt"):
        slopes([1, 0])
    for f, x in (lambda x: np.sqrt(abs(x)), 0), (lambda x: np.sqrt(np.sign(x)), -1):
        with pytest.raises(ag.NonFiniteError, match=r"abs\(0\)|sqrt\(-1\)"):
            wrap(ag.jacobian(lambda p, f=f: f(p[0]) * np.ones(30)))([x])
