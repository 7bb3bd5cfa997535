"""Each epoch's learning rate. A schedule that cannot see the training is asked ahead of time."""

from contextlib import suppress

import numpy as np

from autograd import TraceError
from nn.inputs.settings import non_negative
from nn.schedules import Schedule
from nn.training.eager import EagerEngine
from nn.training.job import Job


class Rates:
    """The schedule's rates or, without a schedule, the optimizer's own."""

    def __init__(self, job: Job, schedule: Schedule | None, epochs: int) -> None:
        self._optimizer = job.optimizer
        self._schedule = schedule
        self.reach = job.reach(schedule=schedule)
        if job.optimizer.epochs and epochs:
            self._refuse_zero_rate(job.optimizer.epochs, epochs)

    def next(self, engine: EagerEngine) -> tuple[float, bool]:
        """The coming epoch's rate, and whether asking the schedule has made the engine stale."""
        if engine.is_isolated_from(self.reach):
            return self._rate(0), False
        with engine.paused():
            return self._rate(0), engine.is_stale()

    def ahead(self, engine: EagerEngine, rate: float, most: int) -> np.ndarray:
        """The coming epoch's `rate`, and as many later ones as can be known: `most` in all."""
        if not self._schedule:
            return np.full(most, rate)
        count = most if engine.is_isolated_from(self.reach) else 1
        return np.array([rate, *map(self._rate, range(1, count))])

    def _rate(self, epochs_ahead: int) -> float:
        if not self._schedule:
            return self._optimizer.lr
        epoch = self._optimizer.epochs + epochs_ahead
        return non_negative("the schedule's rate", self._schedule(epoch))

    def _refuse_zero_rate(self, first: int, epochs: int) -> None:
        """Raise if an earlier fit has run a schedule to its end, so that no weight would move."""
        if not self._schedule:
            if not self._optimizer.lr:
                raise ValueError(
                    "optimizer.lr is 0, as a schedule leaves it at its end, so no weight would "
                    "move. Set optimizer.lr to the rate that this fit is to have"
                )
            return
        is_over = False
        with suppress(TraceError), self.reach.dry_run():
            # Look at two epochs at least, since a cyclic schedule may pass through 0.
            is_over = not any(map(self._schedule, range(first, first + max(epochs, 2))))
        if is_over:
            raise ValueError(
                f"the schedule's rate is 0 for all of this fit, because the optimizer has run "
                f"{first} epochs and a schedule carries on from there. To start the schedule "
                "anew, set optimizer.epochs = 0"
            )
