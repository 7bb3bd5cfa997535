"""The table of operations: each formula and each derivative, written once.

A row gives a name, a symbol for printing, the formula, and its derivative by each operand. A
derivative is a function of the operands, or a constant. Some rows say more:

printed   the derivatives as a textbook writes them, where h is the result
pole      where a derivative is infinite, as that of 1/y at 0
selects   a derivative of 0 means that the operand was not used

The same rows also write the text of `explain`, and machine code. So in place of `if` they use
`pick(condition, a, b)`, which means `a if condition else b`. Rarer rows are in special.py.
"""

# mypy: disable-error-code="has-type, used-before-def"

import math
import operator
from collections.abc import Sequence

from autograd.core.internal import chain, pick, real_power
from autograd.core.op import Binary, Unary, Variadic

# fmt: off
# ---- Arithmetic

add = Binary("add", "+", operator.add, 1.0, 1.0)
sub = Binary("sub", "−", operator.sub, 1.0, -1.0)
neg = Unary("neg", "−", operator.neg, -1.0)
mul = Binary("mul", "·", operator.mul, lambda x, y: y, lambda x, y: x)
div = Binary("div", "/", operator.truediv, lambda x, y: 1 / y, lambda x, y: -(x / y) / y,
             printed=[lambda x, y, h: 1 / y, lambda x, y, h: -(x / y**2)],
             pole=lambda x, y: y == 0)
power = Binary("pow", "^", real_power,
               lambda x, n: n * _one_if((n == 0) & (abs(x) < 1e-300), x) ** (n - 1),
               lambda x, n: chain(power(x, n), log(_one_if((x == 0) & (n > 1), x))),
               printed=[lambda x, n, h: n * x ** (n - 1), lambda x, n, h: x**n * log(x)],
               pole=lambda x, n: x == 0)

# ---- Functions from school. Adding 0.0 turns the float -0.0 into 0.0, so that 1/x is +inf there.

exp = Unary("exp", "exp", math.exp, lambda x: exp(x))
log = Unary("log", "log", math.log, lambda x: 1 / (x + 0.0), pole=lambda x: x == 0)
sqrt = Unary("sqrt", "sqrt", math.sqrt, lambda x: 1 / (2 * sqrt(x + 0.0)), pole=lambda x: x == 0)
sin = Unary("sin", "sin", math.sin, lambda x: cos(x))
cos = Unary("cos", "cos", math.cos, lambda x: -sin(x))
tan = Unary("tan", "tan", math.tan, lambda x: 1 + tan(x) ** 2)

# ---- Activations. Far from 0, 1 − σ(x) would round to 0, so it is computed as σ(−x).

sigmoid = Unary("sigmoid", "σ", lambda x: _sigmoid(x), lambda x: sigmoid(x) * sigmoid(-x),
                printed=[lambda x, h: h * (1 - h)])
tanh = Unary("tanh", "tanh", math.tanh, lambda x: one_minus_tanh_squared(x),
             printed=[lambda x, h: 1 - h**2])
relu = Unary("relu", "relu", lambda x: pick(x <= 0, 0.0, x), lambda x: pick(x > 0, 1.0, 0.0),
             selects=True)
step = Unary("step", "step", lambda x: pick(x >= 0, 1.0, pick(x < 0, 0.0, x)), 0.0, selects=True)

# ---- Sums of any length. These take one list, and give one list of derivatives.

total = Variadic("total", "total", lambda xs: sum(xs, 0.0), lambda xs: [1.0] * len(xs))
dot = Variadic("dot", "dot", lambda xs: _dot(xs), lambda xs: _dot_derivatives(xs))
# fmt: on


def _dot(operands: Sequence[float]) -> float:
    """w1·x1 + w2·x2 + … + b, of the operands w1, w2, …, x1, x2, …, and perhaps b."""
    n = len(operands) // 2
    weights, inputs, bias = operands[:n], operands[n : 2 * n], operands[2 * n :]
    return sum(map(operator.mul, weights, inputs)) + sum(bias, 0.0)


def _dot_derivatives(operands: Sequence[float]) -> list[float]:
    """By a weight it is its input, by an input it is its weight, and by the bias it is 1."""
    n = len(operands) // 2
    weights, inputs, bias = operands[:n], operands[n : 2 * n], operands[2 * n :]
    return [*inputs, *weights] + [1.0] * len(bias)


# ---- Helpers, which keep the rows above right at 0 and far from it


def _one_if(condition: bool, x: float) -> float:
    """For a base of 0, where a derivative is 0 but its formula would give 0 × inf."""
    return pick(condition, 1.0, x)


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
