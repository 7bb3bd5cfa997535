"""What there is to train, and the checks that come before any weight changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import Value, table
from autograd.graph import ancestors
from autograd.transforms import flatten
from autograd.value import as_value
from nn.module import Module
from nn.optimizers import Optimizer
from nn.samples import sample

Samples = tuple[np.ndarray, np.ndarray]


@dataclass
class Job:
    model: Module
    loss: Callable[[Any, Any], Any]
    optimizer: Optimizer
    training: Samples
    validation: Samples | None
    batch_size: int

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.training[0]) // self.batch_size)

    def loss_of(self, inputs: list[Value], targets: list[Value]) -> Value:
        """One sample's loss. Both engines run exactly this."""
        return self.compare(self.model(list(inputs)), targets)

    def loss_of_row(self, samples: Samples, row: int) -> Value:
        return self.loss_of(sample(samples[0][row], "x"), sample(samples[1][row], "y"))

    def compare(self, prediction: Any, targets: list[Value]) -> Value:
        loss = self.loss(prediction, targets[0] if len(targets) == 1 else list(targets))
        items, _ = flatten(loss)
        if len(items) != 1:
            raise ValueError(f"the loss must be one number for each sample, got {len(items)}")
        return as_value(items[0])

    def check_targets(self, prediction: Any, y: np.ndarray, name: str) -> None:
        """Show the loss the most unusual targets: if it refuses any, it refuses one of these."""
        measures = y.min(axis=1), y.sum(axis=1), np.abs(y[:, 0]), y[:, 0] % 1, y.max(axis=1)
        for row in sorted({int(extreme) for m in measures for extreme in (m.argmin(), m.argmax())}):
            try:
                self.compare(prediction, sample(y[row], "y"))
            except ValueError as error:
                raise ValueError(f"{error} (in row {row} of {name})") from None

    def check_optimizer(self, parameters: list[Value], first_loss: Value) -> None:
        if self.optimizer.params != parameters:
            strangers = set(self.optimizer.params).difference(parameters)
            if strangers and strangers.difference(ancestors([first_loss])):
                raise ValueError(
                    "the optimizer holds parameters that neither this model nor the loss uses: "
                    "was it made for another model?"
                )

    def check_gradient_flows(self, first_loss: Value) -> None:
        trained = set(self.optimizer.params)
        for row in range(len(self.training[0])):  # A Python branch may cut off only some rows.
            loss = self.loss_of_row(self.training, row) if row else first_loss
            reached, met_step = _reaches(loss, trained)
            if reached:
                return
            if met_step:
                raise ValueError(
                    "no parameter can get a gradient: every path to the loss crosses a step "
                    'function, whose derivative is 0 everywhere. Train with "sigmoid" instead'
                )
        raise ValueError(
            "no parameter can get a gradient: the loss does not depend on any. "
            "Does the model or the loss compute with .data or .detach()?"
        )


def _reaches(loss: Value, trained: set[Value]) -> tuple[bool, bool]:
    """Whether a gradient could flow to any of `trained`, and whether a step was in its way."""
    pending, seen, met_step = [loss], {None, loss}, False
    while pending:
        node = pending.pop()
        if node in trained:
            return True, met_step
        met_step |= node._op is table.step
        if node._op is not table.step:
            pending += set(node._operands()) - seen
            seen.update(node._operands())
    return False, met_step
