"""Training many steps at a time, in the kernel."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from autograd import TraceError, Value
from autograd.auxiliary import chain
from autograd.compiler.checking import spread
from autograd.compiler.compilation import Executable, Task, Traced, check, compiled
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import Descent, Epochs, Samples
from autograd.functions.noise import QUIET
from autograd.graphs.nodes import read_data, write_data
from autograd.op import Array
from nn.inputs.datum import sample
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.rule import Rule

NUMBERS_PER_BLOCK = 1 << 16  # Enough epochs that Python's share vanishes, and still in the cache
REDONE_WORTH_A_WORD = 50
MOST_POSITIONS = 10_000  # The sum of the different lengths that rows have

FirstCall = tuple[int, float, Value]  # The row, its key and its loss


class TracedLoss(Executable):
    """The program of one sample's loss, with the machine code that trains on it."""

    def __init__(self, traced: Traced, job: Job, rule: Rule) -> None:
        super().__init__(traced)
        refuse_earlier_results(traced.weights[len(job.optimizer.params) :])
        self.samples = _with_sample_weights(job)
        state = job.optimizer._state
        self.descent = Descent(
            self.program, state, self.samples, job.batch_size, rule.recording(), bool(job.clip_norm)
        )
        self.descent.write(read_data(self.weights), state)

    def outputs(self, rows: Array) -> Array:
        X, y, _ = _parts(rows, self.samples[0])
        keys = rows[:, -1:]  # They are read only if the program takes a key, which comes last.
        losses = [self.descent.loss_sum(X[[i]], y[[i]], keys[i]) for i in range(len(rows))]
        return np.array(losses)[:, None]


class CompiledEngine(EagerEngine):
    """Holds the weights in an array while it runs, and hands any step with a NaN to its parent."""

    name = "compiled"
    _is_ahead = False
    """Whether the kernel has taken steps that the model's Values do not show yet."""

    def __init__(self, job: Job, reach: Reach, first: FirstCall, is_noisy: bool) -> None:
        row, key, loss = first
        super().__init__(job, loss)
        if sum(n_in for n_in, _ in job.lengths) > MOST_POSITIONS:
            raise TraceError(
                f"cannot compile rows of {len(job.lengths):,} different lengths, since each is "
                "traced on its own. Pad them to fewer lengths"
            )
        self.is_noisy = is_noisy
        self._trained = list(job.optimizer.params)
        self._redone = 0
        self._rule = Rule(job)
        self.reaches = reach, self._rule.reach

        others = [i for i in spread(len(job.training[0]))[1:].tolist() if i != row]
        self._task = Task(
            run=self._traced_loss,
            reach=reach,
            leaves=sample,
            examples=self._examples([row, *others], [key, *others]),
            weights=job.optimizer.params,
            real_call=self._real_loss,
            # Rows of different lengths mostly begin with the same work, which is then done once.
            merges_equal_nodes=bool(job.lengths),
        )
        self._traced = compiled(self._task, partial(TracedLoss, job=job, rule=self._rule))
        self.descent = self._traced.descent
        self.has_gradient = self.descent.plan.has_gradient
        self.may_use_other_values = len(self._traced.weights) > len(self._trained)
        self.epochs_per_block = NUMBERS_PER_BLOCK // len(job.training[0]) + 1

    def _examples(self, rows: list[int], keys: list[float]) -> Array:
        """The program's inputs: a sample, its targets, and any sample weight and key to dropout."""
        X, y = self.job.training
        columns = [X[rows], y[rows]]
        if self.job.sample_weights is not None:
            columns.append(self.job.sample_weights[rows])
        if self.is_noisy:
            columns.append(np.array(keys))
        return np.column_stack(columns)

    def _traced_loss(self, row: list[Value]) -> list[Value]:
        inputs, targets, extras = _parts(np.array(row, object), self.job.training)
        key = extras[-1] if self.is_noisy else QUIET
        loss = self.job.loss_of_any_row(list(inputs), list(targets), key)
        return [loss if self.job.sample_weights is None else chain(extras[0], loss)]

    def _real_loss(self, row: Array) -> list[Value]:
        """The first row that is checked is the one whose loss training has computed already."""
        inputs, targets, extras = _parts(row, self.job.training)
        loss, self._first_loss = self._first_loss, None
        if loss is None:
            with self.job.noise(extras.item(-1) if self.is_noisy else QUIET):
                loss = self.job.loss_of_row((inputs[None], targets[None]), 0)
        return [loss if self.job.sample_weights is None else chain(extras[0], loss)]

    def verify(self) -> None:
        if not self.is_stale():
            last = len(self.job.training[0]) - 1
            check(self._task, self._traced, list(self._examples([last], [1.0])))

    def validate(self) -> float:
        held = self._traced.samples[1]
        if held and not self.is_stale():
            loss = self.descent.loss_sum(*held, np.full(len(held[0]), QUIET)) / len(held[0])
            if loss == loss:
                return loss
        return super().validate()

    def advance(self, block: Epochs, step: int) -> int:
        last = min(step + self.descent.steps_per_call, len(block.loss_sums))
        reached = self._try(block, step, last)
        if reached == last:
            return last
        self._try(block, step, reached)
        return self._redo_eagerly(block, reached)

    def _try(self, block: Epochs, first: int, last: int) -> int:
        self._is_ahead = True
        reached = self.descent.run(block, self._rule.settings(), first, last)
        if first < last == reached:
            self.job.optimizer.steps += last - first
            self.job.optimizer.lr = block.rates.item((last - 1) // self.job.steps_per_epoch)
        return reached

    def _redo_eagerly(self, block: Epochs, step: int) -> int:
        """The eager engine either names the cause of the NaN, or knows the right answer."""
        self._redone += 1
        self.reason = (
            f"{self._redone:,} step(s) gave NaN in compiled code and were redone eagerly. Keep the "
            "unused branch of a where finite: divide by maximum(n, 1), say"
        )
        if self._redone == REDONE_WORTH_A_WORD:
            print(f"hanagrad: training is slow, because {self.reason}.", file=sys.stderr)
        with self.paused():
            return super().advance(block, step)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.finish()
        try:
            yield
        finally:
            if self.job.optimizer.params == self._trained:  # Or this engine is done with.
                self.descent.write(read_data(self._traced.weights), self.job.optimizer._state)

    def finish(self) -> None:
        if self._is_ahead:
            weights, self.job.optimizer._state = self.descent.read()
            write_data(self._trained, weights)
            self._is_ahead = False

    def is_stale(self) -> bool:
        has_others = self.job.optimizer.params != self._trained
        return has_others or self._traced.is_stale() or self._rule.is_stale()


def _parts(rows: Array, samples: Samples) -> list[Array]:
    """The columns that hold the inputs and the targets of such `samples`, and any further ones."""
    n_in = samples[0].shape[1]
    return np.split(rows, [n_in, n_in + samples[1].shape[1]], axis=-1)


def _with_sample_weights(job: Job) -> tuple[Samples, Samples | None]:
    """The training and validation data, with any weights as one more target."""
    (X, y), held = job.training, job.validation
    if job.sample_weights is None:
        return job.training, held
    if held and job.validation_weights is not None:
        held = held[0], np.column_stack([held[1], job.validation_weights])
    return (X, np.column_stack([y, job.sample_weights])), held


def refuse_earlier_results(older: list[Value]) -> None:
    if any(node.operation for node in older):
        raise TraceError("cannot compile a model that uses a result computed before the call")
