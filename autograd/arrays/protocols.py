"""The hooks through which NumPy, pandas and the table's operations hand calls to this folder.

Importing this file installs them.
"""

import math
from collections.abc import Iterable, Sequence
from operator import add, mul, sub, truediv
from typing import Any

import numpy as np

from autograd.arrays import bools
from autograd.arrays.array import ValueArray, has_gaps, like, wrapped
from autograd.arrays.calls import call
from autograd.arrays.cells import call_with, each
from autograd.arrays.functions import implementation
from autograd.arrays.labelled import common_labels, has_labels, labelled_ufunc, outranks_values
from autograd.node import Node
from autograd.op import Array, Formula, Op, Symbol
from autograd.refusals import reject, unsupported
from autograd.symbols.ufuncs import NUMPY_NAMES
from autograd.value import Value

OPERATORS = {"add": add, "subtract": sub, "multiply": mul, "divide": truediv}
# Operands of these types need none of the checks for other libraries' arrays.
FAMILIAR = {ValueArray, np.ndarray, Value, float, int, np.float64}


def array_ufunc(_: object, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> object:
    """NumPy calls this for a ufunc, such as np.exp, that has a Value or a ValueArray to work on."""
    # A NumPy float times a Value, as in x[0] * w, is common enough to have a shortcut.
    is_common = type(operands[0]) is np.float64 and isinstance(operands[-1], Value)
    if is_common and ufunc.__name__ in OPERATORS and not options:
        return OPERATORS[ufunc.__name__](float(operands[0]), operands[1])
    others = [x for x in (*operands, *options.get("out", ())) if type(x) not in FAMILIAR]
    if any(map(outranks_values, others)):
        return NotImplemented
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
    mask = True
    if is_elementwise and out is not None:
        mask = options.pop("where", True)
    result = wrapped(call(ufunc, method, list(map(np.asarray, operands)), options))
    return result if out is None else _stored(result, out, mask, is_elementwise)


def _has_own_ufuncs(x: object) -> bool:
    """Whether `x` is another library's array, which should handle the call in our place."""
    if isinstance(x, Value):
        return False
    if hasattr(x, "__pandas_priority__"):
        if isinstance(getattr(x, "dtype", None), np.dtype):  # An Index counts as a plain array.
            return False
        unsupported(f"pandas' {type(x).__name__}", "Pass .to_numpy()")
    plain = np.ndarray.__array_ufunc__
    return getattr(type(x), "__array_ufunc__", plain) is not plain


def _stored(result: Array, out: Array, mask: Array | bool, may_broadcast: bool) -> Array:
    """Write `result` into a ufunc's `out` array, where `mask` is true."""
    if isinstance(out, Symbol):
        reject("out= needs an array, since a Value is never overwritten")
    if mask is not True:
        result = np.where(mask, result, out)
    if out.dtype != object and np.asarray(result).dtype == object:
        reject(
            f"an array of {out.dtype} cannot hold Values: write a = a + b in place of a += b, "
            "or make it with autograd.array"
        )
    shape = np.shape(result)
    if may_broadcast:
        shape = np.broadcast_shapes(shape, out.shape)
    if shape != out.shape:
        raise ValueError(f"a result of shape {shape} does not fit an output of shape {out.shape}")
    out[...] = result
    return out


def array_function(
    _: object,
    function: Formula,
    types: Iterable[type[Array]],
    given: Sequence[object],
    options: dict[str, object],
) -> object:
    """NumPy calls this for any other function, such as np.sum, that is given Values."""
    known = array_function, np.ndarray.__array_function__
    if any(kind.__array_function__ not in known for kind in types):
        return NotImplemented
    run = implementation(function)
    named = [x for x in options.values() if type(x) is not bool]  # keepdims=True is no data.
    if bools.has_bools([*given, *named]):
        examples = bools.example(given)
        with np.errstate(all="ignore"):
            model = call_with(function, bools.example, examples, options)
        result = bools.typed_like(call_with(run, _as_argument, given, options), model)
        if result is None:  # The function wrote into its first argument.
            np.asarray(given[0])[...] = bools.typed_like(given[0], examples[0])
    else:
        result = call_with(run, _as_argument, given, options)
    result = wrapped(result)
    is_of_a_scalar = any(isinstance(x, Value) for x in given)
    if is_of_a_scalar and isinstance(result, ValueArray) and result.ndim == 0:
        return result[()]  # A single Value went in, so a single Value comes out.
    return result


def _as_argument(x: object) -> object:
    """A Value becomes an array, or NumPy's own code would hand it back to this file forever."""
    return np.asarray(x).view(ValueArray) if isinstance(x, Value) else wrapped(x)


def on_arrays(op: Formula, operands: Sequence[object]) -> Array:
    """Apply an operation of the table to each element, as in autograd.exp(array)."""
    common_labels(operands)  # This raises if pandas objects have different labels.
    arrays = list(map(np.asanyarray, operands))
    plain = [np.asarray(x) if type(x) is ValueArray else x for x in arrays]
    return like(each(op, plain), *arrays)


def with_array(op: Op, a: object, b: object) -> object:
    """An operator between a Value and something that is neither a Value nor a number.

    A pandas object is handled here. For anything else, Python goes on to ask that operand.
    """
    other = b if isinstance(a, Value) else a
    if getattr(other, "__pandas_priority__", math.inf) >= Value.__pandas_priority__:
        return NotImplemented
    return array_ufunc(a, getattr(np, NUMPY_NAMES[op]), "__call__", a, b)


Op.on_arrays = on_arrays
Node._with_array = with_array
Node.__array_ufunc__ = ValueArray.__array_ufunc__ = array_ufunc  # type: ignore[assignment, method-assign]
Node.__array_function__ = ValueArray.__array_function__ = array_function  # type: ignore[assignment, method-assign]
