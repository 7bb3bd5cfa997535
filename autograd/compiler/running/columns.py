"""Running a program on NumPy columns, for jobs too small to be worth loading LLVM."""

from functools import partial, reduce
from itertools import chain

import numpy as np

from autograd.compiler.programs import trees
from autograd.compiler.programs.program import AnyStep, Call, Lookup, Product, Program, Step
from autograd.compiler.programs.schedule import like_steps
from autograd.op import Array, evaluate
from autograd.symbols.column import Column, ExactColumn

NUMBERS_AT_ONCE = 1 << 17


class Columns:
    """Like steps run as one, on a table with a row for each number and a column for each sample."""

    def __init__(self, program: Program) -> None:
        self.program, self._groups = program, []
        self._numbers = program.fixed_numbers(np.zeros(len(program.weights)))
        fixed = [i for i in program.used() if i in program.weights or i in program.constants]
        self._fixed = np.array(fixed, int)
        row = {index: i for i, index in enumerate([*range(program.inputs), *fixed])}
        for steps in like_steps(program):
            operands = np.array([[row[i] for i in step.operands] for step in steps]).T
            has_matrix, first = isinstance(steps[0], Product), len(row)
            results = zip(*(step.results if has_matrix else [step.result] for step in steps))
            row.update((index, i) for i, index in enumerate(chain(*results), first))
            matrix = np.array(steps[0].matrix if has_matrix else [], int)
            self._groups.append((steps[0], operands, matrix, slice(first, len(row))))
        self._height, self._outputs = len(row), [row[i] for i in program.outputs]

    @np.errstate(all="ignore")
    def evaluate(self, weights: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The program's outputs for each row of `points`."""
        numbers, inputs = self._numbers.copy(), self.program.inputs
        numbers[inputs : inputs + len(weights)] = weights
        outputs = np.empty((len(points), len(self._outputs)))
        size = max(NUMBERS_AT_ONCE // self._height, 64)
        for first in range(0, len(points), size):
            part = points[first : first + size]
            known = np.empty((self._height, len(part)))
            known[:inputs] = part.T
            known[inputs : inputs + len(self._fixed)] = numbers[self._fixed, None]
            for step, operands, matrix, results in self._groups:
                found = self._run(step, known[operands], numbers[matrix])
                known[results] = found.reshape(-1, len(part))
            outputs[first : first + size] = known[self._outputs].T
        return outputs

    def _run(self, step: AnyStep, operands: Array, matrix: Array) -> Array:
        """`operands` has an axis for a step's operands, one for like steps, and one for samples."""
        if isinstance(step, Step):
            symbol = ExactColumn if self.program.exact[step.tree] else Column
            outcome = trees.run(self.program.trees[step.tree], list(map(symbol, operands)))
            return outcome.value.numbers
        flat = operands.reshape(len(operands), -1)
        if isinstance(step, Call):
            return np.array(list(map(partial(evaluate, step.formula), flat.T.tolist())))
        matrix = matrix.reshape(len(step.results), -1)
        if isinstance(step, Lookup):
            return matrix.take(flat[0].astype(int), 1, mode="clip")
        if step.is_exact:
            return reduce(np.add, map(np.outer, matrix.T, flat), np.zeros(1))
        return matrix @ flat
