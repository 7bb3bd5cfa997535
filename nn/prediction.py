"""Running a model on many rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import NonFiniteError, TraceError
from autograd.compilation.columns import evaluate_columns
from autograd.compilation.jit import checked_numbers
from autograd.compilation.machine import Machine
from autograd.compilation.plan import Plan
from autograd.graph import collector_paused
from autograd.purity.reach import Reach
from autograd.transforms import flatten
from nn.engines import check_engine, with_cost
from nn.samples import sample, trace_sample

# By the seconds that eager work would take: eager, then NumPy, then the kernel. The choice is the
# same whether or not numba is loaded, so equal calls agree bit for bit in every process.
PREDICT_WORTH_TRACING, PREDICT_WORTH_LOADING_NUMBA = 0.003, 30
SAMPLES_PER_TRACE = 5  # Tracing costs about as much as so many eager samples.


def predict(
    model: Callable[[Any], Any], parameters: int, table: np.ndarray, engine: str
) -> np.ndarray:
    check_engine(engine)

    def eagerly(row: int) -> list[float]:
        try:
            return checked_numbers(model(sample(table[row], "x")))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    @collector_paused()
    def traced(reach: Reach) -> np.ndarray:
        inputs = sample(table[0], "x")
        graph = trace_sample(lambda: flatten(model(list(inputs)))[0], inputs, reach)
        if engine == "auto" and cost * len(table) < PREDICT_WORTH_LOADING_NUMBA:
            return evaluate_columns(graph, inputs, table)
        return Machine(Plan(graph, inputs, differentiate=False)).evaluate(table, False)[0]

    may_pay = engine == "auto" and len(table) > SAMPLES_PER_TRACE
    reach = Reach({"model": model}) if may_pay or engine == "compiled" else None
    if reach and engine == "compiled":
        reach.require_pure()
    first, cost = with_cost(lambda: eagerly(0), parameters)
    pays = cost * (len(table) - SAMPLES_PER_TRACE) > PREDICT_WORTH_TRACING
    outputs = None
    if reach and (pays or engine == "compiled"):
        try:
            outputs = traced(reach)
        except TraceError:
            if engine == "compiled":
                raise
    if outputs is None:
        outputs = np.full((len(table), len(first)), np.nan)
        outputs[0] = first
    # The eager engine does the rest, and names the cause of any NaN.
    for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
        outputs[row] = np.array(eagerly(row)).reshape(len(first))
    return outputs[:, 0] if len(first) == 1 else outputs
