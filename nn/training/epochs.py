"""Epochs: shuffling, schedules and early stopping, whichever engine takes the steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from autograd.compilation.descent import Epochs
from autograd.graph import read_data, write_data
from autograd.special import KEYS
from nn.schedules import Schedule
from nn.training.choice import Chooser
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.progress import progress_bar
from nn.training.rates import Rates

SNAPSHOT_NUMBERS = 1 << 22  # The most weights that early stopping keeps at once


@dataclass
class History:
    """The mean loss of each epoch, without the L2 penalty."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    """With `patience`, the index of the epoch whose weights the model now has."""
    engine: str = "eager"
    reason: str | None = None
    """Why it ran eagerly, if it did, or if some of its steps did."""

    def __repr__(self) -> str:
        curves = {"loss": self.loss, "validation_loss": self.validation_loss}
        ends = [f", {name} {c[0]:.4g} to {c[-1]:.4g}" for name, c in curves.items() if c]
        return f"History({len(self.loss)} epochs{''.join(ends)}, {self.engine})"


Callback = Callable[[int, History], object]


@dataclass
class Course:
    """How the epochs are to go."""

    epochs: int
    seed: int
    shuffle: bool
    schedule: Schedule | None
    patience: int | None
    callback: Callback | None
    progress: bool | None


def run_epochs(choose: Chooser, course: Course) -> History:
    """Train, a block of epochs at a time."""
    job, history, epochs, patience = choose.job, History(), course.epochs, course.patience
    engine, rates = EagerEngine(job), Rates(job, course.schedule, epochs)
    kept = len(job.optimizer.params) if patience else 0
    most_at_once = 1 if course.callback else SNAPSHOT_NUMBERS // (kept + 1) + 1
    best_loss, best_weights, must_choose = math.inf, None, True
    done, end = 0, min(epochs, patience or epochs)  # Each new best loss moves the end further.
    try:
        with progress_bar(course.progress, epochs) as show:
            while done < end:
                first = job.optimizer.epochs
                rate, is_stale = rates.next(engine)
                if must_choose or is_stale:
                    engine, job.optimizer.lr, must_choose = EagerEngine(job), rate, False
                    orders, keys = _dealt(job, course, 1, True)
                    engine = choose(orders.item(0), keys.item(orders.item(0)), epochs - done)
                count = min(end - done, engine.epochs_per_block, most_at_once)
                coming = rates.ahead(engine, rate, count)
                block = _new_block(job, course, coming, kept, engine.is_noisy)
                step, engine.first_epoch = 0, first
                while step < len(block.loss_sums):
                    step = engine.advance(block, step)
                    job.optimizer.epochs = first + step // job.steps_per_epoch
                    show(done + step / job.steps_per_epoch, history.loss)
                _record(history, block, job)
                history.engine, history.reason = engine.name, engine.reason
                if patience and block.validation_losses.min() < best_loss:
                    best = int(block.validation_losses.argmin())
                    best_loss, best_weights = block.validation_losses[best], block.weights[best]
                    history.best_epoch = done + best
                    end = min(epochs, history.best_epoch + 1 + patience)
                done += len(coming)
                if course.callback:
                    with engine.paused():
                        answer = course.callback(done - 1, history)
                        if history.best_epoch == done - 1:  # As the callback left them
                            best_weights = read_data(job.optimizer.params)
                    must_choose = engine.is_stale()
                    end = done if answer is True or answer is np.True_ else end
            show(done, history.loss)
    finally:
        engine.finish()
    if best_weights is not None:
        write_data(job.optimizer.params, best_weights)
    return history


def _new_block(job: Job, course: Course, rates: np.ndarray, kept: int, is_noisy: bool) -> Epochs:
    count = len(rates)
    return Epochs(
        *_dealt(job, course, count, is_noisy),
        rates=rates,
        loss_sums=np.zeros(count * job.steps_per_epoch),
        validation_losses=np.zeros(count),
        weights=np.zeros((count, kept)),
    )


def _dealt(job: Job, course: Course, count: int, is_noisy: bool) -> tuple[np.ndarray, np.ndarray]:
    """The coming epochs' orders and keys. They follow from the seed and the epoch's number."""
    rows, draws = len(job.training[0]), np.zeros((count, 0), np.uint64)
    if course.shuffle or is_noisy:
        dice = np.random.PCG64(course.seed).advance(job.optimizer.epochs * rows)
        draws = dice.random_raw((count, rows))
    orders = draws.argsort() if course.shuffle else np.tile(np.arange(rows), (count, 1))
    return orders, (draws[:, : rows * is_noisy] % KEYS).astype(float)


def _record(history: History, block: Epochs, job: Job) -> None:
    by_epoch = block.loss_sums.reshape(-1, job.steps_per_epoch)
    history.loss += (np.einsum("es->e", by_epoch) / len(job.training[0])).tolist()
    if job.validation:
        history.validation_loss += block.validation_losses.tolist()
