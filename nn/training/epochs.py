"""Epochs: shuffling, schedules and early stopping, whichever engine takes the steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from autograd.compiler.running.descent import Epochs
from autograd.special import KEYS
from nn.schedules import Schedule
from nn.training.choice import Chooser
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.metric import Metric
from nn.training.progress import progress_bar
from nn.training.rates import Rates
from nn.training.stopping import Stopping

SNAPSHOT_NUMBERS = 1 << 22  # The most weights that are kept at once, for patience or a metric


@dataclass
class History:
    """The mean loss of each epoch, without the L2 penalty."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    """With `patience`, the index of the epoch whose model was kept."""
    engine: str = "eager"
    reason: str | None = None
    """Why it ran eagerly, if it did, or if some of its steps did."""
    validation_metric: list[float] = field(default_factory=list)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(vars(History()) | state)  # An earlier release pickled fewer fields.

    def __repr__(self) -> str:
        curves = {name: x for name, x in vars(self).items() if isinstance(x, list)}
        ends = [f", {name} {c[0]:.4g} to {c[-1]:.4g}" for name, c in curves.items() if c]
        return f"History({len(self.loss)} epochs{''.join(ends)}, {self.engine})"


Callback = Callable[[int, History], object]


@dataclass
class Options:
    """How the epochs are to go."""

    epochs: int
    seed: int
    shuffle: bool
    schedule: Schedule | None
    patience: int | None
    callback: Callback | None
    progress: bool | None
    metric: Metric | None


def run_epochs(choose: Chooser, options: Options) -> History:
    """Train, a block of epochs at a time."""
    job, history, epochs, patience = choose.job, History(), options.epochs, options.patience
    engine, rates, stopping = EagerEngine(job), Rates(job, options.schedule, epochs), Stopping(job)
    must_choose, done, end, metric = True, 0, min(epochs, patience or epochs), options.metric
    try:
        with progress_bar(options.progress, epochs) as show:
            while done < end:
                first = job.optimizer.epochs
                rate, is_stale = rates.next(engine)
                if must_choose or is_stale:
                    engine, job.optimizer.lr, must_choose = EagerEngine(job), rate, False
                    orders, keys = _shuffled(job, options, 1, True)
                    engine = choose(orders.item(0), keys.item(orders.item(0)), epochs - done)
                    if metric and engine.name == "compiled":
                        metric.mean(engine.name)  # If it raises, no weight has moved yet.
                kept = len(job.optimizer.params) if patience or metric else 0
                most = 1 if options.callback else SNAPSHOT_NUMBERS // (kept + 1) + 1
                coming = rates.ahead(engine, rate, min(end - done, engine.epochs_per_block, most))
                block = _new_block(job, options, coming, kept, engine.is_noisy)
                step, engine.first_epoch = 0, first
                try:
                    while step < len(block.loss_sums):
                        step = engine.advance(block, step)
                        job.optimizer.epochs = first + step // job.steps_per_epoch
                        show(done + step / job.steps_per_epoch, history.loss)
                finally:
                    if patience:
                        is_still = engine.name == "compiled" and not rates.interacts(engine)
                        stopping.consider(block, done, is_still and not options.callback)
                _record(history, block, job)
                history.engine, history.reason = engine.name, engine.reason
                if metric:
                    history.validation_metric += metric.means(engine.name, block.weights)
                    history.reason = history.reason or metric.reason
                history.best_epoch, done = stopping.best.epoch, done + len(coming)
                if options.callback:
                    if _call_back(options, history, engine, stopping):
                        break
                    must_choose = engine.is_stale()
                if patience and history.best_epoch is not None:
                    end = min(epochs, history.best_epoch + 1 + patience)
            show(done, history.loss)
        engine.finish()
        engine.verify()
    finally:
        engine.finish()
        stopping.restore()
    return history


def _call_back(options: Options, history: History, engine: EagerEngine, stopping: Stopping) -> bool:
    """Whether the callback asks to stop. An epoch is judged by the model that it leaves."""
    assert options.callback
    with engine.paused():
        before = stopping.snapshot() if options.patience else None
        answer = options.callback(len(history.loss) - 1, history)
    if before and before.has_changed():
        history.validation_loss[-1] = engine.validate()
        if options.metric:
            history.validation_metric[-1] = options.metric.mean(engine.name)
        stopping.reconsider(history.validation_loss[-1], len(history.loss) - 1)
        history.best_epoch = stopping.best.epoch
    return answer is True or answer is np.True_


def _new_block(job: Job, options: Options, rates: np.ndarray, kept: int, is_noisy: bool) -> Epochs:
    count = len(rates)
    return Epochs(
        *_shuffled(job, options, count, is_noisy),
        rates=rates,
        loss_sums=np.zeros(count * job.steps_per_epoch),
        validation_losses=np.full(count, math.inf),
        weights=np.zeros((count, kept)),
    )


def _shuffled(
    job: Job, options: Options, count: int, is_noisy: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The coming epochs' orders and keys. They follow from the seed and the epoch's number."""
    rows, draws = len(job.training[0]), np.zeros((count, 0), np.uint64)
    if options.shuffle or is_noisy:
        dice = np.random.PCG64(options.seed).advance(job.optimizer.epochs * rows)
        draws = dice.random_raw((count, rows))
    orders = draws.argsort() if options.shuffle else np.tile(np.arange(rows), (count, 1))
    return orders, (draws[:, : rows * is_noisy] % KEYS).astype(float)


def _record(history: History, block: Epochs, job: Job) -> None:
    by_epoch = block.loss_sums.reshape(-1, job.steps_per_epoch)
    history.loss += (np.einsum("es->e", by_epoch) / len(job.training[0])).tolist()
    if job.validation:
        history.validation_loss += block.validation_losses.tolist()
