"""What a call of a ufunc comes to, on plain arrays that hold Values."""

from functools import partial, reduce
from itertools import accumulate
from typing import Any, NoReturn

import numpy as np

from autograd import table
from autograd.arrays.bools import ON_BOOLS, as_test, stands_for_bools
from autograd.arrays.cells import across, along, each, matmul, numbers_in
from autograd.freezing import guard
from autograd.op import Array, Formula
from autograd.ufuncs import TESTS, UFUNCS

IN_ONE_NODE = {"add": table.total, "logaddexp": table.logsumexp}
HARMLESS = {"dtype": (None, float, object, bool), "where": (True,), "subok": (True, False)}


def unsupported(name: str, advice: str = "") -> NoReturn:
    raise TypeError(
        f"{name} is not supported on Values. "
        + (advice or "Write it with other functions, or declare it with primitive")
    )


def call(ufunc: np.ufunc, method: str, operands: list[Array], options: dict[str, Any]) -> Any:
    name = ufunc.__name__
    if name.endswith("(vectorized)"):  # It calls the user's own function on each element.
        return getattr(ufunc, method)(*operands, **options)
    if name in TESTS and not guard.get():
        return getattr(ufunc, method)(*map(numbers_in, operands), **options)
    if (
        guard.get()
        and name in ON_BOOLS
        and method == "__call__"
        and all(map(stands_for_bools, operands))
    ):
        return call(ON_BOOLS[name], method, operands, options)
    if name not in UFUNCS and ufunc is not np.matmul:
        unsupported(f"the ufunc {name}")
    options.pop("casting", None)
    for key, value in [*options.items()]:
        if not isinstance(value, np.ndarray) and value in HARMLESS.get(key, ()):
            del options[key]
    allowed = {"reduce": {"axis", "keepdims", "initial"}, "accumulate": {"axis"}}.get(method, set())
    for key in options.keys() - allowed:
        unsupported(f"{name} with {key}=", "Leave that out, or use np.where")

    if ufunc is np.matmul:
        product = matmul(*operands)
        is_logic = all(map(stands_for_bools, operands))
        return (
            call(np.not_equal, method, [np.asarray(product), np.array(0)], {})
            if is_logic
            else product
        )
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
    unsupported(f"{name}.{method}")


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
