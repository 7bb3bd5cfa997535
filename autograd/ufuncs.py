"""What NumPy does when one of its functions or operators meets a Value."""

from operator import add, mul, sub, truediv
from typing import Any

import numpy as np

from autograd import table
from autograd.freezing import guard
from autograd.op import Condition, Symbol


def clip(x: float, low: float, high: float) -> float:
    return table.minimum(table.maximum(x, low), high)


# NumPy's own versions of these would break the rules for ties and NaN.
REPLACED: dict[str, np.ufunc] = {
    "maximum": np.frompyfunc(table.maximum, 2, 1, identity=None),
    "minimum": np.frompyfunc(table.minimum, 2, 1, identity=None),
    "clip": np.frompyfunc(clip, 3, 1),
    "logaddexp": np.frompyfunc(table.logsumexp, 2, 1),
}
OPERATORS = {"add": add, "subtract": sub, "multiply": mul, "divide": truediv}


def apply(value: Any, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    """Work element by element."""
    is_common = type(operands[0]) is np.float64 and isinstance(value, Symbol)  # As in x[0] * w
    if is_common and ufunc.__name__ in OPERATORS and not options:
        return OPERATORS[ufunc.__name__](float(operands[0]), value)
    if "out" in options:
        if any(isinstance(out, Symbol) for out in options["out"]):
            raise TypeError("out= needs an array, since a Value is never overwritten")
        options["out"] = tuple(map(_plain, options["out"]))
    if guard.get():
        options.setdefault("dtype", object)  # Or NumPy would turn comparisons into bools.
        if ufunc is np.add and method == "__call__" and all(map(_stands_for_bools, operands)):
            ufunc = np.bitwise_or  # That is how NumPy adds bools.
    function = getattr(REPLACED.get(ufunc.__name__, ufunc), method)
    with np.errstate(all="ignore"):
        result = function(*map(_plain, operands), **options)
    holds_values = type(result) is np.ndarray and result.dtype == object
    return result.view(ValueArray) if holds_values else result


class ValueArray(np.ndarray):
    """An array of Values on which NumPy keeps to the table's rules for ties and NaN."""

    __array_ufunc__ = apply


def _stands_for_bools(operand: object) -> bool:
    cells = np.asarray(operand)
    is_condition = (isinstance(getattr(x, "operation", None), Condition) for x in cells.flat)
    return cells.dtype == bool or (cells.dtype == object and all(is_condition))


def _plain(operand: object) -> object:
    return np.asarray(operand) if isinstance(operand, (Symbol, ValueArray)) else operand
