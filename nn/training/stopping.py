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
    loss: float = math.inf
    epoch: int | None = None
    snapshot: Snapshot | None = None
    trained: Array = np.zeros(0)
    """The weights that the optimizer held then. They replace those in the snapshot."""


class Stopping:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.best = self._earlier = Best()

    def snapshot(self) -> Snapshot:
        return Snapshot(self._job.model, self._job.optimizer.params, self._job.parameters)

    def consider(self, block: Epochs, first: int, only_weights_move: bool) -> None:
        """Look for a new best among the epochs of a block, which are counted from `first`."""
        self._earlier, i = self.best, int(block.validation_losses.argmin())
        if block.validation_losses[i] < self.best.loss:
            snapshot = (only_weights_move and self.best.snapshot) or self.snapshot()
            self.best = Best(block.validation_losses[i], first + i, snapshot, block.weights[i])

    def reconsider(self, loss: float, epoch: int) -> None:
        """The model has been changed since the last epoch was considered."""
        self.best = self._earlier
        if loss < self.best.loss:
            self.best = Best(loss, epoch, self.snapshot(), read_data(self._job.optimizer.params))

    def restore(self) -> None:
        if self.best.snapshot:
            self.best.snapshot.restore(self.best.trained)
