"""Running a model on many rows."""

from collections.abc import Callable

import numpy as np

from autograd import NonFiniteError, TraceError, Value
from autograd.collector import collector_paused
from autograd.compilation.columns import evaluate_columns
from autograd.compilation.machine import Machine
from autograd.compilation.tracing import trace
from autograd.forms import flatten
from autograd.graph import checked_number, read_data
from autograd.purity.reach import Reach
from nn.samples import sample, with_cost

# By the seconds that eager work would take: eager, then NumPy, then the kernel. The choice is the
# same whether or not numba is loaded, so equal calls agree bit for bit in every process.
PREDICT_WORTH_TRACING, PREDICT_WORTH_LOADING_NUMBA = 0.003, 30
SAMPLES_PER_TRACE = 5  # Tracing costs about as much as so many eager samples.


def predict(
    model: Callable[[list[Value]], object], parameters: int, X: np.ndarray, engine: str
) -> np.ndarray:
    def eagerly(row: int) -> list[float]:
        try:
            return list(map(checked_number, flatten(model(sample(X[row], "x")))[0]))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    @collector_paused()
    def traced(reach: Reach) -> np.ndarray:
        inputs = sample(X[0], "x")
        program, weights = trace(lambda: flatten(model(list(inputs)))[0], reach, inputs)
        if engine == "auto" and cost * len(X) < PREDICT_WORTH_LOADING_NUMBA:
            return evaluate_columns(program, read_data(weights), X)
        return Machine(program, read_data(weights)).evaluate(X, False)[0]

    may_pay = engine == "auto" and len(X) > SAMPLES_PER_TRACE
    reach = Reach({"model": model}) if may_pay or engine == "compiled" else None
    if reach and engine == "compiled":
        reach.require_pure()
    first, cost = with_cost(lambda: eagerly(0), parameters)
    pays = cost * (len(X) - SAMPLES_PER_TRACE) > PREDICT_WORTH_TRACING
    outputs = None
    if reach and (pays or engine == "compiled"):
        try:
            outputs = traced(reach)
        except TraceError:
            if engine == "compiled":
                raise
    if outputs is None:
        outputs = np.full((len(X), len(first)), np.nan)
        outputs[0] = first
    # The eager engine does the rest, and names the cause of any NaN.
    for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
        outputs[row] = np.array(eagerly(row)).reshape(len(first))
    return outputs[:, 0] if len(first) == 1 else outputs
