"""The mean of a metric over the validation rows, after each epoch."""

import numpy as np

from autograd import TraceError, Value
from autograd.compiler.compilation import MOST_CACHED
from autograd.graphs.nodes import write_data
from autograd.transforms.nests import flatten
from nn.losses import Loss
from nn.metrics import accuracy, threshold_for
from nn.module import Module
from nn.prediction import predict
from nn.training.job import Job


class Scored(Module):
    """From a row of inputs and targets to its metric, so that `predict` can compile the two."""

    def __init__(self, model: Module, metric: Loss, n_in: int, is_single: bool) -> None:
        self.model, self.metric, self.n_in, self.is_single = model, metric, n_in, is_single

    def __call__(self, row: list[Value]) -> object:
        inputs, targets = row[: self.n_in], row[self.n_in :]
        score = self.metric(self.model(inputs), targets[0] if self.is_single else targets)
        if (count := len(flatten(score)[0])) != 1:
            raise ValueError(f"the metric must be one number for each sample, got {count}")
        return score


class Metric:
    def __init__(self, job: Job, metric: Loss) -> None:
        assert job.validation
        X, y = job.validation
        if metric is accuracy and y.shape[1] == 1 and threshold_for(job.loss, [0, 1]) == 0:
            raise ValueError(
                "the loss takes the output for a logit, but accuracy cuts it at 0.5. "
                "Use metric=lambda z, t: (z > 0) == t"
            )
        self._job, self._groups = job, []
        for i, (n_in, n_out) in enumerate(job.lengths or [(X.shape[1], y.shape[1])]):
            own = X[:, -1] == i if job.lengths else np.ones(len(X), bool)
            if own.any():
                scored = Scored(job.model, metric, n_in, job.is_single(n_out))
                self._groups.append((own, scored, np.hstack([X[own, :n_in], y[own, :n_out]])))
        self.reason: str | None = None
        """Why it runs eagerly in compiled training, if it does."""

    def mean(self, engine: str) -> float:
        """For the model as it is."""
        scores, engine = np.zeros(len(self._groups[0][0])), "eager" if self.reason else engine
        if engine == "compiled" and len(self._groups) > MOST_CACHED:
            engine = "auto"  # Or each group would be built anew for each epoch.
        try:
            for own, scored, rows in self._groups:
                scores[own] = predict(scored, lambda: 0, rows, engine)
        except TraceError as error:
            if engine == "eager":
                raise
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
