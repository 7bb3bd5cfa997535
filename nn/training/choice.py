"""Choosing the engine, from the first sample that training was going to compute anyway."""

import sys

from autograd import TraceError, Value
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.descent import llvm_is_loaded
from autograd.graphs.collector import collector_paused
from nn.inputs.datum import with_cost
from nn.inputs.settings import Engine
from nn.training import checks
from nn.training.compiled import CompiledEngine
from nn.training.eager import EagerEngine
from nn.training.job import Job

# These limits are for the time that eager training would take.
SECONDS_BEFORE_LOADING_LLVM = 0.2
SECONDS_BEFORE_COMPILING = 0.02  # Once LLVM is loaded
SECONDS_BEFORE_WARNING = 0.7

SECONDS_PER_STEP = 25e-6
SAMPLES_PER_TRACE = 4  # Tracing costs about as much as so many eager samples.


@collector_paused()
def choose_engine(
    job: Job, wanted: Engine, row: int, key: float, epochs: int, is_first: bool
) -> EagerEngine:
    """The engine for the `epochs` that are left, which begin with `row` and its dropout `key`.

    The first choice of a `fit` also checks the job for mistakes.
    """
    job.optimizer._follow_params()
    job.optimizer.zero_grad()
    # A reach records the state before the call, and so can tell whether the call changed any.
    loss_reach = job.reach(loss=job.loss)
    reach = job.reach(model=job.model, loss=job.loss)
    if wanted == "compiled":
        reach.require_pure()
    with job.noise(key) as noise:
        prediction, model_cost = with_cost(
            lambda: job.output_for_row(job.training, row), len(job.parameters)
        )
        loss, loss_cost = with_cost(lambda: job.compare_with_row(prediction, job.training, row), 0)
    if is_first:
        checks.check_lengths(job, reach)
        checks.check_targets(job, prediction, loss_reach)
        checks.check_optimizer(job, loss)

    cost = model_cost + loss_cost
    seconds = epochs * _seconds_per_epoch(job, cost)
    engine = EagerEngine(job, loss)
    try:
        if wanted == "eager":
            engine.reason = 'engine="eager" was asked for'
        elif wanted == "compiled" or seconds > _seconds_to_compile(cost):
            # A longer row may have dropout where this one has none.
            needs_keys = noise.sites > 0 or job.is_ragged
            engine = CompiledEngine(job, loss, row, key, reach, needs_keys)
            # A program holds its loss, and must not keep the model alive through that.
            engine.may_be_remembered = id(job.model) not in loss_reach.reached
        else:
            reach.require_pure()  # Impure code is the more useful reason to report.
            engine.reason = "the job is too small to repay compiling"
    except TraceError as error:
        if wanted == "compiled":
            checks.require_gradient(job, loss)  # That would be the more basic mistake.
            raise
        engine.reason = str(error)
        if seconds > SECONDS_BEFORE_WARNING:
            print(
                f"hanagrad: training runs eagerly, which is much slower: {error}. "
                'To run it so without this message, pass engine="eager".',
                file=sys.stderr,
            )

    if is_first:
        _check_graph(job, engine, prediction, loss, reach)
    return engine


def _seconds_per_epoch(job: Job, cost: float) -> float:
    """An estimate for eager training, if one sample takes `cost` seconds."""
    samples: float = job.rows
    if job.validation:
        samples += len(job.validation[0]) / 2  # These have no backward pass.
    return samples * cost + job.steps_per_epoch * SECONDS_PER_STEP


def _seconds_to_compile(cost: float) -> float:
    fixed = SECONDS_BEFORE_COMPILING if llvm_is_loaded() else SECONDS_BEFORE_LOADING_LLVM
    return fixed + SAMPLES_PER_TRACE * cost


def _check_graph(
    job: Job, engine: EagerEngine, prediction: object, loss: Value, reach: Reach
) -> None:
    """Check which Values the first loss depends on. A compiled program saves walking the graph."""
    if not isinstance(engine, CompiledEngine):
        job.has_gradient = checks.gradient_flows(job, loss)  # If not, a later sample's still may.
    elif engine.descent.plan.has_gradient:
        job.has_gradient = True
        if not engine.traced.other_weights:
            return
    else:
        checks.gradient_flows(job, loss)  # This raises a better error if a step is the cause.
        raise ValueError(checks.NO_GRADIENT)
    checks.check_values_are_found(job, prediction, loss, reach)
