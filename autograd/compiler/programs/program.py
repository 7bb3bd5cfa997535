"""A compiled function as plain data. Each number in it has an index, and is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd.compiler.programs.trees import Tree
from autograd.op import Array, Formula, evaluate


class Step(NamedTuple):
    """A small expression. The numbers between its operands and its result have no index."""

    result: int
    tree: Tree
    operands: Sequence[int]
    """One for each leaf of the tree, from left to right."""

    @property
    def results(self) -> Sequence[int]:
        return (self.result,)


class Call(NamedTuple):
    """A formula of a user's primitive that only Python can run."""

    results: Sequence[int]
    """There is only one."""
    formula: Formula
    operands: Sequence[int]

    def run(self, operands: Array) -> Array:
        """The formula's results, as one flat array. The first axis tells the operands apart."""
        cases = operands.reshape(len(operands), -1).T.tolist()
        return np.array([evaluate(self.formula, numbers) for numbers in cases])


@dataclass(eq=False)
class Matrix:
    """The weights of a layer or an embedding. All the steps that use them share this object."""

    entries: Array
    """The indices of weights and constants. Result i is computed from `entries[i]`."""
    is_lookup: bool
    """Whether this is an embedding, whose one operand says which column to take."""


class Product(NamedTuple):
    """Weighted sums of one vector: a layer, whether or not a Layer made it."""

    results: Sequence[int]
    matrix: Matrix
    operands: Sequence[int]
    is_exact: bool
    """Whether each product and each partial sum must be rounded, as jumps.py explains."""


AnyStep = Step | Call | Product


@dataclass(frozen=True)
class Program:
    size: int
    """How many numbers there are."""
    inputs: int
    """How many inputs there are. They have the first indices, and differ from sample to sample."""
    weights: range
    """The indices of the numbers that all samples share, but that may change between runs."""
    constants: dict[int, float]
    matrices: list[Matrix]
    steps: list[AnyStep]
    outputs: list[int]
    nodes: int
    """How many Values the graph had."""

    def initial_numbers(self) -> Array:
        """The numbers by index, all 0 except the constants. A spare 0 follows them."""
        numbers = np.zeros(self.size + 1)
        numbers[list(self.constants)] = list(self.constants.values())
        return numbers
