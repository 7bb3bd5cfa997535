"""Running a model on many rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import NonFiniteError
from autograd.compilation.columns import evaluate_columns
from autograd.compilation.jit import checked_numbers
from autograd.compilation.machine import Machine
from autograd.compilation.plan import Plan
from autograd.graph import collector_paused
from autograd.transforms import flatten
from nn.data import as_table
from nn.engines import check_engine, compiled_or_none, with_cost
from nn.samples import sample, trace_sample

# By the seconds that eager work would take: eager, then NumPy, then the kernel. The choice is the
# same whether or not numba is loaded, so equal calls agree bit for bit in every process.
PREDICT_WORTH_TRACING, PREDICT_WORTH_LOADING_NUMBA = 0.003, 30


def predict(model: Callable[[Any], Any], parameters: int, X: Any, engine: str) -> np.ndarray:
    check_engine(engine)
    table = as_table(X, "X")

    def eagerly(row: int) -> list[float]:
        try:
            return checked_numbers(model(sample(table[row], "x")))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    @collector_paused()
    def traced() -> np.ndarray:
        inputs = sample(table[0], "x")
        graph = trace_sample(lambda: flatten(model(list(inputs)))[0], inputs, model)
        if engine == "auto" and cost * len(table) < PREDICT_WORTH_LOADING_NUMBA:
            return evaluate_columns(graph, inputs, table)
        return Machine(Plan(graph, inputs, differentiate=False)).evaluate(table, False)[0]

    first, cost = with_cost(lambda: eagerly(0), parameters)
    outputs = compiled_or_none(engine, cost * len(table) > PREDICT_WORTH_TRACING + 5 * cost, traced)
    if outputs is None:
        outputs = np.full((len(table), len(first)), np.nan)
        outputs[0] = first
    # The eager engine does the rest, and names the cause of any NaN.
    for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
        outputs[row] = np.array(eagerly(row)).reshape(len(first))
    return outputs[:, 0] if len(first) == 1 else outputs
