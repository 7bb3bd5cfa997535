"""Training many steps at a time, in the kernel."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from autograd import TraceError
from autograd.compilation.descent import Descent, Epochs
from autograd.compilation.tracing import trace
from autograd.graph import read_data, write_data
from autograd.purity.reach import Reach
from nn import optimizers
from nn.optimizers import Optimizer
from nn.samples import sample
from nn.training.eager import EagerEngine
from nn.training.job import Job

NUMBERS_PER_BLOCK = 1 << 16  # Enough epochs that Python's share vanishes, and still in the cache


class CompiledEngine(EagerEngine):
    """Holds the weights in an array while it runs, and hands any step with a NaN to its parent."""

    name = "compiled"

    def __init__(self, job: Job, reach: Reach, row: int, steps: int) -> None:
        super().__init__(job)
        optimizer, (X, y) = job.optimizer, job.training
        if _overrides(optimizer, "step", "zero_grad"):
            raise TraceError("cannot compile an optimizer with its own step(): give it a rule")
        for name in "lr", "steps", "weight_decay", *optimizer.setting_names:
            member = getattr(type(optimizer), name, None)
            if hasattr(member, "__get__") and member is not getattr(Optimizer, name, None):
                raise TraceError(f"cannot compile an optimizer that computes its own {name}")
        rule = job.reach(**_overrides(optimizer, "rule", "settings", "update"))
        rule.require_pure()
        self.reaches = reach, rule
        inputs, targets = sample(X[row], "x"), sample(y[row], "y")
        program, self._weights = trace(
            lambda: [job.compare(job.model(list(inputs)), targets)],
            reach,
            [*inputs, *targets],
            optimizer.params,
        )
        others = self._weights[len(optimizer.params) :]
        if any(weight.operation for weight in others):
            raise TraceError("cannot compile a model that uses a result computed before the call")

        def update(w: float, g: float, state: list[float], given: list[float]) -> Sequence[float]:
            return optimizer.update(w, g, *given[:3], *state, *given[3:])

        data, numbers = (job.training, job.validation), read_data(self._weights)
        self.descent = Descent(program, numbers, optimizer._state, data, job.batch_size, steps)
        with rule.rehearsal():
            self.descent.use(update, len(self._settings()))
        self.has_gradient = self.descent.machine.plan.has_gradient
        self.may_use_other_values = bool(others)
        self.epochs_per_block = NUMBERS_PER_BLOCK // len(X) + 1

    def advance(self, block: Epochs, step: int) -> int:
        last = min(step + self.descent.steps_per_call, len(block.loss_sums))
        reached = self._try(block, step, last)
        if reached == last:
            return last
        self._try(block, step, reached)
        return self._redo_eagerly(block, reached)

    def _try(self, block: Epochs, first: int, last: int) -> int:
        reached = self.descent.run(block, self._settings(), first, last)
        if first < last == reached:
            self.job.optimizer.steps += last - first
            self.job.optimizer.lr = block.rates.item((last - 1) // self.job.steps_per_epoch)
        return reached

    def _settings(self) -> np.ndarray:
        optimizer = self.job.optimizer
        return np.array([optimizer.steps, 0.0, optimizer.weight_decay, *optimizer.settings()])

    def _redo_eagerly(self, block: Epochs, step: int) -> int:
        """The eager engine either names the cause of the NaN, or knows the right answer."""
        with self.paused():
            return super().advance(block, step)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.finish()
        try:
            yield
        finally:
            self.descent.machine.set_weights(read_data(self._weights))
            self.descent.state[:] = self.job.optimizer._state

    def finish(self) -> None:
        write_data(self.job.optimizer.params, self.descent.weights)
        self.job.optimizer._state = self.descent.state.copy()

    def is_stale(self) -> bool:
        is_overridden = _overrides(self.job.optimizer, "step", "zero_grad")
        return bool(is_overridden) or any(reach.is_stale() for reach in self.reaches)


def _overrides(optimizer: Optimizer, *names: str) -> dict[str, object]:
    """Those of these methods that are the user's, whether set on a class or on the instance."""
    methods = {f"optimizer.{name}": getattr(optimizer, name) for name in names}
    return {
        name: method
        for name, method in methods.items()
        if getattr(method, "__globals__", None) is not vars(optimizers)
        or getattr(method, "__self__", optimizer) is not optimizer
    }
