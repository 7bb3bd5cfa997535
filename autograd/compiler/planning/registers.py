"""Giving a program's numbers their registers, and finding those that need a gradient."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from autograd.compiler.planning.layout import Layout
from autograd.compiler.programs import trees
from autograd.compiler.programs.program import AnyStep, Call, Lookup, Product, Program, Step
from autograd.compiler.programs.schedule import like_steps, matrix_of


class Group(NamedTuple):
    """Like steps, whose results lie side by side."""

    step: AnyStep
    """The first of them."""
    result: int
    columns: list[list[int]]
    """For each operand, its register in each of the steps."""
    moving: list[int]
    """Which operands need a gradient."""


class Registers:
    """First come the inputs, then the weights that are used outside a matrix, then the results.

    Numbers that never need a gradient count down from -1.
    """

    def __init__(self, program: Program, layout: Layout, differentiate: bool) -> None:
        self._program = program
        self.count, self.lowest = program.inputs, 0
        self.constants: dict[int, float] = {}
        self.of = [*range(program.inputs), *[0] * (program.size - program.inputs)]
        first = self.new_constants(list(program.constants.values()))
        for register, index in enumerate(program.constants, first):
            self.of[index] = register
        self.weights = sorted(filter(program.weights.__contains__, program.used()))
        self._place(self.weights)
        trained = [self.of[i] for i in self.weights if i in layout.trained]
        self.trained_weights = len(trained)

        self._learning = layout.learns if differentiate else set()
        self.active = set[int]()
        if differentiate:
            self.active.update(trained if layout.trained else range(program.inputs))
        self.groups = list(map(self._group, like_steps(program)))

    def new_constants(self, numbers: Sequence[float]) -> int:
        self.constants.update(enumerate(numbers, self.new_scratch(len(numbers))))
        return self.lowest

    def new_scratch(self, count: int) -> int:
        self.lowest -= count
        return self.lowest

    def _place(self, indices: Sequence[int]) -> range:
        first, self.count = self.count, self.count + len(indices)
        for register, index in enumerate(indices, first):
            self.of[index] = register
        return range(first, self.count)

    def _group(self, steps: list[Any]) -> Group:
        step, of, active = steps[0], self.of, self.active
        columns = [[of[i] for i in column] for column in zip(*[x.operands for x in steps])]
        moving = [i for i, column in enumerate(columns) if not active.isdisjoint(column)]
        if isinstance(step, Step):
            routes = trees.routes(self._program.trees[step.tree])
            moving = [i for i in moving if routes[i].factor]
        elif isinstance(step, Call | Lookup):
            moving = []
        if isinstance(step, Product):
            results = self._place([i for x in steps for i in x.results])
            learns = matrix_of(step) in self._learning
        else:
            results, learns = self._place([x.result for x in steps]), False
        if moving or learns:
            active.update(results)
        return Group(step, results.start, columns, moving)
