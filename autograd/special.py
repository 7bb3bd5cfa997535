"""The rest of the table: rows with kinks, delicate tails, or uses beyond a first course.

`machine` is a row's function in C, or a formula of other rows where C has none that would do.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.auxiliary import gap, with_slope
from autograd.op import Binary, Op, Primitive, Symbol, Unary, Variadic, pick
from autograd.table import cos, div, dot, exp, log, power, relu, sigmoid, sin, sqrt, tanh, total

LN2, LN10, BELL = math.log(2), math.log(10), 2 / math.sqrt(math.pi)
LOG_ROOT_2PI, TAIL = math.log(2 * math.pi) / 2, 6.0
KEYS = 2**26 - 5  # The largest prime whose square a float holds with room to spare
BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510  # B2, B4, …
FAR = 10  # From here on, series in those are good to the last digit.
# Fitted with mpmath.chebyfit, to 2e-17: (1 + 2x)·e^x²·erfc(x) in (x − 4)/(x + 4), for x up to 28
SCALED_ERFC = (
    1.2329951186255526, -0.1396211168405629, 0.01537965210262074, 0.06809705425473732,
    -0.10103906603635213, 0.09373283499679412, -0.06633036581152939, 0.03716751556249286,
    -0.016197734059115006, 0.005031969755895426, -0.00075777334141333, -0.00019925550755614952,
    0.000150622243948303, -2.4403169244974074e-05, -1.1224789135154701e-05, 5.7178872846321855e-06,
    3.0135049944875397e-07, -8.351619688696847e-07, 6.270727157198311e-08, 1.1534943745754157e-07,
    -7.71541861441783e-09, -1.3670989863347383e-08, -1.8206098680308682e-09,
)
# Likewise lgamma(2 + t)/t, for t within ½ of 0
LGAMMA_NEAR_2 = (
    0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
    -0.007385551028935545, 0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673,
    -0.00022315497746292723, 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
    -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
    -5.811277768921246e-07, 2.7475390051909663e-07,
)


def polynomial(x: Any, terms: Sequence[Any]) -> Any:
    """Estrin's scheme: it sums pairs, then pairs of pairs, so the processor can overlap them."""
    while len(terms) > 1:
        pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2])]
        terms, x = [*pairs, *terms[2 * len(pairs) :]], x * x
    return terms[0]


def largest(xs: Sequence[Any]) -> tuple[Any, list[bool]]:
    """The largest of `xs`, and for each x whether it is the one that was picked."""
    left = list(zip(xs, range(len(xs))))
    while len(left) > 1:  # A tournament, since the matches of one round can run side by side
        winners, half = [], len(left) // 2
        for (x, i), (y, j) in zip(left[:half], left[half:]):
            larger = y > x
            winners.append((pick(larger, y, x), pick(larger, j, i)))
        left = winners + left[2 * half :]
    top, position = left[0]
    return top, [position == i for i in range(len(xs))]


# With the largest term taken out as an exact 1, nothing overflows and tiny terms keep their digits.
def _logsumexp(xs: Sequence[float]) -> float:
    top, is_top = largest(xs)
    return top + log1p(total(*[pick(t, 0.0, exp(gap(x, top))) for x, t in zip(xs, is_top)]))


def _logsumexp_derivatives(xs: Sequence[float]) -> list[float]:
    top, is_top = largest(xs)
    terms = [pick(t, 1.0, exp(gap(x, top))) for x, t in zip(xs, is_top)]
    whole = total(*terms)
    return [term / whole for term in terms]


def _wins(x: float, y: float) -> float:
    return pick(x > y, 1.0, pick(x < y, 0.0, 0.5))


def _one_less_square(x: float) -> float:
    return pick(abs(x) < 0.5, 1 - x * x, (1 - x) * (1 + x))


def _length(x: float, y: float) -> float:
    """C's hypot, which `abs` of a complex number calls. For inf and NaN that would give inf."""
    if math.isnan(x) or math.isnan(y):
        return math.nan
    try:
        return abs(complex(x, y))
    except OverflowError:
        return math.inf


def _hypot(x: float, y: float) -> float:
    long, short = maximum(abs(x), abs(y)), minimum(abs(x), abs(y))
    ratio = pick(short == long, 1.0, short / long)
    return long * sqrt(1 + ratio * ratio)


def _norm(xs: Sequence[float]) -> float:
    """In units of a power of two, which cost no digits, so that no square overflows or vanishes."""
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


def _normal_tail(x: float) -> float:
    """erfc(|x|)"""
    size = pick(abs(x) > 28, 28.0, abs(x))
    coarse = floor(size * 2**20) * 2**-20  # Its square is exact, so the exponential is too.
    fine = (size - coarse) * (size + coarse)
    scale = 1 / ((size + 4) * (1 + 2 * size))
    tail = polynomial((size - 4) * (1 + 2 * size) * scale, SCALED_ERFC) * (size + 4) * scale
    return tail * polynomial(fine, [1, -1, 1 / 2, -1 / 6]) * exp(-coarse * coarse)


def _erf_near_0(x: float) -> float:
    taylor = [BELL * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(13)]
    return x * polynomial(x * x, taylor)


def _erf(x: float) -> float:
    size = 1 - _normal_tail(x)
    return pick(abs(x) < 0.5, _erf_near_0(x), pick(x < 0, -size, size))


def _erfc(x: float) -> float:
    tail = _normal_tail(x)
    return pick(abs(x) < 0.5, 1 - _erf_near_0(x), pick(x < 0, 2 - tail, tail))


def _far_hazard(x: float) -> float:
    """`_hazard` for x below −TAIL, by a continued fraction."""
    z = fraction = pick(x < -TAIL, -x, TAIL)
    for n in range(24, 0, -1):
        fraction = z + n / fraction
    return fraction


def _log_ndtr(x: float) -> float:
    tail = 0.5 * erfc(abs(pick(x < -TAIL, 0.0, x)) * math.sqrt(0.5))
    near = log1p(pick(x > 0, -tail, 0.0)) + log(pick(x > 0, 1.0, tail))
    return pick(x < -TAIL, -0.5 * x * x - LOG_ROOT_2PI - log(_far_hazard(x)), near)


def _hazard(x: float) -> float:
    """The normal density over its tail below x: the inverse Mills ratio, and log_ndtr's slope."""
    y = pick(x < -TAIL, 0.0, x)
    near = exp(-(y**2) / 2) / (math.sqrt(math.pi / 2) * erfc(-y * math.sqrt(0.5)))
    return pick(x < -TAIL, _far_hazard(x), near)


def _mirrored(x: float) -> tuple[float, float]:
    """The gamma functions' reflection: 1 − x, and πx less its whole half turns. Only for x < 0."""
    negative = pick(x < 0, x, -0.25)
    return pick(x < 0, 1 - x, x), math.pi * (negative - floor(negative + 0.5))


def _stirling_error(x: float) -> float:
    """What lgamma(x) has beyond Stirling's formula, for x from FAR on."""
    series = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(BERNOULLI, 1)]
    return polynomial((1 / x) ** 2, series) / x


def _lgamma(x: float) -> float:
    y, angle = _mirrored(x)
    whole = floor(y + 0.5)
    t, product = y - whole, 1.0
    for k in range(2, FAR):
        product = product * pick(whole > k, k + t, 1.0)
    near = t * polynomial(t, LGAMMA_NEAR_2) - log1p(pick(whole < 2, t, 0.0))
    near = near + pick(whole < 1, -1.0, 1.0) * log(pick(whole < 1, y, product))
    z = pick(y < FAR, FAR, y)
    far = (z - 0.5) * (log(z) - 1) + (math.log(2 * math.pi) - 1) / 2
    size = pick(y < FAR, near, far + _stirling_error(z))
    size = pick(x < 0, math.log(math.pi) - log(abs(sin(angle))) - size, size)
    return pick(x == -math.inf, math.inf, size)


def betaln(a: Any, b: Any) -> Any:
    """lgamma(a) + lgamma(b) − lgamma(a + b), also where the last two nearly cancel."""
    low, high = pick(a < b, a, b), pick(a < b, b, a)
    # Two poles cancel where both are whole and their sum is at most 0. There `high` has no slope.
    fraction = (low - floor(low)) + (high - floor(high))
    is_mirrored = (fraction <= 0) & (high > 0) & (low + high <= 0)
    low = with_slope(pick(is_mirrored, 1 - low - high, low), high, pick(is_mirrored, math.nan, 0.0))
    is_far = (high >= FAR) & (low + high >= FAR)
    x, y = pick(is_far, low, 0.0), pick(is_far, high, FAR)
    rest = x - (x + y - 0.5) * log1p(x / y) + (_stirling_error(y) - _stirling_error(x + y))
    far = pick(y > 1e40 * (1 + abs(x)), 0.0, rest) - x * log(y)  # The slope of `rest` underflows.
    return lgamma(low) + pick(is_far, far, lgamma(high) - lgamma(low + high))


def gamma(x: Any) -> Any:
    """Below 0 its sign changes at each whole number, where it has no value."""
    is_negative = (x < 0) & (x - 2 * floor(0.5 * x) > 1)
    sign = pick((x < 0) & ((x - floor(x) > 0) == 0), math.nan, pick(is_negative, -1.0, 1.0))
    return sign * exp(lgamma(x))


def _digamma(x: float) -> float:
    y, angle = _mirrored(x)
    r = 1 / (y + FAR)
    series = r * r * polynomial(r * r, [b / (2 * n) for n, b in enumerate(BERNOULLI, 1)])
    size = log(y + FAR) - r / 2 - series - sum(1 / (y + k) for k in reversed(range(FAR)))
    return pick(x < 0, pick(angle == 0, math.nan, size - math.pi * cos(angle) / sin(angle)), size)


def _trigamma(x: float) -> float:
    y, angle = _mirrored(x)
    r = 1 / (y + FAR)
    size = r + r * r * (0.5 + r * polynomial(r * r, BERNOULLI))
    size = size + sum((1 / (y + k)) ** 2 for k in reversed(range(FAR)))
    return pick(x < 0, (math.pi / sin(angle)) ** 2 - size, size)


def _is_a_pole_of_gamma(x: float) -> bool:
    return (x <= 0) & (x == floor(x))


def _lookup(operands: Sequence[float]) -> float:
    index, chosen, *others = operands
    for i, option in enumerate(others, 1):
        chosen = pick(index == i, option, chosen)
    return chosen


def _lookup_derivatives(operands: Sequence[float]) -> list[float]:
    others = [pick(operands[0] == i, 1.0, 0.0) for i in range(1, len(operands) - 1)]
    return [0.0, 1 - sum(others), *others]


def _kept(key: float, site: float, p: float) -> float:
    """Squaring modulo a prime scrambles. Every number is whole and exact, so all engines agree."""
    x = site * 40_503 + key
    x = x - floor(x * (1 / KEYS)) * KEYS
    for salt in key, site, 12_345:
        x = x * x + salt
        x = x - floor(x * (1 / KEYS)) * KEYS
    return pick(key < 0, 1.0, pick(x < p * KEYS, 0.0, 1 / (1 - p)))


def _unworked(op: Op, number: float, x: Any) -> Any:
    """Such as log(2), which a printed formula in `x` shows as it is."""
    return x._apply(op, [number]) if isinstance(x, Symbol) else op(number)


# Only for printing: further derivatives come from running its formula on Values.
_shown_trigamma = Primitive("trigamma", "ψ′", _trigamma, math.nan)

# A NaN fails every comparison, and so falls through to the result.
absolute = Unary("abs", "abs", operator.abs, lambda x: pick(x > 0, 1.0, pick(x < 0, -1.0, 0.0)))
leaky_relu = Binary("leaky_relu", "leaky_relu", lambda x, y: pick((x > 0) & (y == y), 1.0, y) * x,
                    lambda x, y: pick(x > 0, 1.0, y), lambda x, y: pick(x > 0, 0.0, x))
maximum = Binary("maximum", "max", lambda x, y: pick(x >= y, x, pick(x < y, y, x + y)),
                 _wins, lambda x, y: _wins(y, x), selects=True)
minimum = Binary("minimum", "min", lambda x, y: pick(x <= y, x, pick(x > y, y, x + y)),
                 lambda x, y: _wins(y, x), _wins, selects=True)

square = Unary("square", "square", lambda x: power(x, 2), lambda x: power.derivatives[0](x, 2))
log1p = Unary("log1p", "log1p", math.log1p, lambda x: 1 / (1 + x), pole=lambda x: x == -1)
softplus = Unary("softplus", "softplus", lambda x: relu(x) + log1p(exp(-abs(x))), sigmoid)
logsumexp = Variadic("logsumexp", "logsumexp", _logsumexp, _logsumexp_derivatives,
                     printed=[lambda xs, h: [exp(x - h) for x in xs]])
# Only a trace makes such a node. Of several equal numbers, one gets the gradient.
greatest = Variadic("greatest", "max", lambda xs: largest(xs)[0],
                    lambda xs: [pick(is_top, 1.0, 0.0) for is_top in largest(xs)[1]], selects=True)
# One output of a softmax, from its score x and the logsumexp y of all the scores
probability = Binary("softmax", "softmax", lambda x, y: exp(x - y),
                     lambda x, y: probability(x, y), lambda x, y: -probability(x, y))
atan = Unary("atan", "atan", math.atan,
             lambda x: pick(abs(x) < 1e50, 1 / (1 + x**2), (1 / x) ** 2),
             printed=[lambda x, h: 1 / (1 + x**2)])
sech = Unary("sech", "sech", lambda x: 1 / cosh(x), lambda x: -sech(x) * tanh(x))
expm1 = Unary("expm1", "expm1", math.expm1, lambda x: exp(x))
log2 = Unary("log2", "log2", math.log2, lambda x: log.derivatives[0](x) / LN2, pole=log.pole,
             printed=[lambda x, h: 1 / (x * _unworked(log, 2, x))])
log10 = Unary("log10", "log10", math.log10, lambda x: log.derivatives[0](x) / LN10, pole=log.pole,
              printed=[lambda x, h: 1 / (x * _unworked(log, 10, x))])
sinh = Unary("sinh", "sinh", math.sinh, lambda x: cosh(x))
cosh = Unary("cosh", "cosh", math.cosh, lambda x: sinh(x))
asin = Unary("asin", "asin", math.asin, lambda x: 1 / sqrt(_one_less_square(x)),
             pole=lambda x: abs(x) == 1, printed=[lambda x, h: 1 / sqrt(1 - x**2)])
acos = Unary("acos", "acos", math.acos, lambda x: -1 / sqrt(_one_less_square(x)), pole=asin.pole,
             printed=[lambda x, h: -(1 / sqrt(1 - x**2))])
asinh = Unary("asinh", "asinh", math.asinh, lambda x: 1 / hypot(x, 1.0),
              printed=[lambda x, h: 1 / sqrt(1 + x**2)])
atanh = Unary("atanh", "atanh", math.atanh, lambda x: 1 / _one_less_square(x), pole=asin.pole,
              printed=[lambda x, h: 1 / (1 - x**2)])
atan2 = Binary("atan2", "atan2", math.atan2,
               lambda x, y: _direction(y, x) / hypot(x, y),
               lambda x, y: -_direction(x, y) / hypot(x, y), pole=lambda x, y: (x == 0) & (y == 0),
               printed=[lambda x, y, h: y / (x**2 + y**2), lambda x, y, h: -(x / (x**2 + y**2))])
hypot = Binary("hypot", "hypot", _length, _direction, lambda x, y: _direction(y, x), machine=_hypot,
               printed=[lambda x, y, h: x / h, lambda x, y, h: y / h])
hypot.in_c = "hypot"
norm = Variadic("norm", "norm", _norm, _norm_derivatives,
                printed=[lambda xs, h: [x / h for x in xs]])
# The square root in a norm. A norm's slopes are bounded, so this one's 0 is no pole.
root = Unary("root", "sqrt", math.sqrt, *sqrt.derivatives)
floor = Unary("floor", "floor", lambda x: float(np.floor(x)), 0.0, machine="floor", selects=True)
erf = Unary("erf", "erf", math.erf, lambda x: BELL * exp(-(x**2)), machine=_erf,
            printed=[lambda x, h: 2 / _unworked(sqrt, math.pi, x) * exp(-(x**2))])
erfc = Unary("erfc", "erfc", math.erfc, lambda x: -erf.derivatives[0](x), machine=_erfc,
             printed=[lambda x, h: -erf.printed[0](x, h)])
log_ndtr = Unary("log_ndtr", "log_ndtr", _log_ndtr, _hazard,
                 printed=[lambda x, h: exp(-(x**2) / 2 - h)
                          / (_unworked(sqrt, 2, x) * _unworked(sqrt, math.pi, x))])
lgamma = Unary("lgamma", "lgamma", _lgamma, lambda x: digamma(x), pole=_is_a_pole_of_gamma)
digamma = Unary("digamma", "ψ", _digamma, _trigamma, pole=_is_a_pole_of_gamma,
                printed=[lambda x, h: _shown_trigamma(x)])

# The operands are an index, and then the options. Only a trace makes such a node.
lookup = Variadic("lookup", "lookup", _lookup, _lookup_derivatives, selects=True)
# Dropout's factor at one site of one sample: 0 with the probability p, else 1/(1 − p).
kept = Op("kept", "kept", _kept, 0.0, 0.0, 0.0, selects=True)
