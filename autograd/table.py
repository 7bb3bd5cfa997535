"""The table of operations: each forward formula and each derivative, declared once.

The engine, higher derivatives, printed formulas, the compiled kernel, the reference page and the
tests all run these rows. Formulas therefore use only operators, other rows and `pick`, never `if`.
Where a formula is not the textbook one, it is the form that keeps its digits in the far tails.
"""

# Rows refer to each other, in any order.
# mypy: disable-error-code="has-type"

import math
import operator
from collections.abc import Sequence
from typing import Any

from autograd.op import Formula, Op, Symbol

TABLE: dict[str, Op] = {}


def row(name: str, symbol: str, forward: Formula, *derivatives: Any, **traits: Any) -> Op:
    """Declare an operation. Each derivative is a formula, or a number if it is constant."""
    formulas = tuple(d if callable(d) else (lambda *_, d=d: d) for d in derivatives)
    slopes = tuple(None if callable(d) else d for d in derivatives)
    TABLE[name] = Op(name, symbol, forward, formulas, slopes, None not in slopes, **traits)
    return TABLE[name]


def is_built_in(op: Op) -> bool:
    """A user's primitive may have the name of a row, so the name alone does not tell."""
    return TABLE.get(op.name) is op


def pick(condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, which also works when the condition is not known yet."""
    if condition is True:
        return a
    if condition is False:
        return b
    if isinstance(condition, Symbol):
        return where(condition, a, b)
    return a if condition else b


def passed_back(op: Op, gradient: Any, local: Any, at_pole: bool) -> Any:
    """One step of the chain rule, gradient × local derivative, with the rules for 0 × inf."""
    share = (strict_chain if at_pole else chain)(gradient, local)
    return pick(local == 0, 0.0, share) if op.selects else share


def _power(x: float, y: float) -> float:
    result = x**y
    # Python would turn complex for (-4) ** 0.5, and hide the NaN in nan ** 0 and 1 ** nan.
    return math.nan if type(result) is complex or x != x or y != y else result


def _sigmoid(x: Any) -> Any:
    small = exp(-abs(x))
    return pick(x >= 0, 1.0, small) / (1 + small)


def _sech(x: Any) -> Any:
    small = exp(-abs(x))
    return 2 * small / (1 + small * small)


def _share_of_maximum(a: Any, b: Any) -> Any:
    return pick(a > b, 1.0, pick(a < b, 0.0, 0.5))


def _dot(operands: Sequence[Any]) -> Any:
    """The operands are n weights, n inputs and perhaps a bias."""
    n = len(operands) // 2
    return sum(map(operator.mul, operands[:n], operands[n:])) + sum(operands[2 * n :], 0.0)


def _dot_derivatives(operands: Sequence[Any]) -> list[Any]:
    n = len(operands) // 2
    return [*operands[n : 2 * n], *operands[:n]] + [1.0] * (len(operands) % 2)


def largest(xs: Sequence[Any]) -> tuple[Any, list[Any]]:
    """The largest of `xs`, and for each x whether it is the one that was picked."""
    top, position = xs[0], 0
    for i in range(1, len(xs)):
        larger = xs[i] > top
        top, position = pick(larger, xs[i], top), pick(larger, i, position)
    return top, [position == i for i in range(len(xs))]


# With the largest term taken out as an exact 1, nothing overflows and tiny terms keep their digits.
def _logsumexp(xs: Sequence[Any]) -> Any:
    top, is_top = largest(xs)
    return top + log1p(total(*[pick(t, 0.0, exp(gap(x, top))) for x, t in zip(xs, is_top)]))


def _logsumexp_derivatives(xs: Sequence[Any]) -> list[Any]:
    top, is_top = largest(xs)
    terms = [pick(t, 1.0, exp(gap(x, top))) for x, t in zip(xs, is_top)]
    whole = total(*terms)
    return [term / whole for term in terms]


# fmt: off
# Arithmetic
add = row("add", "+", operator.add, 1.0, 1.0)
sub = row("sub", "−", operator.sub, 1.0, -1.0)
mul = row("mul", "·", operator.mul, lambda x, y: y, lambda x, y: x)
div = row("div", "/", operator.truediv, lambda x, y: 1 / y, lambda x, y: -(x / y) / y,
          pole=lambda x, y: y == 0)
neg = row("neg", "−", operator.neg, -1.0)
power = row("pow", "^", _power,
            # A base of 1 stands in for 0 where the formula would give 0 × inf and the limit is 0.
            lambda x, y: y * pick((y == 0) & (abs(x) < 1e-300), 1.0, x) ** (y - 1),
            lambda x, y: chain(power(x, y), log(pick((x == 0) & (y > 1), 1.0, x))),
            pole=lambda x, y: x == 0)

# Smooth functions. Adding 0.0 turns -0.0 into 0.0, so that the slope there is +inf.
exp = row("exp", "exp", math.exp, lambda x: exp(x))
log = row("log", "log", math.log, lambda x: 1 / (x + 0.0), pole=lambda x: x == 0)
log1p = row("log1p", "log1p", math.log1p, lambda x: 1 / (1 + x), pole=lambda x: x == -1)
sqrt = row("sqrt", "sqrt", math.sqrt, lambda x: 0.5 / sqrt(x + 0.0), pole=lambda x: x == 0)
sin = row("sin", "sin", math.sin, lambda x: cos(x))
cos = row("cos", "cos", math.cos, lambda x: -sin(x))
tan = row("tan", "tan", math.tan, lambda x: 1 + tan(x) ** 2)
atan = row("atan", "atan", math.atan, lambda x: pick(abs(x) < 1e50, 1 / (1 + x**2), (1 / x) ** 2))
tanh = row("tanh", "tanh", math.tanh, lambda x: sech(x) ** 2, when_flat="a saturated tanh")
sech = row("sech", "sech", _sech, lambda x: -sech(x) * tanh(x))
sigmoid = row("sigmoid", "σ", _sigmoid, lambda x: sigmoid(x) * sigmoid(-x),
              when_flat="a saturated sigmoid")
softplus = row("softplus", "softplus", lambda x: relu(x) + log1p(exp(-abs(x))),
               lambda x: sigmoid(x), when_flat="a softplus far below 0")

# Functions with a kink or a jump. A NaN fails every comparison and falls through to the result.
absolute = row("abs", "abs", operator.abs, lambda x: pick(x > 0, 1.0, pick(x < 0, -1.0, 0.0)),
               when_flat="abs at its kink")
relu = row("relu", "relu", lambda x: pick(x <= 0, 0.0, x), lambda x: pick(x > 0, 1.0, 0.0),
           selects=True, when_flat="a ReLU that is off")
leaky_relu = row("leaky_relu", "leaky_relu", lambda x, y: pick((x > 0) & (y == y), x, y * x),
                 lambda x, y: pick(x > 0, 1.0, y), lambda x, y: pick(x > 0, 0.0, x))
step = row("step", "step", lambda x: pick(x >= 0, 1.0, pick(x < 0, 0.0, x)), 0.0,
           selects=True, when_flat="a step function")
maximum = row("maximum", "max", lambda x, y: pick(x >= y, x, pick(x < y, y, x + y)),
              _share_of_maximum, lambda x, y: _share_of_maximum(y, x),
              selects=True, when_flat="a maximum that took its other operand")
minimum = row("minimum", "min", lambda x, y: pick(x <= y, x, pick(x > y, y, x + y)),
              lambda x, y: _share_of_maximum(y, x), _share_of_maximum,
              selects=True, when_flat="a minimum that took its other operand")
where = row("where", "where", lambda c, x, y: x if c else y,
            0.0, lambda c, x, y: pick(c != 0, 1.0, 0.0), lambda c, x, y: pick(c != 0, 0.0, 1.0),
            selects=True, when_flat="a where that took its other branch")

# Many operands in one node
total = row("total", "total", lambda xs: sum(xs, 0.0), lambda xs: [1.0] * len(xs), variadic=True)
dot = row("dot", "dot", _dot, _dot_derivatives, variadic=True)
logsumexp = row("logsumexp", "logsumexp", _logsumexp, _logsumexp_derivatives, variadic=True)

# One output of softmax, from a score x and the logsumexp y of all the scores
probability = row("softmax", "softmax", lambda x, y: exp(x - y),
                  lambda x, y: probability(x, y), lambda x, y: -probability(x, y),
                  when_flat="a softmax probability near 0")

# Rows that the library builds other things from
identity = row("identity", "identity", operator.pos, 1.0)
square = row("square", "square", lambda x: power(x, 2), lambda x: power.derivatives[0](x, 2))
detach = row("detach", "detach", operator.pos, 0.0, selects=True)
chain = row("chain", "·", lambda x, y: pick(x == 0, 0.0, x * y), *mul.derivatives)  # 0 × inf = 0
strict_chain = row("strict_chain", "·", lambda x, y: pick(abs(y) == math.inf, x * y, chain(x, y)),
                   *mul.derivatives)  # 0 × inf = nan
gap = row("gap", "−", lambda x, y: pick(x == y, 0.0, x - y), *sub.slopes)  # inf − inf = 0
# x, as if it also had slope z with respect to y
with_slope = row("with_slope", "with_slope", lambda x, y, z: x, 1.0, lambda x, y, z: z, 0.0,
                 pole=lambda x, y, z: True)
# One number by two routes: x as a textbook writes it, and y which keeps more digits. Its gradient
# goes by x, until e^−y underflows. Compiled code and higher derivatives take y.
refined = row("refined", "refined", lambda x, y: y,
              lambda x, y: pick(y < 700, 1.0, 0.0), lambda x, y: pick(y < 700, 0.0, 1.0),
              selects=True)

# Comparisons become nodes only while a function is being compiled
less = row("less", "<", operator.lt, 0.0, 0.0, selects=True)
less_equal = row("less_equal", "≤", operator.le, 0.0, 0.0, selects=True)
equal = row("equal", "=", operator.eq, 0.0, 0.0, selects=True)
unequal = row("unequal", "≠", operator.ne, 0.0, 0.0, selects=True)
both = row("both", "and", lambda x, y: (x != 0) & (y != 0), 0.0, 0.0, selects=True)
either = row("either", "or", lambda x, y: (x != 0) | (y != 0), 0.0, 0.0, selects=True)
CONDITIONS = {less, less_equal, equal, unequal, both, either}
# fmt: on
