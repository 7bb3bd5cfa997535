"""Cells that are bools. An array of objects has no dtype to say so, so its cells must.

An array that NumPy would hold as bools has only bools or, in a trace, comparisons in it. Any other
array has none. NumPy itself says which is which, by doing the same call on plain examples.
"""

from typing import Any

import numpy as np

from autograd.conditions import is_bool
from autograd.context import current_trace, refuse
from autograd.op import Array, Formula
from autograd.value import Value


def as_test(formula: Formula, *operands: object) -> object:
    """In a trace, the node that stands for a NumPy bool."""
    result, trace = formula(*operands), current_trace()
    if not (trace and isinstance(result, Value)):
        return np.bool_(result)
    return trace.as_condition(result, is_numpys=True)


def stands_for_bools(cells: Array) -> bool:
    return bool(current_trace()) and cells.size > 0 and all(map(is_bool, cells.flat))


def has_bools(x: object) -> bool:
    """Whether an argument of a NumPy function is or holds a bool, or an array of them."""
    if isinstance(x, list | tuple):
        return any(map(has_bools, x))
    return x.dtype == bool or stands_for_bools(x) if isinstance(x, np.ndarray) else is_bool(x)


def example(x: Any) -> Any:
    """The same argument, with plain bools or floats in place of its Values."""
    if type(x) in (list, tuple):
        return type(x)(map(example, x))
    if not isinstance(x, Value | np.ndarray) or (cells := np.asarray(x)).dtype != object:
        return x
    return np.ones(cells.shape, bool if stands_for_bools(cells) else float)


def typed_like(result: Any, model: Any) -> Any:
    """`result` with the type of `model`, which NumPy gave for the examples."""
    if type(result) in (list, tuple):
        return type(result)(map(typed_like, result, model))
    if not isinstance(result, Value | np.ndarray) or np.asarray(result).dtype != object:
        return result
    if np.asarray(model).dtype == np.float16:
        refuse("takes a function of bools, which NumPy does in float16", "Multiply them by 1.0")
    return as_bools(result) if np.asarray(model).dtype == bool else as_numbers(result)


def as_bools(x: Any) -> Any:
    return _with_cells(x, lambda cell: not is_bool(cell), lambda cell: np.not_equal(cell, 0))


def as_numbers(x: Any) -> Any:
    return _with_cells(x, is_bool, lambda cell: +cell if isinstance(cell, Value) else float(cell))


def _with_cells(x: Any, needs_change: Formula, change: Formula) -> Any:
    cells = np.array(x, object)
    places = [i for i, cell in enumerate(cells.flat) if needs_change(cell)]
    for i in places:
        cells.flat[i] = change(cells.flat[i])
    return cells[()] if places else x
