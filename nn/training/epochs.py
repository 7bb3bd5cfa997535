"""The training loop, which is the same whichever engine takes the steps.

It goes through the epochs in *blocks*: as many epochs as the engine can run before Python has to
step in. A block holds their shuffled orders and learning rates, and the engine fills in the losses.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from autograd.compiler.running.descent import Epochs
from autograd.op import Array
from autograd.special import KEYS
from nn.inputs.settings import Engine
from nn.schedules import Schedule
from nn.training.choice import choose_engine
from nn.training.eager import EagerEngine
from nn.training.job import Job
from nn.training.metric import Metric
from nn.training.progress import progress_bar
from nn.training.rates import Rates
from nn.training.stopping import Stopping

MOST_KEPT_WEIGHTS = 1 << 22  # For patience or a metric, a block keeps each epoch's weights.


@dataclass
class History:
    """The mean loss of each epoch, without the L2 penalty."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int | None = None
    """With `patience`, the index of the epoch whose model was kept."""
    engine: str = "eager"
    reason: str | None = None
    """Why training ran eagerly, if it did, or if some of its steps did."""
    validation_metric: list[float] = field(default_factory=list)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(vars(History()) | state)  # An earlier release pickled fewer fields.

    def __repr__(self) -> str:
        curves = ""
        for name, curve in vars(self).items():
            if isinstance(curve, list) and curve:
                curves += f", {name} {curve[0]:.4g} to {curve[-1]:.4g}"
        return f"History({len(self.loss)} epochs{curves}, {self.engine})"


Callback = Callable[[int, History], object]


@dataclass
class Options:
    """The arguments of `fit` that steer the loop."""

    engine: Engine
    epochs: int
    seed: int
    shuffle: bool
    schedule: Schedule | None
    patience: int | None
    callback: Callback | None
    progress: bool | None
    metric: Metric | None


def run_epochs(job: Job, options: Options) -> History:
    """Train, a block of epochs at a time."""
    history = History()
    rates = Rates(job, options.schedule, options.epochs)
    stopping = Stopping(job, options.epochs, options.patience)
    engine = EagerEngine(job)  # This stands in until an engine is chosen.
    must_choose = True
    done = 0
    try:
        with progress_bar(options.progress, options.epochs, history.loss) as show:
            while done < stopping.end:
                first_epoch = job.optimizer.epochs  # This includes the epochs of earlier fits.
                rate, is_stale = rates.next(engine)
                if must_choose or is_stale:
                    job.optimizer.lr = rate
                    engine = _new_engine(job, options, done)
                    must_choose = False

                block = _new_block(engine, options, rates, rate, stopping.end - done)
                engine.first_epoch = first_epoch
                step = 0
                try:
                    while step < len(block.loss_sums):
                        step = engine.advance(block, step)
                        job.optimizer.epochs = first_epoch + step // job.steps_per_epoch
                        show(done + step / job.steps_per_epoch)
                finally:  # If training is cut short, the epochs that did end still count.
                    if options.patience:
                        is_isolated = engine.is_isolated_from(rates.reach)
                        stopping.consider(block, done, is_isolated and not options.callback)
                done += len(block.rates)
                _record(history, block, engine, options.metric)
                history.best_epoch = stopping.best.epoch

                if options.callback:
                    if _call_back(options, history, engine, stopping):
                        break
                    must_choose = engine.is_stale()
            show(done)
        engine.write_back()
        engine.finish()
    finally:
        engine.write_back()
        stopping.restore()
    return history


def _new_engine(job: Job, options: Options, done: int) -> EagerEngine:
    """The engine for the epochs after those that are `done`."""
    orders, keys = _shuffled(job, options, 1, needs_keys=True)
    row = orders.item(0)
    epochs = options.epochs - done
    engine = choose_engine(job, options.engine, row, keys.item(row), epochs, is_first=done == 0)
    if options.metric and engine.name == "compiled":
        options.metric.mean(engine.name)  # A faulty metric raises now, before any weight moves.
    return engine


def _new_block(
    engine: EagerEngine, options: Options, rates: Rates, first_rate: float, epochs_left: int
) -> Epochs:
    """The orders and rates of the coming epochs, with room for their results."""
    job = engine.job
    kept = len(job.optimizer.params) if options.patience or options.metric else 0
    most = min(epochs_left, engine.epochs_per_block, MOST_KEPT_WEIGHTS // (kept + 1) + 1)
    coming_rates = rates.ahead(engine, first_rate, 1 if options.callback else most)
    epochs = len(coming_rates)
    return Epochs(
        *_shuffled(job, options, epochs, engine.needs_keys),
        rates=coming_rates,
        loss_sums=np.zeros(epochs * job.steps_per_epoch),
        validation_losses=np.full(epochs, math.inf),
        weights=np.zeros((epochs, kept)),
    )


def _shuffled(job: Job, options: Options, epochs: int, needs_keys: bool) -> tuple[Array, Array]:
    """For each of the coming epochs, the order of the rows and each row's dropout key.

    Both follow from the seed and the epoch's number, so they do not depend on the size of a block.
    """
    draws = np.zeros((epochs, 0), np.uint64)
    if options.shuffle or needs_keys:
        generator = np.random.PCG64(options.seed).advance(job.optimizer.epochs * job.rows)
        draws = generator.random_raw((epochs, job.rows))
    orders = draws.argsort() if options.shuffle else np.tile(np.arange(job.rows), (epochs, 1))
    keys = draws % KEYS if needs_keys else draws[:, :0]
    return orders, keys.astype(float)


def _record(history: History, block: Epochs, engine: EagerEngine, metric: Metric | None) -> None:
    """Add the results of a block to the history."""
    job = engine.job
    by_epoch = block.loss_sums.reshape(-1, job.steps_per_epoch)
    history.loss += (np.einsum("es->e", by_epoch) / job.rows).tolist()
    if job.validation:
        history.validation_loss += block.validation_losses.tolist()
    history.engine = engine.name
    history.reason = engine.reason
    if metric:
        history.validation_metric += metric.means(engine.name, block.weights)
        history.reason = engine.reason or metric.reason


def _call_back(options: Options, history: History, engine: EagerEngine, stopping: Stopping) -> bool:
    """Run the callback, and return whether it asks to stop."""
    assert options.callback
    epoch = len(history.loss) - 1
    with engine.paused():
        before = stopping.snapshot() if options.patience else None
        answer = options.callback(epoch, history)
    if before and before.has_changed():  # An epoch is judged by the model that its callback leaves.
        history.validation_loss[-1] = engine.validate()
        if options.metric:
            history.validation_metric[-1] = options.metric.mean(engine.name)
        stopping.reconsider(history.validation_loss[-1], epoch)
        history.best_epoch = stopping.best.epoch
    return answer is True or answer is np.True_
