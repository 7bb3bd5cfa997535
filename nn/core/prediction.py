"""Running a model on many rows."""

from collections.abc import Callable
from functools import partial
from weakref import ref

import numpy as np

from autograd import NonFiniteError, TraceError, Value
from autograd.compiler import Columns, Machine, Reach, crosscheck, spread, trace
from autograd.internals import QUIET, Noise, checked_number, collector_paused, flatten, read_data
from nn.core.samples import sample, with_cost

# By the seconds that eager work would take: eager, then NumPy, then the kernel. The choice is the
# same whether or not LLVM is loaded, so equal calls agree bit for bit in every process.
PREDICT_WORTH_TRACING, PREDICT_WORTH_BUILDING = 0.005, 5
SAMPLES_PER_TRACE = 5  # Tracing costs about as much as so many eager samples.
MOST_REMEMBERED = 16

Model = Callable[[list[Value]], object]


def predict(model: Model, parameters: Callable[[], int], X: np.ndarray, engine: str) -> np.ndarray:
    def eagerly(row: int) -> list[float]:
        try:
            return list(map(checked_number, flatten(model(sample(X[row], "x")))[0]))
        except NonFiniteError as error:
            raise NonFiniteError(f"in row {row} of X, {error}") from None

    def pays(cost: float) -> bool:
        return engine == "compiled" or cost * (len(X) - SAMPLES_PER_TRACE) > PREDICT_WORTH_TRACING

    may_pay = engine == "compiled" or (engine == "auto" and len(X) > SAMPLES_PER_TRACE)
    with Noise(QUIET):
        traced = _remembered.get(id(model)) if may_pay else None
        if not (traced and pays(traced.cost) and traced.holds_for(model, X)):
            traced, reach = None, Reach({"model": model}) if may_pay else None
            if reach and engine == "compiled":
                reach.require_pure()
            first, cost = with_cost(lambda: eagerly(0), parameters())
            try:
                traced = _Traced(model, reach, X, cost, engine) if reach and pays(cost) else None
            except TraceError:
                if engine == "compiled":
                    raise
        if traced:
            outputs = traced.evaluate(X, traced.needs_kernel(X, engine))
        else:
            outputs = np.full((len(X), len(first)), np.nan)
            outputs[0] = first
        # The eager engine does the rest, and names the cause of any NaN.
        for row in np.flatnonzero(np.isnan(outputs).any(axis=1)).tolist():
            outputs[row] = np.array(eagerly(row)).reshape(outputs.shape[1])
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs


class _Traced:
    """A model's program. It is remembered, outside the model, for as long as that lives."""

    @collector_paused()
    def __init__(self, model: Model, reach: Reach, X: np.ndarray, cost: float, engine: str) -> None:
        inputs, key = sample(X[0], "x"), id(model)
        self.program, self.weights = trace(
            lambda: flatten(model(list(inputs)))[0], reach, inputs, differentiates=False
        )
        self.cost, self._kind, self._states = cost, type(model), reach.states()
        self._machine = Machine(self.program)
        self._columns: Columns | None = None
        self._check(model, reach, X, engine)
        self._model = ref(model, lambda _: _remembered.pop(key, None))
        _remembered[key] = self
        for oldest in list(_remembered)[:-MOST_REMEMBERED]:  # Some models' parts keep them alive.
            _remembered.pop(oldest, None)

    def _check(self, model: Model, reach: Reach, X: np.ndarray, engine: str) -> None:
        with reach.dry_run():
            crosscheck(
                lambda row: flatten(model(sample(row, "x")))[0],
                partial(self.evaluate, in_kernel=self.needs_kernel(X, engine)),
                X[spread(self.program, len(X))],
            )

    def holds_for(self, model: Model, X: np.ndarray) -> bool:
        fits = type(model) is self._kind and X.shape[1] == self.program.inputs
        return fits and not any(state.change() for state in self._states)

    def needs_kernel(self, X: np.ndarray, engine: str) -> bool:
        return engine == "compiled" or self.cost * len(X) >= PREDICT_WORTH_BUILDING

    def evaluate(self, X: np.ndarray, in_kernel: bool) -> np.ndarray:
        weights = read_data(self.weights)
        if in_kernel:
            return self._machine.evaluate(weights, X, False)[0]
        self._columns = self._columns or Columns(self.program)
        return self._columns.evaluate(weights, X)


_remembered: dict[int, _Traced] = {}
