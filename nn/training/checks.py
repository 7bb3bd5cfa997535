"""The checks that come before any weight changes. None calls a model that might notice the call."""

from collections.abc import Sequence

import numpy as np

from autograd import TraceError, Value, step, topological_order
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import traced_graph
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import ancestors
from autograd.transforms.pytrees import flatten
from nn.inputs.datum import sample
from nn.module import Module
from nn.parameters.contents import contents, holds_only_parameters, values_in, walk
from nn.training.job import Job

NO_GRADIENT = (
    "no parameter can get a gradient: the loss does not depend on any. "
    "Does the model or the loss compute with .data or .detach()?"
)


def check_lengths(job: Job, reach: Reach) -> None:
    """If rows differ in length, show a pure model one row of each length."""
    if not job.is_ragged:
        return
    try:
        reach.require_pure()
    except TraceError:
        return
    with Noise(QUIET):
        for samples in job.datasets:
            _, rows = np.unique(samples[0][:, -1], return_index=True)
            for row in rows:
                job.loss_of_row(samples, row)


def check_targets(job: Job, prediction: object, loss_reach: Reach) -> None:
    """Show a pure loss the most unusual targets: if it refuses any, it refuses one of these."""
    if len(job.target_counts) > 1:
        return  # The prediction fits the targets of only some rows.
    targets = sample(job.row(job.training, 0)[1], "y")
    try:
        traced_graph(lambda: [job.compare(prediction, targets)], loss_reach)
    except TraceError:
        return  # An impure loss might notice extra calls, so training itself has to find them.
    for samples in job.datasets:
        y = samples[1][:, : len(targets)]
        rows: set[int] = set()
        for measure in y.min(axis=1), y.sum(axis=1), abs(y[:, 0]), y[:, 0] % 1, y.max(axis=1):
            rows |= {int(measure.argmin()), int(measure.argmax())}
        for row in sorted(rows):
            job.compare_with_row(prediction, samples, row)


def check_optimizer(job: Job, loss: Value) -> None:
    """Raise if the optimizer seems to belong to another model."""
    if job.optimizer.params == job.parameters:
        return
    outsiders = set(job.optimizer.params).difference(job.parameters)
    if outsiders and outsiders.difference(topological_order(loss)):
        raise ValueError(
            "the optimizer holds parameters that neither this model nor the loss uses: "
            "was it made for another model?"
        )


def gradient_flows(job: Job, loss: Value) -> bool:
    """Whether a gradient could reach a trained parameter. Raises if a step is all that stops it."""
    nodes = topological_order(loss, stop=lambda node: node.operation is step)
    reached = {node.serial for node in nodes}
    if any(parameter.serial in reached for parameter in job.optimizer.params):
        return True
    if any(node.operation is step for node in nodes):
        raise ValueError(
            "no parameter can get a gradient: every path to the loss crosses a step "
            'function, whose derivative is 0 everywhere. Train with "sigmoid" instead'
        )
    return False


def require_gradient(job: Job, loss: Value) -> None:
    if not gradient_flows(job, loss):
        raise ValueError(NO_GRADIENT) from None


def refuse_earlier_results(older: list[Value]) -> None:
    """Raise unless the nodes that a trace uses from outside are all leaves."""
    if any(node.operation for node in older):
        raise TraceError("cannot compile a model that uses a result computed before the call")


def check_values_are_found(job: Job, prediction: object, loss: Value, before: Reach) -> None:
    """Raise if the loss uses a weight that is in no module, and so is neither trained nor saved.

    `before` is the reach of the model and the loss before they were called.
    This also fills in `job.other_grads`.
    """
    known = {*job.parameters, *job.optimizer.params}

    def unknown_leaves(results: Sequence[object]) -> list[Value]:
        nodes = ancestors(x for x in results if isinstance(x, Value))
        leaves = [x for x in nodes if x.operation is None and not x.is_constant]
        return [leaf for leaf in leaves if leaf.serial < job.start and leaf not in known]

    suspects = unknown_leaves([loss])
    job.other_grads = {leaf: leaf.grad for leaf in suspects}
    if not suspects:
        return
    if job.optimizer_was_given:  # Then the user has said which of the loss's Values are to move.
        suspects = unknown_leaves(flatten(prediction)[0])
    reach = Reach({"model": job.model, "loss": job.loss}, vouched=True)
    modules = [item for item in reach.reached.values() if isinstance(item, Module)]
    places = walk([job.model, *modules], contents, holds_only_parameters)
    owned = {leaf for place in places for leaf in values_in(place.item)}
    for leaf in suspects:
        # State that the call has replaced, such as a running mean, is no weight.
        was_state = before.holds(leaf) and not reach.holds(leaf)
        if leaf not in owned and not was_state:
            raise ValueError(
                f"the loss depends on {leaf!r}, which is in none of the model's attributes, so it "
                "would be neither trained nor saved. Keep it in one, or make it a plain number"
            )
