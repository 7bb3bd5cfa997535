"""What NumPy's and SciPy's ufuncs mean, by name: a row of the table, or a formula of rows."""

import math

from autograd import special, table
from autograd.op import Condition, Formula

_ROWS = [op for op in special.TABLE.values() if op.numpy]

TESTS: dict[str, Formula] = {op.numpy: op for op in _ROWS if isinstance(op, Condition)} | {
    "greater": lambda x, y: table.less(y, x),
    "greater_equal": lambda x, y: table.less_equal(y, x),
    "bitwise_and": table.both,
    "bitwise_or": table.either,
    **dict.fromkeys(["logical_not", "invert"], lambda x: table.equal(x, 0)),
    **dict.fromkeys(
        ["logical_xor", "bitwise_xor"],
        lambda x, y: table.unequal(table.equal(x, 0), table.equal(y, 0)),
    ),
    "isnan": lambda x: table.unequal(x, x),
    "isinf": lambda x: table.equal(abs(x), math.inf),
    "isfinite": lambda x: table.less(abs(x), math.inf),
}
"""Those that give True or False."""
ON_BITS = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert"}
"""They mean that only for bools."""

UFUNCS: dict[str, Formula] = {op.numpy: op for op in _ROWS} | {
    **TESTS,
    **dict.fromkeys(["conjugate", "real"], table.identity),
    "fabs": table.absolute,
    "float_power": table.power,
    "logaddexp": table.logsumexp,
    "square": lambda x: table.power(x, 2),
    "reciprocal": lambda x: table.div(1, x),
    "exp2": lambda x: table.power(2, x),
    "ceil": lambda x: -special.floor(-x),
    "sign": lambda x: table.step(x) - table.step(-x),
    "clip": lambda x, low, high: table.minimum(table.maximum(x, low), high),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    "arctanh": lambda x: (table.log1p(x) - table.log1p(-x)) / 2,
    "xlogy": lambda x, y: table.pick(y <= math.inf, table.chain(x, table.log(y)), y),
    "betaln": special.betaln,
    "ndtr": lambda x: 0.5 * special.erfc(-math.sqrt(0.5) * x),
    "logit": lambda p: table.log(p) - table.log1p(-p),
    "log_expit": lambda x: -table.softplus(-x),
}
