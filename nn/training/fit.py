"""`fit`: checking what it is given, and choosing an engine."""

import random
import sys
from collections.abc import Callable
from typing import Any

from autograd.graph import collector_paused
from nn.checks import non_negative, whole
from nn.data import as_samples
from nn.engines import check_engine, compiled_or_none, with_cost
from nn.layers import check_parameter_count
from nn.losses import mse
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.samples import sample
from nn.schedules import Schedule
from nn.training.compiled import CompiledEngine
from nn.training.eager import EagerEngine
from nn.training.epochs import History, run_epochs
from nn.training.job import Job, Samples

# Compiling pays once eager work would take longer than this, in seconds.
FIT_WORTH_LOADING_NUMBA, FIT_WORTH_TRACING = 0.7, 0.005
SECONDS_PER_STEP = 25e-6


def fit(
    model: Module,
    X: Any,
    y: Any,
    *,
    loss: Callable[[Any, Any], Any] = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = 32,
    shuffle: bool = True,
    seed: int | None = None,
    schedule: Schedule | None = None,
    l2: float = 0.0,
    validation: tuple[Any, Any] | None = None,
    patience: int | None = None,
    engine: str = "auto",
    progress: bool | None = None,
) -> History:
    """Train `model` to minimise the mean of `loss(model(x), target)` over each batch.

    `batch_size=None` is the full batch. `schedule(epoch)` gives the learning rate. `l2` adds
    l2 · Σw² to what is minimised. `validation` is a pair (X, y); with `patience`, training stops
    after that many epochs without a new lowest validation loss, and the best weights come back.
    """
    check_engine(engine)
    _check_types(model, loss, optimizer, schedule)
    epochs, l2 = whole("epochs", epochs, least=0), non_negative("l2", l2)
    if patience is not None and whole("patience", patience) and validation is None:
        raise ValueError("patience needs validation=(X, y) to tell when to stop")
    seed = random.getrandbits(64) if seed is None else whole("seed", seed, least=0)
    training = as_samples(X, y)
    rows = len(training[0])
    batch_size = rows if batch_size is None else min(whole("batch_size", batch_size), rows)
    parameters = model.parameters()
    check_parameter_count(len(parameters))
    optimizer = optimizer or Adam(parameters)
    job = Job(model, loss, optimizer, training, _held_out(validation, training), batch_size)
    stepper = _check_and_choose(job, parameters, engine, epochs)

    own_decay = optimizer.weight_decay
    try:
        optimizer.weight_decay += 2 * l2
        return run_epochs(stepper, epochs, seed if shuffle else None, schedule, patience, progress)
    finally:
        optimizer.weight_decay = own_decay
        optimizer.zero_grad()
        for parameter in parameters:
            parameter.grad = 0.0


@collector_paused()
def _check_and_choose(job: Job, parameters: list[Any], engine: str, epochs: int) -> EagerEngine:
    X, y = job.training
    prediction, cost = with_cost(lambda: job.model(sample(X[0], "x")), len(parameters))
    job.check_targets(prediction, y, "y")
    if job.validation:
        job.check_targets(prediction, job.validation[1], "the validation y")
    first_loss, loss_cost = with_cost(lambda: job.compare(prediction, sample(y[0], "y")), 0)
    cost += loss_cost
    job.check_optimizer(parameters, first_loss)
    job.check_gradient_flows(first_loss)

    samples = len(X) + (len(job.validation[0]) / 2 if job.validation else 0)
    seconds = epochs * (samples * cost + job.steps_per_epoch * SECONDS_PER_STEP)
    loaded = "nn.training.loop" in sys.modules
    pays = seconds > (FIT_WORTH_TRACING + 4 * cost if loaded else FIT_WORTH_LOADING_NUMBA)
    steps = epochs * job.steps_per_epoch
    return compiled_or_none(engine, pays, lambda: CompiledEngine(job, steps)) or EagerEngine(job)


def _held_out(validation: Any, training: Samples) -> Samples | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError("validation must be a pair (X, y)")
    samples = as_samples(validation[0], validation[1], "the validation ")
    for name, held, trained in zip("Xy", samples, training):
        if held.shape[1] != trained.shape[1]:
            raise ValueError(
                f"the validation {name} has {held.shape[1]} columns, "
                f"but {name} has {trained.shape[1]}"
            )
    return samples


def _check_types(model: Any, loss: Any, optimizer: Any, schedule: Any) -> None:
    if not isinstance(model, Module):
        raise TypeError(f"fit(model, X, y) needs a Module, got {type(model).__name__}")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if not isinstance(optimizer, Optimizer | None):
        raise TypeError(f"optimizer must be such as Adam(model.parameters()), got {optimizer!r}")
    if schedule is not None and not callable(schedule):
        raise TypeError(f"schedule must be a function from epoch to rate, got {schedule!r}")
