"""What NumPy's and SciPy's ufuncs mean, by name: an operation, or a formula of operations."""

import math

import numpy as np

from autograd import auxiliary, special, table
from autograd.op import TABLE, Formula, Logical, Op, pick

# An operation needs an entry here only if NumPy has no ufunc under the operation's own name.
_OTHER_NAMES = {
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "neg": "negative",
    "identity": "positive",
    "unequal": "not_equal",
    "both": "logical_and",
    "either": "logical_or",
    # The rest are in scipy.special.
    "sigmoid": "expit",
    "lgamma": "gammaln",
    "digamma": "psi",
    "erf": "erf",
    "erfc": "erfc",
    "log_ndtr": "log_ndtr",
}
NUMPY_NAMES: dict[Op, str] = {}
"""The name of each operation's ufunc, if it has one."""
for name, op in TABLE.items():
    if name in _OTHER_NAMES:
        NUMPY_NAMES[op] = _OTHER_NAMES[name]
    elif isinstance(getattr(np, name, None), np.ufunc):
        NUMPY_NAMES[op] = getattr(np, name).__name__  # The name of np.asin, say, is "arcsin".


def _not(x: float) -> float:
    return auxiliary.equal(x, 0)


def _xor(x: float, y: float) -> float:
    return auxiliary.unequal(_not(x), _not(y))


def _radians(degrees: float) -> float:
    return degrees * (math.pi / 180)


def _degrees(radians: float) -> float:
    return radians * (180 / math.pi)


TESTS: dict[str, Formula] = {
    **{name: op for op, name in NUMPY_NAMES.items() if isinstance(op, Logical)},
    "greater": lambda x, y: auxiliary.less(y, x),
    "greater_equal": lambda x, y: auxiliary.less_equal(y, x),
    "bitwise_and": auxiliary.both,
    "bitwise_or": auxiliary.either,
    "logical_not": _not,
    "invert": _not,
    "logical_xor": _xor,
    "bitwise_xor": _xor,
    "isnan": lambda x: auxiliary.unequal(x, x),
    "isinf": lambda x: auxiliary.equal(abs(x), math.inf),
    "isfinite": lambda x: auxiliary.less(abs(x), math.inf),
}
"""The ufuncs that give True or False."""
ON_BITS = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert"}
"""The ufuncs among TESTS that do logic only when they are given bools."""

UFUNCS: dict[str, Formula] = {
    **{name: op for op, name in NUMPY_NAMES.items()},
    **TESTS,
    "conjugate": auxiliary.identity,
    "real": auxiliary.identity,
    "fabs": special.absolute,
    "float_power": table.power,
    "logaddexp": special.logsumexp,
    "square": lambda x: table.power(x, 2),
    "reciprocal": lambda x: table.div(1, x),
    "exp2": lambda x: table.power(2, x),
    "ceil": lambda x: -special.floor(-x),
    "sign": lambda x: table.step(x) - table.step(-x),
    "clip": lambda x, low, high: special.minimum(special.maximum(x, low), high),
    "deg2rad": _radians,
    "radians": _radians,
    "rad2deg": _degrees,
    "degrees": _degrees,
    "gamma": special.gamma,
    "xlogy": lambda x, y: pick(y <= math.inf, auxiliary.chain(x, table.log(y)), y),
    "betaln": special.betaln,
    "ndtr": lambda x: 0.5 * special.erfc(-math.sqrt(0.5) * x),
    "logit": lambda p: table.log(p) - special.log1p(-p),
    "log_expit": lambda x: -special.softplus(-x),
}
