"""Calls of ufuncs, such as np.exp(a) or np.add.reduce(a), on plain arrays that hold Values."""

from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np

from autograd import special, table
from autograd.arrays.bools import as_test, example, has_bools, stands_for_bools, typed_like
from autograd.arrays.cells import Axes, Cells, across, along, each, matmul, numbers_in
from autograd.context import current_trace
from autograd.op import Array, Formula
from autograd.refusals import unsupported
from autograd.symbols.ufuncs import ON_BITS, TESTS, UFUNCS
from autograd.value import Value

# These reductions make a single node, and not a chain of them.
IN_ONE_NODE = {"add": table.total, "logaddexp": special.logsumexp}
# The options that are supported, for each method of a ufunc
OPTIONS = {"reduce": {"axis", "keepdims", "initial"}, "accumulate": {"axis"}}


def call(ufunc: np.ufunc, method: str, operands: list[Array], options: dict[str, Any]) -> object:
    """Do `ufunc.method(*operands, **options)`, or refuse it."""
    name = ufunc.__name__
    if name.endswith("(vectorized)"):  # It calls the user's own function on each element.
        return getattr(ufunc, method)(*operands, **options)
    if name in TESTS and not current_trace():
        return getattr(ufunc, method)(*map(numbers_in, operands), **options)
    if name not in UFUNCS and ufunc is not np.matmul:
        unsupported(f"the ufunc {name}")
    own = {}
    for key, value in options.items():
        if key in OPTIONS.get(method, ()):
            own[key] = value
        elif not _changes_nothing(name, key, value):
            unsupported(f"{name} with {key}=", "Leave that out, or use np.where")
    if not (current_trace() and (name in ON_BITS or has_bools(operands))):
        return _on_cells(ufunc, method, operands, own)

    # Traced bools are involved, so NumPy is asked what type the result should have.
    if ufunc is np.subtract and all(map(stands_for_bools, operands)):  # np.diff does this.
        ufunc = np.not_equal
    with np.errstate(all="ignore"):
        model = getattr(ufunc, method)(*example(operands), **options)
    return typed_like(_on_cells(ufunc, method, operands, own), model)


def _changes_nothing(name: str, key: str, value: Any) -> bool:
    """Whether this option of the ufunc `name` can be ignored."""
    if key == "dtype":
        return value is None or np.dtype(value) in (object, bool if name in TESTS else float)
    return key in ("casting", "subok", "order") or (key == "where" and value is True)


def _on_cells(
    ufunc: np.ufunc, method: str, operands: list[Array], options: dict[str, Any]
) -> Cells:
    name = ufunc.__name__
    if ufunc is np.matmul:
        return matmul(*operands)
    formula = partial(as_test, UFUNCS[name]) if name in TESTS else UFUNCS[name]
    match method:
        case "__call__":
            return each(formula, operands)
        case "outer":
            a, b = operands
            return each(formula, [a.reshape(a.shape + (1,) * b.ndim), b])
        case "reduce":
            return _reduce(ufunc, formula, operands[0], **options)
        case "accumulate":
            return across(partial(accumulate, func=formula), operands[0], options.get("axis", 0))
    return unsupported(f"{name}.{method}")


def _reduce(
    ufunc: np.ufunc,
    formula: Formula,
    cells: Array,
    axis: Axes = 0,
    keepdims: bool = False,
    initial: Value | float | None = None,
) -> Cells:
    name = ufunc.__name__

    def combine(items: list[Value | float]) -> object:
        if initial is not None and initial is not np._NoValue:
            items.insert(0, initial)
        if name in TESTS or not items:
            if ufunc.identity is None:
                raise ValueError(f"{name} needs at least one number, got none")
            items.insert(0, ufunc.identity)
        return IN_ONE_NODE[name](*items) if name in IN_ONE_NODE else reduce(formula, items)

    return along(combine, cells, axis, keepdims)
