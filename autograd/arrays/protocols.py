"""How NumPy, pandas and the table's operations come to ask Values and arrays of them."""

import math
from collections.abc import Sequence
from operator import add, mul, sub, truediv
from typing import Any

import numpy as np

from autograd.arrays import bools
from autograd.arrays.array import ValueArray, has_gaps, like, wrapped
from autograd.arrays.calls import call
from autograd.arrays.cells import each
from autograd.arrays.functions import implementation
from autograd.arrays.labelled import common_labels, has_labels, labelled_ufunc
from autograd.node import Node
from autograd.op import Array, Formula, Op, Symbol
from autograd.refusals import reject, unsupported
from autograd.symbols.ufuncs import NUMPY_NAMES
from autograd.value import Value

OPERATORS = {"add": add, "subtract": sub, "multiply": mul, "divide": truediv}
FAMILIAR = {ValueArray, np.ndarray, Value, float, int, np.float64}


def array_ufunc(_: object, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    is_common = type(operands[0]) is np.float64 and isinstance(operands[-1], Value)  # As x[0] * w
    if is_common and ufunc.__name__ in OPERATORS and not options:
        return OPERATORS[ufunc.__name__](float(operands[0]), operands[1])
    others = [x for x in (*operands, *options.get("out", ())) if type(x) not in FAMILIAR]
    if any(map(has_labels, others)):
        return labelled_ufunc(ufunc, method, operands, options)
    if any(map(_has_own_ufuncs, others)):
        return NotImplemented
    if any(map(has_gaps, others)):
        unsupported("a masked array", "Use np.where")
    if np.matrix in map(type, others):
        unsupported("np.matrix", "Use an array, and @")
    (out,) = options.pop("out", [None])
    is_elementwise = method == "__call__" and ufunc is not np.matmul
    mask = options.pop("where", True) if is_elementwise and out is not None else True
    result = wrapped(call(ufunc, method, list(map(np.asarray, operands)), options))
    return result if out is None else _stored(result, out, mask, is_elementwise)


def _has_own_ufuncs(x: object) -> bool:
    """Then it is another library's array, and gets its turn. A pandas Index is a plain array."""
    if isinstance(x, Value):
        return False
    if hasattr(x, "__pandas_priority__"):
        is_plain = isinstance(getattr(x, "dtype", None), np.dtype)
        return not is_plain and unsupported(f"pandas' {type(x).__name__}", "Pass .to_numpy()")
    plain = np.ndarray.__array_ufunc__
    return getattr(type(x), "__array_ufunc__", plain) is not plain


def _stored(result: Any, out: Any, mask: Any, may_broadcast: bool) -> Any:
    if isinstance(out, Symbol):
        reject("out= needs an array, since a Value is never overwritten")
    result = result if mask is True else np.where(mask, result, out)
    if out.dtype != object and np.asarray(result).dtype == object:
        reject(
            f"an array of {out.dtype} cannot hold Values: write a = a + b in place of a += b, "
            "or make it with autograd.array"
        )
    shape = np.broadcast_shapes(np.shape(result), out.shape) if may_broadcast else np.shape(result)
    if shape != out.shape:
        raise ValueError(f"a result of shape {shape} does not fit an output of shape {out.shape}")
    out[...] = result
    return out


def array_function(_: object, function: Any, types: Any, given: Any, options: Any) -> Any:
    def argument(x: object) -> object:
        """Or NumPy's own code would come back to a Value, and ask it again."""
        return np.asarray(x).view(ValueArray) if isinstance(x, Value) else wrapped(x)

    known = array_function, np.ndarray.__array_function__
    if any(kind.__array_function__ not in known for kind in types):
        return NotImplemented
    named = {key: argument(x) for key, x in options.items()}
    run, arguments = implementation(function), list(map(argument, given))
    if not bools.has_bools([*given, *(x for x in options.values() if type(x) is not bool)]):
        result = run(*arguments, **named)
    else:
        examples = bools.example(given)
        with np.errstate(all="ignore"):
            model = function(*examples, **{key: bools.example(x) for key, x in options.items()})
        result = bools.typed_like(run(*arguments, **named), model)
        if result is None:  # It wrote into its first argument.
            np.asarray(given[0])[...] = bools.typed_like(given[0], examples[0])
    result = wrapped(result)
    is_of_a_scalar = any(isinstance(x, Value) for x in given) and getattr(result, "ndim", 1) == 0
    return result[()] if is_of_a_scalar and isinstance(result, ValueArray) else result


def on_arrays(op: Formula, operands: Sequence[object]) -> Array:
    common_labels(operands)
    arrays = list(map(np.asanyarray, operands))
    return like(each(op, [np.asarray(x) if type(x) is ValueArray else x for x in arrays]), *arrays)


def with_array(op: Op, a: object, b: object) -> object:
    """One operand is neither a Value nor a number. It gets its own turn, unless it is pandas'."""
    other = b if isinstance(a, Value) else a
    if getattr(other, "__pandas_priority__", math.inf) >= Value.__pandas_priority__:
        return NotImplemented
    return array_ufunc(a, getattr(np, NUMPY_NAMES[op]), "__call__", a, b)


Op.on_arrays = on_arrays
Node._with_array = with_array
Node.__array_ufunc__ = ValueArray.__array_ufunc__ = array_ufunc  # type: ignore[assignment, method-assign]
Node.__array_function__ = ValueArray.__array_function__ = array_function  # type: ignore[assignment, method-assign]
