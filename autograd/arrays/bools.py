"""In a trace, a comparison gives nodes where it would give bools. They must behave as bools do."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.freezing import guard
from autograd.op import Array, Condition, Formula
from autograd.value import Value

# NumPy's arithmetic on bools
ON_BOOLS: dict[str, np.ufunc] = {
    **dict.fromkeys(["add", "maximum"], np.logical_or),
    **dict.fromkeys(["multiply", "minimum"], np.logical_and),
    "subtract": np.not_equal,  # As np.diff does it
}


def as_test(formula: Formula, *operands: object) -> object:
    """In a trace, the node that stands for a NumPy bool."""
    result, watching = formula(*operands), guard.get()
    if not (watching and isinstance(result, Value)):
        return np.bool_(result)
    return watching.undecided(result, in_array=True)


def stands_for_bools(cells: Array) -> bool:
    def is_bool(x: object) -> bool:
        return isinstance(x, bool | np.bool_) or isinstance(getattr(x, "operation", 0), Condition)

    return bool(guard.get()) and cells.size > 0 and all(map(is_bool, cells.flat))


def gives_bools(function: Formula, given: Sequence[Any], options: dict[str, Any]) -> bool:
    """Whether NumPy's function would, if it were given the bools that these nodes stand for."""
    examples, has_nodes = list(given), False
    for i, argument in enumerate(given):
        if isinstance(argument, Value | np.ndarray) and np.asarray(argument).dtype == object:
            if not stands_for_bools(np.asarray(argument)):
                return False
            examples[i], has_nodes = np.ones(np.asarray(argument).shape, bool), True
    return has_nodes and np.asarray(function(*examples, **options)).dtype == bool
