"""The table of operations: each formula and each derivative, written once.

A row gives a name, a symbol, the formula, and then the derivative by each operand. Everything runs
these rows: the engine, higher derivatives, printed formulas, compiled code and the tests. So a
formula of your own uses only operators, `abs`, other rows and `pick(condition, a, b)`, never `if`.
The table goes on in special.py.
"""

# Rows refer to each other, in any order.
# mypy: disable-error-code="has-type, used-before-def"

import math
import operator
from collections.abc import Sequence
from typing import Any

from autograd.op import Binary, Condition, Op, Symbol, Unary, Variadic

# fmt: off
# ---- The plain rows. The rest of a row is optional: `numpy` and `machine` are its names in NumPy
# and in C, `pole` says where a slope is truly infinite, and `printed` how `explain` writes the
# derivatives, if not as they are. Its h is the result.

add = Binary("add", "+", operator.add, 1.0, 1.0, numpy="add", machine="+")
sub = Binary("sub", "−", operator.sub, 1.0, -1.0, numpy="subtract", machine="-")
mul = Binary("mul", "·", operator.mul, lambda x, y: y, lambda x, y: x,
             numpy="multiply", machine="*")
div = Binary("div", "/", operator.truediv, lambda x, y: 1 / y, lambda x, y: -(x / y) / y,
             numpy="divide", machine="/", pole=lambda x, y: y == 0,
             printed=[lambda x, y, h: 1 / y, lambda x, y, h: -(x / y**2)])
neg = Unary("neg", "−", operator.neg, -1.0, numpy="negative", machine="-")
identity = Unary("identity", "identity", operator.pos, 1.0, numpy="positive")
exp = Unary("exp", "exp", math.exp, lambda x: exp(x), numpy="exp", machine="exp")
sin = Unary("sin", "sin", math.sin, lambda x: cos(x), numpy="sin", machine="sin")
cos = Unary("cos", "cos", math.cos, lambda x: -sin(x), numpy="cos", machine="cos")
tan = Unary("tan", "tan", math.tan, lambda x: 1 + tan(x) ** 2, numpy="tan", machine="tan")
log1p = Unary("log1p", "log1p", math.log1p, lambda x: 1 / (1 + x),
              numpy="log1p", machine="log1p", pole=lambda x: x == -1)
# Adding 0.0 turns -0.0 into 0.0, so that the slope there is +inf.
log = Unary("log", "log", math.log, lambda x: 1 / (x + 0.0),
            numpy="log", machine="log", pole=lambda x: x == 0)
sqrt = Unary("sqrt", "sqrt", math.sqrt, lambda x: 0.5 / sqrt(x + 0.0),
             numpy="sqrt", machine="sqrt", pole=lambda x: x == 0,
             printed=[lambda x, h: 1 / (2 * sqrt(x))])

# ---- Kinks and jumps. With `selects`, a slope of 0 means that the operand was not used.
# A NaN fails every comparison, and so falls through to the result.

relu = Unary("relu", "relu", lambda x: pick(x <= 0, 0.0, x), lambda x: (x > 0) * 1.0,
             selects=True, printed=[lambda x, h: pick(x > 0, 1.0, 0.0)])
absolute = Unary("abs", "abs", operator.abs, lambda x: pick(x > 0, 1.0, pick(x < 0, -1.0, 0.0)),
                 numpy="absolute", machine="fabs")
leaky_relu = Binary("leaky_relu", "leaky_relu", lambda x, y: pick((x > 0) & (y == y), 1.0, y) * x,
                    lambda x, y: pick(x > 0, 1.0, y), lambda x, y: pick(x > 0, 0.0, x))
step = Unary("step", "step", lambda x: pick(x >= 0, 1.0, pick(x < 0, 0.0, x)), 0.0,
             selects=True)
maximum = Binary("maximum", "max", lambda x, y: 1.0 * pick(x >= y, x, pick(x < y, y, x + y)),
                 lambda x, y: _wins(x, y), lambda x, y: _wins(y, x),
                 selects=True, numpy="maximum")
minimum = Binary("minimum", "min", lambda x, y: 1.0 * pick(x <= y, x, pick(x > y, y, x + y)),
                 lambda x, y: _wins(y, x), lambda x, y: _wins(x, y),
                 selects=True, numpy="minimum")
where = Op("where", "where", lambda c, x, y: x if c else y,
           0.0, lambda c, x, y: pick(c != 0, 1.0, 0.0), lambda c, x, y: pick(c != 0, 0.0, 1.0),
           selects=True, machine="?:")
# fmt: on


def pick(condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, which also works when the condition is not known yet."""
    if condition is True:
        return a
    if condition is False:
        return b
    return where(condition, a, b) if isinstance(condition, Symbol) else a if condition else b


def _wins(x: float, y: float) -> float:
    return pick(x > y, 1.0, pick(x < y, 0.0, 0.5))


# ---- The delicate rows. Their formulas are the ones that keep their digits in the far tails.


def _power(x: float, y: float) -> float:
    result = x**y
    # Python would turn complex for (-4) ** 0.5, and hide the NaN in nan ** 0 and 1 ** nan.
    return math.nan if type(result) is complex or x != x or y != y else result


def _sigmoid(x: float) -> float:
    small = exp(-abs(x))
    return pick(x >= 0, 1.0, small) / (1 + small)


def _sech(x: float) -> float:
    small = exp(-abs(x))
    return 2 * small / (1 + small * small)


def _dot(operands: Sequence[float]) -> float:
    """The operands are n weights, n inputs and perhaps a bias."""
    n = len(operands) // 2
    return sum(map(operator.mul, operands[:n], operands[n:])) + sum(operands[2 * n :], 0.0)


def _dot_derivatives(operands: Sequence[float]) -> list[float]:
    n = len(operands) // 2
    return [*operands[n : 2 * n], *operands[:n]] + [1.0] * (len(operands) % 2)


def largest(xs: Sequence[Any]) -> tuple[Any, list[bool]]:
    """The largest of `xs`, and for each x whether it is the one that was picked."""
    rivals = list(zip(xs, range(len(xs))))
    while len(rivals) > 1:  # A tournament, since the matches of one round can run side by side
        winners, half = [], len(rivals) // 2
        for (x, i), (y, j) in zip(rivals[:half], rivals[half:]):
            larger = y > x
            winners.append((pick(larger, y, x), pick(larger, j, i)))
        rivals = winners + rivals[2 * half :]
    top, position = rivals[0]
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


# fmt: off
power = Binary("pow", "^", _power,
               # A base of 1 stands in for 0 where the formula gives 0 × inf and the limit is 0.
               lambda x, y: y * pick((y == 0) & (abs(x) < 1e-300), 1.0, x) ** (y - 1),
               lambda x, y: chain(power(x, y), log(pick((x == 0) & (y > 1), 1.0, x))),
               numpy="power", machine="pow", pole=lambda x, y: x == 0,
               printed=[lambda x, y, h: y * x ** (y - 1), lambda x, y, h: x**y * log(x)])
atan = Unary("atan", "atan", math.atan,
             lambda x: pick(abs(x) < 1e50, 1 / (1 + x**2), (1 / x) ** 2),
             numpy="arctan", machine="atan", printed=[lambda x, h: 1 / (1 + x**2)])
tanh = Unary("tanh", "tanh", math.tanh, lambda x: sech(x) ** 2,
             numpy="tanh", machine="tanh", printed=[lambda x, h: 1 - h**2])
sech = Unary("sech", "sech", _sech, lambda x: -sech(x) * tanh(x))
sigmoid = Unary("sigmoid", "σ", _sigmoid, lambda x: sigmoid(x) * sigmoid(-x),
                numpy="expit", printed=[lambda x, h: h * (1 - h)])
softplus = Unary("softplus", "softplus", lambda x: relu(x) + log1p(exp(-abs(x))),
                 lambda x: sigmoid(x))

total = Variadic("total", "total", lambda xs: sum(xs, 0.0), lambda xs: [1.0] * len(xs))
dot = Variadic("dot", "dot", _dot, _dot_derivatives)
logsumexp = Variadic("logsumexp", "logsumexp", _logsumexp, _logsumexp_derivatives,
                     printed=[lambda xs, h: [exp(x - h) for x in xs]])
# The logsumexp of a softmax's scores, once one of them has been subtracted from all
normalizer = Variadic("normalizer", "logsumexp", _logsumexp, _logsumexp_derivatives,
                      printed=logsumexp.printed)
# One output of softmax, from such a score x and their normalizer y
probability = Binary("softmax", "softmax", lambda x, y: exp(x - y),
                     lambda x, y: probability(x, y), lambda x, y: -probability(x, y))

# ---- Rows that the library builds other things from

square = Unary("square", "square", lambda x: power(x, 2), lambda x: power.derivatives[0](x, 2))
detach = Unary("detach", "detach", operator.pos, 0.0, selects=True)
gap = Binary("gap", "−", lambda x, y: pick(x == y, 0.0, x - y), 1.0, -1.0)  # inf − inf = 0
chain = Binary("chain", "·", lambda x, y: pick(x == 0, 0.0, x * y), *mul.derivatives)  # 0 × inf = 0
strict_chain = Binary("strict_chain", "·",  # 0 × inf = nan
                      lambda x, y: pick(abs(y) == math.inf, x * y, chain(x, y)), *mul.derivatives)
# x, as if it also had slope z with respect to y
with_slope = Op("with_slope", "with_slope", lambda x, y, z: x, 1.0, lambda x, y, z: z, 0.0,
                pole=lambda x, y, z: True)
# One number by two routes: x as a textbook writes it, and y which keeps more digits. Its gradient
# goes by x, until e^−y underflows. Compiled code and higher derivatives take y.
refined = Binary("refined", "refined", lambda x, y: y,
                 lambda x, y: pick(y < 700, 1.0, 0.0), lambda x, y: pick(y < 700, 0.0, 1.0),
                 selects=True)

less = Condition("less", "<", operator.lt, numpy="less", machine="<")
less_equal = Condition("less_equal", "≤", operator.le, numpy="less_equal", machine="<=")
equal = Condition("equal", "=", operator.eq, numpy="equal", machine="==")
unequal = Condition("unequal", "≠", operator.ne, numpy="not_equal", machine="!=")
both = Condition("both", "and", lambda x, y: (x != 0) & (y != 0), numpy="logical_and", machine="&&")
either = Condition("either", "or", lambda x, y: (x != 0) | (y != 0),
                   numpy="logical_or", machine="||")
# fmt: on

TABLE = {op.name: op for op in list(globals().values()) if isinstance(op, Op)}


def passed_back(op: Op, gradient: Any, local: Any, at_pole: bool) -> Any:
    """One step of the chain rule, gradient × local derivative, with the rules for 0 × inf."""
    share = (strict_chain if at_pole else chain)(gradient, local)
    return pick(local == 0, 0.0, share) if op.selects else share
