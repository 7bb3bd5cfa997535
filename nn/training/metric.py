"""The mean of a metric over the validation rows, after each epoch."""

import numpy as np

from autograd import TraceError, Value
from autograd.compiler.compilation import MOST_CACHED
from autograd.graphs.nodes import write_data
from autograd.transforms.pytrees import flatten
from nn.losses import Loss
from nn.metrics import accuracy, threshold_for
from nn.module import Module
from nn.prediction import predict
from nn.training.job import Job


class Scored(Module):
    """A model followed by its metric, so that `predict` can compile the two.

    It takes a sample's `n_in` inputs and its targets in one row.
    """

    def __init__(self, job: Job, metric: Loss, n_in: int) -> None:
        self.model = job.model
        self.metric = metric
        self.n_in = n_in
        self.has_one_target = job.has_one_target

    def __call__(self, row: list[Value]) -> object:
        target = row[-1] if self.has_one_target else row[self.n_in :]
        score = self.metric(self.model(row[: self.n_in]), target)
        items, _ = flatten(score)
        if len(items) != 1:
            raise ValueError(f"the metric must be one number for each sample, got {len(items)}")
        return score


class Metric:
    """Measures a job's model on the validation rows."""

    reason: str | None = None
    """Why the metric runs eagerly in compiled training, if it does."""

    def __init__(self, job: Job, metric: Loss) -> None:
        assert job.validation
        X, y = job.validation
        is_binary = metric is accuracy and max(job.target_counts) == 1
        if is_binary and threshold_for(job.loss, [0, 1]) == 0:
            raise ValueError(
                "the loss takes the output for a logit, but accuracy cuts it at 0.5. "
                "Use metric=lambda z, t: (z > 0) == t"
            )
        self._optimizer = job.optimizer
        self._sample_weights = y[:, -1] if job.is_weighted else None
        self._rows = len(X)
        # Rows of one length make a group, which has a program of its own.
        self._groups = []
        for i, (n_in, n_out) in enumerate(job.lengths):
            is_member = X[:, -1] == i if job.is_ragged else np.ones(len(X), bool)
            if is_member.any():
                rows = np.hstack([X[is_member, :n_in], y[is_member, :n_out]])
                self._groups.append((is_member, Scored(job, metric, n_in), rows))

    def mean(self, engine: str) -> float:
        """The metric's mean for the model as it is."""
        if self.reason:
            engine = "eager"
        elif engine == "compiled" and len(self._groups) > MOST_CACHED:
            engine = "auto"  # The cache is too small, so each epoch would compile each group again.
        scores = np.zeros(self._rows)
        try:
            for is_member, scored, rows in self._groups:
                scores[is_member] = predict(scored, lambda: 0, rows, engine)
        except TraceError as error:
            if engine == "eager":
                raise
            self.reason = f"the metric ran eagerly: {error}"
            return self.mean(engine)
        return float(np.average(scores, weights=self._sample_weights))

    def means(self, engine: str, weights: np.ndarray) -> list[float]:
        """The metric's mean for each epoch's weights. The model is left with the last ones."""
        means = []
        for row in weights:
            write_data(self._optimizer.params, row)
            means.append(self.mean(engine))
        return means
