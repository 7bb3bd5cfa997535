"""Running a model on many rows: eagerly, in NumPy or in machine code, whichever is quickest."""

from collections.abc import Callable, Hashable
from functools import partial
from weakref import ref

import numpy as np

from autograd import NonFiniteError, TraceError, Value
from autograd.compiler.compilation import Executable, Task, Traced, compiled
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.machine import Machine
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import checked_number, read_data
from autograd.op import Array
from autograd.transforms.pytrees import flatten
from nn.inputs.datum import sample, with_cost

# These limits are for the time that eager work would take. They do not depend on whether LLVM is
# loaded, so that equal calls agree bit for bit in every process.
SECONDS_BEFORE_TRACING = 0.005
SECONDS_BEFORE_MACHINE_CODE = 5
SAMPLES_PER_TRACE = 5  # Tracing costs about as much as so many eager samples.

Model = Callable[[list[Value]], object]


class Predictor(Executable):
    """A model's program. It is cached outside the model, for as long as the model lives."""

    def __init__(self, traced: Traced, model: Model, cost: float, engine: str) -> None:
        super().__init__(traced)
        self.cost = cost
        """The seconds that one sample takes eagerly."""
        self._kind = type(model)
        self._first_job = len(traced.task.examples), engine
        self._machine = Machine(self.program)
        key = id(model)
        self._model = ref(model, lambda _: _cache.pop(key, None))

    def fits(self, model: Model, X: Array) -> bool:
        """Whether the program still serves for this model and these inputs."""
        is_alike = type(model) is self._kind and X.shape[1] == self.program.inputs
        return is_alike and not self.is_stale()

    def outputs(self, rows: Array) -> Array:
        """The few rows that are checked run in the way that all the examples are about to."""
        return self.evaluate(rows, *self._first_job)

    def evaluate(self, X: Array, count: int, engine: str) -> Array:
        """The outputs for X, in machine code or in NumPy, as suits a job of `count` rows."""
        if engine == "compiled" or self.cost * count >= SECONDS_BEFORE_MACHINE_CODE:
            return self._machine.evaluate(read_data(self.weights), X, False)[0]
        return super().outputs(X)


_cache: dict[Hashable, Predictor] = {}


def predict(model: Model, parameters: Callable[[], int], X: Array, engine: str) -> Array:
    """The model's outputs for each row of X.

    `parameters` counts the model's parameters. It is called only if the cost must be estimated.
    """

    def run(inputs: list[Value]) -> list[object]:
        return flatten(model(inputs))[0]

    def eagerly(row: int) -> list[float]:
        try:
            return list(map(checked_number, run(sample(X[row]))))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    def tracing_pays(cost: float) -> bool:
        saved = cost * (len(X) - SAMPLES_PER_TRACE)
        return engine == "compiled" or (engine == "auto" and saved > SECONDS_BEFORE_TRACING)

    def all_at_once() -> Array:
        """The outputs, with NaN in each row that is left to the eager engine."""
        known = _cache.get(id(model))
        if known and tracing_pays(known.cost) and known.fits(model, X):
            return known.evaluate(X, len(X), engine)

        # The reach must be taken before the first call, unless no cost could make tracing pay.
        reach = Reach({"model": model}) if tracing_pays(np.inf) else None
        if reach and engine == "compiled":
            reach.require_pure()
        first, cost = with_cost(lambda: eagerly(0), parameters())
        if reach and tracing_pays(cost):
            task = Task(run, reach, sample, X, differentiates=False)
            executable = partial(Predictor, model=model, cost=cost, engine=engine)
            try:
                return compiled(task, executable, _cache, id(model)).evaluate(X, len(X), engine)
            except TraceError:
                if engine == "compiled":
                    raise
        outputs = np.full((len(X), len(first)), np.nan)
        outputs[0] = first
        return outputs

    with Noise(QUIET):
        outputs = all_at_once()
        # The eager engine does the rest, and names the cause of any NaN.
        for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
            outputs[row] = np.array(eagerly(row)).reshape(outputs.shape[1])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs
