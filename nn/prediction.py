"""Running a model on many rows: eagerly, in NumPy or in machine code, whichever is quickest."""

from collections.abc import Callable, Hashable
from functools import partial
from sys import float_info

import numpy as np

from autograd import NonFiniteError, TraceError, Value
from autograd.compiler.compilation import Executable, Task, Traced, compiled, remember
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.machine import Machine
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import checked_number
from autograd.op import Array
from autograd.transforms.pytrees import flatten
from nn.inputs.datum import sample, with_cost
from nn.remembered import key_for, programs, record_of

# The limits in seconds are for the time that eager work would take. They depend neither on a clock
# nor on whether LLVM is loaded, so that a script always gives the same digits.
SECONDS_OF_A_SMALL_JOB = 0.005
SECONDS_BEFORE_MACHINE_CODE = 5  # For all of a program's rows so far
SAMPLES_PER_TRACE = 5  # Tracing costs about as much as so many eager samples.
ROWS_BEFORE_TRACING = 10  # In small jobs together

Model = Callable[[list[Value]], object]


class Predictor(Executable):
    """A model's program, which runs in NumPy until machine code pays."""

    def __init__(self, traced: Traced, cost: float, engine: str) -> None:
        """`cost` is the seconds that one sample takes eagerly."""
        super().__init__(traced)
        self._cost = cost
        self._rows_so_far = 0
        self._first_job = len(traced.task.examples), engine
        self._machine = Machine(self.program)

    def outputs(self, rows: Array) -> Array:
        """The few rows that are checked run in the way that all the examples are about to."""
        return self._evaluate(rows, *self._first_job)

    def predict(self, X: Array, engine: str) -> Array:
        self._rows_so_far += len(X)
        return self._evaluate(X, self._rows_so_far, engine)

    def _evaluate(self, X: Array, rows_in_all: int, engine: str) -> Array:
        if engine == "compiled" or self._cost * rows_in_all >= SECONDS_BEFORE_MACHINE_CODE:
            return self._machine.evaluate(self.numbers(), X, False)[0]
        return super().outputs(X)


def predict(model: Model, parameters: Callable[[], int], X: Array, engine: str) -> Array:
    """The model's outputs for each row of X.

    `parameters` counts the model's parameters. It is called only if the cost must be estimated.
    """
    width = X.shape[1]
    record = record_of(model)

    def run(inputs: list[Value]) -> list[object]:
        return flatten(model(inputs))[0]

    def eagerly(row: int) -> list[float]:
        try:
            return list(map(checked_number, run(sample(X[row]))))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    def is_small(cost: float) -> bool:
        """A small job gets the eager engine's very digits, whether it is traced or not."""
        return engine == "auto" and cost * (len(X) - SAMPLES_PER_TRACE) <= SECONDS_OF_A_SMALL_JOB

    def key(cost: float) -> Hashable:
        return key_for(model, "predict", width, is_small(cost))

    def all_at_once() -> Array:
        """The outputs, with NaN in each row that is left to the eager engine."""
        known = programs.get(key(record.costs.get(width, 0.0)))
        if engine != "eager" and isinstance(known, Predictor) and not known.is_stale():
            return known.predict(X, engine)

        def tracing_pays(cost: float) -> bool:
            is_due = record.eager_rows >= ROWS_BEFORE_TRACING
            return engine != "eager" and (is_due or not is_small(cost))

        # The reach must be taken before the first call, unless no cost could make tracing pay.
        reach = Reach({"model": model}) if tracing_pays(float_info.max) else None
        if reach and engine == "compiled":
            reach.require_pure()
        first, cost = with_cost(lambda: eagerly(0), parameters())
        record.costs[width] = cost
        if reach and tracing_pays(cost):
            record.eager_rows = 0
            task = Task(run, reach, sample, X, differentiates=False, is_exact=is_small(cost))
            executable = partial(Predictor, cost=cost, engine=engine)
            try:
                predictor = compiled(task, executable)
            except TraceError:
                if engine == "compiled":
                    raise
            else:
                remember(programs, key(cost), predictor)
                if not is_small(cost):  # The model can be traced, so small jobs need not wait.
                    record.eager_rows = ROWS_BEFORE_TRACING
                return predictor.predict(X, engine)
        record.eager_rows += len(X)
        outputs = np.full((len(X), len(first)), np.nan)
        outputs[0] = first
        return outputs

    with Noise(QUIET):
        outputs = all_at_once()
        # The eager engine does the rest, and names the cause of any NaN.
        for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
            outputs[row] = np.array(eagerly(row)).reshape(outputs.shape[1])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs
