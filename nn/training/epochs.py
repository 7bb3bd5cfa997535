"""Epochs: shuffling, schedules and early stopping, whichever engine takes the steps."""

import math
from dataclasses import dataclass, field

import numpy as np

from autograd.compilation.descent import Epochs
from autograd.graph import write_data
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
    """Why it ran eagerly, if it did."""

    def __repr__(self) -> str:
        curves = {"loss": self.loss, "validation_loss": self.validation_loss}
        ends = [f", {name} {c[0]:.4g} to {c[-1]:.4g}" for name, c in curves.items() if c]
        return f"History({len(self.loss)} epochs{''.join(ends)}, {self.engine})"


def run_epochs(
    choose: Chooser,
    epochs: int,
    seed: int | None,
    schedule: Schedule | None,
    patience: int | None,
    progress: bool | None,
) -> History:
    """Train, a block of epochs at a time. Without a `seed`, the rows stay in order."""
    job, history = choose.job, History()
    engine, rates = EagerEngine(job), Rates(job, schedule, epochs)
    rows, kept = len(job.training[0]), len(job.optimizer.params) if patience else 0
    best_loss, best_weights = math.inf, None
    done, end = 0, min(epochs, patience or epochs)  # Each new best loss moves the end further.
    try:
        with progress_bar(progress, epochs) as show:
            while done < end:
                first = job.optimizer.epochs
                rate, is_stale = rates.next(engine)
                if not done or is_stale:
                    engine, job.optimizer.lr = EagerEngine(job), rate
                    engine = choose(_orders(rows, first, 1, seed).item(0), epochs - done)
                    history.engine, history.reason = engine.name, engine.reason
                count = min(end - done, engine.epochs_per_block, SNAPSHOT_NUMBERS // (kept + 1) + 1)
                block = _new_block(job, rates.ahead(engine, rate, count), seed, kept)
                step, engine.first_epoch = 0, first
                while step < len(block.loss_sums):
                    step = engine.advance(block, step)
                    job.optimizer.epochs = first + step // job.steps_per_epoch
                    show(done + step / job.steps_per_epoch, history.loss)
                _record(history, block, job)
                if patience and block.validation_losses.min() < best_loss:
                    best = int(block.validation_losses.argmin())
                    best_loss, best_weights = block.validation_losses[best], block.weights[best]
                    history.best_epoch = done + best
                    end = min(epochs, history.best_epoch + 1 + patience)
                done = len(history.loss)
            show(done, history.loss)
    finally:
        engine.finish()
    if best_weights is not None:
        write_data(job.optimizer.params, best_weights)
    return history


def _new_block(job: Job, rates: np.ndarray, seed: int | None, kept: int) -> Epochs:
    first, count = job.optimizer.epochs, len(rates)
    return Epochs(
        orders=_orders(len(job.training[0]), first, count, seed),
        rates=rates,
        loss_sums=np.zeros(count * job.steps_per_epoch),
        validation_losses=np.zeros(count),
        weights=np.zeros((count, kept)),
    )


def _orders(rows: int, first_epoch: int, count: int, seed: int | None) -> np.ndarray:
    """An order for each epoch, which depends on nothing but the seed and the epoch's number."""
    if seed is None:
        return np.tile(np.arange(rows), (count, 1))
    return np.random.PCG64(seed).advance(first_epoch * rows).random_raw((count, rows)).argsort()


def _record(history: History, block: Epochs, job: Job) -> None:
    by_epoch = block.loss_sums.reshape(-1, job.steps_per_epoch)
    history.loss += (np.einsum("es->e", by_epoch) / len(job.training[0])).tolist()
    if job.validation:
        history.validation_loss += block.validation_losses.tolist()
