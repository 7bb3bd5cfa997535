"""Choosing the engine, from the first sample that training was going to compute anyway."""

import sys
from dataclasses import dataclass

from autograd import TraceError
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import llvm_is_loaded
from autograd.graphs.collector import collector_paused
from nn.inputs.datum import with_cost
from nn.training import checks
from nn.training.compiled import CompiledEngine, FirstCall
from nn.training.eager import EagerEngine
from nn.training.job import Job

# Compiling pays once eager work would take longer than this, in seconds.
WORTH_BUILDING, WORTH_TRACING = 0.2, 0.02
WORTH_A_WORD = 0.7
SECONDS_PER_STEP = 25e-6


@dataclass
class Chooser:
    job: Job
    wanted: str
    has_begun: bool = False

    @collector_paused()
    def __call__(self, row: int, key: float, epochs: int) -> EagerEngine:
        """The engine for the `epochs` that are left, which begin with `row` and its `key`."""
        job, is_first = self.job, not self.has_begun
        self.has_begun = True
        job.optimizer._follow_params()
        job.optimizer.zero_grad()
        loss_reach = job.reach(loss=job.loss)
        reach = job.reach(model=job.model, loss=job.loss)
        if self.wanted == "compiled":
            reach.require_pure()
        with job.noise(key) as noise:
            prediction, cost = with_cost(
                lambda: job.output_for_row(job.training, row), len(job.parameters)
            )
            loss, extra = with_cost(lambda: job.compare_with_row(prediction, job.training, row), 0)
        eager = EagerEngine(job, loss)

        if is_first:
            if job.lengths:
                checks.check_lengths(job, reach)
            if not job.has_ragged_targets:
                checks.check_targets(job, prediction, loss_reach)
            checks.check_optimizer(job, loss)
        try:
            # A longer row may have dropout where this one has none.
            is_noisy = noise.sites > 0 or bool(job.lengths)
            first = row, key, loss
            engine = self._compiled_or(eager, reach, first, epochs, cost + extra, is_noisy)
        except TraceError:
            if checks.gradient_flows(job, loss):
                raise
            raise ValueError(checks.NO_GRADIENT) from None
        if is_first and not engine.has_gradient:
            engine.has_gradient = checks.gradient_flows(job, loss)
            if isinstance(engine, CompiledEngine):  # Then every sample's graph is like this one's.
                raise ValueError(checks.NO_GRADIENT)
        if is_first and engine.may_use_other_values:
            checks.check_values_are_found(job, prediction, loss, reach)
        engine.has_gradient |= not is_first
        return engine

    def _compiled_or(
        self,
        eager: EagerEngine,
        reach: Reach,
        first: FirstCall,
        epochs: int,
        cost: float,
        is_noisy: bool,
    ) -> EagerEngine:
        job = self.job
        if self.wanted == "eager":
            eager.reason = 'engine="eager" was asked for'
            return eager
        samples = len(job.training[0]) + (len(job.validation[0]) / 2 if job.validation else 0)
        seconds = epochs * (samples * cost + job.steps_per_epoch * SECONDS_PER_STEP)
        worthwhile = (WORTH_TRACING if llvm_is_loaded() else WORTH_BUILDING) + 4 * cost
        try:
            if self.wanted == "compiled" or seconds > worthwhile:
                return CompiledEngine(job, reach, first, is_noisy)
            reach.require_pure()
            eager.reason = "the job is too small to repay compiling"
        except TraceError as error:
            if self.wanted == "compiled":
                raise
            eager.reason = str(error)
            if seconds > WORTH_A_WORD:
                print(
                    f"hanagrad: training runs eagerly, which is much slower: {error}. "
                    'To run it so without this message, pass engine="eager".',
                    file=sys.stderr,
                )
        return eager
