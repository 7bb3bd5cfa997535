"""Linear algebra, densities and special functions: against NumPy, SciPy and finite differences."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import LinAlgError
from support import central_differences

import autograd as ag
from autograd.arrays import linalg

POINT = np.array([0.3, -1.2, 0.8, 2.0, 0.5, -0.7, -1.5, 0.9, 1.1])
B = np.array([[1.0, 2], [0, -1], [3, 0.5]])
GRID = np.array([-1.05, 0.1, 0.4, 1.5])


def square(x):
    return x.reshape(3, 3)


def definite(x):
    return square(x) @ square(x).T + np.eye(3)


# Each takes the numbers, and the module with the densities.
FUNCTIONS = {
    "solve": lambda x, _: np.linalg.solve(square(x), x[:3] ** 2),
    "solve, a fixed matrix": lambda x, _: np.linalg.solve(square(POINT), x[:6].reshape(3, 2)),
    "solve, a fixed right side": lambda x, _: np.linalg.solve(square(x), B),
    "solve, a 0 where a pivot would be": lambda x, _: np.linalg.solve(
        square(x) * (1 - np.eye(3)), B
    ),
    "inv": lambda x, _: np.linalg.inv(square(x)),
    "inv, a stack": lambda x, _: np.linalg.inv(x[:8].reshape(2, 2, 2)),
    "det": lambda x, _: np.linalg.det(square(x)),
    "det, one number each": lambda x, _: np.linalg.det(x.reshape(9, 1, 1)),
    "slogdet": lambda x, _: np.stack(np.linalg.slogdet(square(x))),
    "slogdet, a stack": lambda x, _: np.linalg.slogdet(x[:8].reshape(2, 2, 2)).logabsdet,
    "cholesky": lambda x, _: np.linalg.cholesky(definite(x) + np.triu(square(x), 1)),
    "cholesky, upper": lambda x, _: np.linalg.cholesky(definite(x), upper=True),
    "cov": lambda x, _: np.cov(square(x)),
    "cov of two": lambda x, _: np.cov(x[:4], x[4:8], bias=True),
    "cov by column": lambda x, _: np.cov(x[:8].reshape(4, 2), rowvar=False, ddof=2),
    "cov of one": lambda x, _: np.cov(x),
    "interp in x": lambda x, _: np.interp(x, GRID, [2, 0, 1, 5]),
    "interp in fp": lambda x, _: np.interp([-3, 0, 0.4, 1.5, 2], GRID, x[:4], right=7),
    "interp in all": lambda x, _: np.interp(x[0], GRID + x[1] / 5, x[2:6], x[7]),
    "arcsinh": lambda x, _: np.arcsinh(x),
    "arctanh": lambda x, _: np.arctanh(np.tanh(x) / 2),
    "gamma": lambda x, _: scipy.special.gamma(x + 0.03),
    "log_ndtr": lambda x, _: scipy.special.log_ndtr(9 * x),
    "norm.logpdf": lambda x, stats: stats.norm.logpdf(GRID, x[0], np.exp(x[1:5])),
    "norm.pdf": lambda x, stats: stats.norm.pdf(x, scale=2),
    "norm.cdf": lambda x, stats: stats.norm.cdf(x[0], loc=[1, 2], scale=x[1] ** 2),
    "norm.logcdf": lambda x, stats: stats.norm.logcdf(30 * x),
    "t.logpdf": lambda x, stats: stats.t.logpdf(GRID, np.exp(x[0]), x[1], x[2] ** 2),
    "t.logpdf, fixed df": lambda x, stats: stats.t.logpdf(x[:2], df=[3, np.inf]),
    "multivariate": lambda x, stats: stats.multivariate_normal.logpdf(B.T, x[:3], definite(x)),
    "multivariate, one point": lambda x, stats: stats.multivariate_normal.logpdf(
        x[:2], [0, 1], [1, 4]
    ),
    "multivariate, one variance": lambda x, stats: stats.multivariate_normal.logpdf(
        GRID, x[0], x[1] ** 2
    ),
}


@pytest.mark.parametrize("wrap", [lambda f: f, ag.jit], ids=["eager", "compiled"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_value_and_gradient(name, wrap):
    f = FUNCTIONS[name]

    def mixed(x, stats):
        result = np.ravel(f(x, stats))
        return result @ np.cos(np.arange(len(result)))

    both = wrap(ag.value_and_grad(lambda x: mixed(x, ag.stats)))
    for x in POINT, -1.1 * POINT[::-1], np.roll(POINT, 4) + 0.2:  # Each has other pivots.
        value, gradient = both(x)
        expected = central_differences(lambda p: mixed(np.array(p), scipy.stats), x, 1e-6)
        assert value == pytest.approx(mixed(x, scipy.stats), rel=1e-11)
        assert gradient == pytest.approx(expected, rel=2e-6, abs=1e-6)
        assert np.shape(f(ag.array(x), ag.stats)) == np.shape(f(x, scipy.stats))
        assert f(x, ag.stats) == pytest.approx(f(x, scipy.stats), rel=1e-11)


@given(st.integers(1, 7), st.integers(0, 99))
def test_random_systems_with_tiny_and_zero_entries(n, seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(n, n)) * rng.choice([0, 1e-17, 1], (n, n)) + 4 * rng.permutation(np.eye(n))
    inverse = np.linalg.inv(a)
    assert np.linalg.inv(ag.array(a)).numbers == pytest.approx(inverse, abs=1e-9)
    assert ag.grad(np.linalg.det)(a) == pytest.approx(np.linalg.det(a) * inverse.T, abs=1e-7)


def test_second_derivatives_of_a_determinant():
    expected = np.fliplr(np.diag([1, -1, -1, 1]))
    assert ag.hessian(lambda x: np.linalg.det(x.reshape(2, 2)))(POINT[:4]) == pytest.approx(
        expected
    )
    assert ag.grad(np.linalg.det)(np.array([[1, 2], [2, 4]])).tolist() == [[4, -2], [-2, 1]]


@pytest.mark.rescued
@pytest.mark.parametrize("wrap", [lambda f: f, ag.jit], ids=["eager", "compiled"])
@pytest.mark.parametrize(
    "f, x, message",
    [
        (np.linalg.inv, np.arange(1.0, 10) / 10, "Singular matrix: column 2"),
        (lambda a: np.linalg.solve(a, B), np.ones(9), "Singular matrix: column 1"),
        (np.linalg.det, np.ones(9), "determinant is 0"),
        (np.linalg.det, np.array([0.4, 1.2, -0.1, 1.4, 4.2, 0.4, 0.9, 2.7, -0.7]), "column 1"),
        (np.linalg.cholesky, np.arange(1.0, 10), "not positive definite"),
    ],
)
def test_a_singular_matrix_is_named(wrap, f, x, message):
    slopes = wrap(ag.grad(lambda x: np.sum(f(square(x)))))
    assert np.isfinite(slopes(definite(POINT).ravel())).all()
    with pytest.raises(LinAlgError, match=message):
        slopes(x)


def test_what_linear_algebra_refuses():
    with pytest.raises(ValueError, match=f"limit is {linalg.LARGEST}"):
        np.linalg.inv(ag.Value(2) * np.eye(linalg.LARGEST + 1))
    with pytest.raises(LinAlgError, match=r"square matrix, got shape \(3, 2\)"):
        np.linalg.det(ag.array(B))
    with pytest.raises(TypeError, match="Write autograd.array"):
        ag.grad(lambda x: np.linalg.det(np.array([[x, 1], [2, x]])))(1.0)
    with pytest.raises(TypeError, match="Write autograd.stats"):
        ag.grad(scipy.stats.norm.logpdf)(1.0)
    with pytest.raises(TypeError, match="Write np.linalg.solve"):
        ag.grad(lambda a: scipy.linalg.solve_triangular(a, [1, 2]).sum())(np.eye(2))
    assert np.interp(ag.array([0.3]), [0, 0.3], [0.7, 0]).tolist() == [0]
    with pytest.raises(ValueError, match="xp to increase"):
        np.interp(ag.Value(1), [2, 1], [0, 1])


@pytest.mark.parametrize("wrap", [lambda f: f, ag.jit], ids=["eager", "compiled"])
def test_log_ndtr_in_the_far_tails(wrap):
    both = wrap(ag.value_and_grad(scipy.special.log_ndtr))
    with mpmath.workdps(400):
        for x in -1e150, -1e8, -40.0, -6.01, -5.99, 0.0, 8.0, 37.0:
            p = mpmath.ncdf(x) if x > -1e9 else mpmath.npdf(x) / -x
            expected = float(mpmath.log(p)), float(mpmath.npdf(x) / p)
            assert both(x) == pytest.approx(expected, rel=1e-12, abs=0)


def test_densities_take_pandas_and_give_nan_for_a_bad_scale():
    column = pd.Series([1.0, 2], index=[7, 3])
    assert ag.grad(lambda m: ag.stats.norm.logpdf(column, m).sum())(0.0) == 3
    assert ag.grad(lambda m: ag.stats.norm.logpdf(column - m).sum())(0.0) == 3
    assert np.isnan([ag.stats.norm.cdf(1, 0, -1), ag.stats.t.logpdf(1, 3, 0, 0)]).all()


@pytest.mark.parametrize("axis", [None, 0, (0, 1)])
def test_reductions_keep_dimensions(axis):
    pairs = (ag.total, np.sum), (ag.mean, np.mean), (ag.logsumexp, scipy.special.logsumexp)
    for ours, theirs in pairs:
        expected = theirs(B, axis, keepdims=True)
        assert ours(ag.array(B), axis, keepdims=True).numbers == pytest.approx(expected)
        assert ours(B, axis, keepdims=True).shape == expected.shape
