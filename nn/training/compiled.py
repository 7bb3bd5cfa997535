"""Training many steps at a time, in the kernel."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from autograd import TraceError, Value
from autograd.compiler import Descent, Epochs, Reach, Samples, crosscheck, spread, trace
from autograd.internals import QUIET, Constant, read_data, write_data
from nn.core.samples import sample
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.rule import Rule

NUMBERS_PER_BLOCK = 1 << 16  # Enough epochs that Python's share vanishes, and still in the cache
REDONE_WORTH_A_WORD = 50
MOST_POSITIONS = 10_000  # The sum of the different lengths that rows have

FirstCall = tuple[int, float, Value]  # The row, its key and its loss


class CompiledEngine(EagerEngine):
    """Holds the weights in an array while it runs, and hands any step with a NaN to its parent."""

    name = "compiled"
    _is_ahead = False
    """Whether the kernel has taken steps that the model's Values do not show yet."""

    def __init__(self, job: Job, reach: Reach, first: FirstCall, is_noisy: bool) -> None:
        row, first_key, loss = first
        super().__init__(job, loss)
        optimizer, (X, y) = job.optimizer, job.training
        self._trained, self._redone = list(optimizer.params), 0
        self._reach, self._rule = reach, Rule(job)
        self.reaches = reach, self._rule.reach
        inputs, targets = sample(X[row], "x"), sample(y[row], "y")
        weight, key = Constant(1.0), Constant(0.0)
        extras = [weight] * (job.sample_weights is not None) + [key] * is_noisy

        def run() -> list[Value]:
            return [job.weighted(job.loss_of_any_row(inputs, targets, key), weight)]

        if sum(n_in for n_in, _ in job.lengths) > MOST_POSITIONS:
            raise TraceError(
                f"cannot compile rows of {len(job.lengths):,} different lengths, since each is "
                "traced on its own. Pad them to fewer lengths"
            )
        given = [*inputs, *targets, *extras]
        # Rows of different lengths mostly begin with the same work, which is then done once.
        program, self._weights = trace(run, reach, given, optimizer.params, bool(job.lengths))
        others = self._weights[len(optimizer.params) :]
        refuse_earlier_results(others)
        self._samples, rule = _with_sample_weights(job), self._rule.recording()
        self.descent = Descent(
            program, optimizer._state, self._samples, job.batch_size, rule, bool(job.clip_norm)
        )
        self.descent.write(read_data(self._weights), optimizer._state)
        self.has_gradient = self.descent.plan.has_gradient
        self.is_noisy = is_noisy
        self.may_use_other_values = bool(others)
        self.epochs_per_block = NUMBERS_PER_BLOCK // len(X) + 1
        rows = spread(program, len(X)).tolist()[1:]
        self._crosscheck({row: first_key} | {i: 1.0 * i for i in rows if i != row})

    def _crosscheck(self, keys: dict[int, float]) -> None:
        """On these rows, each with a key to its dropout."""
        (X, y), all_keys = self._samples[0], np.zeros(max(keys) + 1)
        all_keys[list(keys)] = list(keys.values())

        def compiled(rows: np.ndarray) -> np.ndarray:
            losses = [self.descent.loss_sum(X[i], y[i], all_keys[i]) for i in rows[:, None]]
            return np.array(losses)[:, None]

        with self._reach.dry_run():
            crosscheck(lambda row: [self._loss(int(row), all_keys)], compiled, np.array(list(keys)))

    def verify(self) -> None:
        if not self.is_stale():
            self._crosscheck({len(self._samples[0][0]) - 1: 1.0})

    def validate(self) -> float:
        held = self._samples[1]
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
                self.descent.write(read_data(self._weights), self.job.optimizer._state)

    def finish(self) -> None:
        if self._is_ahead:
            weights, self.job.optimizer._state = self.descent.read()
            write_data(self._trained, weights)
            self._is_ahead = False

    def is_stale(self) -> bool:
        has_others = self.job.optimizer.params != self._trained
        return has_others or self._reach.is_stale() or self._rule.is_stale()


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
