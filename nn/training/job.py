"""What there is to train."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from autograd import Value, minimum
from autograd.arrays.indexing import looked_up
from autograd.auxiliary import chain
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import Samples
from autograd.functions.noise import Noise
from autograd.graphs.nodes import as_value
from autograd.node import serials
from autograd.table import div
from autograd.transforms.nests import flatten
from nn.inputs.columns import Names
from nn.inputs.datum import sample
from nn.losses import Loss
from nn.module import Module, Switchable, switchables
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
    lengths: list[tuple[int, int]] = field(default_factory=list)
    """If rows differ in length, each pair of lengths in X and y. X's last column picks one."""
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

    def row(self, samples: Samples, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Its inputs and its targets, without any padding."""
        x, y = samples[0][row], samples[1][row]
        n_in, n_out = self.lengths[int(x[-1])] if self.lengths else (None, None)
        return x[:n_in], y[:n_out]

    def loss_of_row(self, samples: Samples, row: int) -> Value:
        return self.compare_with_row(self.output_for_row(samples, row), samples, row)

    def output_for_row(self, samples: Samples, row: int) -> object:
        inputs = sample(self.row(samples, row)[0], "x")
        try:
            return self.output(inputs)
        except (ValueError, IndexError) as error:
            if self.lengths and type(error) in (ValueError, IndexError):
                name = "X" if samples is self.training else "the validation X"
                where = f"row {row} of {name} has length {len(inputs)}, and others differ"
                raise type(error)(f"{where}: {error}") from error
            raise

    def loss_of_any_row(
        self, inputs: list[Value], targets: list[Value], key: Value | float
    ) -> Value:
        """For a trace. It holds the loss for each length of row, and the row picks its own."""
        losses = []
        for n_in, n_out in self.lengths or [(len(inputs), len(targets))]:
            with self.noise(key):
                losses.append(self.compare(self.output(inputs[:n_in]), targets[:n_out]))
        return looked_up(np.fromiter(losses, object), inputs[-1]) if self.lengths else losses[0]

    def is_single(self, targets: int) -> bool:
        """Whether a row with so many targets is compared with a number, and not with a list."""
        return targets == 1 and not self.has_ragged_targets

    @cached_property
    def has_ragged_targets(self) -> bool:
        return len({n_out for _, n_out in self.lengths}) > 1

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
            return self.compare(prediction, sample(self.row(samples, row)[1], "y"))
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            name = "y" if samples is self.training else "the validation y"
            located = ValueError(f"{error} (in row {row} of {name})")
            raise located.with_traceback(error.__traceback__) from None

    def compare(self, prediction: object, targets: list[Value]) -> Value:
        loss = self.loss(prediction, targets[0] if self.is_single(len(targets)) else list(targets))
        items, _ = flatten(loss)
        if len(items) != 1:
            raise ValueError(f"the loss must be one number for each sample, got {len(items)}")
        return as_value(items[0])
