"""The rest of the table: operations with kinks, delicate tails, or uses beyond a first course.

Each section has its formulas first, and then its operations, written as table.py describes.
`machine` is an operation's function in C, or a formula of other operations where C has none that
would do. The long series are in series.py.
"""

import math
import operator
from collections.abc import Sequence
from math import inf, nan, pi

from autograd import series
from autograd.auxiliary import gap, with_slope
from autograd.op import Binary, Op, Primitive, Symbol, Unary, Variadic, pick
from autograd.series import ERF_SLOPE_AT_0, FAR, LOG_ROOT_2PI, floor, log1p, stirling_error
from autograd.table import div, dot, exp, log, power, relu, sigmoid, sqrt, tanh, total

# ---- Kinks. A NaN fails every comparison, and so falls through to the result.


def _share_of_maximum(x: float, y: float) -> float:
    """The derivative of max(x, y) by x. In a tie, each operand gets half."""
    return pick(x > y, 1.0, pick(x < y, 0.0, 0.5))


# fmt: off
absolute = Unary("abs", "abs", operator.abs, lambda x: pick(x > 0, 1.0, pick(x < 0, -1.0, 0.0)))
leaky_relu = Binary("leaky_relu", "leaky_relu", lambda x, y: pick((x > 0) & (y == y), 1.0, y) * x,
                    lambda x, y: pick(x > 0, 1.0, y), lambda x, y: pick(x > 0, 0.0, x))
maximum = Binary("maximum", "max", lambda x, y: pick(x >= y, x, pick(x < y, y, x + y)),
                 _share_of_maximum, lambda x, y: _share_of_maximum(y, x), selects=True)
minimum = Binary("minimum", "min", lambda x, y: pick(x <= y, x, pick(x > y, y, x + y)),
                 lambda x, y: _share_of_maximum(y, x), _share_of_maximum, selects=True)
# fmt: on


# ---- Softmax and its kin


def largest(xs: Sequence[float]) -> tuple[float, list[bool]]:
    """The largest of `xs`, and for each x whether it is the one that was picked."""
    players = list(enumerate(xs))
    while len(players) > 1:  # A tournament, since the matches of one round can run side by side
        half = len(players) // 2
        winners = []
        for (i, x), (j, y) in zip(players[:half], players[half:]):
            y_wins = y > x
            winner = pick(y_wins, y, x)
            winners.append((pick(y_wins, j, i), winner))
        players = winners + players[2 * half :]
    position, top = players[0]
    return top, [position == i for i in range(len(xs))]


def _scaled_powers(xs: Sequence[float], for_top: float) -> tuple[float, list[float]]:
    """The largest x, and e^(x − largest) for each x, which cannot overflow.

    The largest itself gets exactly `for_top`.
    """
    top, marks = largest(xs)
    return top, [pick(is_top, for_top, exp(gap(x, top))) for x, is_top in zip(xs, marks)]


def _logsumexp(xs: Sequence[float]) -> float:
    # log1p adds the largest term, which is 1, so that tiny terms keep their digits.
    top, others = _scaled_powers(xs, 0.0)
    return top + log1p(total(*others))


def _logsumexp_derivatives(xs: Sequence[float]) -> list[float]:
    _, terms = _scaled_powers(xs, 1.0)
    whole = total(*terms)
    return [term / whole for term in terms]


# fmt: off
square = Unary("square", "square", lambda x: power(x, 2), lambda x: power.derivatives[0](x, 2))
softplus = Unary("softplus", "softplus", lambda x: relu(x) + log1p(exp(-abs(x))), sigmoid)
logsumexp = Variadic("logsumexp", "logsumexp", _logsumexp, _logsumexp_derivatives,
                     printed=[lambda xs, h: [exp(x - h) for x in xs]])
# Only a trace makes such a node. Of several equal numbers, one gets the gradient.
greatest = Variadic("greatest", "max", lambda xs: largest(xs)[0],
                    lambda xs: [pick(is_top, 1.0, 0.0) for is_top in largest(xs)[1]], selects=True)
# One output of a softmax, from its score x and the logsumexp y of all the scores
probability = Binary("softmax", "softmax", lambda x, y: exp(x - y),
                     lambda x, y: probability(x, y), lambda x, y: -probability(x, y))
# fmt: on


# ---- More logarithms, and the inverse and hyperbolic functions

LN2 = math.log(2)
LN10 = math.log(10)


def _one_minus_square(x: float) -> float:
    """1 − x², in the form that keeps more digits."""
    return pick(abs(x) < 0.5, 1 - x * x, (1 - x) * (1 + x))


def _unevaluated(op: Op, number: float, x: Symbol | float) -> float:
    """op(number), which a printed formula in `x` shows as it is: log(2), and not 0.693."""
    if isinstance(x, Symbol):
        return x._apply(op, [number])
    return op(number)


# fmt: off
atan = Unary("atan", "atan", math.atan,
             lambda x: pick(abs(x) < 1e50, 1 / (1 + x**2), (1 / x) ** 2),
             printed=[lambda x, h: 1 / (1 + x**2)])
sech = Unary("sech", "sech", lambda x: 1 / cosh(x), lambda x: -sech(x) * tanh(x))
expm1 = Unary("expm1", "expm1", math.expm1, exp)
log2 = Unary("log2", "log2", math.log2, lambda x: log.derivatives[0](x) / LN2, pole=log.pole,
             printed=[lambda x, h: 1 / (x * _unevaluated(log, 2, x))])
log10 = Unary("log10", "log10", math.log10, lambda x: log.derivatives[0](x) / LN10, pole=log.pole,
              printed=[lambda x, h: 1 / (x * _unevaluated(log, 10, x))])
sinh = Unary("sinh", "sinh", math.sinh, lambda x: cosh(x))
cosh = Unary("cosh", "cosh", math.cosh, sinh)
asin = Unary("asin", "asin", math.asin, lambda x: 1 / sqrt(_one_minus_square(x)),
             pole=lambda x: abs(x) == 1, printed=[lambda x, h: 1 / sqrt(1 - x**2)])
acos = Unary("acos", "acos", math.acos, lambda x: -1 / sqrt(_one_minus_square(x)), pole=asin.pole,
             printed=[lambda x, h: -(1 / sqrt(1 - x**2))])
asinh = Unary("asinh", "asinh", math.asinh, lambda x: 1 / hypot(x, 1.0),
              printed=[lambda x, h: 1 / sqrt(1 + x**2)])
atanh = Unary("atanh", "atanh", math.atanh, lambda x: 1 / _one_minus_square(x), pole=asin.pole,
              printed=[lambda x, h: 1 / (1 - x**2)])
# fmt: on


# ---- Angles and lengths


def _hypot_of_floats(x: float, y: float) -> float:
    """C's hypot, which `abs` of a complex number calls. Unlike C's, it never hides a NaN."""
    if math.isnan(x) or math.isnan(y):
        return nan
    try:
        return abs(complex(x, y))
    except OverflowError:
        return inf


def _hypot(x: float, y: float) -> float:
    """sqrt(x² + y²), without a square that could overflow."""
    long = maximum(abs(x), abs(y))
    short = minimum(abs(x), abs(y))
    ratio = pick(short == long, 1.0, short / long)
    return long * sqrt(1 + ratio * ratio)


def _norm(xs: Sequence[float]) -> float:
    """A vector's length. Scaling by a power of two costs no digits, and keeps squares in range."""
    size = total(*map(abs, xs))
    unit = pick(size > 1e100, 2.0**600, pick(size < 1e-100, 2.0**-600, 1.0))
    scaled = [x / unit for x in xs]
    return unit * root(dot(*scaled, *scaled))


def _norm_derivatives(xs: Sequence[float]) -> list[float]:
    length = norm(*xs)
    return [div(x, length) for x in xs]


def _direction(x: float, y: float) -> float:
    """x / hypot(x, y), in a form whose own derivative keeps its digits."""
    is_longer = abs(x) > abs(y)
    unit = pick(is_longer, abs(x), 1.0)
    side = pick(is_longer, pick(x > 0, 1.0, -1.0), x)
    return side / hypot(side, y / unit)


# fmt: off
atan2 = Binary("atan2", "atan2", math.atan2,
               lambda x, y: _direction(y, x) / hypot(x, y),
               lambda x, y: -_direction(x, y) / hypot(x, y), pole=lambda x, y: (x == 0) & (y == 0),
               printed=[lambda x, y, h: y / (x**2 + y**2), lambda x, y, h: -(x / (x**2 + y**2))])
hypot = Binary("hypot", "hypot", _hypot_of_floats, _direction, lambda x, y: _direction(y, x),
               machine=_hypot, printed=[lambda x, y, h: x / h, lambda x, y, h: y / h])
hypot.in_c = "hypot"
norm = Variadic("norm", "norm", _norm, _norm_derivatives,
                printed=[lambda xs, h: [x / h for x in xs]])
# The square root in a norm. A norm's slopes are bounded, so this one's 0 is no pole.
root = Unary("root", "sqrt", math.sqrt, *sqrt.derivatives)
# fmt: on


# ---- The normal distribution

TAIL = 6.0  # The far tail begins this many standard deviations below the mean.


def _log_ndtr(x: float) -> float:
    """The log of the probability that a standard normal number is below x."""
    tail = 0.5 * erfc(abs(pick(x < -TAIL, 0.0, x)) * math.sqrt(0.5))
    near = log1p(pick(x > 0, -tail, 0.0)) + log(pick(x > 0, 1.0, tail))
    return pick(x < -TAIL, -0.5 * x * x - LOG_ROOT_2PI - log(_far_hazard(x)), near)


def _hazard(x: float) -> float:
    """The normal density over its tail below x: the inverse Mills ratio, and log_ndtr's slope."""
    y = pick(x < -TAIL, 0.0, x)
    near = exp(-(y**2) / 2) / (math.sqrt(pi / 2) * erfc(-y * math.sqrt(0.5)))
    return pick(x < -TAIL, _far_hazard(x), near)


def _far_hazard(x: float) -> float:
    """`_hazard` for x below −TAIL, by a continued fraction."""
    z = pick(x < -TAIL, -x, TAIL)
    fraction = z
    for n in range(24, 0, -1):
        fraction = z + n / fraction
    return fraction


# fmt: off
erf = Unary("erf", "erf", math.erf, lambda x: ERF_SLOPE_AT_0 * exp(-(x**2)), machine=series.erf,
            printed=[lambda x, h: 2 / _unevaluated(sqrt, pi, x) * exp(-(x**2))])
erfc = Unary("erfc", "erfc", math.erfc, lambda x: -erf.derivatives[0](x), machine=series.erfc,
             printed=[lambda x, h: -erf.printed[0](x, h)])
log_ndtr = Unary("log_ndtr", "log_ndtr", _log_ndtr, _hazard,
                 printed=[lambda x, h: exp(-(x**2) / 2 - h)
                          / (_unevaluated(sqrt, 2, x) * _unevaluated(sqrt, pi, x))])
# fmt: on


# ---- The gamma functions


def gamma(x: float) -> float:
    """Γ(x). Below 0 its sign changes at each whole number, where it has no value."""
    is_negative = (x < 0) & (x - 2 * floor(0.5 * x) > 1)
    sign = pick((x < 0) & ((x - floor(x) > 0) == 0), nan, pick(is_negative, -1.0, 1.0))
    return sign * exp(lgamma(x))


def betaln(a: float, b: float) -> float:
    """lgamma(a) + lgamma(b) − lgamma(a + b), also where the last two nearly cancel."""
    low = pick(a < b, a, b)
    high = pick(a < b, b, a)
    # Two poles cancel where both are whole and their sum is at most 0. There `high` has no slope.
    fraction = (low - floor(low)) + (high - floor(high))
    is_mirrored = (fraction <= 0) & (high > 0) & (low + high <= 0)
    low = with_slope(pick(is_mirrored, 1 - low - high, low), high, pick(is_mirrored, nan, 0.0))
    is_far = (high >= FAR) & (low + high >= FAR)
    x = pick(is_far, low, 0.0)
    y = pick(is_far, high, FAR)
    rest = x - (x + y - 0.5) * log1p(x / y) + (stirling_error(y) - stirling_error(x + y))
    far = pick(y > 1e40 * (1 + abs(x)), 0.0, rest) - x * log(y)  # The slope of `rest` underflows.
    return lgamma(low) + pick(is_far, far, lgamma(high) - lgamma(low + high))


def _is_a_pole_of_gamma(x: float) -> bool:
    return (x <= 0) & (x == floor(x))


# fmt: off
lgamma = Unary("lgamma", "lgamma", series.lgamma, lambda x: digamma(x), pole=_is_a_pole_of_gamma)
digamma = Unary("digamma", "ψ", series.digamma, series.trigamma, pole=_is_a_pole_of_gamma,
                printed=[lambda x, h: _printed_trigamma(x)])
# This is only for printing. Higher derivatives come from running its formula on Values.
_printed_trigamma = Primitive("trigamma", "ψ′", series.trigamma, nan)
# fmt: on


# ---- Indexing and dropout

KEYS = 2**26 - 5  # The largest prime whose square a float holds with room to spare


def _lookup(operands: Sequence[float]) -> float:
    index, chosen, *others = operands
    for i, option in enumerate(others, 1):
        chosen = pick(index == i, option, chosen)
    return chosen


def _lookup_derivatives(operands: Sequence[float]) -> list[float]:
    others = [pick(operands[0] == i, 1.0, 0.0) for i in range(1, len(operands) - 1)]
    return [0.0, 1 - sum(others), *others]


def _modulo_keys(x: float) -> float:
    return x - floor(x * (1 / KEYS)) * KEYS


def _kept(key: float, site: float, p: float) -> float:
    """Hash the key and the site by squaring modulo a prime. That is exact, so all engines agree."""
    x = _modulo_keys(site * 40_503 + key)
    for salt in key, site, 12_345:
        x = _modulo_keys(x * x + salt)
    return pick(key < 0, 1.0, pick(x < p * KEYS, 0.0, 1 / (1 - p)))


# The operands are an index, and then the options. Only a trace makes such a node.
lookup = Variadic("lookup", "lookup", _lookup, _lookup_derivatives, selects=True)
# Dropout's factor at one site of one sample: 0 with the probability p, else 1/(1 − p).
kept = Op("kept", "kept", _kept, 0.0, 0.0, 0.0, selects=True)
