"""The operations that other operations, the chain rule and the compiler are built from."""

import math
import operator
from typing import Any

from autograd.op import Binary, Logical, Op, Symbol, Unary, pick


def passed_back(op: Op, gradient: Symbol | float, local: Symbol | float, at_pole: bool) -> Any:
    """One step of the chain rule, gradient × local derivative, with the rules for 0 × inf."""
    multiply = strict_chain if at_pole else chain
    share = multiply(gradient, local)
    if op.selects:
        return pick(local == 0, 0.0, share)
    return share


# fmt: off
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
# fmt: on
