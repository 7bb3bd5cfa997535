"""A compiled function as plain data. Each number in it has an index, and is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd.core.op import Formula


class Step(NamedTuple):
    result: int
    op: str
    """The name of a row of the table that takes at most three operands."""
    operands: Sequence[int]


class Call(NamedTuple):
    """A formula of a user's primitive that only Python can run."""

    result: int
    formula: Formula
    operands: Sequence[int]


class Product(NamedTuple):
    """Weighted sums of one vector: a layer, whether or not a Layer made it."""

    results: list[int]
    matrix: list[int]
    """Weights and constants: first those for the first result, and so on."""
    operands: Sequence[int]


class Lookup(NamedTuple):
    """One row of a table of weights: an embedding."""

    results: list[int]
    matrix: list[int]
    """Row by row."""
    operands: Sequence[int]
    """Only the row's number."""


AnyStep = Step | Call | Product | Lookup


@dataclass(frozen=True)
class Program:
    size: int
    """How many numbers there are."""
    inputs: int
    """The first so many differ from sample to sample."""
    weights: range
    """The next are the same for all samples, but may change between runs."""
    constants: dict[int, float]
    steps: list[AnyStep]
    outputs: list[int]

    def used(self) -> set[int]:
        """The outputs and the steps' operands. A matrix's entries are neither."""
        return set(self.outputs).union(*(step.operands for step in self.steps))

    def fixed_numbers(self, weights: np.ndarray) -> np.ndarray:
        """The weights and the constants by index, with 0 for all else and for one spare index."""
        numbers = np.zeros(self.size + 1)
        numbers[self.inputs : self.weights.stop] = weights
        numbers[list(self.constants)] = list(self.constants.values())
        return numbers
