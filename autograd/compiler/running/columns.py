"""Running a program on NumPy columns, for jobs too small to be worth loading LLVM."""

import numpy as np

from autograd.compiler.planning.registers import Registers
from autograd.compiler.programs import trees
from autograd.compiler.programs.program import AnyStep, Call, Program, Step
from autograd.op import Array
from autograd.symbols.column import Column, ExactColumn

NUMBERS_AT_ONCE = 1 << 17


class Columns:
    """Like steps run as one, on an array with an axis for the registers and one for the samples."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._numbers = program.initial_numbers()
        registers = Registers(program)
        self._groups = [(x.step, np.array(x.columns), x.results) for x in registers.groups]
        self._height = registers.count - registers.lowest
        self._weights = np.array(registers.weights, int)
        # Negative registers count from the end of the array, so the constants come last.
        self._constants = list(registers.constants.values())
        self._outputs = [registers.of[i] for i in program.outputs]

    @np.errstate(all="ignore")
    def evaluate(self, weights: Array, points: Array) -> Array:
        """The program's outputs for each row of `points`."""
        inputs = self.program.inputs
        numbers = self._numbers.copy()
        numbers[inputs : inputs + len(weights)] = weights
        outputs = np.empty((len(points), len(self._outputs)))
        size = max(NUMBERS_AT_ONCE // self._height, 64)
        for first in range(0, len(points), size):
            batch = points[first : first + size]
            values = np.empty((self._height, len(batch)))
            values[:inputs] = batch.T
            values[inputs : inputs + len(self._weights)] = numbers[self._weights, None]
            values[self._height - len(self._constants) :].T[:] = self._constants
            for step, columns, results in self._groups:
                shape = -1, columns.shape[1], len(batch)  # Results, like steps and samples
                found = _run(step, values[columns], numbers).reshape(shape).swapaxes(0, 1)
                values[results.start : results.stop].reshape(found.shape)[:] = found
            outputs[first : first + size] = values[self._outputs].T
        return outputs


def _run(step: AnyStep, operands: Array, numbers: Array) -> Array:
    """`operands` has an axis for a step's operands, one for like steps, and one for samples."""
    if isinstance(step, Step):
        symbol = ExactColumn if step.tree.is_exact else Column
        value, _, _ = trees.run(step.tree, list(map(symbol, operands)))
        return value.numbers
    if isinstance(step, Call):
        return step.run(operands)
    matrix = numbers[step.matrix.entries]
    vectors = operands.reshape(len(operands), -1)
    if step.matrix.is_lookup:
        return matrix.take(vectors[0].astype(int), 1, mode="clip")
    if step.is_exact:
        return _product_in_order(matrix, vectors)
    return matrix @ vectors


def _product_in_order(matrix: Array, vectors: Array) -> Array:
    """matrix @ vectors, with each sum taken from left to right as the eager engine takes it."""
    total = np.zeros((1, len(matrix), vectors.shape[1]))
    size = NUMBERS_AT_ONCE // total.size + 1
    for first in range(0, len(vectors), size):
        part = slice(first, first + size)
        terms = matrix.T[part, :, None] * vectors[part, None, :]
        terms[0] += total[-1]
        total = np.add.accumulate(terms, out=terms)
    return total[-1]
