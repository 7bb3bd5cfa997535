"""What NumPy's and SciPy's ufuncs mean, by name: a row of the table, or a formula of rows."""

import math

import numpy as np

from autograd import auxiliary, special, table
from autograd.op import TABLE, Formula, Logical, Op, pick

_OTHER_NAMES = {
    "sub": "subtract", "mul": "multiply", "div": "divide", "neg": "negative", "pow": "power",
    "identity": "positive", "abs": "absolute", "asin": "arcsin", "acos": "arccos", "atan": "arctan",
    "atan2": "arctan2", "unequal": "not_equal", "both": "logical_and", "either": "logical_or",
    "sigmoid": "expit", "lgamma": "gammaln", "digamma": "psi", "erf": "erf", "erfc": "erfc",
    "asinh": "arcsinh", "atanh": "arctanh", "log_ndtr": "log_ndtr",
}  # fmt: skip
NUMPY_NAMES: dict[Op, str] = {
    op: _OTHER_NAMES.get(name, name)
    for name, op in TABLE.items()
    if name in _OTHER_NAMES or isinstance(getattr(np, name, None), np.ufunc)
}

TESTS: dict[str, Formula] = {x: op for op, x in NUMPY_NAMES.items() if isinstance(op, Logical)} | {
    "greater": lambda x, y: auxiliary.less(y, x),
    "greater_equal": lambda x, y: auxiliary.less_equal(y, x),
    "bitwise_and": auxiliary.both,
    "bitwise_or": auxiliary.either,
    **dict.fromkeys(["logical_not", "invert"], lambda x: auxiliary.equal(x, 0)),
    **dict.fromkeys(
        ["logical_xor", "bitwise_xor"],
        lambda x, y: auxiliary.unequal(auxiliary.equal(x, 0), auxiliary.equal(y, 0)),
    ),
    "isnan": lambda x: auxiliary.unequal(x, x),
    "isinf": lambda x: auxiliary.equal(abs(x), math.inf),
    "isfinite": lambda x: auxiliary.less(abs(x), math.inf),
}
"""Those that give True or False."""
ON_BITS = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert"}
"""They mean that only for bools."""

UFUNCS: dict[str, Formula] = {name: op for op, name in NUMPY_NAMES.items()} | {
    **TESTS,
    **dict.fromkeys(["conjugate", "real"], auxiliary.identity),
    "fabs": special.absolute,
    "float_power": table.power,
    "logaddexp": special.logsumexp,
    "square": lambda x: table.power(x, 2),
    "reciprocal": lambda x: table.div(1, x),
    "exp2": lambda x: table.power(2, x),
    "ceil": lambda x: -special.floor(-x),
    "sign": lambda x: table.step(x) - table.step(-x),
    "clip": lambda x, low, high: special.minimum(special.maximum(x, low), high),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    "gamma": special.gamma,
    "xlogy": lambda x, y: pick(y <= math.inf, auxiliary.chain(x, table.log(y)), y),
    "betaln": special.betaln,
    "ndtr": lambda x: 0.5 * special.erfc(-math.sqrt(0.5) * x),
    "logit": lambda p: table.log(p) - special.log1p(-p),
    "log_expit": lambda x: -special.softplus(-x),
}
