"""Giving a program's numbers their registers, so that like steps have their results in a line."""

from collections.abc import Sequence
from typing import NamedTuple

from autograd.compiler.programs.program import AnyStep, Program
from autograd.compiler.programs.schedule import like_steps


class Group(NamedTuple):
    """Like steps, which run as one."""

    step: AnyStep
    """The first of the steps."""
    size: int
    """How many steps there are."""
    results: range
    """The registers of the first step's results, then those of the second step's, and so on."""
    columns: list[list[int]]
    """For each operand, its register in each of the steps."""
    wanted: list[int]
    """Which operands need a gradient. A plan fills this in."""


class Registers:
    """First come the inputs, then the weights that are used outside a matrix, then the results.

    Constants and saved slopes never need a gradient. Their registers count down from -1.
    """

    def __init__(self, program: Program) -> None:
        self.count = 0
        self.lowest = 0
        self.constants: dict[int, float] = {}
        """The number in each register that holds a constant."""
        self.of = [0] * program.size
        """The register of each of the program's indices."""
        used = set(program.outputs).union(*[step.operands for step in program.steps])
        self.weights = sorted(filter(program.weights.__contains__, used))
        """The indices of the weights that have a register."""

        constants = {i: number for i, number in program.constants.items() if i in used}
        for index, register in zip(constants, self.new_constants(list(constants.values()))):
            self.of[index] = register
        self._assign([*range(program.inputs), *self.weights])
        self.groups = list(map(self._group, like_steps(program)))

    def new_constants(self, numbers: Sequence[float]) -> range:
        registers = self.new_scratch(len(numbers))
        self.constants.update(zip(registers, numbers))
        return registers

    def new_scratch(self, count: int) -> range:
        """Registers for numbers that need no gradient."""
        self.lowest -= count
        return range(self.lowest, self.lowest + count)

    def _assign(self, indices: Sequence[int]) -> range:
        first = self.count
        self.count += len(indices)
        for register, index in enumerate(indices, first):
            self.of[index] = register
        return range(first, self.count)

    def _group(self, steps: list[AnyStep]) -> Group:
        of = self.of
        columns = [[of[i] for i in column] for column in zip(*[step.operands for step in steps])]
        results = self._assign([i for step in steps for i in step.results])
        return Group(steps[0], len(steps), results, columns, [])
