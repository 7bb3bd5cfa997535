"""The rows that other rows, the chain rule and the compiler are built from."""

import math
import operator
from typing import Any

from autograd.core.op import Binary, Logical, Op, Symbol, Unary


def pick(condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, which also works when the condition is not known yet."""
    if condition is True:
        return a
    if condition is False:
        return b
    if isinstance(condition, Symbol):
        return where(condition, a, b)
    return a if float(condition) else b


def real_power(x: float, y: float) -> float:
    result = x * x if y == 2 else x**y  # A square is then the same in every engine.
    # Python would turn complex for (-4) ** 0.5, and hide the NaN in nan ** 0 and 1 ** nan.
    return math.nan if type(result) is complex or x != x or y != y else result


def passed_back(op: Op, gradient: Any, local: Any, at_pole: bool) -> Any:
    """One step of the chain rule, gradient × local derivative, with the rules for 0 × inf."""
    share = (strict_chain if at_pole else chain)(gradient, local)
    return pick(local == 0, 0.0, share) if op.selects else share


where = Op("where", "where", lambda c, x, y: x if c else y,
           0.0, lambda c, x, y: pick(c != 0, 1.0, 0.0), lambda c, x, y: pick(c != 0, 0.0, 1.0),
           selects=True, machine="?:")
identity = Unary("identity", "identity", operator.pos, 1.0)
detach = Unary("detach", "detach", operator.pos, 0.0, selects=True)
gap = Binary("gap", "−", lambda x, y: pick(x == y, 0.0, x - y), 1.0, -1.0)  # inf − inf = 0
chain = Binary("chain", "·", lambda x, y: pick(x == 0, 0.0, x * y),  # 0 × inf = 0
               lambda x, y: y, lambda x, y: x)
strict_chain = Binary("strict_chain", "·",  # 0 × inf = nan
                      lambda x, y: pick(abs(y) == math.inf, x * y, chain(x, y)), *chain.derivatives)
# x, as if it also had slope z with respect to y
with_slope = Op("with_slope", "with_slope", lambda x, y, z: x, 1.0, lambda x, y, z: z, 0.0,
                pole=lambda x, y, z: True)

less = Logical("less", "<", operator.lt, "<")
less_equal = Logical("less_equal", "≤", operator.le, "<=")
equal = Logical("equal", "=", operator.eq, "==")
unequal = Logical("unequal", "≠", operator.ne, "!=")
both = Logical("both", "and", lambda x, y: (x != 0) & (y != 0), "&&")
either = Logical("either", "or", lambda x, y: (x != 0) | (y != 0), "||")
