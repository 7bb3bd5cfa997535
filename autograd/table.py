"""The table of operations: each formula and each derivative, written once.

    mul = Binary("mul", "·", operator.mul, lambda x, y: y, lambda x, y: x)
                 name  symbol  x · y       ∂(x·y)/∂x = y    ∂(x·y)/∂y = x

`lambda x, y: y` is a function without a name, and `operator.mul` is Python's *. A derivative that
never changes is written as a number. A row can be called, as in exp(x). At first, skip these parts:

printed   the derivatives as `explain` prints them, where h is the result
pole      where a derivative is infinite, as that of 1/y at y = 0
selects   a derivative of 0 means that the operand was not used

`pick(condition, a, b)` means `a if condition else b`. Rarer operations are in special.py.
"""

import functools
import math
import operator
from collections.abc import Sequence

from autograd.auxiliary import chain
from autograd.op import Binary, Unary, Variadic, pick

# fmt: off
# ---- Arithmetic

add = Binary("add", "+", operator.add, 1.0, 1.0)
sub = Binary("sub", "−", operator.sub, 1.0, -1.0)
neg = Unary("neg", "−", operator.neg, -1.0)
mul = Binary("mul", "·", operator.mul, lambda x, y: y, lambda x, y: x)
div = Binary("div", "/", operator.truediv, lambda x, y: 1 / y, lambda x, y: -(x / y) / y,  # −x/y²
             printed=[lambda x, y, h: 1 / y, lambda x, y, h: -(x / y**2)],
             pole=lambda x, y: y == 0)
# By the base: n·x^(n−1). By the exponent: x^n·log(x).
power = Binary("pow", "^", lambda x, n: _real_power(x, n),
               lambda x, n: _by_base(x, n), lambda x, n: _by_exponent(x, n),
               printed=[lambda x, n, h: n * x ** (n - 1), lambda x, n, h: x**n * log(x)],
               pole=lambda x, n: x == 0, machine="pow")

# ---- Functions from school

exp = Unary("exp", "exp", math.exp, lambda x: exp(x))
log = Unary("log", "log", math.log, lambda x: _one_over(x), pole=lambda x: x == 0)
sqrt = Unary("sqrt", "sqrt", math.sqrt, lambda x: _one_over(2 * sqrt(x)), pole=lambda x: x == 0)
sin = Unary("sin", "sin", math.sin, lambda x: cos(x))
cos = Unary("cos", "cos", math.cos, lambda x: -sin(x))
tan = Unary("tan", "tan", math.tan, lambda x: 1 + tan(x) ** 2)

# ---- Activations. In σ′ = σ(x)·(1 − σ(x)), the second factor is the same as σ(−x).

sigmoid = Unary("sigmoid", "σ", lambda x: _sigmoid(x), lambda x: sigmoid(x) * sigmoid(-x),
                printed=[lambda x, h: h * (1 - h)])
tanh = Unary("tanh", "tanh", math.tanh, lambda x: one_minus_tanh_squared(x),
             printed=[lambda x, h: 1 - h**2])
relu = Unary("relu", "relu", lambda x: pick(x <= 0, 0.0, x), lambda x: pick(x > 0, 1.0, 0.0),
             selects=True)
step = Unary("step", "step", lambda x: _step(x), 0.0, selects=True)

# ---- Sums of any length ("variadic"). These take one list, and give one list of derivatives.

total = Variadic("total", "total", lambda xs: _add_up(xs), lambda xs: [1.0] * len(xs))
dot = Variadic("dot", "dot", lambda xs: _dot(xs), lambda xs: _dot_derivatives(xs))
# fmt: on


def _add_up(terms: Sequence[float]) -> float:
    """Add from left to right. How Python's own `sum` rounds depends on Python's version."""
    return functools.reduce(operator.add, terms, 0.0)


def _dot(operands: Sequence[float]) -> float:
    """[w1, w2, x1, x2, b] gives w1·x1 + w2·x2 + b. The bias b may be left out."""
    n = len(operands) // 2
    products = map(operator.mul, operands[:n], operands[n : 2 * n])
    bias = operands[2 * n :]
    return _add_up([*products, *bias])


def _dot_derivatives(operands: Sequence[float]) -> list[float]:
    """[w1, w2, x1, x2, b] gives [x1, x2, w1, w2, 1]."""
    n = len(operands) // 2
    derivatives = [*operands[n : 2 * n], *operands[:n]]
    if len(operands) % 2:  # There is a bias.
        derivatives.append(1.0)
    return derivatives


# ---- The same formulas as in a textbook, with care for 0 and for huge numbers. Safe to skip.


def _real_power(x: float, y: float) -> float:
    """x^y, which is never complex."""
    result = x * x if y == 2 else x**y  # A square is then the same in every engine.
    # Python would turn complex for (-4) ** 0.5, and hide the NaN in nan ** 0 and 1 ** nan.
    if type(result) is complex or x != x or y != y:
        return math.nan
    return result


def _by_base(x: float, n: float) -> float:
    """n·x^(n−1). For 0^0 that would be 0 × inf, where the answer is 0."""
    return n * power(pick((n == 0) & (abs(x) < 1e-300), 1.0, x), n - 1)


def _by_exponent(x: float, n: float) -> float:
    """x^n·log(x). For x = 0 that would be 0 × inf, where the answer is 0."""
    return chain(power(x, n), log(pick((x == 0) & (n > 1), 1.0, x)))


def _one_over(x: float) -> float:
    """1/x. Floats also have a −0.0, which adding 0.0 turns into 0.0."""
    return 1 / (x + 0.0)


def _step(x: float) -> float:
    """1 from 0 on, and 0 below. A NaN stays a NaN."""
    return pick(x >= 0, 1.0, pick(x < 0, 0.0, x))


def _sigmoid(x: float) -> float:
    """1 / (1 + e^−x). For a negative x that is e^x / (1 + e^x), which cannot overflow."""
    small = exp(-abs(x))
    return pick(x >= 0, 1.0, small) / (1 + small)


def _tanh_slope(x: float) -> float:
    """1 − tanh(x)², without the subtraction that would round to 0."""
    small = exp(-2 * abs(x))
    return 4 * small / ((1 + small) * (1 + small))


one_minus_tanh_squared = Unary(
    "tanh_slope", "tanh′", _tanh_slope, lambda x: -2 * tanh(x) * one_minus_tanh_squared(x)
)
