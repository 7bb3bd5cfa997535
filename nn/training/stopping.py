"""Early stopping: remembering the whole model of the best epoch."""

import math
from typing import NamedTuple

import numpy as np

from autograd.compiler.running.descent import Epochs
from autograd.graphs.nodes import read_data
from autograd.op import Array
from nn.state.snapshot import Snapshot
from nn.training.job import Job


class Best(NamedTuple):
    """The epoch with the lowest validation loss so far."""

    loss: float = math.inf
    epoch: int | None = None
    snapshot: Snapshot | None = None
    trained: Array = np.zeros(0)
    """The weights that the optimizer held then. They replace those in the snapshot."""


class Stopping:
    """Keeps the best epoch, and knows when `patience` runs out."""

    def __init__(self, job: Job, epochs: int, patience: int | None) -> None:
        self._job = job
        self._epochs = epochs
        self._patience = patience or epochs
        self.best = self._best_before_block = Best()

    @property
    def end(self) -> int:
        """The number of epochs after which training stops, unless a new best comes first."""
        until_best = 0 if self.best.epoch is None else self.best.epoch + 1
        return min(self._epochs, until_best + self._patience)

    def snapshot(self) -> Snapshot:
        return Snapshot(self._job.model, self._job.optimizer.params, self._job.parameters)

    def consider(self, block: Epochs, first: int, only_weights_move: bool) -> None:
        """Look for a new best among the epochs of a block, which are counted from `first`."""
        self._best_before_block = self.best
        i = int(block.validation_losses.argmin())
        loss = block.validation_losses[i]
        if loss < self.best.loss:
            snapshot = self.best.snapshot
            if not (snapshot and only_weights_move):
                snapshot = self.snapshot()
            self.best = Best(loss, first + i, snapshot, block.weights[i])

    def reconsider(self, loss: float, epoch: int) -> None:
        """Judge the last epoch again, because a callback has changed the model."""
        self.best = self._best_before_block
        if loss < self.best.loss:
            self.best = Best(loss, epoch, self.snapshot(), read_data(self._job.optimizer.params))

    def restore(self) -> None:
        """Bring back the model of the best epoch, if there is one."""
        if self.best.snapshot:
            self.best.snapshot.restore(self.best.trained)
