"""The eager engine, which trains one step at a time, on Values."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from autograd import NonFiniteError, Value, total
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import Epochs, Samples
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import checked_number, read_data
from autograd.op import Array
from nn.training.checks import NO_GRADIENT, gradient_flows
from nn.training.job import Job

SAMPLES_PER_GRAPH = 32  # A large batch is built and dropped in parts, so memory stays bounded.


class EagerEngine:
    """Takes the steps of training. The compiled engine is a subclass, and falls back on this."""

    name = "eager"
    epochs_per_block = 1
    needs_keys = True
    """Whether the model may have dropout, which takes a random key for each sample."""
    reason: str | None = None
    """Why steps run eagerly, for the history."""
    first_epoch = 0
    """The number of the epoch that the current block begins with."""

    def __init__(self, job: Job, first_loss: Value | None = None) -> None:
        """`first_loss` is the loss of the first sample, if that has been computed already."""
        self.job = job
        self._first_loss = first_loss

    def train_step(self, rows: list[int], keys: Array) -> float:
        """One step of gradient descent on the samples in these rows. Returns their summed loss."""
        job = self.job
        job.optimizer.zero_grad()
        loss_sum = 0.0
        for first in range(0, len(rows), SAMPLES_PER_GRAPH):
            part = rows[first : first + SAMPLES_PER_GRAPH]
            loss = total(self._loss(job.training, row, keys) for row in part)
            (loss / len(rows)).backward()
            loss_sum += loss.data
            if not job.has_gradient:
                job.has_gradient = gradient_flows(job, loss)
        if not math.isfinite(loss_sum):
            raise NonFiniteError(f"the loss is {loss_sum}")
        if job.l2 or job.clip_norm:
            _adjust_gradients(job)
        job.optimizer.step()
        return loss_sum

    def _loss(self, samples: Samples, row: int, keys: Array) -> Value:
        """One sample's weighted loss. `keys` holds each row's dropout key, or is empty."""
        loss = self._first_loss
        self._first_loss = None
        if loss is None:
            with self.job.noise(keys.item(row) if keys.size else QUIET):
                loss = self.job.loss_of_row(samples, row)
        return self.job.weighted(loss, samples[1][row])

    def advance(self, block: Epochs, step: int) -> int:
        """Take this step of the block, and perhaps more. Returns the step that comes next."""
        job = self.job
        epoch, batch = divmod(step, job.steps_per_epoch)
        start = batch * job.batch_size
        rows = block.orders[epoch, start : start + job.batch_size].tolist()
        job.optimizer.lr = block.rates.item(epoch)
        try:
            block.loss_sums[step] = self.train_step(rows, block.keys[epoch])
            if batch == job.steps_per_epoch - 1:
                if not job.has_gradient:
                    raise ValueError(NO_GRADIENT)
                # This is eager even for the subclass, whose weights lag while it redoes a step.
                block.validation_losses[epoch] = EagerEngine.validate(self)
                if block.weights.size:
                    block.weights[epoch] = read_data(job.optimizer.params)
        except NonFiniteError as error:
            raise NonFiniteError(
                f"training diverged in epoch {self.first_epoch + epoch + 1}: {error}. The weights "
                "are still finite; try a lower learning rate, or Standardize the inputs"
            ) from None
        return step + 1

    def validate(self) -> float:
        """The validation loss of the model as it is."""
        job = self.job
        if job.validation is None:
            return 0.0
        loss_sum = 0.0
        with Noise(QUIET):
            for row, targets in enumerate(job.validation[1]):
                loss = job.loss_of_row(job.validation, row)
                loss_sum += checked_number(job.weighted(loss, targets))
        return loss_sum / len(job.validation[1])

    # The rest matters only to the compiled engine, which works on a copy of the model.

    def write_back(self) -> None:
        """Bring the model and the optimizer up to date."""

    def finish(self) -> None:
        """Raise unless the model is the one that was trained, and keep what a later fit can use."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A context for code that may look at the model and the optimizer, or change them."""
        yield

    def is_isolated_from(self, code: Reach) -> bool:
        """Whether the code is known to neither see nor change anything that training uses."""
        return False

    def is_stale(self) -> bool:
        """Whether something has changed that calls for a new engine."""
        return False


@np.errstate(all="ignore")
def _adjust_gradients(job: Job) -> None:
    """Clip the parameters' gradients, and add the gradient of the L2 penalty."""
    params = job.optimizer.params
    gradients = [parameter.grad for parameter in params]
    adjusted = job.adjusted(read_data(params), np.array(gradients), math.hypot(*gradients))
    for parameter, gradient in zip(params, adjusted.tolist()):
        parameter.grad = gradient
