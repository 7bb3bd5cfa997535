import copy
import gc
import io
import math
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from support import central_differences, close, points, programs, roughly

import autograd as ag
from autograd import NonFiniteError, Value


def grads(f, *point):
    xs = [Value(x) for x in point]
    f(*xs).backward()
    return [x.grad for x in xs]


@given(programs(), points)
def test_random_graphs_match_finite_differences(program, point):
    estimate = central_differences(lambda p: program(p)[-1], point)
    assert grads(lambda *xs: program(xs)[-1], *point) == roughly(estimate)


def test_leaves_accumulate_and_inner_nodes_do_not():
    x = Value(2)
    h = x * x
    y = h * 3
    y.backward()
    assert (x.grad, h.grad) == (12, 3)
    y.backward()
    assert (x.grad, h.grad) == (24, 3)
    x.grad = 0
    (3 * h).backward()
    (5 * h).backward()
    assert x.grad == 32


def test_backward_uses_the_numbers_of_the_forward_pass():
    a, b = Value(2), Value(3)
    y, z = a * b, ag.dot([a], [b])
    b.data = 10
    y.backward()
    assert a.grad == ag.gradients(z, [a])[0] == 3
    assert ag.gradients(y, [a], create_graph=True)[0].data == 3


@pytest.mark.parametrize(
    "f, point, expected",
    [
        (lambda a: (b := 3 * a) * b + b, [2], [39]),
        (lambda a, b: a**b, [2, 3], [12, 5.545177444479562]),
        (lambda a, b: a**b, [0, 2], [0, 0]),
        (lambda x: (x.sqrt() - 1).relu() + x, [0], [1]),
        (lambda x: x.relu().sqrt(), [-1], [0]),
        (lambda x: ag.where(x > 0, x.log(), x), [-1], [1]),
        (lambda x: ag.where(x > 0, x, 0).sqrt(), [-1], [0]),
        (lambda a, b: a / b, [1e200, 1e200], [1e-200, -1e-200]),
        (ag.sigmoid, [40], [4.248354255291589e-18]),
        (lambda *xs: ag.logsumexp(xs), [1000, 1000], [0.5, 0.5]),
        (ag.maximum, [1, 1], [0.5, 0.5]),
        (ag.minimum, [1, 1], [0.5, 0.5]),
        (lambda *xs: ag.dot(xs, xs), [1, 2], [2, 4]),
        (lambda x: x * x.detach(), [3], [3]),
        (lambda x: x, [3], [1]),
        (lambda *xs: ag.logistic(*xs), [1, 4, 2, 1], [2, 0.5, 0, -2]),
    ],
)
def test_hard_gradients(f, point, expected):
    assert grads(f, *point) == close(expected, 1e-15)


def test_forward_values():
    assert Value(49) / 49 == 1
    assert ag.logsumexp([Value(1000), 1000]).data == close(1000.6931471805599, 1e-15)
    assert ag.softmax([2, 1])[0] == close(0.731058578630)
    assert ag.softmax([Value(7)])[0].data == 1
    assert ag.mean(x for x in [1, 2]) == 1.5
    assert ag.total([]) == 0


def test_a_node_shows_its_operation():
    x = Value(3, "x")
    assert (x.op, x.inputs, x.local_grads) == (None, (), ())
    square, difference = x * x, 2 - x
    assert (square.op, square.inputs, square.local_grads) == ("mul", (x, x), (3, 3))
    assert (difference.op, difference.inputs, difference.local_grads) == ("sub", (2, x), (1, -1))
    with pytest.raises(AttributeError):
        square.op = "add"


def test_comparisons_and_formatting():
    x = Value(3)
    assert (x == 3, x != 3, x == Value(3), x != Value(3), x == "3") == (1, 0, 0, 1, 0)
    assert (x > 2) is True and not np.float32(4) <= x and not Value(0)
    assert max(x, Value(1)) is x
    assert f"{x:.1f}" == "3.0"


@pytest.mark.parametrize(
    "number", [3, np.uint8(3), np.float16(3), np.float32(3), np.int64(3), Fraction(3), Decimal(3)]
)
def test_numbers_of_any_type(number):
    results = [Value(5) - number, 5 - Value(number), -(number - Value(5))]
    assert [(type(y.data), y.data) for y in results] == [(float, 2)] * 3


def test_numpy_works_element_by_element():
    x, w = Value(0.5), np.array([[1.0, 2.0], [3.0, 4.0]])
    xs = np.array([x, Value(2)])
    assert [y.data for y in w @ xs] == [4.5, 9.5]
    assert [y.data for y in w[0] * x] == [y.data for y in x * w[0]] == [0.5, 1]
    assert np.exp(x).data == np.exp(xs)[0].data == math.exp(0.5)
    assert np.var(xs) == 0.5625
    assert np.arctan(xs)[1].data == math.atan(2)
    assert grads(lambda x: np.maximum(x, 1.0), 1) == [0.5]
    assert math.isnan(np.maximum(Value(math.nan), 0).data)


@pytest.mark.parametrize(
    "mistake, advice",
    [
        (lambda: Value("2"), r"float\(text\)"),
        (lambda: Value(Value(1)), "detach"),
        (lambda: Value(None), "NoneType"),
        (lambda: Value(1j), "complex"),
        (lambda: Value(np.ones(1)), "element by element"),
        (lambda: math.exp(Value(1)), r"\.data"),
        (lambda: Value(1) + "2", "str"),
        (lambda: ag.total([Value(1), "2"]), "str"),
        (lambda: ag.topological_order([Value(1)]), "one Value, got list"),
        (lambda: ag.exp(1, 2), "1 operand"),
        (lambda: setattr(Value(1), "data", Value(2)), r"\.data"),
    ],
)
def test_type_errors_say_what_to_write(mistake, advice):
    with pytest.raises(TypeError, match=advice):
        mistake()


def test_sequences_of_the_wrong_length():
    with pytest.raises(ValueError, match="2 and 3"):
        ag.dot([1, 2], [1, 2, 3])
    for function in ag.mean, ag.softmax, ag.logsumexp:
        with pytest.raises(ValueError, match="at least one"):
            function([])


@pytest.mark.parametrize(
    "f, x, message",
    [
        (lambda x: (x**0.5 + 1).tanh(), -4, r"pow\(x = -4, 0.5\) gave nan"),
        (lambda x: ag.where(x > 0, x.log(), x.sqrt()), -1, r"sqrt\(x = -1\) gave nan"),
        (lambda x: x.relu(), math.nan, "x is nan"),
        (lambda x: x + math.nan, 1, "add.* was given nan"),
        (lambda x: (x * x).sqrt(), 0, r"mul\(x = 0, x = 0\) has a local derivative of 0.*inf"),
        (lambda x: x.sqrt() - x.sqrt(), 0, "passes back inf, which is added to -inf"),
    ],
)
def test_nan_is_traced_to_its_origin_and_changes_no_leaf(f, x, message):
    x, other = Value(x, "x"), Value(1)
    x.grad = other.grad = 7
    with pytest.raises(NonFiniteError, match=message):
        (f(x) + other).backward()
    assert x.grad == other.grad == 7
    (2 * other).backward()
    assert other.grad == 9


def chain(length):
    x = y = Value(1)
    for _ in range(length):
        y = y + 1
    return x, y


def test_a_million_nodes_are_differentiated_and_freed_without_the_collector():
    gc.disable()
    try:
        x, y = chain(1_000_000)
        y.backward()
        assert x.grad == 1
        held = sys.getrefcount(x)
        del y
        assert sys.getrefcount(x) == held - 1
    finally:
        gc.enable()


def test_a_node_takes_at_most_320_bytes():
    tracemalloc.start()
    _, y = chain(10_000)
    y.backward()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size / 10_000 <= 320


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_whole_and_independent_at_any_depth(clone):
    x, h = chain(50_000)
    y = ag.dot([h, 2], [h, x]).tanh() + 3 * h.named("h")
    y2, h2, x2 = clone((y, h, x))
    y2.backward()
    assert (y2.data, h2.label, h2.grad, x2.grad) == (y.data, "h", 3, 3)
    assert x.grad == h.grad == 0


def test_a_pickler_that_is_still_alive_does_not_affect_the_next():
    _, y = chain(5000)
    first = pickle.Pickler(io.BytesIO())
    first.dump(y)
    assert pickle.loads(pickle.dumps(y)).data == 5001


def test_threads_do_not_disturb_each_other():
    w = Value(3)
    shared = w * w

    def work(k):
        x = y = Value(k)
        for _ in range(300):
            y = y + shared * x
        y.backward()
        return x.grad, ag.gradients(y, [w])[0]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(40))) == [(2701, 1800 * k) for k in range(40)]
    finally:
        sys.setswitchinterval(interval)
    assert w.grad == 1800 * sum(range(40))


@given(programs(), points)
def test_topological_order_lists_each_node_once_after_its_operands(program, point):
    y = program([Value(x) for x in point])[-1]
    seen = []
    for node in ag.topological_order(y):
        assert node not in seen and all(x is None or x in seen for x in node.operands)
        seen.append(node)
    assert seen[-1] is y and all(any(x in user.operands for user in seen) for x in seen[:-1])


def test_a_derivative_may_itself_take_a_gradient():
    w = Value(2)
    scaled = ag.primitive("scaled", lambda x: 2 * x, ag.grad(lambda x: w * x, detach=True))
    assert ag.gradients(w * scaled(w), [w]) == [8]
    cube = ag.primitive("cube", lambda x: x**3, ag.grad(lambda x: x**3))
    assert ag.hessian(lambda x: x * cube(x * x))(1.0) == 42


def test_drawing_code_that_was_written_for_micrograd_finds_its_attributes():
    x = Value(3)
    square = x * x
    y = (2 + square).relu()
    (inner,) = y._prev
    assert [node._op for node in (x, square, inner, y)] == ["", "*", "+", "ReLU"]
    assert (x._prev, square._prev) == (set(), {x})
    assert inner._prev == inner._prev and sorted(node.data for node in inner._prev) == [2, 9]
    with pytest.raises(AttributeError):
        y._prev = set()
