"""Compiled functions give what eager ones give, or refuse."""

import itertools
import math
import pickle
import random
from array import array
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import setitem
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    KINKED_STEPS,
    STEPS,
    close,
    erf,
    points,
    programs,
)

import autograd as ag
from autograd import NonFiniteError, TraceError, Value, jit, special, value_and_grad, vmap
from autograd.compiler.programs import lowering
from autograd.op import TABLE, Variadic

inf, nan = math.inf, math.nan
straight_through = ag.primitive(
    "straight_through", lambda x, y: ag.step(x) + y, lambda x, y: 0.5, lambda x, y: math.cos(y)
)
MORE_STEPS = [
    lambda a, b: erf(a),
    straight_through,
    lambda a, b: a * b.detach(),
    lambda a, b: ag.tanh(a) ** 3 + ag.sin(b) ** 4,
    lambda a, b: ag.where((a > 0.1234) & (b < 1.2345) | (np.float64(-1.2345) > b), a, 2),
    lambda a, b: ag.tanh(sum(w * x for w, x in zip(np.linspace(-1, 1, 9), [a, b, a * b] * 3))),
    lambda a, b: ag.dot([0.3, -0.2], [a, b], 0.1) * ag.dot([0.1, 0.4], [a, b], 0.2),
    lambda a, b: ag.grad(lambda z: ag.sin(z * b))(a),
]


def assert_same(f, xs, **tolerance):
    """One point at a time, and all at once."""
    both = value_and_grad(f, detach=True)
    fast, together = jit(f, detach=True), jit(vmap(both))
    expected = [np.hstack(both(x)) for x in xs]
    xs = list(map(list, xs))
    singly = [np.hstack(fast.value_and_grad(x)) for x in xs]
    np.testing.assert_allclose(singly, expected, **tolerance)
    np.testing.assert_allclose(np.column_stack(together(xs)), expected, **tolerance)
    np.testing.assert_allclose(jit(vmap(f), detach=True)(xs), np.array(expected)[:, 0], **tolerance)


@given(programs(STEPS + KINKED_STEPS + MORE_STEPS), st.lists(points, min_size=1, max_size=11))
def test_random_graphs(program, xs):
    assert_same(lambda x: ag.total(program(x)[-2:]), xs, rtol=1e-9, atol=1e-12)


@settings(max_examples=15)
@given(programs(STEPS + KINKED_STEPS), st.lists(points, min_size=2, max_size=11))
def test_random_graphs_with_a_weight_and_nothing_fused(program, xs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lowering, "BUDGET", -1)
        assert_same(lambda x: weight * program(x)[-1], xs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("count", [5, 6, 7])
def test_a_softmax_of_very_negative_scores_is_shifted_by_the_largest_of_them(count):
    """The largest is found four at a time. If 0 filled the last group, every power would be 0."""
    scores = [-1000.0 - i for i in range(count)]
    assert_same(lambda x: ag.log_softmax(x)[1], [scores, scores[::-1]], rtol=1e-12)
    assert jit(lambda x: special.greatest(*x))(scores) == -1000


def test_zero_and_minus_zero_are_two_constants():
    fast = jit(lambda x: [ag.atan2(0.0, x), ag.atan2(-0.0, x)])
    for x in -1.0, -2.0:
        assert list(fast(x)) == pytest.approx([math.pi, -math.pi])


@pytest.mark.parametrize("name", sorted(TABLE))
def test_every_row_in_its_tails_and_at_its_kinks(name):
    op = TABLE[name]
    arity = 3 if isinstance(op, Variadic) else len(op.derivatives)
    sizes = [0, 0.5, 1, 2, 40, inf]
    if name == "kept":  # Its key and its site are whole numbers.
        sizes = [0, 1, 40, 2**25 + 1]
    if arity == 1:
        sizes += [5e-324, 1e-310, 709.7, 745, 1e300, *np.geomspace(1e-20, 1e7, 200)]
        sizes += [k * math.pi / 2 for k in [1, 2, 3, 4, 355, 51_819]]

    def f(x):
        return op(*x)

    def has_answer(x):
        try:
            value, gradient = value_and_grad(f)(x)
        except NonFiniteError:
            return False
        return not (isinstance(op, Variadic) and math.isinf(max(map(abs, x))))

    grid = list(itertools.product([*sizes, *(-x for x in sizes)], repeat=arity))
    grid = [(key, site, 0.5) for key, site, _ in grid] if name == "kept" else grid
    assert_same(f, list(filter(has_answer, grid)), rtol=2e-14, atol=1e-322)


@pytest.mark.parametrize("f", [ag.log, ag.sqrt, lambda x: x**0.5, lambda x: ag.log1p(x - 1)])
@pytest.mark.rescued
def test_nan_raises_the_same_error(f):
    with pytest.raises(NonFiniteError) as eager:
        value_and_grad(f)(-2.0)
    for call in jit(f), jit(f).value_and_grad, lambda x: jit(vmap(f))([1, x]):
        with pytest.raises(NonFiniteError) as compiled:
            call(-2.0)
        assert str(compiled.value) == str(eager.value)


@pytest.mark.parametrize("name", ["exp", "log", "log1p", "sin", "cos", "tanh", "relu", "sigmoid"])
@pytest.mark.rescued
def test_vector_code_does_not_hide_nan(name):
    with pytest.raises(NonFiniteError):
        jit(vmap(TABLE[name]))([1, nan])


@pytest.mark.rescued
def test_eager_settles_what_the_kernel_cannot():
    def f(x):
        return ag.where(x[0] > 0, ag.dot([inf, 1], x), x[1])

    assert jit(f).value_and_grad([-1, 2])[1].tolist() == [0, 1]


def test_shapes():
    assert jit(ag.sin).value_and_grad(0) == (0, 1)
    assert jit(lambda x: 3).value_and_grad([1, 2])[1].tolist() == [0, 0]
    assert jit(lambda x: [x[1], x[0], x[1], 5])([1, 2]).tolist() == [2, 1, 2, 5]
    slopes = jit(vmap(ag.grad(lambda x: x[0] * x[1])))
    assert slopes([[1, 2], [3, 4]]).tolist() == [[2, 1], [4, 3]]
    total = jit(ag.total)
    assert (total([1, 2]), total([1, 2, 3])) == (3, 6)
    assert (total([]), total([[[1]]]), total(np.float64(2)[None, None])) == (0, 1, 2)
    with pytest.raises(TypeError):
        total(["1"])
    with pytest.raises(ValueError, match="one number"):
        jit(lambda x: x).value_and_grad([1, 2])


def test_a_compiled_function_inside_another_graph_keeps_its_gradient():
    cube = jit(lambda x: x**3)
    assert ag.hessian(cube)(2) == jit(lambda x: cube(x)).value_and_grad(2)[1] == 12
    assert ag.grad(lambda w: jit(lambda x: w * x)(3.0))(1.0) == 3


def test_using_an_inner_compiled_function_does_not_make_the_outer_one_stale(monkeypatch):
    inner = jit(lambda x: weight * x, detach=True)
    outer = jit(lambda x: inner(x), detach=True)
    assert (outer(2), inner(3)) == (2, 3)
    monkeypatch.setattr("autograd.compiler.versions.compiled", None)
    assert outer(4) == 4


SCALE = 1.0


def test_what_the_function_closes_over_is_read_afresh(monkeypatch):
    w, number, array, box, items = Value(1), 1.0, np.ones(1), SimpleNamespace(k=1.0), [1.0]
    fast = jit(lambda x, k=1: x * w * number * array[0] * box.k * items[0] * SCALE * k, detach=True)
    assert fast(1) == 1
    w.data = 2
    assert fast(1) == 2
    number = 2.0
    assert fast(1) == 4
    array[0] = 2
    assert fast(1) == 8
    box.k = 2
    assert fast(1) == 16
    items[0] = 2
    assert fast(1) == 32
    monkeypatch.setitem(globals(), "SCALE", 2)
    assert fast(1) == 64
    w = Value(4)
    assert (fast(1), fast(1, 2.0), fast(1, 3.0)) == (128, 256, 384)


weight = Value(1)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x if x > 0 else -x,
        lambda x: x if x == 1 else -x,
        lambda x: x or 1,
        lambda x: max(x, 0),
        lambda x: x * (x + 1).data,
        lambda x: x * weight.data,
        lambda x: x if weight * 2 > 0 else -x,
        lambda x: x * x.detach().data,
    ],
)
def test_a_branch_is_never_frozen(f):
    with pytest.raises(TraceError, match="where"):
        jit(f)(1.0)
    assert weight.data == 1


def test_a_branch_on_a_constant_is_fine():
    assert jit(lambda x: x * Value(2).data if Value(2) > 1 else 0)(3) == 6


def test_random_numbers_and_state_are_never_frozen():
    rng, calls = np.random.default_rng(0), []
    for draw in (
        random.random,
        np.random.rand,
        lambda: rng.random(),
        lambda: np.random.default_rng().random(),
    ):
        with pytest.raises(TraceError, match="not known to be pure"):
            jit(lambda x, draw=draw: x * draw())(1)
    with pytest.raises(TraceError, match="state"):
        jit(lambda x: calls.append(1) or x * len(calls))(1)


def test_an_error_in_a_primitive_passes_through_the_kernel():
    gamma = ag.primitive("gamma", lambda x: math.gamma(x), lambda x: 0.0)
    fast = jit(gamma)
    assert fast(4) == 6
    with pytest.raises(ValueError):
        fast(0)


def test_many_points_and_threads():
    xs = np.random.default_rng(0).normal(size=(400_003, 2))
    fast = jit(lambda x: ag.sin(x[0]) * x[1])
    slopes = jit(vmap(ag.grad(fast)))(xs)
    np.testing.assert_allclose(slopes[:, 1], np.sin(xs[:, 0]), rtol=1e-14)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fast, xs[:500])) == close(np.sin(xs[:500, 0]) * xs[:500, 1])


def test_values_compare_by_their_numbers():
    assert_same(lambda x: ag.where((x[0] > 0) == (x[1] > 0), x[0], -x[0]), [[1, 2], [1, -2]])
    assert_same(lambda x: ag.where((x[0] > 0) != (x[1] > 0), x[0], -x[0]), [[1, 2], [1, -2]])
    assert [jit(lambda x: x * (2 * (x > 0) == x))(x) for x in (2, 3)] == [2, 0]


def test_a_refusal_cannot_be_swallowed():
    def f(x):
        with suppress(Exception):
            return x * x.data
        return x

    with pytest.raises(TraceError):
        jit(f)(2)


def test_state_in_less_usual_places_is_read_afresh(monkeypatch):
    class Base:
        __slots__ = ("k",)

        @property
        def scale(self):
            return SCALE

    class Derived(Base):
        __slots__ = ()

    def f(x):
        return x * (thing.k + thing.scale + f.k + queue[0] + numbers[0] + get("k"))

    thing, queue, numbers, table = Derived(), deque([1]), array("d", [1]), {"k": 1}
    thing.k, f.k, get, fast = 1, 1, table.get, jit(f)
    assert fast(1) == 6
    changes = [(setattr, thing, "k"), (setattr, f, "k"), (monkeypatch.setitem, globals(), "SCALE")]
    changes += [(setitem, queue, 0), (setitem, numbers, 0), (setitem, table, "k")]
    for expected, (change, owner, key) in enumerate(changes, 7):
        change(owner, key, 2)
        assert fast(1) == expected


def test_transforms_compile():
    assert jit(ag.hessian(lambda p: p[0] ** 2 * p[1]))([1, 3]).tolist() == [[6, 2], [2, 0]]
    fast = jit(lambda x: ag.grad(lambda z: weight * z * z)(3.0) * x, detach=True)
    assert fast.value_and_grad(2) == (12, 6)


@jit
def scaled(x, by=(1,)):
    return x * by[0]


def test_keyword_arguments_and_pickling():
    assert [scaled(2, by=np.array([k])) for k in (3, 3, 4)] == [6, 6, 8]
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert pickle.loads(pickle.dumps(jit(ag.total)))([1, 2]) == 3


def test_arrays_of_conditions_add_as_numpys_bools_do():
    assert_same(lambda x: (((x > 0) + (x > 1)) * x).sum() * (x > 0).sum(), [[2, 0.5], [-1, 3]])
