"""The series and fitted polynomials behind erf and the gamma functions in special.py.

They are formulas of simpler operations, so they also run on symbols, and become machine code.
Each computes all of its cases and picks one, so a case that is not wanted gets a harmless number.
"""

import math
from collections.abc import Sequence
from math import inf, nan, pi
from typing import Any

import numpy as np

from autograd.op import Unary, pick
from autograd.table import cos, exp, log, sin

# The formulas below need these two operations. Other files take them from special.py.
log1p = Unary("log1p", "log1p", math.log1p, lambda x: 1 / (1 + x), pole=lambda x: x == -1)
floor = Unary("floor", "floor", lambda x: float(np.floor(x)), 0.0, machine="floor", selects=True)


def polynomial(x: Any, terms: Sequence[float]) -> Any:
    """terms[0] + terms[1]·x + terms[2]·x² + …, by Estrin's scheme.

    That sums pairs, then pairs of pairs, so the processor can overlap the work.
    """
    while len(terms) > 1:
        pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2])]
        terms = [*pairs, *terms[2 * len(pairs) :]]
        x = x * x
    return terms[0]


# ---- The error function

ERF_SLOPE_AT_0 = 2 / math.sqrt(pi)
ERF_TAYLOR = [ERF_SLOPE_AT_0 * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(13)]
# fmt: off
# Fitted with mpmath.chebyfit, to 2e-17: (1 + 2x)·e^x²·erfc(x) in (x − 4)/(x + 4), for x up to 28
SCALED_ERFC = (
    1.2329951186255526, -0.1396211168405629, 0.01537965210262074, 0.06809705425473732,
    -0.10103906603635213, 0.09373283499679412, -0.06633036581152939, 0.03716751556249286,
    -0.016197734059115006, 0.005031969755895426, -0.00075777334141333, -0.00019925550755614952,
    0.000150622243948303, -2.4403169244974074e-05, -1.1224789135154701e-05, 5.7178872846321855e-06,
    3.0135049944875397e-07, -8.351619688696847e-07, 6.270727157198311e-08, 1.1534943745754157e-07,
    -7.71541861441783e-09, -1.3670989863347383e-08, -1.8206098680308682e-09,
)
# fmt: on


def erf(x: float) -> float:
    size = 1 - _erfc_of_size(x)
    return pick(abs(x) < 0.5, _erf_near_0(x), pick(x < 0, -size, size))


def erfc(x: float) -> float:
    tail = _erfc_of_size(x)
    return pick(abs(x) < 0.5, 1 - _erf_near_0(x), pick(x < 0, 2 - tail, tail))


def _erf_near_0(x: float) -> float:
    return x * polynomial(x * x, ERF_TAYLOR)


def _erfc_of_size(x: float) -> float:
    """erfc(|x|), which is 0 as a float from 28 on."""
    size = pick(abs(x) > 28, 28.0, abs(x))
    coarse = floor(size * 2**20) * 2**-20  # Its square is exact, so the exponential is too.
    fine = (size - coarse) * (size + coarse)
    scale = 1 / ((size + 4) * (1 + 2 * size))
    tail = polynomial((size - 4) * (1 + 2 * size) * scale, SCALED_ERFC) * (size + 4) * scale
    return tail * polynomial(fine, [1, -1, 1 / 2, -1 / 6]) * exp(-coarse * coarse)


# ---- The gamma functions

BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510  # B2, B4, …
FAR = 10  # From here on, a series in those Bernoulli numbers is good to the last digit.
LOG_ROOT_2PI = math.log(2 * pi) / 2
# fmt: off
# Fitted with mpmath.chebyfit: lgamma(2 + t)/t, for t within ½ of 0
LGAMMA_NEAR_2 = (
    0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
    -0.007385551028935545, 0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673,
    -0.00022315497746292723, 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
    -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
    -5.811277768921246e-07, 2.7475390051909663e-07,
)
# fmt: on


def lgamma(x: float) -> float:
    """log|Γ(x)|. Below FAR, Γ(y + 1) = y·Γ(y) leads to a y near 2. From there on, Stirling."""
    y, angle = _reflection(x)
    whole = floor(y + 0.5)
    t = y - whole
    product = 1.0
    for k in range(2, FAR):
        product = product * pick(whole > k, k + t, 1.0)
    near = t * polynomial(t, LGAMMA_NEAR_2) - log1p(pick(whole < 2, t, 0.0))
    near = near + pick(whole < 1, -1.0, 1.0) * log(pick(whole < 1, y, product))
    z = pick(y < FAR, FAR, y)
    far = (z - 0.5) * (log(z) - 1) + (LOG_ROOT_2PI - 0.5)
    result = pick(y < FAR, near, far + stirling_error(z))
    result = pick(x < 0, math.log(pi) - log(abs(sin(angle))) - result, result)
    return pick(x == -inf, inf, result)


def digamma(x: float) -> float:
    """The derivative of lgamma: a series at y + FAR, less the steps from y up to there."""
    y, angle = _reflection(x)
    r = 1 / (y + FAR)
    series = r * r * polynomial(r * r, [b / (2 * n) for n, b in enumerate(BERNOULLI, 1)])
    result = log(y + FAR) - r / 2 - series - sum(1 / (y + k) for k in reversed(range(FAR)))
    return pick(x < 0, pick(angle == 0, nan, result - pi * cos(angle) / sin(angle)), result)


def trigamma(x: float) -> float:
    """The derivative of digamma, worked out in the same way."""
    y, angle = _reflection(x)
    r = 1 / (y + FAR)
    series = r + r * r * (0.5 + r * polynomial(r * r, BERNOULLI))
    result = series + sum((1 / (y + k)) ** 2 for k in reversed(range(FAR)))
    return pick(x < 0, (pi / sin(angle)) ** 2 - result, result)


def stirling_error(x: float) -> float:
    """What lgamma(x) has beyond Stirling's formula, for x from FAR on."""
    series = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(BERNOULLI, 1)]
    return polynomial((1 / x) ** 2, series) / x


def _reflection(x: float) -> tuple[float, float]:
    """What Γ(x)·Γ(1 − x) = π / sin(πx) needs for x < 0: 1 − x, and πx less its whole half turns.

    For any other x, the first result is x itself, and the second is of no use.
    """
    negative = pick(x < 0, x, -0.25)
    return pick(x < 0, 1 - x, x), pi * (negative - floor(negative + 0.5))
