"""The symbol that runs a formula in NumPy, on many numbers at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from autograd import special, table
from autograd.op import Formula, Op, where
from autograd.symbols.algebra import Algebra
from autograd.symbols.ufuncs import NUMPY_NAMES

# NumPy has the operations that machine code has. All others are formulas of these.
IN_NUMPY: dict[Op, Formula] = {
    op: getattr(np, name)
    for op, name in NUMPY_NAMES.items()
    if op.machine and not callable(op.machine)
}
IN_NUMPY |= {
    table.power: lambda x, y: np.where(np.isnan(x) | np.isnan(y), np.nan, np.pow(x, y)),
    where: np.where,
    special.root: np.sqrt,
    special.maximum: np.maximum,
    special.minimum: np.minimum,
}


class Column(Algebra):
    """An array of floats that a formula can treat as one number."""

    def __init__(self, numbers: ArrayLike) -> None:
        self.numbers = np.asarray(numbers, float)

    def _apply(self, op: Op, operands: Sequence["Column | float"]) -> "Column":
        if op not in IN_NUMPY:
            return op.expanded(operands)
        return type(self)(IN_NUMPY[op](*_arrays(operands)))


class ExactColumn(Column):
    """A Column with the eager engine's exp, log and so on, since NumPy's round differently."""

    def _apply(self, op: Op, operands: Sequence["Column | float"]) -> Column:
        if not op.in_c and op is not table.power:
            return super()._apply(op, operands)
        of_each = np.vectorize(lambda *numbers: op.value(numbers), [float])
        return ExactColumn(of_each(*_arrays(operands)))


def _arrays(operands: Sequence[Column | float]) -> list[ArrayLike]:
    return [x.numbers if isinstance(x, Column) else x for x in operands]
