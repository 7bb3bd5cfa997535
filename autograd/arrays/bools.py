"""Which arrays count as arrays of bools. An array of objects has no dtype to say so.

An array that NumPy would hold as bools has only bools or, in a trace, comparisons in it. Any other
array has none. To learn which kind a result is, the same call is first made on plain examples.
"""

from typing import Any

import numpy as np

from autograd.conditions import is_bool
from autograd.context import current_trace, refuse
from autograd.op import Array, Formula
from autograd.value import Value


def as_test(formula: Formula, *operands: object) -> object:
    """Run a formula that gives True or False. In a trace, a node stands for the NumPy bool."""
    result = formula(*operands)
    trace = current_trace()
    if trace and isinstance(result, Value):
        return trace.as_condition(result, is_numpys=True)
    return np.bool_(result)


def stands_for_bools(cells: Array) -> bool:
    """Whether this is a traced array that NumPy would hold as bools."""
    return bool(current_trace()) and cells.size > 0 and all(map(is_bool, cells.flat))


def has_bools(x: object) -> bool:
    """Whether an argument of a NumPy function is or holds a bool, or an array of them."""
    if isinstance(x, list | tuple):
        return any(map(has_bools, x))
    if isinstance(x, np.ndarray):
        return x.dtype == bool or stands_for_bools(x)
    return is_bool(x)


def holds_objects(x: object) -> bool:
    """Whether `x` is a Value, or an array that can hold Values."""
    return isinstance(x, Value) or (isinstance(x, np.ndarray) and x.dtype == object)


def example(x: Any) -> Any:
    """The same argument, with plain bools or floats in place of its Values."""
    if type(x) in (list, tuple):
        return type(x)(map(example, x))
    if not holds_objects(x):
        return x
    cells = np.asarray(x)
    return np.ones(cells.shape, bool if stands_for_bools(cells) else float)


def typed_like(result: Any, model: Array) -> object:
    """`result` as bools or as numbers, like `model`, which NumPy gave for the examples."""
    if type(result) in (list, tuple):
        return type(result)(map(typed_like, result, model))
    if not holds_objects(result):
        return result
    dtype = np.asarray(model).dtype
    if dtype == np.float16:
        refuse("takes a function of bools, which NumPy does in float16", "Multiply them by 1.0")
    return as_bools(result) if dtype == np.bool_ else as_numbers(result)


def as_bools(x: object) -> object:
    """Turn each number in `x` into a bool or a comparison."""
    return _with_cells(x, lambda cell: not is_bool(cell), lambda cell: np.not_equal(cell, 0))


def as_numbers(x: object) -> object:
    """Turn each bool or comparison in `x` into a number."""
    return _with_cells(x, is_bool, lambda cell: +cell if isinstance(cell, Value) else float(cell))


def _with_cells(x: object, needs_change: Formula, change: Formula) -> object:
    """A copy of `x` with some cells changed, or `x` itself if none needs it."""
    cells = np.array(x, object)
    places = [i for i, cell in enumerate(cells.flat) if needs_change(cell)]
    for i in places:
        cells.flat[i] = change(cells.flat[i])
    return cells[()] if places else x
