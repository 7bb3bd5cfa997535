"""The mean of a metric over the validation rows, after each epoch."""

import numpy as np

from autograd import TraceError, Value
from autograd.internals import flatten, write_data
from nn.core.prediction import predict
from nn.losses import Loss
from nn.module import Module
from nn.training.job import Job


class Scored(Module):
    """From a row of inputs and targets to its metric, so that `predict` can compile the two."""

    def __init__(self, model: Module, metric: Loss, n_in: int) -> None:
        self.model, self.metric, self.n_in = model, metric, n_in

    def __call__(self, row: list[Value]) -> object:
        inputs, targets = row[: self.n_in], row[self.n_in :]
        score = self.metric(self.model(inputs), targets[0] if len(targets) == 1 else targets)
        if (count := len(flatten(score)[0])) != 1:
            raise ValueError(f"the metric must be one number for each sample, got {count}")
        return score


class Metric:
    def __init__(self, job: Job, metric: Loss) -> None:
        assert job.validation
        self._job, self._rows = job, np.column_stack(job.validation)
        self._scored = Scored(job.model, metric, job.validation[0].shape[1])
        self.reason: str | None = None
        """Why it runs eagerly in compiled training, if it does."""

    def mean(self, engine: str) -> float:
        """For the model as it is."""
        try:
            scores = predict(
                self._scored, lambda: 0, self._rows, "eager" if self.reason else engine
            )
        except TraceError as error:
            self.reason = f"the metric ran eagerly: {error}"
            return self.mean(engine)
        return float(np.average(scores, weights=self._job.validation_weights))

    def means(self, engine: str, weights: np.ndarray) -> list[float]:
        """For each row of trained weights. The model is left with the last."""
        means = []
        for row in weights:
            write_data(self._job.optimizer.params, row)
            means.append(self.mean(engine))
        return means
