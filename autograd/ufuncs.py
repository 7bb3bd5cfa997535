"""What NumPy does when one of its functions or operators meets a Value."""

import operator
from typing import Any

import numpy as np

from autograd import table
from autograd.op import Symbol
from autograd.tracing import trace_start

# NumPy's own versions of these would break the rules for ties and NaN.
REPLACED: dict[np.ufunc, Any] = {
    np.maximum: np.frompyfunc(table.maximum, 2, 1),
    np.minimum: np.frompyfunc(table.minimum, 2, 1),
    np.logaddexp: np.frompyfunc(table.logsumexp, 2, 1),
}
OPERATORS: dict[np.ufunc, Any] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
}


def apply(value: Any, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    """Work element by element."""
    if type(operands[0]) is np.float64 and ufunc in OPERATORS and not options:
        return OPERATORS[ufunc](float(operands[0]), value)  # As in x[0] * w, which is common
    boxed = [np.array(x, object) if isinstance(x, Symbol) else x for x in operands]
    if trace_start.get():
        options.setdefault("dtype", object)  # Or NumPy would turn comparisons into bools.
    with np.errstate(all="ignore"):
        return getattr(REPLACED.get(ufunc, ufunc), method)(*boxed, **options)
