"""Choosing the engine, from the first sample that training was going to compute anyway."""

import sys
from dataclasses import dataclass

from autograd import TraceError
from autograd.graph import collector_paused
from autograd.purity.reach import Reach
from nn.engines import with_cost
from nn.samples import sample
from nn.training import checks
from nn.training.compiled import CompiledEngine
from nn.training.eager import EagerEngine
from nn.training.job import Job

# Compiling pays once eager work would take longer than this, in seconds.
FIT_WORTH_LOADING_NUMBA, FIT_WORTH_TRACING = 0.7, 0.005
SECONDS_PER_STEP = 25e-6


@dataclass
class Chooser:
    job: Job
    wanted: str
    has_checked: bool = False

    @collector_paused()
    def __call__(self, row: int, epochs: int) -> EagerEngine:
        """The engine for the `epochs` that are left, which begin with `row`."""
        job, X = self.job, self.job.training[0]
        job.optimizer.zero_grad()
        loss_reach = job.reach(loss=job.loss)
        reach = job.reach(model=job.model, loss=job.loss)
        if self.wanted == "compiled":
            reach.require_pure()
        prediction, cost = with_cost(lambda: job.model(sample(X[row], "x")), len(job.parameters))
        loss, loss_cost = with_cost(lambda: job.compare_with_row(prediction, job.training, row), 0)

        eager = EagerEngine(job, first_loss=loss)
        if not self.has_checked:
            checks.check_targets(job, prediction, loss_reach)
            checks.check_optimizer(job, loss)
            eager.has_gradient = checks.gradient_flows(job, loss)
            if not eager.has_gradient and self.wanted == "compiled":
                raise ValueError(checks.NO_GRADIENT)
        engine = self._compiled_or(eager, reach, row, epochs, cost + loss_cost)
        if not self.has_checked and engine.may_use_other_values:
            checks.check_values_are_found(job, prediction, loss, reach)
        self.has_checked = True
        return engine

    def _compiled_or(
        self, eager: EagerEngine, reach: Reach, row: int, epochs: int, cost: float
    ) -> EagerEngine:
        job = self.job
        if self.wanted == "eager":
            eager.reason = 'engine="eager" was asked for'
            return eager
        samples = len(job.training[0]) + (len(job.validation[0]) / 2 if job.validation else 0)
        seconds = epochs * (samples * cost + job.steps_per_epoch * SECONDS_PER_STEP)
        is_loaded = "nn.training.loop" in sys.modules
        worthwhile = FIT_WORTH_TRACING + 4 * cost if is_loaded else FIT_WORTH_LOADING_NUMBA
        try:
            reach.require_pure()
            if self.wanted == "compiled" or (seconds > worthwhile and eager.has_gradient):
                return CompiledEngine(job, reach, row, epochs * job.steps_per_epoch)
            eager.reason = "the job is too small to repay compiling"
            if not eager.has_gradient:
                raise TraceError("cannot compile, because the first sample reaches no parameter")
        except TraceError as error:
            if self.wanted == "compiled":
                raise
            eager.reason = str(error)
            if seconds > FIT_WORTH_LOADING_NUMBA:
                print(
                    f"hanagrad: training runs eagerly, which is much slower: {error}. "
                    'To run it so without this message, pass engine="eager".',
                    file=sys.stderr,
                )
        return eager
