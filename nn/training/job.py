"""A training job: the model, the loss and the data, and how they give one sample's loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import TypeVar

import numpy as np

from autograd import Value, minimum
from autograd.arrays.indexing import looked_up
from autograd.auxiliary import chain
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import Samples
from autograd.functions.noise import Noise
from autograd.graphs.nodes import as_value
from autograd.node import serials
from autograd.op import Array
from autograd.table import div
from autograd.transforms.pytrees import flatten
from nn.inputs.columns import Names
from nn.inputs.datum import sample
from nn.losses import Loss
from nn.module import Module, Switchable, switchables
from nn.optimizers import Optimizer

# These attributes of the optimizer change during training, so compiled code may not read them.
ADVANCED_BY_FIT = """
    steps epochs lr _lr weight_decay step state _state _owners _columns
""".split()  # noqa: SIM905

Numbers = TypeVar("Numbers", float, Array)


@dataclass
class Job:
    """What to train, and on which data. `training` and `validation` are pairs (X, y)."""

    model: Module
    parameters: list[Value]
    loss: Loss
    optimizer: Optimizer
    training: Samples
    validation: Samples | None
    batch_size: int
    optimizer_was_given: bool
    names: tuple[Names, Names]
    """The names of the columns of X and of y."""
    lengths: list[tuple[int, int]]
    """Each (inputs, targets) that a row has. If there are several, X's last column picks one."""
    is_weighted: bool = False
    """Whether y has one more column, with sample weights whose mean is 1."""
    l2: float = 0.0
    clip_norm: float | None = None
    has_gradient: bool = False
    """False until some sample's loss has been seen to depend on a trained parameter."""

    def __post_init__(self) -> None:
        self.rows = len(self.training[0])
        self.steps_per_epoch = ceil(self.rows / self.batch_size)
        self.is_ragged = len(self.lengths) > 1
        self.target_counts = {n_out for _, n_out in self.lengths}
        self.has_one_target = self.target_counts == {1}
        """Whether the loss gets its target as a number, and not in a list."""
        self.start = next(serials)
        """A Value with a lower serial number was there before the job."""
        self.other_grads: dict[Value, float] = {}
        """What `.grad` held on the Values that the loss uses, but that are not this model's."""
        self._is_in_model = False

    @property
    def datasets(self) -> list[Samples]:
        """The training data, and then any validation data."""
        return [self.training, self.validation] if self.validation else [self.training]

    def reach(self, **roots: object) -> Reach:
        """All that this code can get at, given that training changes the optimizer."""
        return Reach(roots, self.optimizer, ADVANCED_BY_FIT)

    def loss_of_row(self, samples: Samples, row: int) -> Value:
        """One sample's loss, before any sample weight."""
        return self.compare_with_row(self.output_for_row(samples, row), samples, row)

    def loss_of_any_row(
        self, inputs: list[Value], targets: list[Value], key: Value | float
    ) -> Value:
        """The loss to trace. Its graph holds a loss for each length, and a row picks its own."""
        losses = []
        for n_in, n_out in self.lengths:
            with self.noise(key):
                losses.append(self.compare(self.output(inputs[:n_in]), targets[:n_out]))
        if self.is_ragged:
            return looked_up(np.fromiter(losses, object), inputs[-1])
        return losses[0]

    def row(self, samples: Samples, row: int) -> tuple[Array, Array]:
        """A row's inputs and targets, without any padding or sample weight."""
        X, y = samples
        n_in, n_out = self.lengths[int(X[row, -1]) if self.is_ragged else 0]
        return X[row, :n_in], y[row, :n_out]

    def output_for_row(self, samples: Samples, row: int) -> object:
        """The model's output. If the row's length may be the cause of an error, that says so."""
        inputs = sample(self.row(samples, row)[0], "x")
        try:
            return self.output(inputs)
        except (ValueError, IndexError) as error:
            if self.is_ragged and type(error) in (ValueError, IndexError):
                name = "X" if samples is self.training else "the validation X"
                raise type(error)(
                    f"row {row} of {name} has length {len(inputs)}, and others differ: {error}"
                ) from error
            raise

    def output(self, inputs: list[Value]) -> object:
        self._is_in_model = True
        try:
            return self.model(list(inputs))
        finally:
            self._is_in_model = False

    def compare_with_row(self, prediction: object, samples: Samples, row: int) -> Value:
        """The loss of a prediction for this row. An error names the row."""
        try:
            return self.compare(prediction, sample(self.row(samples, row)[1], "y"))
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            name = "y" if samples is self.training else "the validation y"
            located = ValueError(f"{error} (in row {row} of {name})")
            raise located.with_traceback(error.__traceback__) from None

    def compare(self, prediction: object, targets: list[Value]) -> Value:
        """Call the loss function."""
        target = targets[0] if self.has_one_target else list(targets)
        items, _ = flatten(self.loss(prediction, target))
        if len(items) != 1:
            raise ValueError(f"the loss must be one number for each sample, got {len(items)}")
        return as_value(items[0])

    def weighted(self, loss: Value, targets: Sequence[Value] | Array) -> Value:
        """The loss times any sample weight, which ends the row of y. Here 0 × inf is 0."""
        return chain(targets[-1], loss) if self.is_weighted else loss

    def adjusted(self, weight: Numbers, gradient: Numbers, norm: float) -> Numbers:
        """The gradient after clipping and L2. `norm` is the length of the whole gradient."""
        if self.clip_norm:
            gradient = gradient * minimum(1, div(self.clip_norm, norm))
        if self.l2:
            gradient = gradient + 2 * self.l2 * weight
        return gradient

    def noise(self, key: Value | float) -> Noise:
        """A context that switches on the model's dropout, and not that of a teacher in the loss."""

        def is_own(dropout: object) -> bool:
            # The model may hold a dropout in a closure, where train() and eval() never find it.
            was_never_switched = "is_on" not in vars(dropout)
            return (self._is_in_model and was_never_switched) or dropout in self._dropouts

        return Noise(key, is_own)

    @cached_property
    def _dropouts(self) -> list[Switchable]:
        return switchables(self.model)
