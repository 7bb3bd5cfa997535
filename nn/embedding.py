"""`Embedding`: a vector for each symbol."""

import numpy as np

from autograd import Value, array
from autograd.arrays.indexing import looked_up, whole_number
from autograd.forms import flatten
from autograd.freezing import guard
from nn.data import Sample, as_row
from nn.layers import Seed, check_parameter_count, generator
from nn.module import Module
from nn.settings import whole


class Embedding(Module):
    """Row i of `weight` stands for symbol i. The rows start out standard normal."""

    def __init__(self, n: int, width: int, seed: Seed = None) -> None:
        check_parameter_count(whole("n", n) * whole("width", width))
        self.weight = array(generator(seed).normal(size=(n, width)))
        for (i, j), parameter in np.ndenumerate(self.weight):
            parameter.label = f"e{i}_{j + 1}"

    def __call__(self, x: Sample) -> list[Value]:
        """The vector of an index, or those of a sequence of indices one after another."""
        indices = flatten(as_row(x, self.input_names))[0]
        return [value for index in indices for value in self._vector(index)]

    def _vector(self, index: object) -> list[Value]:
        rows = np.asarray(self.weight)
        if guard.get() and isinstance(index, Value):
            return looked_up(rows, index).tolist()
        if not 0 <= (row := whole_number(index)) < len(rows):
            raise IndexError(f"{self} takes indices from 0 to {len(rows) - 1}, got {row}")
        return rows[row].tolist()

    def __repr__(self) -> str:
        return f"Embedding{self.weight.shape}"
