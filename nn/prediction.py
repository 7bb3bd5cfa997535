"""Running a model on many rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import NonFiniteError
from autograd.compilation.jit import checked_numbers
from autograd.compilation.machine import Machine
from autograd.compilation.plan import Plan
from autograd.compilation.trace import trace
from autograd.graph import collector_paused
from autograd.transforms import flatten
from nn.data import as_table, constants
from nn.engines import check_engine, compiled_or_none, with_cost

# This does not drop once numba is loaded: equal calls then agree bit for bit in every process.
WORTH_COMPILING = 0.5  # seconds


def predict(model: Callable[[Any], Any], parameters: int, X: Any, engine: str) -> np.ndarray:
    check_engine(engine)
    table = as_table(X, "X")

    def eagerly(row: int) -> list[float]:
        try:
            return checked_numbers(model(constants(table[row], "x")))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    @collector_paused()
    def compile() -> Machine:
        inputs = constants(table[0], "x")
        graph = trace(lambda: flatten(model(list(inputs)), "the result")[0], model)
        return Machine(Plan(graph, inputs, differentiate=False))

    first, cost = with_cost(lambda: eagerly(0), parameters)
    machine = compiled_or_none(engine, cost * len(table) > WORTH_COMPILING, compile)
    left: Any = range(1, len(table))
    if machine:
        outputs, _, left = machine.evaluate(table, differentiate=False)
    else:
        outputs = np.empty((len(table), len(first)))
        outputs[0] = first
    for row in left:
        outputs[row] = np.reshape(eagerly(row), len(first))
    return outputs[:, 0] if len(first) == 1 else outputs
