"""exp, log, sin and their kin for whole vectors, which the C library takes one number at a time.

Each reduces its argument to a short interval, where a Taylor series is good to the last digit or
two.
"""

from math import factorial, inf, log, nan, pi, sqrt

from autograd import special, table
from autograd.compiler.kernel.lanes import Lanes
from autograd.op import pick
from autograd.series import polynomial

# Each constant is the sum of its pieces. The first has so few bits that its multiples are exact.
LN2 = 0.6931471803691238, 1.9082149292705877e-10
HALF_PI = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21
MANTISSA_BITS = 52
EXPONENT_BIAS = 1023
SHIFTER = 2.0**MANTISSA_BITS  # A small integer that is added to this lands in the lowest bits.


def exp(x: Lanes) -> Lanes:
    fraction, first, second = _exp_parts(x)
    return (fraction * first + first) * second


def tanh(x: Lanes) -> Lanes:
    fraction, first, second = _exp_parts(-2 * abs(x))  # The slope shares this exponential.
    scale = first * second
    lost = (1 - scale) - scale * fraction  # 1 − e^−2|x|, with all its digits
    size = lost / (2 - lost)
    return pick(x < 0, -size, pick(x == 0, x, size))


def natural_log(x: Lanes) -> Lanes:
    """Write x as m·2^k, with m near 1. Then log(x) is log(m) + k·log(2)."""
    subnormal = x < 2.0**-1022
    normal = pick(subnormal, x * 2.0**54, x)
    exponent_bits = normal.bits("lshr", MANTISSA_BITS)
    exponent = exponent_bits.bits("or_", (EXPONENT_BIAS + 52) << 52) - SHIFTER  # As a float
    m = normal.bits("and_", 2**MANTISSA_BITS - 1).bits("or_", EXPONENT_BIAS << MANTISSA_BITS)
    high = m > sqrt(2)
    m = pick(high, 0.5 * m, m)
    k = exponent - EXPONENT_BIAS - 54 * subnormal + high  # A comparison's lanes are 0 or 1.
    s = (m - 1) / (m + 1)  # log(m) = 2·(s + s³/3 + s⁵/5 + …)
    series = 2 * s + s * s * s * polynomial(s * s, [2 / n for n in range(3, 23, 2)])
    result = k * LN2[0] + (series + k * LN2[1])
    return pick((x > 0) & (x < inf), result, pick(x == 0, -inf, pick(x > 0, inf, nan)))


def log1p(x: Lanes) -> Lanes:
    """log(1 + x), corrected for the digits of x that the sum loses."""
    rounded = 1 + x
    lost = (x - (rounded - 1)) / rounded
    return table.log(rounded) + pick((rounded > 0) & (x < inf), lost, 0)


def sin(x: Lanes) -> Lanes:
    return pick(x == 0, x, _wave(x, 0)).unless(abs(x) > 1e5, "sin", x)


def cos(x: Lanes) -> Lanes:
    return _wave(x, 1).unless(abs(x) > 1e5, "cos", x)


def _wave(x: Lanes, phase: int) -> Lanes:
    """sin(x + phase · π/2), from the nearest multiple of π at which it crosses zero."""
    turns = (x * (1 / pi) + phase / 2).rounded()
    quarters = 2 * turns - phase
    r = x - quarters * HALF_PI[0] - quarters * HALF_PI[1] - quarters * HALF_PI[2]
    terms = [(-1) ** n / factorial(2 * n + 1) for n in range(1, 11)]
    size = r + r * r * r * polynomial(r * r, terms)
    size = pick(size > 1, 1, pick(size < -1, -1, size))
    return pick(turns == 2 * (0.5 * turns).rounded(), size, -size)


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A fraction f and two powers of 2, such that e^x is (1 + f) times both.

    A single power of 2 could overflow.
    """
    x = pick(x < -746, -746, x)
    x = pick(x > 710, 710, x)
    k = (x * (1 / log(2))).rounded()
    r = x - k * LN2[0] - k * LN2[1]
    half = (0.5 * k).rounded()
    fraction = r + r * r * polynomial(r, [1 / factorial(n) for n in range(2, 14)])
    return fraction, _two_to(half), _two_to(k - half)


def _two_to(k: Lanes) -> Lanes:
    return (k + (SHIFTER + EXPONENT_BIAS)).bits("shl", MANTISSA_BITS)


Lanes.series |= {table.tanh: tanh, special.log1p: log1p}
Lanes.vector_series |= {table.exp: exp, table.log: natural_log, table.sin: sin, table.cos: cos}
