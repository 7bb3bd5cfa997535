"""What a call of a ufunc comes to, on plain arrays that hold Values."""

from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np

from autograd import special, table
from autograd.arrays.bools import as_test, example, has_bools, stands_for_bools, typed_like
from autograd.arrays.cells import across, along, each, matmul, numbers_in
from autograd.context import current_trace
from autograd.op import Array, Formula
from autograd.refusals import unsupported
from autograd.symbols.ufuncs import ON_BITS, TESTS, UFUNCS

IN_ONE_NODE = {"add": table.total, "logaddexp": special.logsumexp}
OPTIONS = {"reduce": {"axis", "keepdims", "initial"}, "accumulate": {"axis"}}


def call(ufunc: np.ufunc, method: str, operands: list[Array], options: dict[str, Any]) -> Any:
    name = ufunc.__name__
    if name.endswith("(vectorized)"):  # It calls the user's own function on each element.
        return getattr(ufunc, method)(*operands, **options)
    if name in TESTS and not current_trace():
        return getattr(ufunc, method)(*map(numbers_in, operands), **options)
    if name not in UFUNCS and ufunc is not np.matmul:
        unsupported(f"the ufunc {name}")
    for key, value in options.items():
        if key not in OPTIONS.get(method, ()) and not _changes_nothing(name, key, value):
            unsupported(f"{name} with {key}=", "Leave that out, or use np.where")
    own = {key: options[key] for key in OPTIONS.get(method, ()) if key in options}
    if not (current_trace() and (name in ON_BITS or has_bools(operands))):
        return _on_cells(ufunc, method, operands, own)
    if ufunc is np.subtract and all(map(stands_for_bools, operands)):  # As np.diff does it
        ufunc = np.not_equal
    with np.errstate(all="ignore"):
        model = getattr(ufunc, method)(*example(operands), **options)
    return typed_like(_on_cells(ufunc, method, operands, own), model)


def _changes_nothing(name: str, key: str, value: Any) -> bool:
    if key == "dtype":
        return value is None or np.dtype(value) in (object, bool if name in TESTS else float)
    return key in ("casting", "subok", "order") or (key == "where" and value is True)


def _on_cells(ufunc: np.ufunc, method: str, operands: list[Array], options: dict[str, Any]) -> Any:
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
    axis: Any = 0,
    keepdims: bool = False,
    initial: object = None,
) -> Any:
    name = ufunc.__name__
    first = [] if initial is None or initial is np._NoValue else [initial]

    def combine(items: list[Any]) -> object:
        items = [*first, *items]
        if name in TESTS or not items:
            if ufunc.identity is None:
                raise ValueError(f"{name} needs at least one number, got none")
            items.insert(0, ufunc.identity)
        return IN_ONE_NODE[name](*items) if name in IN_ONE_NODE else reduce(formula, items)

    return along(combine, cells, axis, keepdims)
