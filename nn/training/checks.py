"""The checks that come before any weight changes. None calls a model that might notice."""

from collections.abc import Sequence

import numpy as np

from autograd import TraceError, Value, step, topological_order
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import traced_graph
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import ancestors
from autograd.transforms.nests import flatten
from nn.inputs.datum import sample
from nn.module import Module
from nn.parameters.contents import contents, holds_only_parameters, values_in, walk
from nn.training.job import Job

NO_GRADIENT = (
    "no parameter can get a gradient: the loss does not depend on any. "
    "Does the model or the loss compute with .data or .detach()?"
)


def check_lengths(job: Job, reach: Reach) -> None:
    """Show a pure model one row of each length."""
    try:
        reach.require_pure()
    except TraceError:
        return
    for samples in filter(None, [job.training, job.validation]):
        for row in np.unique(samples[0][:, -1], return_index=True)[1].tolist():
            with Noise(QUIET):
                job.loss_of_row(samples, row)


def check_targets(job: Job, prediction: object, loss_reach: Reach) -> None:
    """Show a pure loss the most unusual targets: if it refuses any, it refuses one of these."""
    targets = sample(job.training[1][0], "y")
    try:
        traced_graph(lambda: [job.compare(prediction, targets)], loss_reach)
    except TraceError:
        return  # An impure loss might notice extra calls, so training itself has to find them.
    for samples in filter(None, [job.training, job.validation]):
        y = samples[1]
        measures = y.min(axis=1), y.sum(axis=1), np.abs(y[:, 0]), y[:, 0] % 1, y.max(axis=1)
        for row in sorted({int(extreme) for m in measures for extreme in (m.argmin(), m.argmax())}):
            job.compare_with_row(prediction, samples, row)


def check_optimizer(job: Job, loss: Value) -> None:
    if job.optimizer.params != job.parameters:
        outsiders = set(job.optimizer.params).difference(job.parameters)
        if outsiders and outsiders.difference(topological_order(loss)):
            raise ValueError(
                "the optimizer holds parameters that neither this model nor the loss uses: "
                "was it made for another model?"
            )


def gradient_flows(job: Job, loss: Value) -> bool:
    """Whether a gradient could reach a trained parameter. Raises if a step is all that stops it."""
    nodes = topological_order(loss, stop=lambda node: node.operation is step)
    if not {node.serial for node in nodes}.isdisjoint(p.serial for p in job.optimizer.params):
        return True
    if any(node.operation is step for node in nodes):
        raise ValueError(
            "no parameter can get a gradient: every path to the loss crosses a step "
            'function, whose derivative is 0 everywhere. Train with "sigmoid" instead'
        )
    return False


def check_values_are_found(job: Job, prediction: object, loss: Value, before: Reach) -> None:
    """A weight that is in no module would be neither trained nor saved."""
    known = {*job.parameters, *job.optimizer.params}

    def unknown_leaves(results: Sequence[object]) -> list[Value]:
        nodes = ancestors(x for x in results if isinstance(x, Value))
        older = [
            x for x in nodes if x.operation is None and not x.is_constant and x.serial < job.start
        ]
        return [leaf for leaf in older if leaf not in known]

    job.other_grads = {leaf: leaf.grad for leaf in unknown_leaves([loss])}
    if not job.other_grads:
        return
    # With an optimizer of their own, users have said which of the loss's Values are to move.
    used = unknown_leaves(flatten(prediction)[0] if job.has_own_optimizer else [loss])
    reach = Reach({"model": job.model, "loss": job.loss}, vouched=True)
    modules = [item for item in reach.reached.values() if isinstance(item, Module)]
    places = walk([job.model, *modules], contents, holds_only_parameters)
    owned = {leaf for place in places for leaf in values_in(place.item)}
    for leaf in used:
        was_state = before.holds(leaf) and not reach.holds(leaf)
        if leaf not in owned and not was_state:
            raise ValueError(
                f"the loss depends on {leaf!r}, which is in none of the model's attributes, so it "
                "would be neither trained nor saved. Keep it in one, or make it a plain number"
            )
