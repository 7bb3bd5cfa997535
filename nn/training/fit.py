"""`fit`: checking what it is given."""

import random

import numpy as np

from autograd.compiler.running.descent import Samples
from nn.inputs.columns import Names, column_names
from nn.inputs.ragged import as_ragged_samples, is_ragged
from nn.inputs.settings import Engine, check_engine, non_negative, whole
from nn.inputs.tables import Data, as_matrix, as_samples, check_pairing, listed
from nn.losses import Loss, mse
from nn.module import Module
from nn.optimizers import Adam, Optimizer
from nn.parameters.starting import check_parameter_count
from nn.schedules import Schedule
from nn.training.choice import Chooser
from nn.training.epochs import Callback, History, Options, run_epochs
from nn.training.job import Job
from nn.training.metric import Metric


def fit(
    model: Module,
    X: Data,
    y: Data,
    *,
    loss: Loss = mse,
    optimizer: Optimizer | None = None,
    epochs: int = 100,
    batch_size: int | None = 32,
    shuffle: bool = True,
    seed: int | None = None,
    schedule: Schedule | None = None,
    l2: float = 0.0,
    validation: tuple[Data, Data] | tuple[Data, Data, Data] | None = None,
    metric: Loss | None = None,
    patience: int | None = None,
    callback: Callback | None = None,
    sample_weight: Data | None = None,
    clip_norm: float | None = None,
    engine: Engine = "auto",
    progress: bool | None = None,
) -> History:
    """Train `model` to minimise the mean of `loss(model(x), target)` over each batch.

    `batch_size=None` is the full batch. `schedule(epoch)` gives the learning rate. `l2` adds
    l2 · Σw² to what is minimised. `validation` is (X, y) or (X, y, weights); with `patience`,
    training stops after that many epochs without a new lowest validation loss, and the model of the
    best epoch comes back. `metric`, such as `accuracy`, is called like a loss on each validation
    row, and its mean is kept for each epoch.
    `callback(epoch, history)` runs after each epoch, and stops training by returning True.
    `sample_weight` makes the mean a weighted one. `clip_norm` limits the length of the gradient.
    """
    check_engine(engine)
    if schedule is not None and not callable(schedule):
        raise TypeError(f"schedule must be a function from epoch to rate, got {schedule!r}")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of (epoch, history), got {callback!r}")
    if metric is not None and not callable(metric):
        raise TypeError(f"metric must be a function such as nn.accuracy, got {metric!r}")
    if metric is not None and validation is None:
        raise ValueError("metric needs validation=(X, y) to be measured on")
    if clip_norm is not None and not non_negative("clip_norm", clip_norm):
        raise ValueError("clip_norm must be above 0")
    epochs, l2 = whole("epochs", epochs, least=0), non_negative("l2", l2)
    if patience is not None and whole("patience", patience) and validation is None:
        raise ValueError("patience needs validation=(X, y) to tell when to stop")
    seed = random.getrandbits(64) if seed is None else whole("seed", seed, least=0)
    job = new_job(model, X, y, loss, optimizer, batch_size, validation, may_be_ragged=True)
    job.l2, job.clip_norm = l2, clip_norm and float(clip_norm)
    held_X, held_weight = (validation[0], [*validation, None][2]) if validation else (None, None)
    if sample_weight is not None or held_weight is not None:
        job.sample_weights = _weights(X, job.training, sample_weight, "sample_weight")
        job.validation_weights = job.validation and _weights(
            held_X, job.validation, held_weight, "the validation weight"
        )
    watched = None if metric is None else Metric(job, metric)
    options = Options(epochs, seed, shuffle, schedule, patience, callback, progress, watched)

    optimizer, parameters, steps = job.optimizer, job.parameters, job.optimizer.steps
    try:
        return run_epochs(Chooser(job, engine), options)
    finally:
        for parameter in parameters + (optimizer.params if optimizer.params != parameters else []):
            parameter.grad = 0.0
        for value, gradient in job.other_grads.items():
            value.grad = gradient
        if optimizer.steps > steps:
            model._remember_names(*job.names)


def new_job(
    model: Module,
    X: Data,
    y: Data,
    loss: Loss,
    optimizer: Optimizer | None,
    batch_size: int | None,
    validation: object = None,
    may_be_ragged: bool = False,
) -> Job:
    _check_types(model, loss, optimizer)
    sets = {"": (listed(X), listed(y))}
    if validation is not None:
        if not isinstance(validation, (tuple, list)) or len(validation) not in (2, 3):
            raise TypeError("validation must be a pair (X, y), or (X, y, weights)")
        sets["the validation "] = listed(validation[0]), listed(validation[1])
    names = model._input_names() or column_names(X), model.output_names or _outputs(y)
    if may_be_ragged and any(is_ragged(data) for pair in sets.values() for data in pair):
        if any(names):
            raise ValueError("rows of unequal length cannot go with named columns: pass arrays")
        (training, *held), lengths = as_ragged_samples(sets)
    else:
        (training, *held), lengths = [as_samples(*x, *names, key) for key, x in sets.items()], []
    held_out = _checked_widths(held[0], training) if held else None
    rows = len(training[0])
    batch_size = rows if batch_size is None else min(whole("batch_size", batch_size), rows)
    parameters = model.parameters()
    check_parameter_count(len(parameters))
    given, optimizer = optimizer, optimizer or Adam(parameters)
    optimizer._follow_params()
    return Job(
        model,
        parameters,
        loss,
        optimizer,
        training,
        held_out,
        batch_size,
        bool(given),
        names,
        lengths,
    )


def _weights(X: object, samples: Samples, given: Data | None, name: str) -> np.ndarray:
    rows = len(samples[0])
    if given is None:
        return np.ones(rows)
    weights = as_matrix(given, name).astype(float)
    if weights.shape != (rows, 1):
        raise ValueError(f"{name} must hold one number for each of the {rows} rows of X")
    check_pairing(X, given, "X", name)
    if weights.min() < 0 or not weights.any():
        raise ValueError(f"{name} must be at least 0 in every row, and above 0 in one")
    weights = weights[:, 0] / weights.max()
    return weights / weights.mean()


def _outputs(y: Data) -> Names:
    """A single target has no order to get wrong."""
    names = column_names(y)
    return names if names and len(names) > 1 else None


def _checked_widths(samples: Samples, training: Samples) -> Samples:
    for name, held, trained in zip("Xy", samples, training):
        if held.shape[1] != trained.shape[1]:
            raise ValueError(
                f"the validation {name} has {held.shape[1]} columns, "
                f"but {name} has {trained.shape[1]}"
            )
    return samples


def _check_types(model: object, loss: object, optimizer: object) -> None:
    if not isinstance(model, Module):
        raise TypeError(f"the model must be a Module, got {type(model).__name__}")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if not isinstance(optimizer, Optimizer | None):
        raise TypeError(f"optimizer must be such as Adam(model.parameters()), got {optimizer!r}")
