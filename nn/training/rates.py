"""Each epoch's learning rate. A schedule that cannot see the training is asked ahead of time."""

from contextlib import suppress
from typing import TypeGuard

import numpy as np

from autograd import TraceError
from nn.inputs.settings import non_negative
from nn.schedules import Schedule
from nn.training.compiled import CompiledEngine
from nn.training.eager import EagerEngine
from nn.training.job import Job


class Rates:
    def __init__(self, job: Job, schedule: Schedule | None, epochs: int) -> None:
        self._optimizer, self._schedule = job.optimizer, schedule
        self._reach = job.reach(schedule=schedule)
        if schedule and self._optimizer.epochs and epochs:
            self._refuse_if_over(schedule, epochs)
        elif self._optimizer.epochs and epochs and not self._optimizer.lr:
            raise ValueError(
                "optimizer.lr is 0, as a schedule leaves it at its end, so no weight would move. "
                "Set optimizer.lr to the rate that this fit is to have"
            )

    def interacts(self, engine: EagerEngine) -> TypeGuard[CompiledEngine]:
        """Whether the schedule might see or change anything that the kernel holds a copy of."""
        reach = self._reach
        sees_training = reach.has_values or id(self._optimizer) in reach.reached
        return isinstance(engine, CompiledEngine) and (
            sees_training or any(map(reach.may_change, engine.reaches)) or reach.is_stale()
        )

    def next(self, engine: EagerEngine) -> tuple[float, bool]:
        """The coming epoch's rate, and whether the schedule has changed what was compiled."""
        if not self.interacts(engine):
            return self._rate(self._optimizer.epochs), False
        with engine.paused():
            return self._rate(self._optimizer.epochs), engine.is_stale()

    def ahead(self, engine: EagerEngine, rate: float, most: int) -> np.ndarray:
        """`rate`, and those of as many further epochs as can be known now."""
        if not self._schedule:
            return np.full(most, rate)
        first, count = self._optimizer.epochs, 1 if self.interacts(engine) else most
        return np.array([rate, *map(self._rate, range(first + 1, first + count))])

    def _rate(self, epoch: int) -> float:
        if not self._schedule:
            return self._optimizer.lr
        return non_negative("the schedule's rate", self._schedule(epoch))

    def _refuse_if_over(self, schedule: Schedule, epochs: int) -> None:
        first, is_over = self._optimizer.epochs, False
        with suppress(TraceError), self._reach.dry_run():
            # Two at least, since a cycle may pass through 0.
            is_over = not any(map(schedule, range(first, first + max(epochs, 2))))
        if is_over:
            raise ValueError(
                f"the schedule's rate is 0 for all of this fit, because the optimizer has run "
                f"{first} epochs and a schedule carries on from there. To start the schedule "
                "anew, set optimizer.epochs = 0"
            )
