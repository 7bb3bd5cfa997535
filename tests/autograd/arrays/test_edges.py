"""Where Values imitate floats, NumPy or pandas, they are right or they refuse."""

import itertools
import math
import operator
import random
from pathlib import Path

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import central_differences, close, roughly

import autograd as ag
import nn
from autograd import NonFiniteError, TraceError, Value, array, gradcheck, jit, value_and_grad
from autograd.compiler.purity.reach import Reach
from autograd.symbols.ufuncs import TESTS, UFUNCS

inf, nan = math.inf, math.nan
S, GAPS = pd.Series([1.0, 2, 4]), pd.Series([1, nan])
T = pd.DataFrame({"x": [3.0, 1, 2], "y": [6.5, 1.5, 4]}, index=[2, 0, 1])


@pytest.fixture(params=["eager", "compiled"])
def transform(request):
    return value_and_grad if request.param == "eager" else lambda f: jit(f).value_and_grad


@pytest.mark.parametrize(
    "f",
    [
        lambda w: (w * S).std(),
        lambda w: np.std(w * S) + (S / w).var() + (w * S).std(ddof=0),
        lambda w: (w * S.sort_values(ascending=False))[0],
        lambda w: (w * T)["y"][2] + (w * T.x)[1:].sum() + sum(w * T.x),
        lambda w: ((T.y - w * T.x) ** 2).mean(),
        lambda w: (r := T.y - w * T.x) @ r + np.dot(r, r) + r.dot(T.x) + np.linalg.norm(r),
        lambda w: np.log(np.clip(special.expit(w * T.x), 0.1, 0.99)).sum(),
        lambda w: nn.mse(ag.sigmoid(w * T.x), T.y) + ag.total(w * T) + ag.softmax(w * S)[0],
        lambda w: ((w * S > 3) * w).sum() + sum(w * T.index),
    ],
)
def test_pandas_means_what_it_means_on_floats(f, transform):
    slope = central_differences(lambda p: f(p[0]), [2.0])[0]
    assert transform(f)(2.0) == (close(f(2.0)), roughly(slope))


@pytest.mark.rescued
@pytest.mark.parametrize(
    "f, advice",
    [
        (lambda w: (T * w).mean(), "to_numpy"),
        (lambda w: (w * GAPS).sum(), "dropna"),
        (lambda w: np.mean(np.log(w - S)), "dropna"),
        (lambda w: ((w * S).copy() - S[::-1]).sum(), "different labels"),
        (lambda w: ag.maximum(w * S, S[::-1]).sum(), "different labels"),
        (lambda w: T.assign(p=w * T.x[::-1]).p.sum(), "to_numpy"),
        (lambda w: S @ (w * S[::-1]), "to_numpy"),
        (lambda w: (w * S).median(), "to_numpy"),
        (lambda w: np.cumsum(w * S)[0], "to_numpy"),
        (lambda w: (w * S.astype("Float64").array).std(), "to_numpy"),
    ],
)
def test_the_rest_of_pandas_is_refused(f, advice, transform):
    with pytest.raises((TypeError, AttributeError, ValueError), match=advice):
        transform(f)(2.0)


def test_a_comparison_of_a_column_is_a_column():
    assert (Value(2) * T.x > 3).equals(2 * T.x > 3)
    assert (r := Value(2) * T.x)[r > 3].numbers.tolist() == [6, 4]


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


@pytest.mark.parametrize(
    "probabilities",
    [
        lambda z: [ag.softmax(z)[0], z[1]],
        lambda z: (ag.softmax(z) + ag.softmax(-z)) / 2,
        lambda z: ag.softmax(z) * 1.0,
        lambda z: ag.softmax(30 * z) * 1.0,
        lambda z: np.clip(ag.softmax(z), 1e-7, 1) + 1e-9,
        lambda z: np.clip(ag.softmax(10 * z)[:2], 1e-3, 1) + 1e-3,
        lambda z: (a := ag.sigmoid(z[0])) * ag.softmax(z) + (1 - a) * ag.softmax(-z),
        lambda z: np.exp(z) / np.exp(z).sum(),
        lambda z: [p := ag.sigmoid(z[0]), 1 - p],
    ],
)
def test_softmax_is_never_applied_twice(probabilities, transform):
    with pytest.raises(ValueError, match="np.log"):
        transform(lambda z: nn.cross_entropy(probabilities(z), 0))([1, 2, 0.5])


def test_scores_may_add_up_to_1_and_a_softmax_may_come_in_any_order(transform):
    for scores in [0.3, 0.7], [0, 1]:
        expected = -special.log_softmax(scores)[0]
        assert transform(lambda z: nn.cross_entropy(z, 0))(scores)[0] == close(expected)
    assert transform(lambda z: nn.cross_entropy([z, 1 - z], 0))(0.5) == close((math.log(2), -1))
    value, gradient = transform(lambda z: nn.cross_entropy(ag.softmax(z)[::-1], 0))([1, 2, 0.5])
    p = special.softmax([1, 2, 0.5])
    assert (value, gradient) == (close(-math.log(p[2])), close(p - [0, 0, 1]))


@pytest.mark.parametrize("count", [3, 120])
@pytest.mark.parametrize(
    "part", [lambda p, q: p[1:], lambda p, q: [p[1], *p[1:]], lambda p, q: [q[0], *p[1:]]]
)
def test_part_of_a_softmax_is_refused_since_floats_would_be_taken_for_scores(part, count):
    z = array(np.linspace(0, 1, count))
    with pytest.raises(ValueError, match="all the outputs of one softmax"):
        nn.cross_entropy(part(ag.softmax(z), ag.softmax(2 * z)), 1)
    expected = -special.log_softmax(z.numbers)[1]
    assert nn.cross_entropy(ag.softmax(z), 1).data == close(expected)


@pytest.mark.parametrize("b", [0.5, 2.5, 9.9, 10, 300, 1e15, 1e18, 1e200])
@pytest.mark.parametrize("a", [1e-3, 2.5, 1e6, -0.25])
def test_betaln(a, b, transform):
    with mp.workdps(250):
        x, y = mp.mpf(a), mp.mpf(b)
        value = float(mp.re(mp.loggamma(x) + mp.loggamma(y) - mp.loggamma(x + y)))
        slopes = [float(mp.digamma(z) - mp.digamma(x + y)) for z in (x, y)]
    found = transform(lambda p: special.betaln(p[0], p[1]))([a, b])
    assert found == (close(value, 1e-12), close(slopes, 1e-9))


def test_betaln_where_two_poles_cancel():
    assert value_and_grad(lambda a: special.betaln(a, 2))(-3) == close(
        (-math.log(6), 1 / 3 + 1 / 2)
    )
    with pytest.raises(NonFiniteError):
        ag.grad(lambda b: special.betaln(-3, b))(2)


@pytest.mark.parametrize("name", sorted(UFUNCS.keys() - TESTS.keys() - {"clip", "real"}))
def test_a_ufunc_at_special_numbers_is_right_or_nan(name):
    ufunc = getattr(np, name, None) or getattr(special, name)
    numbers = [0, 1, -1, 0.5, -3, 2, 1e-300, 1e300, inf, -inf, nan]
    for point in itertools.product(numbers, repeat=ufunc.nin):
        with np.errstate(all="ignore"):
            expected, found = ufunc(*map(float, point)), ufunc(*map(Value, point)).data
        is_wild = name in ("betaln", "psi", "gammaln") and not set(point) <= set(numbers[:6])
        is_wild |= name == "power" and point == (-inf, 0.5)  # NumPy departs from C's pow there.
        if not math.isnan(found) and not is_wild:
            assert found == pytest.approx(expected, rel=1e-12, abs=1e-15), point
        assert not (
            math.isnan(found) and math.isfinite(expected) and set(point) <= set(numbers[:6])
        )


def test_erfc_is_exactly_1_at_0():
    assert jit(ag.erfc)(0) == jit(special.ndtr)(0) * 2 == 1


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_a_norm_neither_overflows_nor_vanishes(scale, transform):
    x = [3 * scale, 4 * scale]
    assert transform(np.linalg.norm)(x) == (close(5 * scale), close([0.6, 0.8]))
    assert transform(np.std)(x) == (close(scale / 2), close([-0.5, 0.5]))
    cubic = transform(lambda x: np.linalg.norm(x, 3))(x)
    assert cubic[1] == close(np.array([9, 16]) / 91 ** (2 / 3))


def test_normalizing_a_constant_vector(transform):
    def f(x):
        return ((x - x.mean()) / (x.std() + 1e-5)) @ [1, 2, 6]

    assert transform(f)([2, 2, 2])[1] == close([-2e5, -1e5, 3e5])
    for length in np.linalg.norm, lambda x: np.hypot(*x):
        assert transform(lambda x, length=length: length(x) ** 2)([0, 0])[1].tolist() == [0, 0]
        with pytest.raises(NonFiniteError):
            ag.hessian(lambda x, length=length: length(x) ** 2)([0, 0])
        with pytest.raises(NonFiniteError):
            ag.grad(length)([0, 0])


def test_numpys_conventions():
    x, mask = array([1, -2, 3]), np.array([True, True, False])
    assert np.isclose(x, b=x).all() and np.argmax(a=x) == 2
    assert np.less(x, 0, out=np.ones(3, bool), where=mask).tolist() == [False, True, True]
    assert np.median(x, keepdims=True).numbers.tolist() == [1]
    mean, weight = np.average(x, None, [1, 1, 2], True)
    assert (mean.data, weight) == (1.25, 4)
    square = alias = array([[1, 2], [3, 4]])
    square @= square
    assert alias.numbers.tolist() == [[7, 10], [15, 22]]
    with pytest.raises(ValueError, match="shape"):
        x += np.ones((1, 3))
    with pytest.raises(ZeroDivisionError):
        np.average(x, weights=[1, -1, 0])
    with pytest.raises(TypeError, match="np.std with"):
        np.std(x, where=mask)


def test_another_librarys_array_gets_its_turn():
    class Other:
        __array_ufunc__ = __array_function__ = lambda *_, **__: "its turn"

    for x in array([1]), Value(1):
        assert np.add(x, Other()) == np.concatenate([x, Other()]) == "its turn"


@pytest.mark.parametrize(
    "make", [lambda n: [0.0] * n, range, lambda n: [range(n)], lambda n: itertools.repeat(0.0)]
)
def test_too_large_an_array_is_refused_in_any_form(make):
    with pytest.raises(ValueError, match="up to 10,000,000"):
        array(make(10_000_001))


def into_zeros(x):
    np.zeros(2)[0] = x[0]


@pytest.mark.parametrize(
    "f, advice",
    [
        (lambda x: [1, 2][x[0]], r"autograd.array\(items\)\[index\]"),
        (lambda x: np.arange(2)[x[0]], r"autograd.array\(items\)\[index\]"),
        (special.logsumexp, "^scipy.special.logsumexp .* Write autograd.logsumexp"),
        (lambda x: special.log_softmax(list(x)), "Write autograd.log_softmax"),
        (into_zeros, r"^(?!.*\.data.*np.zeros).*autograd.array\(np.zeros"),
        (lambda x: np.exp(np.array([x[0], 1.0])), "write autograd.array"),
        (lambda x: np.exp(np.array([1.0, x[0]])), "write autograd.array"),
        (lambda x: special.erf(np.array([x[0], x[1]])), "write autograd.array"),
        (lambda x: x.grad, r"\.grads"),
        (lambda x: x.backward(), "one Value"),
    ],
)
def test_the_first_errors_say_what_to_write(f, advice):
    with pytest.raises((TypeError, IndexError, AttributeError), match=advice):
        ag.grad(f)([1, 0])


def test_jit_says_what_to_write_for_np_array():
    with pytest.raises(TraceError, match=r"autograd.array\(\[a, b\]\) in place of np.array"):
        jit(lambda x: np.maximum(np.array([x[0], x[1]]), 0))([1, 2])


@pytest.mark.parametrize("name", ["numbers", "grads"])
def test_writing_into_a_copy_of_an_arrays_numbers_raises(name):
    A = array([[1.0, 2], [3, 4]])
    before = getattr(A, name).tolist()
    for write in (
        lambda a: a.__setitem__(0, 5),
        lambda a: a[0].__setitem__(0, 5),
        lambda a: a.fill(5),
        lambda a: np.clip(a, 0, 1, out=a),
    ):
        with pytest.raises(ValueError, match="read-only"):
            write(getattr(A, name))
    with pytest.raises(ValueError, match="WRITEABLE"):
        getattr(A, name)[0] -= 1
    own = getattr(A, name).copy()
    own[0] = 5
    assert getattr(A, name).tolist() == before and type(2 * own) is np.ndarray
    A.grads += 2
    A.numbers -= 0.5 * A.grads
    assert A.numbers.tolist() == [[0, 1], [2, 3]]


def test_interp_has_a_slope_at_both_ends_and_refuses_inf(transform):
    both = transform(lambda x: np.interp(x, [0, 1, 2], [0, 1, 4]))
    assert [both(x) for x in (-1, 0, 2, 3)] == [(0, 0), (0, 1), (4, 3), (4, 0)]
    with pytest.raises(ValueError, match="finite"):
        np.interp([1, 2, 2.5], [0, 1, 2, 3], array([5, 6, inf, 8]))


def test_no_partial_result_overflows(transform):
    for sizes in [1e200, 1e200, 1e-200, 1e-200], [1e-200, 1e-200, 1e200, 1e200]:
        found = transform(lambda d: np.linalg.det(np.diag(d)))(sizes)
        assert found == (close(1), close(1 / np.array(sizes)))
    assert np.median(array([1e308, 1.5e308, 1.7e308])) == 1.5e308


@pytest.mark.rescued
@pytest.mark.parametrize("gap", [0, 1e-12, 5e-10, 2e-9, 1e-3])
def test_a_covariance_is_singular_where_scipy_says_so(gap, transform):
    def density(d, stats=ag.stats):
        return stats.multivariate_normal.logpdf([1, 2], [0, 0], 2 + d * np.diag([0, 1]))

    both = transform(density)
    assert both(1.0)[0] == close(density(1.0, stats))
    try:
        expected = density(gap, stats)
    except np.linalg.LinAlgError:
        for call in both, density:
            with pytest.raises(np.linalg.LinAlgError):
                call(gap)
    else:
        assert both(gap)[0] == close(expected, 1e-5)


@pytest.mark.parametrize("prediction", [[nan] * 3, [0, nan, 1], nan, [Value(nan), 1]])
def test_accuracy_refuses_a_nan(prediction):
    with pytest.raises(ValueError, match="cannot tell the class"):
        nn.accuracy(prediction, 0)


# ---- What users add to this library's classes

X = np.linspace(-1, 1, 400)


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


# ---- The net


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
