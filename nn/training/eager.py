"""Training one step at a time, on Values."""

import math

from autograd import NonFiniteError, Value, total
from autograd.compilation.descent import Epochs
from autograd.graph import checked_number, read_data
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
    first_epoch = 0
    """Of the block that is being worked on."""

    def __init__(self, job: Job, first_loss: Value | None = None) -> None:
        """`first_loss` is that of the first sample, if it has been computed already."""
        self.job, self._first_loss = job, first_loss

    def advance(self, block: Epochs, step: int) -> int:
        """Do a moment's work on the block, starting with `step`. Returns the step that is next."""
        job = self.job
        epoch, batch = divmod(step, job.steps_per_epoch)
        rows = block.orders[epoch, batch * job.batch_size :][: job.batch_size].tolist()
        job.optimizer.lr = block.rates.item(epoch)
        try:
            block.loss_sums[step] = self._descend(rows)
            if batch == job.steps_per_epoch - 1:
                if not self.has_gradient:
                    raise ValueError(NO_GRADIENT)
                block.validation_losses[epoch] = self._validate()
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

    def _descend(self, rows: list[int]) -> float:
        job, loss_sum = self.job, 0.0
        if self._first_loss is None:
            job.optimizer.zero_grad()
        for first in range(0, len(rows), SAMPLES_PER_GRAPH):
            part = rows[first : first + SAMPLES_PER_GRAPH]
            loss = total(map(self._loss, part))
            self.has_gradient = self.has_gradient or gradient_flows(job, loss)
            (loss / len(rows)).backward()
            loss_sum += loss.data
        if not math.isfinite(loss_sum):
            raise NonFiniteError(f"the loss is {loss_sum}")
        job.optimizer.step()
        return loss_sum

    def _loss(self, row: int) -> Value:
        loss, self._first_loss = self._first_loss, None
        return self.job.loss_of_row(self.job.training, row) if loss is None else loss

    def _validate(self) -> float:
        samples, loss_sum = self.job.validation, 0.0
        if samples is None:
            return 0.0
        for row in range(len(samples[0])):
            loss_sum += checked_number(self.job.loss_of_row(samples, row))
        return loss_sum / len(samples[0])
