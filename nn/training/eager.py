"""Training one step at a time, on Values."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from autograd import NonFiniteError, Value, total
from autograd.compiler.running.descent import Epochs
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.nodes import checked_number, read_data
from nn.training.checks import NO_GRADIENT, gradient_flows
from nn.training.job import Job

SAMPLES_PER_GRAPH = 32  # A large batch is built and dropped in parts, so memory stays bounded.


class EagerEngine:
    name = "eager"
    epochs_per_block = 1

    reason: str | None = None
    has_gradient = False
    """False until some sample's loss has been seen to depend on a parameter."""
    may_use_other_values = True
    is_noisy = True
    """Whether it may need each sample's key."""
    first_epoch = 0
    """Of the block that is being worked on."""

    def __init__(self, job: Job, first_loss: Value | None = None) -> None:
        """`first_loss` is that of the first sample, if it has been computed already."""
        self.job, self._first_loss = job, first_loss

    def train_step(self, rows: list[int], keys: np.ndarray) -> float:
        """One step of gradient descent on the samples in these rows. Returns their summed loss."""
        job, loss_sum = self.job, 0.0
        job.optimizer.zero_grad()
        for first in range(0, len(rows), SAMPLES_PER_GRAPH):
            loss = total(self._loss(row, keys) for row in rows[first : first + SAMPLES_PER_GRAPH])
            (loss / len(rows)).backward()
            loss_sum += loss.data
            self.has_gradient = self.has_gradient or gradient_flows(job, loss)
        if not math.isfinite(loss_sum):
            raise NonFiniteError(f"the loss is {loss_sum}")
        if job.l2 or job.clip_norm:
            self._adjust_gradients()
        job.optimizer.step()
        return loss_sum

    def advance(self, block: Epochs, step: int) -> int:
        """Do a moment's work on the block, starting with `step`. Returns the step that is next."""
        job = self.job
        epoch, batch = divmod(step, job.steps_per_epoch)
        rows = block.orders[epoch, batch * job.batch_size :][: job.batch_size].tolist()
        job.optimizer.lr = block.rates.item(epoch)
        try:
            block.loss_sums[step] = self.train_step(rows, block.keys[epoch])
            if batch == job.steps_per_epoch - 1:
                if not self.has_gradient:
                    raise ValueError(NO_GRADIENT)
                block.validation_losses[epoch] = EagerEngine.validate(self)
                if block.weights.size:
                    block.weights[epoch] = read_data(job.optimizer.params)
        except NonFiniteError as error:
            raise NonFiniteError(
                f"training diverged in epoch {self.first_epoch + epoch + 1}: {error}. The weights "
                "are still finite; try a lower learning rate, or Standardize the inputs"
            ) from None
        return step + 1

    def finish(self) -> None:
        """Leave the model and the optimizer up to date."""

    def verify(self) -> None:
        """Raise unless the model is the one that was trained."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For code that may look at the model and the optimizer, or change them."""
        yield

    def is_stale(self) -> bool:
        return False

    def _loss(self, row: int, keys: np.ndarray) -> Value:
        """`keys` has each row's key to its dropout, if there is any."""
        job, loss, self._first_loss = self.job, self._first_loss, None
        if loss is None:
            with job.noise(keys.item(row) if keys.size else QUIET):
                loss = job.loss_of_row(job.training, row)
        return job.weighted(loss, 1.0 if job.sample_weights is None else job.sample_weights[row])

    @np.errstate(all="ignore")
    def _adjust_gradients(self) -> None:
        params = self.job.optimizer.params
        gradients = np.array([parameter.grad for parameter in params])
        adjusted = self.job.adjusted(read_data(params), gradients, math.hypot(*gradients.tolist()))
        for parameter, gradient in zip(params, adjusted.tolist()):
            parameter.grad = gradient

    def validate(self) -> float:
        """The validation loss of the model as it is."""
        job, samples, loss_sum = self.job, self.job.validation, 0.0
        if samples is None:
            return 0.0
        for row in range(len(samples[0])):
            weight = 1.0 if job.validation_weights is None else job.validation_weights[row]
            with Noise(QUIET):
                loss_sum += checked_number(job.weighted(job.loss_of_row(samples, row), weight))
        return loss_sum / len(samples[0])
