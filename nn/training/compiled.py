"""Training many steps at a time, in the kernel."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from autograd import TraceError, Value
from autograd.compilation.machine import WORK_PER_CALL, Machine, aligned_zeros
from autograd.compilation.plan import Plan
from autograd.compilation.trace import Trace
from autograd.compilation.watch import Watch
from autograd.graph import ancestors
from autograd.table import is_built_in
from autograd.value import write_data
from nn.optimizers import Optimizer
from nn.samples import sample, trace_sample
from nn.training.eager import Block, EagerEngine
from nn.training.job import Job

NUMBERS_PER_BLOCK = 1 << 16  # Enough epochs that Python's share vanishes, and still in the cache
LONG_RUN = 500_000  # One-sample steps that repay compiling a tiny model whole


class CompiledEngine(EagerEngine):
    """Holds the weights in an array while it runs, and hands any step with a NaN to its parent."""

    name = "compiled"

    def __init__(self, job: Job, steps: int) -> None:
        super().__init__(job)
        self._steps = steps
        self._compile()

    def _compile(self) -> None:
        job, optimizer, (X, y) = self.job, self.job.optimizer, self.job.training
        self._watch: Watch | None = None
        if type(optimizer).step is not Optimizer.step:
            raise TraceError("cannot compile an optimizer with its own step(): give it a rule")
        inputs, targets = sample(X[0], "x"), sample(y[0], "y")
        graph = trace_sample(
            lambda: [job.loss_of(inputs, targets)], inputs + targets, job.model, job.loss
        )
        if graph.earlier_results:
            raise TraceError("cannot compile a model that uses a result computed before the call")
        self.machine = Machine(Plan(graph, inputs, targets, optimizer.params))
        self.state = aligned_zeros(len(optimizer.state_names), self.machine.plan.trained_count)
        self.state[:, : len(optimizer.params)] = optimizer._state
        self.weights = self.machine.shared[0, : len(optimizer.params)]

        from nn.training import native  # Only now is numba loaded.

        self.is_whole_step = (
            job.batch_size == 1
            and self._steps >= LONG_RUN
            and _is_tiny(graph, optimizer, inputs + targets)
        )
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
        watch = self._watch = self._watch or Watch(self.job.model, self.job.loss)
        try:
            yield
        finally:
            self._read_weights()
        if watch.changed():
            self._compile()

    def _read_weights(self) -> None:
        self.machine.read_shared()
        self.state[:, : len(self.weights)] = self.job.optimizer._state

    def finish(self) -> None:
        write_data(self.job.optimizer.params, self.weights)
        self.job.optimizer._state = self.state[:, : len(self.weights)].copy()

    def _try(self, block: Block, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite."""
        from nn.training.loop import training

        job, machine, optimizer = self.job, self.machine, self.job.optimizer
        X, y = job.training
        X_held, y_held = job.validation or (X[:0], y[:0])
        settings = np.array([optimizer.steps, 0.0, optimizer.weight_decay, *optimizer.settings()])
        before, reached = (machine.shared.copy(), self.state.copy()), -1
        try:
            reached = training(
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


def _is_tiny(graph: Trace, optimizer: Optimizer, data: list[Value]) -> bool:
    """Small, and made of nothing but the table's rows, trained weights and the sample."""
    if len(graph.steps) + len(optimizer.params) > 64:
        return False
    given = {*optimizer.params, *data}
    return all(
        is_built_in(node._op) if node._op else node in given or node._serial > graph.start
        for node in ancestors(graph.outputs)
    )
