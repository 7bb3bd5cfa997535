"""Every row of the table against finite differences and against mpmath."""

import itertools
import math

import mpmath as mp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import central_differences, roughly

import autograd as ag
from autograd import Value, special
from autograd.op import TABLE, Logical

inf, nan = math.inf, math.nan
TINY = [1e-100, 1e-20, 1e-9, 1e-3]
POSITIVE = [*TINY, 0.3, 1.0, 2.5, 19.0, 40.0, 300.0]
HUGE = [1e5, 1e20, 1e60, 1e100]


def signed(xs):
    return [*xs, *(-x for x in xs)]


def each(*axes):
    return list(itertools.product(*axes))


ANY = signed(POSITIVE + HUGE)
MODERATE = signed(POSITIVE)
FEW = signed([1e-50, 0.3, 7.0, 1e50])
PAIRS = [(x, y) for x, y in each(FEW, FEW) if x != y]
UNEVEN = [(x, y) for x, y in PAIRS if x != -y]
FRACTIONS = signed([*TINY, 0.3, 0.7, 0.999999, 1 - 1e-15])
GAMMAS = [1e-30, 1e-3, 0.3, 0.7, 1.0, 1.3, 2.5, 9.7, 10.0, 40.0, 1e20, -1e-9, -0.3, -4.999, -300.25]
SCORES = [(0.0, -40.0, -50.0), (1.0, 2.0, 3.0), (1e3, 1e3, 1e3), (-300.0, 5.0, 4.0), (1e15,) * 3]


def logistic(x):
    return 1 / (1 + mp.exp(-x))


# For each row: an independent definition, and points across its domain.
SAMPLES = {
    "add": (lambda x, y: x + y, PAIRS),
    "sub": (lambda x, y: x - y, PAIRS),
    "mul": (lambda x, y: x * y, PAIRS),
    "div": (lambda x, y: x / y, PAIRS),
    "neg": (lambda x: -x, each(ANY)),
    "pow": (mp.power, each([1e-30, 0.3, 1.0, 7.0, 1e30], [-3.0, -0.5, 0.0, 1e-9, 1.0, 2.0, 4.5])),
    "exp": (mp.exp, each(MODERATE + [700.0, -700.0])),
    "log": (mp.log, each(POSITIVE + HUGE)),
    "log1p": (mp.log1p, each(POSITIVE + HUGE + [-1e-20, -0.5, -0.999999])),
    "sqrt": (mp.sqrt, each(POSITIVE + HUGE)),
    "sin": (mp.sin, each(ANY)),
    "cos": (mp.cos, each(ANY)),
    "tan": (mp.tan, each(ANY + [math.pi / 2])),
    "atan": (mp.atan, each(ANY)),
    "tanh": (mp.tanh, each(MODERATE)),
    "sech": (mp.sech, each(MODERATE)),
    "sigmoid": (logistic, each(signed(POSITIVE[3:] + [700.0]))),
    "softplus": (lambda x: mp.log1p(mp.exp(x)), each(MODERATE + [700.0, -700.0])),
    "expm1": (mp.expm1, each(MODERATE + [700.0])),
    "log2": (lambda x: mp.log(x, 2), each(POSITIVE + HUGE)),
    "log10": (mp.log10, each(POSITIVE + HUGE)),
    "sinh": (mp.sinh, each(MODERATE + [700.0])),
    "cosh": (mp.cosh, each(MODERATE + [700.0])),
    "asin": (mp.asin, each(FRACTIONS)),
    "acos": (mp.acos, each(FRACTIONS)),
    "asinh": (mp.asinh, each(ANY)),
    "atanh": (mp.atanh, each(FRACTIONS)),
    "log_ndtr": (lambda x: mp.log(mp.ncdf(x)), each(signed([1e-9, 0.3, 2.5, 6.1, 19.0]) + [-1e4])),
    "atan2": (mp.atan2, UNEVEN),
    "hypot": (mp.hypot, PAIRS + [(1e200, 3e200), (1e-200, -3e-200)]),
    "norm": (lambda *xs: mp.norm(xs), [(3.0, 4.0, -1e-9), (3e200, 4e200, 1e200), (0.0, 0.0, 2.0)]),
    "root": (mp.sqrt, each(POSITIVE)),
    "floor": (mp.floor, each(signed([1e-9, 0.3, 2.5, 1e15 + 0.5]))),
    "erf": (mp.erf, each(signed([*TINY, 0.3, 1.0, 2.5, 6.0, 19.0]))),
    "erfc": (mp.erfc, each(signed([*TINY, 0.3, 1.0, 2.5, 6.0, 19.0]) + [26.0])),
    "lgamma": (lambda x: mp.re(mp.loggamma(x)), each(GAMMAS + [1 + 1e-9, 2 - 1e-9])),
    "digamma": (mp.digamma, each(GAMMAS)),
    "abs": (abs, each(ANY)),
    "relu": (lambda x: max(x, 0), each(ANY)),
    "leaky_relu": (lambda x, y: x if x > 0 else x * y, PAIRS),
    "step": (lambda x: int(x >= 0), each(ANY)),
    "maximum": (max, PAIRS),
    "minimum": (min, PAIRS),
    "where": (lambda c, x, y: x if c else y, each([1.0, -2.0], FEW, [0.5])),
    "total": (lambda *xs: mp.fsum(xs), SCORES),
    "dot": (lambda a, b, c, d, e: a * c + b * d + e, [(1.0, 2.0, 3.0, 4.0, 5.0), (1e9,) * 5]),
    "logsumexp": (lambda *xs: mp.log(mp.fsum(map(mp.exp, xs))), SCORES),
    "tanh_slope": (lambda x: mp.sech(x) ** 2, each(MODERATE)),
    "softmax": (lambda x, y: mp.exp(x - y), each([0.0, -1.5, -600.0], [0.0, 2.0])),
    "square": (lambda x: x * x, each(FEW)),
    "identity": (lambda x: x, each(FEW)),
    "chain": (lambda x, y: x * y, PAIRS),
    "strict_chain": (lambda x, y: x * y, PAIRS),
    "gap": (lambda x, y: x - y, PAIRS),
    "less": (lambda x, y: int(x < y), PAIRS),
    "less_equal": (lambda x, y: int(x <= y), PAIRS),
    "equal": (lambda x, y: int(x == y), PAIRS),
    "unequal": (lambda x, y: int(x != y), PAIRS),
    "both": (lambda x, y: int(bool(x and y)), PAIRS),
    "either": (lambda x, y: int(bool(x or y)), PAIRS),
}
# These override the true gradient, or take whole numbers: operands, value and gradients.
OVERRIDES = {"detach": ([2], 2, [0]), "with_slope": ([2, 3, 5], 2, [1, 5, 0])}
OVERRIDES |= {"greatest": ([1, 7, 5], 7, [0, 1, 0])}
OVERRIDES |= {"lookup": ([1, 5, 7, 9], 7, [0, 0, 1, 0]), "kept": ([-1, 3, 0.5], 1, [0, 0, 0])}
POSITIVE_ONLY = {"pow", "log", "log1p", "sqrt", "root", "log2", "log10", "lgamma", "digamma"}


def test_every_row_has_samples():
    assert set(SAMPLES) | set(OVERRIDES) == set(TABLE)


def assert_matches_differences(op, point):
    xs = [Value(x) for x in point]
    op(*xs).backward()
    assert [x.grad for x in xs] == roughly(central_differences(lambda p: op(*p), point))


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_gradient_matches_finite_differences(name, data):
    arity = len(SAMPLES[name][1][0])
    largest = 90 if name in ("asin", "acos", "atanh") else 140
    # Kinks lie at whole numbers, and where two operands are equal. The points keep off both.
    sizes = st.integers(10, largest).filter(lambda n: n != 100)
    hundredths = sizes if name in POSITIVE_ONLY else sizes | sizes.map(lambda n: -n)
    point = data.draw(st.lists(hundredths, min_size=arity, max_size=arity, unique=True))
    assert_matches_differences(TABLE[name], [n / 100 for n in point])


def test_a_wrong_derivative_is_caught():
    with pytest.raises(AssertionError):
        assert_matches_differences(ag.primitive("bad", math.sin, lambda x: 1.0001 * ag.cos(x)), [1])


def assert_matches_mpmath(f, reference, point):
    # mpmath's gamma functions take minutes at the precision that the others' tails need.
    precision, step = (100, -50) if f in (ag.lgamma, ag.digamma) else (900, -260)
    n = len(point)
    xs = [Value(x) for x in point]
    y = f(*xs)
    found = {(): y.data}
    first = ag.gradients(y, xs, create_graph=True)
    for i, gradient in enumerate(ag.gradients(y, xs)):
        found[i,] = gradient
        assert first[i].data == pytest.approx(gradient, rel=1e-14, abs=0)
        for j, second in enumerate(ag.gradients(first[i], xs)):
            found[i, j] = second
    with mp.workdps(precision):
        for by, number in found.items():
            orders = [by.count(i) for i in range(n)]
            exact = mp.diff(reference, list(map(mp.mpf, point)), orders, h=mp.mpf(10) ** step)
            assert number == pytest.approx(float(exact), rel=1e-12, abs=1e-310), (point, by)


@pytest.mark.parametrize("name", SAMPLES)
def test_value_and_two_derivatives_match_mpmath(name):
    reference, points = SAMPLES[name]
    for point in points:
        assert_matches_mpmath(TABLE[name], reference, point)


@pytest.mark.parametrize("i", range(3))
@pytest.mark.parametrize("point", SCORES)
def test_softmax_and_its_log_keep_their_digits(point, i):
    def reference(*xs):
        return mp.exp(xs[i]) / mp.fsum(map(mp.exp, xs))

    assert_matches_mpmath(lambda *xs: ag.softmax(xs)[i], reference, point)
    assert_matches_mpmath(
        lambda *xs: ag.log_softmax(xs)[i], lambda *xs: mp.log(reference(*xs)), point
    )


@pytest.mark.parametrize("name", OVERRIDES)
def test_rows_that_override_a_gradient(name):
    point, value, expected = OVERRIDES[name]
    xs = [Value(x) for x in point]
    y = TABLE[name](*xs)
    assert (y.data, ag.gradients(y, xs)) == (value, expected)


MAY_HIDE_NAN = {"where", "chain", "strict_chain"} | {
    name for name, op in TABLE.items() if isinstance(op, Logical)
}


@pytest.mark.parametrize("name", sorted(set(SAMPLES) - MAY_HIDE_NAN))
def test_special_numbers_never_raise_and_nan_is_never_hidden(name):
    arity = len(SAMPLES[name][1][0])
    for point in itertools.product([0.0, 1.0, -1.5, inf, -inf, nan], repeat=min(arity, 3)):
        node = TABLE[name](*map(Value, point))
        assert type(node.data) is float
        assert all(type(local) is float for local in node.local_grads)
        assert math.isnan(node.data) or not any(map(math.isnan, point))


@pytest.mark.parametrize(
    "f, x, value, slope",
    [
        (ag.tanh, 1000, 1, 0), (ag.tanh, -inf, -1, 0), (ag.tanh, 0, 0, 1),
        (ag.sigmoid, -1000, 0, 0), (ag.sigmoid, inf, 1, 0), (ag.sigmoid, 0, 0.5, 0.25),
        (ag.exp, 1000, inf, inf), (ag.exp, -inf, 0, 0),
        (ag.log, 0, -inf, inf), (ag.log, -0.0, -inf, inf), (ag.log, inf, inf, 0),
        (ag.log1p, -1, -inf, inf), (ag.sqrt, 0, 0, inf), (ag.sqrt, -0.0, 0, inf),
        (ag.atan, inf, math.pi / 2, 0), (ag.softplus, inf, inf, 1), (ag.softplus, -inf, 0, 0),
        (abs, 0, 0, 0), (ag.relu, 0, 0, 0), (ag.relu, -inf, 0, 0), (ag.step, 0, 1, 0),
        (ag.leaky_relu, 0, 0, 0.01), (lambda x: 1 / x, 0, inf, -inf),
        (lambda x: x / 0, 1, inf, inf),
        (lambda x: x**0, 0, 1, 0), (lambda x: x**2, -3, 9, -6), (lambda x: x**-1, 0, inf, -inf),
        (lambda x: x**2, 1e200, inf, 2e200), (lambda x: 0**x, 2, 0, 0),
        (ag.erf, inf, 1, 0), (ag.erfc, -inf, 2, 0), (ag.asin, 1, math.pi / 2, inf),
        (ag.lgamma, 0, inf, -inf), (ag.lgamma, inf, inf, inf), (ag.digamma, inf, inf, 0),
        (ag.floor, -inf, -inf, 0), (ag.floor, 2, 2, 0), (ag.log2, 0, -inf, inf),
        (ag.expm1, -inf, -1, 0), (ag.cosh, -1000, inf, -inf),
        (lambda x: ag.hypot(x, 1), -inf, inf, -1), (lambda x: ag.hypot(x, 0), 3, 3, 1),
        (lambda x: special.logsumexp(x, -inf), 3, 3, 1),
        (lambda x: special.logsumexp(x, 0), inf, inf, 1),
        (lambda x: special.logsumexp(x, -inf), -inf, -inf, 0.5),
    ],
)  # fmt: skip
def test_limits_and_kinks(f, x, value, slope):
    assert ag.value_and_grad(f)(x) == (value, slope)


@pytest.mark.parametrize("x", [0.3, 4.0, 25.0, -2.6])
def test_digamma_to_any_order(x):
    f = ag.digamma
    for order in range(1, 5):
        f = ag.grad(f)
        assert f(x) == pytest.approx(float(mp.polygamma(order, x)), rel=1e-12)


@pytest.mark.parametrize("name", ["maximum", "minimum", "leaky_relu", "pow", "hypot", "atan2"])
def test_a_whole_number_as_operand_gives_a_float(name):
    pairs = (Value(5), 3), (Value(1), 3), (3, Value(5)), (3, Value(1))
    assert {type(TABLE[name](*pair).data) for pair in pairs} == {float}
