"""Where Values imitate floats, NumPy or pandas, they are right or they refuse."""

import itertools
import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import central_differences, close, roughly

import autograd as ag
import nn
from autograd import NonFiniteError, TraceError, Value, array, jit, value_and_grad
from autograd.symbols.ufuncs import TESTS, UFUNCS

inf, nan = math.inf, math.nan
S, GAPS = pd.Series([1.0, 2, 4]), pd.Series([1, nan])
T = pd.DataFrame({"x": [3.0, 1, 2], "y": [6.5, 1.5, 4]}, index=[2, 0, 1])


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


def test_nothing_has_no_median():
    with pytest.raises(ValueError, match="at least one"):
        np.median(array([]))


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
