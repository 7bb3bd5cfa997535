"""Comparisons, and other code that might take another branch on Values than on floats."""

import itertools
import math
import operator
import random

import numpy as np
import pytest
from support import close

import autograd as ag
import nn
from autograd import NonFiniteError, TraceError, Value, array, gradcheck, jit, value_and_grad

inf, nan = math.inf, math.nan
X = np.linspace(-1, 1, 400)


BOOL_ARITHMETIC = [
    lambda a, b: a & b,
    lambda a, b: (a | b) & True,
    lambda a, b: a ^ b,
    lambda a, b: a * b,
    lambda a, b: a == b,
    lambda a, b: a < b,
    lambda a, b: abs(a) / 2 + 2**b,
    lambda a, b: sum([a, b]),
    lambda a, b: 1 - a + 2.5 * b,
    lambda a, b: (a * np.arange(3)).sum() + np.where(b, 5, 7),
    lambda a, b: np.logical_not(a) & b,
]


@pytest.mark.parametrize("combine", BOOL_ARITHMETIC)
def test_a_condition_does_what_both_kinds_of_bool_agree_on(combine, transform):
    def f(x):
        return combine(x[0] > 0, x[1] > 0) * x[1]

    both = transform(f)
    for x in itertools.product([-2.0, 3.0], repeat=2):
        assert both(x)[0] == both(np.array(x))[0] == f(x) == f(np.array(x))


@pytest.mark.parametrize("x", [[1.0, 3.0], np.array([1.0, 3.0]), {0: 1.0, 1: 3.0}])
def test_a_condition_takes_the_tilde_for_not_and_refuses_the_rest(x, transform):
    def stored(x):
        condition = x[0] > 2
        return ~condition * x[1] + ~(x[1] > 2)

    assert transform(stored)(x)[0] == 3
    for combine in operator.add, operator.sub, lambda a, b: a + True, lambda a, b: -a:
        with pytest.raises(TypeError, match="comparison.* Write"):
            transform(lambda x, combine=combine: combine(x[0] > 0, x[1] > 0) * x[1])(x)


def test_a_model_gets_plain_bools_so_their_tilde_does_not_compile():
    model = nn.MLP(1, [2, 1], lambda z: ag.where(~(z > 0), z, 0), seed=0)
    assert "np.logical_not" in nn.fit(model, X, X, epochs=40).reason
    model = nn.MLP(1, [2, 1], lambda z: ag.where(~np.isnan(z), z, 0), seed=0)
    assert model.predict(X, "compiled") == close(model.predict(X, "eager"))


@pytest.mark.parametrize("less", [lambda a, b: a < b, operator.lt, lambda a, b: b >= a])
def test_a_nan_in_an_order_has_one_rule(less):
    assert ag.where(less(Value(nan), 1), 2, 3) == 3
    for ask in lambda x: 2 if less(x * nan, 1) else 3, ag.grad(lambda x: less(x * nan, 1) or x):
        with pytest.raises(NonFiniteError, match="no place in an order"):
            ask(Value(1))


def by_class(x):
    match x > 0:
        case bool():
            return x
    return -x


def used_and_asked(x):
    is_positive = x > 0
    return ag.where(is_positive, x, 0) + (is_positive is True)


def in_a_helper(x):
    return (lambda answer: x if answer is True else -x)((x > 0) & (x < 9))


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x if True is (x > 0) else -x,
        lambda x, flag=True: x if (x > 0) is flag else -x,
        lambda x: x if type(x > 0) is bool else -x,
        lambda x: x if isinstance(x > 0, int) else -x,
        lambda x: x if operator.is_(x > 0, True) else -x,
        by_class,
        used_and_asked,
        in_a_helper,
    ],
)
@pytest.mark.parametrize("x", [2.0, -2.0])
def test_asking_what_a_comparison_is_is_right_or_refused(f, x):
    with pytest.raises((TraceError, TypeError), match="True, False or a bool|`is True`"):
        jit(f)(x)
    if f is used_and_asked:  # It leaves no sign, so only a call on floats finds it.
        assert not gradcheck(f, 2.0)
        return
    try:
        assert value_and_grad(f)(x)[0] == f(x)
    except TypeError as error:
        assert "`is True`" in str(error)


def test_an_unread_comparison_alone_is_no_fault():
    def f(x):
        is_positive, is_large = x > 0, x > 9
        return (x if is_positive or is_large else 0) + random.random()

    assert ag.grad(f)(2.0) == 1


def test_jit_refuses_code_that_takes_another_branch_on_floats():
    with pytest.raises(TraceError, match="on Values but .* on floats"):
        jit(lambda x: x * (2 if isinstance(x, float) else 3))(1.0)


@pytest.mark.parametrize("order", [lambda a: np.maximum(a, 0), np.min, np.sort, np.argmax, max])
def test_ordering_does_not_lose_a_nan(order):
    def f(p):
        return np.sum(order(np.array([np.log(p[0]), p[1]])))

    for run in ag.grad(f), lambda p: f(array(p)):
        with pytest.raises(NonFiniteError, match="autograd.array"):
            run([-1, 2])
    assert math.isnan(value_and_grad(f, allow_nan=True)([-1, 2])[0])
    assert value_and_grad(lambda x: ag.where(np.log(x) > 0, x, 5))(-1) == (5, 0)


def guarded_log(x):
    try:
        return math.log(x)
    except Exception:
        return 1e10


def test_a_caught_refusal_does_not_change_the_branch(transform):
    def either_way(x):
        try:
            return math.exp(x)
        except TypeError:
            return x.exp()

    with pytest.raises(TypeError, match="1e.10 on Values but 0.693.* on floats"):
        transform(guarded_log)(2)
    assert transform(either_way)(0) == (1, 1)
    assert transform(lambda p: p[0] * (2 if np.isscalar(p[0]) else 3))([1])[0] == 2


@pytest.mark.parametrize("f", [guarded_log, lambda x: x * (2 if isinstance(x, float) else 3)])
def test_gradcheck_holds_the_value_against_floats(f):
    report = gradcheck(f, 2)
    assert not report and "on floats" in str(report)


def test_gradcheck_checks_a_models_own_weights_and_names_the_operation():
    wrong = ag.primitive("squash", math.tanh, lambda x: 1 - ag.tanh(x))
    right, faulty = (nn.MLP(2, [3, 1], f, seed=0) for f in ("tanh", wrong))
    before = faulty.state_dict()
    assert gradcheck(lambda p: nn.mse(right([1, 2]), 1), right.parameters())
    report = gradcheck(lambda p: nn.mse(faulty([1, 2]), 1), faulty.parameters())
    assert not report and "squash(" in report.reason and "is wrong" in report.reason
    assert repr(faulty.state_dict()) == repr(before)
    with pytest.raises(ValueError, match="nothing to check"):
        gradcheck(lambda p: nn.mse(faulty([1, 2]), 1), [p.data for p in faulty.parameters()])
    assert "relu(0) by operand 1 has a kink" in gradcheck(ag.relu, 0).reason
    assert ".data" in gradcheck(lambda x: x * x.data, 3).reason
