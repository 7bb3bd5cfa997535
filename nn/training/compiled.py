"""The compiled engine, which trains many steps at a time, in machine code.

It compiles one sample's loss. That program takes a row of X, the row of y and, if there is dropout,
the sample's key, all side by side in one row.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from autograd import TraceError, Value
from autograd.compiler.checking import spread
from autograd.compiler.compilation import Executable, Task, Traced, check, compiled, remember
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import Descent, Epochs, plan_for_training
from autograd.functions.noise import QUIET
from autograd.graphs.nodes import read_data, write_data
from autograd.op import Array
from nn.inputs.datum import sample
from nn.remembered import key_for, programs
from nn.training.checks import refuse_earlier_results
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.rule import Rule

SAMPLES_PER_BLOCK = 1 << 16  # Python's share of the time vanishes, and a block still fits in cache.
REDONE_STEPS_BEFORE_WARNING = 50
MOST_POSITIONS = 10_000  # A limit to the sum of the different lengths that rows have


class TracedLoss(Executable):
    """The program of one sample's loss, with the machine code that trains on it."""

    def __init__(self, traced: Traced, job: Job, rule: Rule) -> None:
        super().__init__(traced)
        refuse_earlier_results(self.other_weights)
        self._loss = job.loss  # While this is held, no other loss can get its id.
        self._trained = list(traced.task.weights)
        self._plan = plan_for_training(self.program, len(self._trained), job.batch_size)
        self.take_on(job, rule)

    def serves(self, job: Job) -> bool:
        """Whether a later job with the same key can use this program."""
        return self._trained == job.optimizer.params and not self.is_stale()

    def take_on(self, job: Job, rule: Rule) -> None:
        self._job = job
        state = job.optimizer._state
        data = job.training, job.validation
        self.descent = Descent(
            self._plan, state, data, job.batch_size, rule.recording(), bool(job.clip_norm)
        )
        self.descent.write(read_data(self.weights), state)

    def let_go(self) -> None:
        """Drop the job, so that remembering the program keeps neither model nor data alive."""
        del self._job, self.descent

    def outputs(self, rows: Array) -> Array:
        losses = []
        for batch in rows[:, None]:
            X, y, _ = _split(batch, self._job)
            # The last column is read as the key only if the program takes one.
            losses.append([self.descent.loss_sum(X, y, batch[:, -1])])
        return np.array(losses)


class CompiledEngine(EagerEngine):
    """Trains a copy of the weights in an array. A step that gives a NaN is redone eagerly."""

    name = "compiled"
    may_be_remembered = False
    """Whether a later fit may use the program."""
    _redone_steps = 0
    _is_ahead = False
    """Whether the machine code has taken steps that the model's Values do not show yet."""

    def __init__(
        self, job: Job, first_loss: Value, row: int, key: float, reach: Reach, needs_keys: bool
    ) -> None:
        """Compile, or raise TraceError. `first_loss` is the loss of this `row` with this `key`."""
        super().__init__(job, first_loss)
        if job.is_ragged and sum(n_in for n_in, _ in job.lengths) > MOST_POSITIONS:
            raise TraceError(
                f"cannot compile rows of {len(job.lengths):,} different lengths, since each is "
                "traced on its own. Pad them to fewer lengths"
            )
        self.needs_keys = needs_keys
        self.epochs_per_block = SAMPLES_PER_BLOCK // job.rows + 1
        self._trained = list(job.optimizer.params)
        self._rule = Rule(job)

        # The first example is the row whose loss is known. For the others, any key will do.
        others = [i for i in spread(job.rows)[1:] if i != row]
        self._task = Task(
            run=self._traced_loss,
            reach=reach,
            leaves=sample,
            examples=self._examples([row, *others], [key, *others]),
            weights=self._trained,
            real_call=self._real_loss,
            # Rows of different lengths mostly begin with the same work, which is then done once.
            merges_equal_nodes=job.is_ragged,
        )
        form = *job.lengths, job.is_weighted, needs_keys, job.batch_size > 1
        self._key = key_for(job.model, id(job.loss), type(job.loss), *form)
        known = programs.pop(self._key, None)  # While it trains, no other fit may take it.
        if isinstance(known, TracedLoss) and known.serves(job):
            self.traced = known
            known.take_on(job, self._rule)
            check(self._task, known, self._task.examples[:1])
        else:
            self.traced = compiled(self._task, partial(TracedLoss, job=job, rule=self._rule))
        self.descent = self.traced.descent

    def _examples(self, rows: list[int], keys: list[float]) -> Array:
        """The program's inputs for these training rows."""
        columns = [table[rows] for table in self.job.training]
        if self.needs_keys:
            columns.append(np.array(keys))
        return np.column_stack(columns)

    def _traced_loss(self, row: list[Value]) -> list[Value]:
        inputs, targets, keys = map(list, _split(np.array(row, object), self.job))
        loss = self.job.loss_of_any_row(inputs, targets, keys[0] if keys else QUIET)
        return [self.job.weighted(loss, targets)]

    def _real_loss(self, row: Array) -> list[Value]:
        X, y, keys = _split(row[None], self.job)
        return [self._loss((X, y), 0, keys)]

    def advance(self, block: Epochs, step: int) -> int:
        last = min(step + self.descent.steps_per_call, len(block.loss_sums))
        reached = self._take_steps(block, step, last)
        if reached == last:
            return last
        self._take_steps(block, step, reached)  # The good steps were undone with the bad one.
        return self._redo_eagerly(block, reached)

    def _take_steps(self, block: Epochs, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite."""
        self._is_ahead = True
        reached = self.descent.run(block, self._rule.settings(), first, last)
        if first < last == reached:
            self.job.optimizer.steps += last - first
            self.job.optimizer.lr = block.rates.item((last - 1) // self.job.steps_per_epoch)
        return reached

    def _redo_eagerly(self, block: Epochs, step: int) -> int:
        """The eager engine either names the cause of the NaN, or knows the right answer."""
        self._redone_steps += 1
        self.reason = (
            f"{self._redone_steps:,} step(s) gave NaN in compiled code and were redone eagerly. "
            "Keep the unused branch of a where finite: divide by maximum(n, 1), say"
        )
        if self._redone_steps == REDONE_STEPS_BEFORE_WARNING:
            print(f"hanagrad: training is slow, because {self.reason}.", file=sys.stderr)
        with self.paused():
            return super().advance(block, step)

    def validate(self) -> float:
        if self.job.validation and not self.is_stale():
            X, y = self.job.validation
            loss = self.descent.loss_sum(X, y, np.full(len(X), QUIET)) / len(X)
            if not np.isnan(loss):
                return loss
        return super().validate()

    def write_back(self) -> None:
        if self._is_ahead:
            weights, self.job.optimizer._state = self.descent.read()
            write_data(self._trained, weights)
            self._is_ahead = False

    def finish(self) -> None:
        if self.is_stale():
            return
        check(self._task, self.traced, self._examples([-1], [1.0]))
        if self.may_be_remembered:
            self.traced.let_go()
            remember(programs, self._key, self.traced)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.write_back()
        try:
            yield
        finally:
            # With other parameters, the state would not fit. A new engine then takes over.
            if self.job.optimizer.params == self._trained:
                self.descent.write(read_data(self.traced.weights), self.job.optimizer._state)

    def is_isolated_from(self, code: Reach) -> bool:
        if code.has_values or id(self.job.optimizer) in code.reached:
            return False
        if code.may_change(self._task.reach) or code.may_change(self._rule.reach):
            return False
        return not code.is_stale()

    def is_stale(self) -> bool:
        if self.job.optimizer.params != self._trained:
            return True
        return self.traced.is_stale() or self._rule.is_stale()


def _split(rows: Array, job: Job) -> list[Array]:
    """Take the program's inputs apart: the columns of X, those of y, and any key."""
    X, y = job.training
    return np.split(rows, [X.shape[1], X.shape[1] + y.shape[1]], axis=-1)
