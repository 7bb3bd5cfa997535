"""A compiled function as plain data. Each number in it has an index, and is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd.compiler.programs.trees import Tree
from autograd.op import Formula


class Step(NamedTuple):
    """A small expression. The numbers between its operands and its result have no index."""

    result: int
    tree: int
    """Which of the program's `trees`."""
    operands: Sequence[int]
    """One for each leaf, from left to right."""


class Call(NamedTuple):
    """A formula of a user's primitive that only Python can run."""

    result: int
    formula: Formula
    operands: Sequence[int]


class Product(NamedTuple):
    """Weighted sums of one vector: a layer, whether or not a Layer made it."""

    results: Sequence[int]
    matrix: tuple[int, ...]
    """Weights and constants: first those for the first result, and so on."""
    operands: Sequence[int]
    is_exact: bool
    """Whether each product and each partial sum must be rounded, as jumps.py explains."""


class Lookup(Product):
    """An embedding. Its one operand says which of each result's weights to take."""


AnyStep = Step | Call | Product


@dataclass(frozen=True)
class Program:
    size: int
    """How many numbers there are."""
    inputs: int
    """The first so many differ from sample to sample."""
    weights: range
    """The next are the same for all samples, but may change between runs."""
    constants: dict[int, float]
    trees: list[Tree]
    exact: list[bool]
    """For each tree, whether it must be rounded just as the eager engine does it."""
    steps: list[AnyStep]
    outputs: list[int]
    nodes: int
    """How many Values the graph had."""

    def used(self) -> set[int]:
        """The outputs and the steps' operands. A matrix's entries are neither."""
        return set(self.outputs).union(*[step.operands for step in self.steps])

    def fixed_numbers(self, weights: np.ndarray) -> np.ndarray:
        """The weights and the constants by index, with 0 for all else and for one spare index."""
        numbers = np.zeros(self.size + 1)
        numbers[self.inputs : self.weights.stop] = weights
        numbers[list(self.constants)] = list(self.constants.values())
        return numbers
