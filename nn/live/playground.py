"""`playground`: what the page needs to train a model as `fit` would, and to explain it."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from autograd import TraceError, Value
from autograd.compiler import Columns, crosscheck, spread, trace, traced_graph
from autograd.internals import (
    KEYS, QUIET, Constant, Language, Noise, checked_number, collector_paused, flatten, read_data,
)  # fmt: skip
from autograd.pages import Account, LiveGraph, Page, document
from nn.core.classes import COLORS, ClassNames
from nn.core.data import Data, Row
from nn.core.samples import sample
from nn.core.settings import whole
from nn.live.classes import classes
from nn.live.network import network
from nn.live.optimizers import optimizers
from nn.losses import Loss, mse
from nn.module import Module
from nn.optimizers import Optimizer
from nn.state.files import document_of
from nn.state.weights import slots
from nn.training import checks
from nn.training.compiled import refuse_earlier_results
from nn.training.fit import new_job
from nn.training.job import Job

LIMITS = {"parameters": 20_000, "rows": 20_000, "numbers in X": 1_000_000, "nodes": 50_000}


@collector_paused()
def playground(
    model: Module,
    X: Data,
    y: Data,
    *,
    loss: Loss = mse,
    optimizer: Optimizer | None = None,
    batch_size: int | None = 32,
    validation: tuple[Data, Data] | None = None,
    samples: Iterable[object] | None = None,
    class_names: ClassNames = None,
    image_shape: tuple[int, int] | None = None,
    language: Language = "en",
) -> Page:
    """A page that trains as `fit(..., seed=0)` would. The model and optimizer stay as they are.

    `validation` is (X, y), held out from training. `samples` names the rows of X, and `class_names`
    the classes. With `image_shape`, as (rows, columns), inputs and their weights show as pictures.
    """
    job = new_job(model, X, y, loss, optimizer, batch_size, validation)
    if validation and len(validation) != 2:
        raise TypeError("a playground's validation must be a pair (X, y): it takes no weights")
    X, y = _all_rows(job)
    for what, size in zip(LIMITS, (len(job.parameters), len(X), X.size)):
        _check_size(what, size)
    inputs, targets = sample(X[0], "x"), sample(y[0], "y")
    key = Constant(QUIET, "key")
    try:
        *outputs, result = _trace(job, inputs, targets, key)
        given = [*zip(_names("x", job.names[0], inputs), inputs)]
        given += zip(_names("y", job.names[1], targets), targets)
        unlabelled = [(path, p) for path, p in model.named_parameters().items() if not p.label]
        account = Account(result, None, None, language, unlabelled + given)
        live = LiveGraph(account, [*outputs, *inputs, *targets, key, *job.optimizer.params])
        offered = optimizers(job, live)
    except TraceError as error:
        raise TraceError(f"a playground compiles the model for the browser, but {error}") from None

    labelled = {x for x in account.nodes if x.label or not x.operation}
    data = live.data(labelled | account.scores | {account.output})
    if live.operations.needs_python:
        raise TraceError(
            f"a browser cannot compute {live.operations.needs_python[0]}, which needs Python: "
            "write its formulas with this library's functions"
        )
    say, trained, count = account.say, job.optimizer.params, len(job.training[0])
    named = {"inputs": inputs, "targets": targets, "outputs": outputs, "trained": trained}
    data |= {name: [live.exact[x.serial] for x in xs] for name, xs in named.items()}
    held_out = [say("held_out_row", number=i + 1) for i in range(len(X) - count)]
    data |= {
        "key": {"node": live.exact[key.serial], "quiet": QUIET, "count": KEYS},
        "X": X.tolist(),
        "y": y.tolist(),
        "trainingRows": count,
        "columns": [name for name, _ in given],
        "rowNames": _row_names(samples, count) + held_out,
        "classes": classes(y, outputs, loss, class_names),
        "colors": COLORS,
        "imageShape": _image_shape(image_shape, len(inputs)),
        "network": network(live, inputs, outputs, job.parameters),
        "optimizers": offered,
        "start": _start(job),
        "file": _file(job, live),
    }
    return document(Path(__file__).with_suffix(".html"), say, say("playground"), data)


def _all_rows(job: Job) -> list[np.ndarray]:
    """X and y, with the validation rows after the others."""
    return [np.vstack(parts) for parts in zip(*filter(None, [job.training, job.validation]))]


def _check_size(what: str, size: int) -> None:
    if size > LIMITS[what]:
        raise ValueError(
            f"{size:,} {what} are too many for a playground (the limit is {LIMITS[what]:,}): "
            "use a smaller model or part of the data, or train with fit"
        )


def _trace(job: Job, inputs: list[Value], targets: list[Value], key: Value) -> list[Value]:
    """The model's outputs and then the loss, in a graph that holds for any sample and weights."""
    reach = job.reach(model=job.model, loss=job.loss)
    reach.require_pure()
    with Noise(QUIET):
        prediction = job.model(sample(job.training[0][0], "x"))
        loss = job.compare_with_row(prediction, job.training, 0)
    checks.check_optimizer(job, loss)

    def run() -> list[object]:
        with job.noise(key):
            prediction = job.output(inputs)
            return [*flatten(prediction)[0], job.compare(prediction, targets)]

    results, older, newer, *_ = traced_graph(run, reach, is_for_reading=True)
    _check_size("nodes", len(newer))
    refuse_earlier_results(older)
    if not checks.gradient_flows(job, results[-1]):
        raise ValueError(checks.NO_GRADIENT)
    checks.check_values_are_found(job, prediction, loss, reach)

    # A row that has no loss even at the start is at fault, and only Python can say how.
    program, weights = trace(lambda: run()[-1:], reach, [*inputs, *targets, key])
    (X, y), count = _all_rows(job), len(job.training[0])
    rows = np.column_stack([X, y, np.full(len(X), QUIET)])
    compiled = partial(Columns(program).evaluate, read_data(weights))
    for row in np.flatnonzero(np.isnan(compiled(rows))).tolist():
        samples = job.validation if job.validation and row >= count else job.training
        with Noise(QUIET):
            checked_number(job.loss_of_row(samples, row - count * (row >= count)))

    def eagerly(row: np.ndarray) -> list[Value]:
        with Noise(QUIET):
            x, y = np.split(row[:-1], [len(inputs)])
            return [job.compare(job.model(sample(x, "x")), sample(y, "y"))]

    with reach.dry_run():
        crosscheck(eagerly, compiled, rows[spread(program, len(rows))])
    return results


def _start(job: Job) -> dict[str, object]:
    """Where training stands, but for the weights."""
    optimizer = job.optimizer
    shuffler = np.random.PCG64(0).advance(optimizer.epochs * len(job.training[0])).state["state"]
    settings = {"optimizer": 0, "rate": optimizer.lr, "decay": optimizer.weight_decay}
    return {
        "settings": settings | {"batchSize": job.batch_size},
        "steps": optimizer.steps,
        "state": optimizer._state.T.ravel().tolist(),
        "shuffler": [str(shuffler["state"]), str(shuffler["inc"])],
    }


def _image_shape(shape: tuple[int, int] | None, inputs: int) -> list[int] | None:
    if shape is None:
        return None
    if np.shape(shape) != (2,) or np.prod(shape) != inputs:
        raise ValueError(f"image_shape must be the (rows, columns) of {inputs} inputs, got {shape}")
    return [whole("image_shape", size) for size in shape]


def _names(letter: str, columns: list[str] | None, leaves: list[Value]) -> list[str]:
    numbered = [letter] if len(leaves) == 1 and letter == "y" else [x.label for x in leaves]
    names = Row((), columns).names
    return names if names and len(names) == len(leaves) else numbered


def _row_names(samples: Iterable[object] | None, rows: int) -> list[str]:
    names = list(map(str, range(1, rows + 1) if samples is None else samples))
    if isinstance(samples, str) or len(names) != rows:
        raise ValueError(f"samples must list a name for each of the {rows} rows of X")
    return names


def _file(job: Job, live: LiveGraph) -> dict[str, object]:
    """The model's file, but for its weights. Those are numbers, or say which node to look up."""
    saved, trained = document_of(job.model), set(job.optimizer.params)
    if any(job.names):
        saved["columns"][""] = job.names

    def entry(x: Value | float) -> object:
        if not isinstance(x, Value):
            return x
        return {"node": live.exact[x.serial]} if x in trained else x.data

    weights = []
    for name, slot in slots(job.model).items():
        entries = np.array([entry(x) for x in slot.ravel().tolist()], object)
        weights.append([name, entries.reshape(slot.shape).tolist()])
    del saved["weights"]
    return {"rest": json.dumps(saved), "weights": weights}
