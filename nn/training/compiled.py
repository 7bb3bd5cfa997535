"""Training many steps at a time, in the kernel."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from autograd import TraceError, Value
from autograd.compilation.machine import WORK_PER_CALL, Machine, aligned_zeros, numba_is_off
from autograd.compilation.plan import Plan
from autograd.compilation.trace import Trace
from autograd.graph import ancestors
from autograd.purity.reach import Reach
from autograd.table import is_built_in
from autograd.value import write_data
from nn import optimizers
from nn.optimizers import Optimizer
from nn.samples import sample, trace_sample
from nn.training.eager import Block, EagerEngine
from nn.training.job import Job

NUMBERS_PER_BLOCK = 1 << 16  # Enough epochs that Python's share vanishes, and still in the cache
LONG_RUN = 500_000  # One-sample steps that repay compiling a tiny model whole


class CompiledEngine(EagerEngine):
    """Holds the weights in an array while it runs, and hands any step with a NaN to its parent."""

    name = "compiled"

    def __init__(self, job: Job, reach: Reach, row: int, steps: int) -> None:
        super().__init__(job)
        optimizer, (X, y) = job.optimizer, job.training
        if _overrides(optimizer, "step", "zero_grad"):
            raise TraceError("cannot compile an optimizer with its own step(): give it a rule")
        rule = job.reach(**_overrides(optimizer, "rule", "settings", "update"))
        rule.require_pure()
        self._reaches = reach, rule
        inputs, targets = sample(X[row], "x"), sample(y[row], "y")
        graph = trace_sample(
            lambda: [job.compare(job.model(list(inputs)), targets)], inputs + targets, reach
        )
        if graph.earlier_results:
            raise TraceError("cannot compile a model that uses a result computed before the call")
        self.machine = Machine(Plan(graph, inputs, targets, optimizer.params))
        self.state = aligned_zeros(len(optimizer.state_names), self.machine.plan.trained_count)
        self.state[:, : len(optimizer.params)] = optimizer._state
        self.weights = self.machine.shared[0, : len(optimizer.params)]

        plan = self.machine.plan
        self.may_use_other_values = len(plan.shared) > plan.trained_count

        if numba_is_off():
            raise TraceError("cannot compile, because NUMBA_DISABLE_JIT is set")
        from nn.training import loop, native  # Only now is numba loaded.

        self._loop = loop.training

        self.is_whole_step = (
            job.batch_size == 1
            and steps >= LONG_RUN
            and _is_tiny(graph, optimizer, inputs + targets)
        )
        with rule.rehearsal():
            if self.is_whole_step:
                self.native = native.compile_whole_step(optimizer, graph, inputs, targets)
            else:
                self.native = native.compile_update(optimizer)
        validated = len(job.validation[0]) if job.validation else 0
        work = self.machine.work * (job.batch_size + validated / job.steps_per_epoch)
        self.steps_per_call = int(WORK_PER_CALL / (work + len(self.weights))) + 1
        self.epochs_per_block = NUMBERS_PER_BLOCK // len(X) + 1

    def advance(self, block: Block, step: int) -> int:
        last = min(step + self.steps_per_call, len(block.loss_sums))
        reached = self._try(block, step, last)
        if reached == last:
            return last
        self._try(block, step, reached)
        return self._redo_eagerly(block, reached)

    def _redo_eagerly(self, block: Block, step: int) -> int:
        """The eager engine either names the cause of the NaN, or knows the right answer."""
        with self.paused():
            return super().advance(block, step)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.finish()
        try:
            yield
        finally:
            self._read_weights()

    def is_stale(self) -> bool:
        is_overridden = _overrides(self.job.optimizer, "step", "zero_grad")
        return bool(is_overridden) or any(reach.is_stale() for reach in self._reaches)

    def may_be_changed_by(self, other: Reach) -> bool:
        return any(map(other.may_change, self._reaches))

    def _read_weights(self) -> None:
        self.machine.read_shared()
        self.state[:, : len(self.weights)] = self.job.optimizer._state

    def finish(self) -> None:
        write_data(self.job.optimizer.params, self.weights)
        self.job.optimizer._state = self.state[:, : len(self.weights)].copy()

    def _try(self, block: Block, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite."""
        job, machine, optimizer = self.job, self.machine, self.job.optimizer
        X, y = job.training
        X_held, y_held = job.validation or (X[:0], y[:0])
        settings = np.array([optimizer.steps, 0.0, optimizer.weight_decay, *optimizer.settings()])
        before, reached = (machine.shared.copy(), self.state.copy()), -1
        try:
            reached = self._loop(
                (machine.plan.code, machine.plan.forward_count, machine.plan.first_output),
                (machine.shared, id(machine.callback)),
                (machine.memory(job.batch_size), X, y, job.batch_size),
                (machine.memory(len(X_held)), X_held, y_held, np.arange(len(X_held))),
                (self.native, self.is_whole_step, self.state, settings),
                (
                    block.orders,
                    block.rates,
                    block.loss_sums,
                    block.validation_losses,
                    block.weights,
                ),
                first,
                last,
            )
        finally:
            if reached != last:
                machine.shared[:], self.state[:] = before
            elif last > first:
                optimizer.steps += last - first
                optimizer.lr = block.rates.item((last - 1) // job.steps_per_epoch)
        return reached


def _overrides(optimizer: Optimizer, *names: str) -> dict[str, object]:
    """Those of these methods that are the user's, whether set on a class or on the instance."""
    methods = {f"optimizer.{name}": getattr(optimizer, name) for name in names}
    return {
        name: method
        for name, method in methods.items()
        if getattr(method, "__globals__", None) is not vars(optimizers)
        or getattr(method, "__self__", optimizer) is not optimizer
    }


def _is_tiny(graph: Trace, optimizer: Optimizer, data: list[Value]) -> bool:
    """Small, and made of nothing but the table's rows, trained weights and the sample."""
    if len(graph.steps) + len(optimizer.params) > 64:
        return False
    given = {*optimizer.params, *data}
    return all(
        is_built_in(node._op) if node._op else node in given or node._serial > graph.start
        for node in ancestors(graph.outputs)
    )
