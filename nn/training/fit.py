"""`fit`, which checks its arguments and gathers them in a job."""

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
    _check_optional_function(schedule, "schedule must be a function from epoch to rate")
    _check_optional_function(callback, "callback must be a function of (epoch, history)")
    _check_optional_function(metric, "metric must be a function such as nn.accuracy")
    if metric is not None and validation is None:
        raise ValueError("metric needs validation=(X, y) to be measured on")
    if clip_norm is not None:
        clip_norm = non_negative("clip_norm", clip_norm)
        if clip_norm == 0:
            raise ValueError("clip_norm must be above 0")
    epochs = whole("epochs", epochs, least=0)
    l2 = non_negative("l2", l2)
    if patience is not None:
        whole("patience", patience)
        if validation is None:
            raise ValueError("patience needs validation=(X, y) to tell when to stop")
    seed = random.getrandbits(64) if seed is None else whole("seed", seed, least=0)

    job = new_job(model, X, y, loss, optimizer, batch_size, validation, may_be_ragged=True)
    job.l2 = l2
    job.clip_norm = clip_norm
    validation_weight = validation[2] if validation and len(validation) == 3 else None
    if sample_weight is not None or validation_weight is not None:
        job.is_weighted = True
        job.training = _with_weights(job.training, X, sample_weight, "sample_weight")
        if validation and job.validation:
            job.validation = _with_weights(
                job.validation, validation[0], validation_weight, "the validation weight"
            )
    watched = None if metric is None else Metric(job, metric)
    options = Options(
        engine, epochs, seed, shuffle, schedule, patience, callback, progress, watched
    )

    steps_before = job.optimizer.steps
    try:
        return run_epochs(job, options)
    finally:
        for parameter in job.parameters + job.optimizer.params:
            parameter.grad = 0.0
        for value, gradient in job.other_grads.items():
            value.grad = gradient
        if job.optimizer.steps > steps_before:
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
    """Check the arguments that `fit`, `playground` and `diagnose` share, and read the data."""
    _check_types(model, loss, optimizer)
    pairs = {"": (listed(X), listed(y))}  # The keys go before X and y in error messages.
    if validation is not None:
        if not isinstance(validation, (tuple, list)) or len(validation) not in (2, 3):
            raise TypeError("validation must be a pair (X, y), or (X, y, weights)")
        pairs["the validation "] = listed(validation[0]), listed(validation[1])
    names = model._input_names() or column_names(X), model.output_names or _target_names(y)

    if may_be_ragged and any(is_ragged(data) for pair in pairs.values() for data in pair):
        if any(names):
            raise ValueError("rows of unequal length cannot go with named columns: pass arrays")
        datasets, lengths = as_ragged_samples(pairs)
    else:
        datasets = [as_samples(*pair, *names, prefix) for prefix, pair in pairs.items()]
        inputs, targets = datasets[0]
        lengths = [(inputs.shape[1], targets.shape[1])]
    _check_widths(datasets[0], datasets[-1])

    rows = len(datasets[0][0])
    batch_size = rows if batch_size is None else min(whole("batch_size", batch_size), rows)
    parameters = model.parameters()
    check_parameter_count(len(parameters))
    if optimizer:
        optimizer._follow_params()
    return Job(
        model,
        parameters,
        loss,
        optimizer or Adam(parameters),
        training=datasets[0],
        validation=datasets[1] if validation else None,
        batch_size=batch_size,
        optimizer_was_given=bool(optimizer),
        names=names,
        lengths=lengths,
    )


def _with_weights(samples: Samples, X: Data, given: Data | None, name: str) -> Samples:
    """The samples, with their weights as one more column of y. `X` is as the user passed it."""
    inputs, targets = samples
    rows = len(inputs)
    if given is None:
        given = np.ones(rows)
    weights = as_matrix(given, name).astype(float)
    if weights.shape != (rows, 1):
        raise ValueError(f"{name} must hold one number for each of the {rows} rows of X")
    check_pairing(X, given, "X", name)
    if weights.min() < 0 or not weights.any():
        raise ValueError(f"{name} must be at least 0 in every row, and above 0 in one")
    weights /= weights.max()  # The mean of huge weights would overflow.
    return inputs, np.hstack([targets, weights / weights.mean()])


def _target_names(y: Data) -> Names:
    """The names of y's columns. A single target needs none, as it has no order to get wrong."""
    names = column_names(y)
    return names if names and len(names) > 1 else None


def _check_widths(training: Samples, validation: Samples) -> None:
    for name, trained, held_out in zip("Xy", training, validation):
        if held_out.shape[1] != trained.shape[1]:
            raise ValueError(
                f"the validation {name} has {held_out.shape[1]} columns, "
                f"but {name} has {trained.shape[1]}"
            )


def _check_optional_function(given: object, requirement: str) -> None:
    if given is not None and not callable(given):
        raise TypeError(f"{requirement}, got {given!r}")


def _check_types(model: object, loss: object, optimizer: object) -> None:
    if not isinstance(model, Module):
        raise TypeError(f"the model must be a Module, got {type(model).__name__}")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if not isinstance(optimizer, Optimizer | None):
        raise TypeError(f"optimizer must be such as Adam(model.parameters()), got {optimizer!r}")
