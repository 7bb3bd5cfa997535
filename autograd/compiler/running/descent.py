"""Gradient descent on a program that gives one sample's loss, many steps at a time."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np

from autograd.compiler.kernel.lock import llvm_loaded, llvm_lock
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import FAILED, STOP, Memory, address_of
from autograd.compiler.planning.plan import Plan
from autograd.compiler.programs.program import Program
from autograd.compiler.running.machine import WORK_PER_CALL, WORTH_A_THREAD
from autograd.compiler.running.threads import THREADS, in_background
from autograd.functions.noise import QUIET
from autograd.op import Array
from autograd.symbols.recording import Recording

WORTH_SHARING = 8_000  # A step with less work than this is over before threads could agree on it.
# More frames than this, or more numbers in them, would outgrow the processor's cache.
MOST_FRAMES = 16
FRAME_NUMBERS = 1 << 18

Samples = tuple[Array, Array]
"""X and y."""


class Epochs(NamedTuple):
    """What to do in some epochs, and room for what comes of it. Steps count from 0."""

    orders: Array
    """For each epoch, the samples in the order to visit them."""
    keys: Array
    """For each epoch, each sample's key to its noise. It has columns if the program takes one."""
    rates: Array
    """For each epoch, the learning rate."""
    loss_sums: Array
    """For each step, the sum of its samples' losses."""
    validation_losses: Array
    weights: Array
    """The weights after each epoch, if this array has any columns."""


def llvm_is_loaded() -> bool:
    return llvm_loaded.is_set()


def plan_for_training(program: Program, trained: int, batch_size: int) -> Plan:
    return Plan(program, trained, WIDTH if batch_size > 1 else 1, differentiate=True)


class Descent:
    """Trains a program's first weights. The optimizer's `state` has a column for each of them.

    The program's inputs are a sample, its targets, and perhaps its key. `data` holds the training
    samples and any validation samples.
    """

    def __init__(
        self,
        plan: Plan,
        state: Array,
        data: tuple[Samples, Samples | None],
        batch_size: int,
        rule: Recording,
        wants_norm: bool,
    ) -> None:
        (X, y), validation = data
        states, trained = state.shape
        self._training = X, y
        self._no_samples = X[:0], y[:0]
        self._validation = validation or self._no_samples
        self._batch_size = batch_size
        self.plan = plan
        threads, frames = _threads_and_frames(plan, batch_size)
        settings = rule.arguments - 2 - states  # The first two are a weight and its gradient.
        self.memory = Memory(plan, threads, frames, states, settings)
        self._state = self.memory.parts["states"].reshape(states, self.memory.trained)
        self._places = plan.layout.places_of_trained

        work = plan.work * batch_size * (1 + len(self._validation[0]) / len(X)) + trained
        self.steps_per_call = int(WORK_PER_CALL / work) + 1
        self._timed_calls = 0
        self._seconds = {True: 0.0, False: math.inf}
        """How long a step took when it last ran with helper threads, and without."""

        columns = X.shape[1], y.shape[1], plan.program.inputs - X.shape[1] - y.shape[1]
        with llvm_lock:
            from autograd.compiler.kernel import build, training

            recipe = training.Recipe(columns, batch_size, validation is not None, wants_norm, rule)
            self._code = build.built(training.write, self.memory, recipe)

    def read(self) -> tuple[Array, Array]:
        """The trained weights and their state."""
        return self.memory.parts["weights"][self._places], self._state[:, self._places]

    def write(self, weights: Array, state: Array) -> None:
        self.memory.set_weights(weights)
        self._state[:, self._places] = state

    def loss_sum(self, X: Array, y: Array, keys: Array) -> float:
        """The sum of these samples' losses, by the very code that trains. No step is kept."""
        total = 0.0
        before = self._snapshot()
        for first in range(0, len(X), self._batch_size):
            batch = slice(first, first + self._batch_size)
            order = np.arange(len(X[batch]))
            rate, loss, unused = np.zeros((3, 1))
            epoch = Epochs(order[None], keys[None, batch], rate, loss, unused, np.zeros((1, 0)))
            try:
                self._run((X[batch], y[batch]), self._no_samples, epoch, 0, 1)
            finally:
                self._restore(before)
            total += loss.item()
        return total

    def run(self, epochs: Epochs, settings: Array, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite.

        The code counts the steps in `settings[0]`, and puts the rate into `settings[1]`. If the
        rule wants the gradient's norm, that goes into `settings[2]`.
        """
        self.memory.parts["settings"][:] = settings
        before = self._snapshot()
        reached = -1
        try:
            reached = self._run_the_quicker_way(epochs, first, last)
        finally:
            if reached != last:
                self._restore(before)
        if reached == last and epochs.weights.size:  # The code wrote them in the layout's order.
            steps_per_epoch = len(epochs.loss_sums) // len(epochs.weights)
            ended = epochs.weights[first // steps_per_epoch : last // steps_per_epoch]
            ended[:] = ended[:, self._places]
        return reached

    def _run_the_quicker_way(self, epochs: Epochs, first: int, last: int) -> int:
        """Run with helper threads or without, whichever was quicker. Both give the same bits.

        Helpers only hold the leader up on a busy machine, or where cores are far apart. Since that
        can change, a few steps go the slower way, ever more rarely.
        """
        run = partial(self._run, self._training, self._validation, epochs)
        work = WORK_PER_CALL * (last - first) / self.steps_per_call
        if self.memory.threads == 1 or work < WORTH_A_THREAD:
            return run(first, last)
        self._timed_calls += 1
        middle = first
        if self._timed_calls.bit_count() == 1:  # On calls 1, 2, 4, 8, …
            middle += (last - first) // 8
        for choose, start, stop in (max, first, middle), (min, middle, last):
            if start < stop:
                is_helped = choose(self._seconds, key=self._seconds.__getitem__)
                with self._helpers() if is_helped else nullcontext():
                    began = time.perf_counter()
                    reached = run(start, stop)
                    self._seconds[is_helped] = (time.perf_counter() - began) / (stop - start)
                if reached < stop:
                    return reached
        return last

    def _run(
        self, training: Samples, validation: Samples, epochs: Epochs, first: int, last: int
    ) -> int:
        """Call the machine code, with the arguments that kernel/training.py lists."""
        held_out = len(validation[0])
        orders, *per_epoch = epochs
        floats = *training, *validation, np.full(held_out, QUIET), *per_epoch
        arrays = [np.ascontiguousarray(x, float) for x in floats]
        arrays += [np.ascontiguousarray(x, np.int64) for x in (orders, np.arange(held_out))]
        sizes = len(training[0]), held_out, epochs.weights.shape[1], first, last
        return self._code.functions["run"](self.memory.address, *map(address_of, arrays), *sizes)

    def _snapshot(self) -> tuple[Array, Array]:
        return self.memory.parts["weights"].copy(), self._state.copy()

    def _restore(self, snapshot: tuple[Array, Array]) -> None:
        self.memory.parts["weights"][:], self._state[:] = snapshot
        self.memory.board[FAILED] = 0

    @contextmanager
    def _helpers(self) -> Iterator[None]:
        """Keep the other threads waiting in machine code for their shares of each step."""
        memory = self.memory

        def stop() -> None:
            memory.board[STOP] = 1

        memory.board[STOP] = 0
        helper = self._code.functions["help"]
        tasks = [partial(helper, memory.address, thread) for thread in range(1, memory.threads)]
        with in_background(tasks, stop):
            yield


def _threads_and_frames(plan: Plan, batch_size: int) -> tuple[int, int]:
    """How many threads share a batch, and how many frames each of them has."""
    if plan.calls:
        return 1, 1
    vectors = math.ceil(batch_size / WIDTH)
    threads = min(THREADS, vectors) if plan.work * batch_size > WORTH_SHARING else 1
    fitting = FRAME_NUMBERS // (2 * WIDTH * plan.registers.count) + 1
    return threads, min(math.ceil(vectors / threads), MOST_FRAMES, fitting)
