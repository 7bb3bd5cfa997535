"""Running a program on NumPy columns, for jobs too small to be worth loading numba."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from autograd import table
from autograd.algebra import Algebra
from autograd.compilation.program import Call, Product, Program
from autograd.op import Formula, Op, evaluate

NUMBERS_AT_ONCE = 1 << 19

# The rows that machine code provides, NumPy does too. All others are formulas of these.
UFUNCS: dict[Op, Formula] = {
    op: getattr(np, op.numpy)
    for op in table.TABLE.values()
    if op.numpy and op.machine and not callable(op.machine)
} | {
    table.power: lambda x, y: np.where(np.isnan(x) | np.isnan(y), np.nan, np.pow(x, y)),
    table.where: np.where,
    table.maximum: np.maximum,
    table.minimum: np.minimum,
}


class Column(Algebra):
    """One number of a program, for many samples."""

    def __init__(self, numbers: ArrayLike) -> None:
        self.numbers = np.asarray(numbers, float)

    def _apply(self, op: Op, operands: Sequence["Column | float"]) -> "Column":
        arrays = [x.numbers if isinstance(x, Column) else x for x in operands]
        return Column(UFUNCS[op](*arrays)) if op in UFUNCS else op.expanded(operands)


@np.errstate(all="ignore")
def evaluate_columns(program: Program, weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The program's outputs for each row of `points`."""
    fixed = program.fixed_numbers(weights)
    matrices = {id(s): fixed[s.matrix] for s in program.steps if isinstance(s, Product)}

    def run(part: np.ndarray) -> np.ndarray:
        known = dict(enumerate(np.asarray(part, float).T))

        def columns(indices: Sequence[int]) -> list[np.ndarray]:
            return [known[i] if i in known else np.full(len(part), fixed[i]) for i in indices]

        for step in program.steps:
            operands = columns(step.operands)
            if isinstance(step, Product):
                matrix = matrices[id(step)].reshape(len(step.results), -1)
                known.update(zip(step.results, matrix @ np.array(operands)))
            elif isinstance(step, Call):
                samples = np.transpose(operands).tolist()
                known[step.result] = np.array(list(map(partial(evaluate, step.formula), samples)))
            else:
                known[step.result] = table.TABLE[step.op](*map(Column, operands)).numbers
        return np.transpose(columns(program.outputs))

    outputs = np.empty((len(points), len(program.outputs)))
    size = max(NUMBERS_AT_ONCE // (program.size - len(program.weights)), 64)
    for first in range(0, len(points), size):
        outputs[first : first + size] = run(points[first : first + size])
    return outputs
