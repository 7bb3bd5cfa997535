"""exp, log, sin and their kin for whole vectors, which the C library takes one number at a time.

Each reduces its argument to a short interval, where a Taylor series is good to the last digit or
two.
"""

from collections.abc import Sequence
from math import factorial, inf, log, nan, pi, sqrt
from operator import is_

from autograd import special, table
from autograd.compiler.kernel.lanes import Lanes
from autograd.core.internal import pick
from autograd.core.op import Formula, Op
from autograd.special import polynomial

# Constants in pieces, the first of so few bits that a whole number times it is exact.
LN2 = 0.6931471803691238, 1.9082149292705877e-10
HALF_PI = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21
MANTISSA_BITS, EXPONENT_BIAS = 52, 1023
WHOLE = 2.0**MANTISSA_BITS  # Add a small whole number to this, and it is in the lowest bits.


def exp(x: Lanes) -> Lanes:
    k, fraction = _exp_parts(pick(x < -746, -746, pick(x > 710, 710, x)))
    half = (0.5 * k).rounded()  # 2^k alone could overflow where the result does not.
    return (1 + fraction) * _two_to(half) * _two_to(k - half)


def tanh(x: Lanes) -> Lanes:
    k, fraction = _exp_parts(2 * pick(abs(x) > 20, 20, abs(x)))
    scale = _two_to(k)
    grown = scale * fraction + (scale - 1)  # e^2|x| − 1, with all its digits
    size = grown / (grown + 2)
    return pick(x < 0, -size, pick(x == 0, x, size))


def natural_log(x: Lanes) -> Lanes:
    subnormal = x < 2.0**-1022
    normal = pick(subnormal, x * 2.0**54, x)
    exponent = normal.bits("lshr", MANTISSA_BITS).bits("or_", (EXPONENT_BIAS + 52) << 52) - WHOLE
    m = normal.bits("and_", 2**MANTISSA_BITS - 1).bits("or_", EXPONENT_BIAS << MANTISSA_BITS)
    high = m > sqrt(2)
    m, k = pick(high, 0.5 * m, m), exponent - EXPONENT_BIAS - 54 * subnormal + high
    s = (m - 1) / (m + 1)  # log(m) = 2·(s + s³/3 + s⁵/5 + …)
    series = 2 * s + s * s * s * polynomial(s * s, [2 / n for n in range(3, 23, 2)])
    result = k * LN2[0] + (series + k * LN2[1])
    return pick((x > 0) & (x < inf), result, pick(x == 0, -inf, pick(x > 0, inf, nan)))


def log1p(x: Lanes) -> Lanes:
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


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """k and f such that e^x = 2^k · (1 + f)."""
    k = (x * (1 / log(2))).rounded()
    r = x - k * LN2[0] - k * LN2[1]
    return k, r + r * r * polynomial(r, [1 / factorial(n) for n in range(2, 14)])


def _two_to(k: Lanes) -> Lanes:
    return (k + (WHOLE + EXPONENT_BIAS)).bits("shl", MANTISSA_BITS)


ALWAYS: dict[Op, Formula] = {table.tanh: tanh, special.log1p: log1p}  # Quicker even for one
FOR_VECTORS: dict[Op, Formula] = {
    table.exp: exp,
    table.log: natural_log,
    table.sin: sin,
    table.cos: cos,
}


class FastLanes(Lanes):
    known: tuple[Op, Sequence[Lanes], Lanes] | None = None
    """An operation, its one or two operands beginning with this, and its result."""

    def _apply(self, op: Op, operands: Sequence[Lanes | float]) -> Lanes:
        if self.known and op is self.known[0] and all(map(is_, operands, self.known[1])):
            return self.known[2]
        series = ALWAYS.get(op) or (self.width > 1 and FOR_VECTORS.get(op))
        return series(self) if series else super()._apply(op, operands)
