"""`playground`: what the page needs to train a model as `fit` would, and to explain it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from autograd import TraceError, Value
from autograd.compiler.compilation import Executable, Task, compiled
from autograd.compiler.tracing import traced_graph
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import checked_number
from autograd.inspection.account import Account
from autograd.notation.language import Language
from autograd.pages.assembly import Page, document
from autograd.pages.live import LiveGraph
from autograd.special import KEYS
from autograd.transforms.pytrees import flatten
from autograd.value import Constant
from nn.inputs.classes import COLORS, ClassNames
from nn.inputs.datum import sample
from nn.inputs.sample import Row
from nn.inputs.settings import whole
from nn.inputs.tables import Data
from nn.live.classes import classes
from nn.live.network import network
from nn.live.optimizers import optimizers
from nn.losses import Loss, mse
from nn.module import Module
from nn.optimizers import Optimizer
from nn.parameters.weights import slots
from nn.state.files import document_of
from nn.training import checks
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
    _check_size("parameters", len(job.parameters))
    _check_size("rows", len(X))
    _check_size("numbers in X", X.size)

    # The page runs one graph, and puts each row's numbers and dropout key into these leaves.
    inputs = sample(X[0], "x")
    targets = sample(y[0], "y")
    key = Constant(QUIET, "key")
    trained = job.optimizer.params
    try:
        *outputs, result = _trace(job, inputs, targets, key)
        input_names = _column_names("x", job.names[0], inputs)
        columns = input_names + _column_names("y", job.names[1], targets)
        leaf_names = [(path, p) for path, p in model.named_parameters().items() if not p.label]
        leaf_names += zip(columns, inputs + targets)
        account = Account(result, None, None, language, leaf_names)
        live = LiveGraph(account, [*outputs, *inputs, *targets, key, *trained])
        offered = optimizers(job, live)
    except TraceError as error:
        raise TraceError(f"a playground compiles the model for the browser, but {error}") from None

    def indices(nodes: Iterable[Value]) -> list[int]:
        return [live.exact[node.serial] for node in nodes]

    say = account.say
    training_rows = len(job.training[0])
    held_out = [say("held_out_row", number=i + 1) for i in range(len(X) - training_rows)]
    data = _graph_data(live) | {
        "inputs": indices(inputs),
        "targets": indices(targets),
        "outputs": indices(outputs),
        "trained": indices(trained),
        "key": {"node": live.exact[key.serial], "quiet": QUIET, "count": KEYS},
        "X": X.tolist(),
        "y": y.tolist(),
        "trainingRows": training_rows,
        "columns": columns,
        "rowNames": _row_names(samples, training_rows) + held_out,
        "classes": classes(y, outputs, loss, class_names),
        "colors": COLORS,
        "imageShape": _image_shape(image_shape, len(inputs)),
        "network": network(live, inputs, outputs, job.parameters),
        "optimizers": offered,
        "start": _training_state(job),
        "file": _model_file(job, live),
    }
    return document(Path(__file__).with_suffix(".html"), say, say("playground"), data)


def _all_rows(job: Job) -> Sequence[np.ndarray]:
    """X and y, with the validation rows after the training rows."""
    if job.validation is None:
        return job.training
    return [np.vstack(pair) for pair in zip(job.training, job.validation)]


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
        prediction = job.output_for_row(job.training, 0)
        loss = job.compare_with_row(prediction, job.training, 0)
    checks.check_optimizer(job, loss)

    def run(row: list[Value]) -> list[object]:
        """The row holds the inputs, the targets and the dropout key."""
        with job.noise(row[-1]):
            prediction = job.output(row[: len(inputs)])
            return [*flatten(prediction)[0], job.compare(prediction, row[len(inputs) : -1])]

    graph = traced_graph(lambda: run([*inputs, *targets, key]), reach, is_for_reading=True)
    _check_size("nodes", len(graph.newer))
    checks.refuse_earlier_results(graph.older)
    checks.require_gradient(job, graph.outputs[-1])
    checks.check_values_are_found(job, prediction, loss, reach)

    # The page runs the graph itself. Python compiles it only to check it.
    X, y = _all_rows(job)
    rows = np.column_stack([X, y, np.full(len(X), QUIET)])
    task = Task(lambda row: run(row)[-1:], reach, sample, rows)
    is_nan = np.isnan(compiled(task, Executable).outputs(rows))
    # A row that has no loss even at the start is at fault, and only Python can say how.
    with Noise(QUIET):
        for samples, flags in zip(job.datasets, np.split(is_nan, [job.rows])):
            for row in np.flatnonzero(flags).tolist():
                checked_number(job.loss_of_row(samples, row))
    return graph.outputs


def _graph_data(live: LiveGraph) -> dict[str, object]:
    """The graph as the page runs it. Its explanations show the leaves and the labelled nodes."""
    account = live.account
    shown = {x for x in account.nodes if x.label or not x.operation}
    data = live.data(shown | account.scores | {account.output})
    if live.operations.needs_python:
        raise TraceError(
            f"a browser cannot compute {live.operations.needs_python[0]}, which needs Python: "
            "write its formulas with this library's functions"
        )
    return data


def _training_state(job: Job) -> dict[str, object]:
    """All that the page needs, besides the weights, to carry on where the optimizer stopped."""
    optimizer = job.optimizer
    # To shuffle, fit has drawn one random number for each row in each epoch so far.
    draws = optimizer.epochs * len(job.training[0])
    shuffler = np.random.PCG64(0).advance(draws).state["state"]
    return {
        "settings": {
            "optimizer": 0,  # An index into the page's list of optimizers
            "rate": optimizer.lr,
            "decay": optimizer.weight_decay,
            "batchSize": job.batch_size,
        },
        "steps": optimizer.steps,
        "state": optimizer._state.T.ravel().tolist(),
        # These 128-bit integers go as text, since a JavaScript number would round them.
        "shuffler": [str(shuffler["state"]), str(shuffler["inc"])],
    }


def _image_shape(shape: tuple[int, int] | None, inputs: int) -> list[int] | None:
    if shape is None:
        return None
    if np.shape(shape) != (2,) or np.prod(shape) != inputs:
        raise ValueError(f"image_shape must be the (rows, columns) of {inputs} inputs, got {shape}")
    return [whole("image_shape", size) for size in shape]


def _column_names(letter: str, columns: list[str] | None, leaves: list[Value]) -> list[str]:
    """The names of a table's columns if it has any, and otherwise x1, x2, … or y."""
    names = Row((), columns).names  # None if pandas has only numbered the columns
    if names and len(names) == len(leaves):
        return names
    if letter == "y" and len(leaves) == 1:
        return ["y"]
    return [x.label for x in leaves]


def _row_names(samples: Iterable[object] | None, rows: int) -> list[str]:
    if samples is None:
        samples = range(1, rows + 1)
    names = list(map(str, samples))
    if isinstance(samples, str) or len(names) != rows:
        raise ValueError(f"samples must list a name for each of the {rows} rows of X")
    return names


def _model_file(job: Job, live: LiveGraph) -> dict[str, object]:
    """The file that the page offers for download, with blanks for the weights that it trains."""
    saved = document_of(job.model)
    del saved["weights"]
    if any(job.names):
        saved["columns"][""] = job.names
    trained = set(job.optimizer.params)

    def with_blanks(x: object) -> object:
        """A weight, or nested lists of weights. A blank says which node holds the number."""
        if isinstance(x, list):
            return list(map(with_blanks, x))
        if not isinstance(x, Value):
            return x
        return {"node": live.exact[x.serial]} if x in trained else x.data

    weights = [[name, with_blanks(slot.tolist())] for name, slot in slots(job.model).items()]
    return {"rest": json.dumps(saved), "weights": weights}
