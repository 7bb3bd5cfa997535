"""The symbol that runs a formula in NumPy, on many numbers at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from autograd import special, table
from autograd.core import internal
from autograd.core.algebra import Algebra
from autograd.core.op import Formula, Op
from autograd.core.ufuncs import NUMPY_NAMES

# The rows that machine code provides, NumPy does too. All others are formulas of these.
UFUNCS: dict[Op, Formula] = {
    op: getattr(np, name)
    for op, name in NUMPY_NAMES.items()
    if op.machine and not callable(op.machine)
} | {
    table.power: lambda x, y: np.where(np.isnan(x) | np.isnan(y), np.nan, np.pow(x, y)),
    internal.where: np.where,
    special.root: np.sqrt,
    special.maximum: np.maximum,
    special.minimum: np.minimum,
}


class Column(Algebra):
    def __init__(self, numbers: ArrayLike) -> None:
        self.numbers = np.asarray(numbers, float)

    def _apply(self, op: Op, operands: Sequence["Column | float"]) -> "Column":
        arrays = [x.numbers if isinstance(x, Column) else x for x in operands]
        return Column(UFUNCS[op](*arrays)) if op in UFUNCS else op.expanded(operands)
