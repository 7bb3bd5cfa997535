"""The program behind `jit(f).backward(rows)`, which gives gradients to the Values that f uses.

If f has dropout, each row gets one more number at its end: the key that decides the row's masks.
"""

import random
from collections.abc import Hashable
from functools import partial

import numpy as np

from autograd.compiler.arguments import Bound
from autograd.compiler.compilation import Executable, Task, Traced, compiled
from autograd.compiler.running.machine import Machine
from autograd.functions.noise import QUIET, Noise
from autograd.functions.sequences import dot, mean
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import as_value, read_data
from autograd.op import Array
from autograd.special import KEYS
from autograd.transforms.grad import call_on, single
from autograd.transforms.pytrees import Structure, size
from autograd.value import Constant, Value


class Trainer(Executable):
    """The program of one row's loss, with machine code for the gradients of its weights."""

    def __init__(self, traced: Traced, f: Bound) -> None:
        super().__init__(traced)
        if not self.weights:
            raise ValueError("the function uses no Value from outside, so none can get a gradient")
        self.given = f.copy()
        self._machine = Machine(self.program, len(self.weights))
        self._are_leaves = not any(weight.operation for weight in self.weights)

    def outputs(self, rows: Array) -> Array:
        return self._machine.evaluate(read_data(self.weights), rows, True)[0]

    def backward(self, f: Bound, rows: Array, structure: Structure) -> float:
        """Return the mean loss of the rows, and add its gradient to each weight's `.grad`."""
        if self.program.inputs > rows.shape[1]:  # The program takes a dropout key.
            rows = np.column_stack([rows, random.choices(range(KEYS), k=len(rows))])
        losses, sums, failed = self._machine.evaluate(read_data(self.weights), rows, True)
        gradients = sums / len(rows)
        if failed or np.isnan(gradients).any():
            # The eager engine either names the cause, or knows the right answer.
            loss = mean(_loss(f, structure, _constants(row)) for row in rows)
            loss.backward()
            return loss.data
        if self._are_leaves:
            for weight, gradient in zip(self.weights, gradients.tolist()):
                weight.grad += gradient
        else:  # Some weights are results, whose gradients must flow on to their own operands.
            dot(self.weights, gradients).backward()
        return float(losses.mean())


@collector_paused()
def new_trainer(
    f: Bound, rows: Array, structure: Structure, cache: dict[Hashable, Trainer]
) -> Trainer:
    """Compile `f` for rows of this structure."""
    reach = f.reach()
    with Noise(0.0) as noise:
        single(call_on(f, _constants(rows[0]), structure))
    if noise.sites:
        rows = np.column_stack([rows, range(len(rows))])
    task = Task(lambda inputs: [_loss(f, structure, inputs)], reach, _constants, rows)
    return compiled(task, partial(Trainer, f=f), cache, structure)


def _constants(row: Array) -> list[Value]:
    return list(map(Constant, row))


def _loss(f: Bound, structure: Structure, row: list[Value]) -> Value:
    """`f` of one row, which may end with a dropout key."""
    count = size(structure)
    key = row[count] if len(row) > count else QUIET
    with Noise(key):
        return as_value(single(call_on(f, row[:count], structure)))
