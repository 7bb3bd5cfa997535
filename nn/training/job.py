"""What there is to train."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from autograd import Value, minimum
from autograd.compiler import Reach, Samples
from autograd.internals import Noise, as_value, chain, div, flatten, serials
from nn.core.base import Switchable, switchables
from nn.core.data import Names
from nn.core.samples import sample
from nn.losses import Loss
from nn.module import Module
from nn.optimizers import Optimizer

ADVANCED_BY_FIT = ["steps", "epochs", "lr", "_lr", "weight_decay", "step"]
ADVANCED_BY_FIT += ["state", "_state", "_owners", "_columns"]


@dataclass
class Job:
    model: Module
    parameters: list[Value]
    loss: Loss
    optimizer: Optimizer
    training: Samples
    validation: Samples | None
    batch_size: int
    has_own_optimizer: bool = True
    names: tuple[Names, Names] = None, None
    """Of the columns of X and of y."""
    sample_weights: np.ndarray | None = None
    validation_weights: np.ndarray | None = None
    """Both are scaled to a mean of 1. If one is given, the other is too."""
    l2: float = 0.0
    clip_norm: float | None = None
    start: int = field(default_factory=serials.__next__)
    other_grads: dict[Value, float] = field(default_factory=dict)
    """What `.grad` held on the Values that the loss uses, but that are not this model's."""
    _is_in_model: bool = False

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.training[0]) // self.batch_size)

    def adjusted(self, weight: Any, gradient: Any, norm: Any) -> Any:
        """The gradient that the optimizer gets. `norm` is the length of the whole gradient."""
        if self.clip_norm:
            gradient = gradient * minimum(1, div(self.clip_norm, norm))
        return gradient + 2 * self.l2 * weight if self.l2 else gradient

    def weighted(self, loss: Value, weight: Value | float) -> Value:
        return loss if self.sample_weights is None else chain(weight, loss)

    def reach(self, **roots: object) -> Reach:
        return Reach(roots, self.optimizer, ADVANCED_BY_FIT)

    def loss_of_row(self, samples: Samples, row: int) -> Value:
        return self.compare_with_row(self.output(sample(samples[0][row], "x")), samples, row)

    def output(self, inputs: list[Value]) -> object:
        self._is_in_model = True
        try:
            return self.model(list(inputs))
        finally:
            self._is_in_model = False

    def noise(self, key: Value | float) -> Noise:
        """Switches on the model's own dropout, and not that of a teacher in the loss."""

        def is_own(dropout: object) -> bool:
            is_unswitched = "is_on" not in vars(dropout)  # As one that a closure holds
            return (self._is_in_model and is_unswitched) or dropout in self._dropouts

        return Noise(key, is_own)

    @cached_property
    def _dropouts(self) -> list[Switchable]:
        return switchables(self.model)

    def compare_with_row(self, prediction: object, samples: Samples, row: int) -> Value:
        try:
            return self.compare(prediction, sample(samples[1][row], "y"))
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            name = "y" if samples is self.training else "the validation y"
            located = ValueError(f"{error} (in row {row} of {name})")
            raise located.with_traceback(error.__traceback__) from None

    def compare(self, prediction: object, targets: list[Value]) -> Value:
        loss = self.loss(prediction, targets[0] if len(targets) == 1 else list(targets))
        items, _ = flatten(loss)
        if len(items) != 1:
            raise ValueError(f"the loss must be one number for each sample, got {len(items)}")
        return as_value(items[0])
