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
from autograd.symbols.recording import Recording

WORTH_SHARING = 8_000  # A step with less work than this is over before threads could agree on it.
MOST_FRAMES, FRAME_NUMBERS = 16, 1 << 18  # More frames would outgrow the cache.

Samples = tuple[np.ndarray, np.ndarray]


class Epochs(NamedTuple):
    """What to do in some epochs, and room for what comes of it. Steps count from 0."""

    orders: np.ndarray
    """For each epoch, the samples in the order to visit them."""
    keys: np.ndarray
    """For each epoch, each sample's key to its noise. It has columns if the program takes one."""
    rates: np.ndarray
    loss_sums: np.ndarray
    """For each step, the sum of its samples' losses."""
    validation_losses: np.ndarray
    weights: np.ndarray
    """The weights after each epoch, if it has any columns."""


def llvm_is_loaded() -> bool:
    return llvm_loaded.is_set()


class Descent:
    """The program's inputs are a sample, its targets, and perhaps its key. The weights to be
    trained come first, and `state` has a column for each."""

    def __init__(
        self,
        program: Program,
        state: np.ndarray,
        data: tuple[Samples, Samples | None],
        batch_size: int,
        rule: Recording,
        wants_norm: bool,
    ) -> None:
        (X, y), held = data
        self._data, self._held_out, self._batch_size = (X, y), held or (X[:0], y[:0]), batch_size
        self.plan = plan = Plan(program, state.shape[1], WIDTH if batch_size > 1 else 1, True)
        vectors = -(-batch_size // WIDTH)
        is_shared = not plan.calls and plan.work * batch_size > WORTH_SHARING
        threads = min(THREADS, vectors) if is_shared else 1
        fitting = 1 if plan.calls else FRAME_NUMBERS // (2 * WIDTH * plan.registers.count) + 1
        frames = min(-(-vectors // threads), MOST_FRAMES, fitting)
        self.memory = Memory(plan, threads, frames, len(state), rule.arguments - 2 - len(state))
        self._state = self.memory.parts["states"].reshape(len(state), self.memory.trained)
        self._calls, self._pace = 0, {True: 0.0, False: math.inf}
        """The seconds that a step took when last run with helpers, and without."""
        self._places = plan.layout.places_of_trained
        work = plan.work * batch_size * (1 + len(self._held_out[0]) / len(X)) + state.shape[1]
        self.steps_per_call = int(WORK_PER_CALL / work) + 1
        columns = X.shape[1], y.shape[1], program.inputs - X.shape[1] - y.shape[1]
        with llvm_lock:
            from autograd.compiler.kernel import build, training

            recipe = training.Recipe(columns, batch_size, held is not None, wants_norm, rule)
            self._code = build.built(training.write, self.memory, recipe)

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The trained weights and their state."""
        return self.memory.parts["weights"][self._places], self._state[:, self._places]

    def write(self, weights: np.ndarray, state: np.ndarray) -> None:
        self.memory.set_weights(weights)
        self._state[:, self._places] = state

    def loss_sum(self, X: np.ndarray, y: np.ndarray, keys: np.ndarray) -> float:
        """The sum of these samples' losses, by the very code that trains. No step is kept."""
        total, before = 0.0, self._copy()
        for rows in np.split(np.arange(len(X)), range(0, len(X), self._batch_size)[1:]):
            order = np.arange(len(rows))[None]
            rate, loss, unused = np.zeros((3, 1))
            epochs = Epochs(order, keys[None, rows], rate, loss, unused, np.zeros((1, 0)))
            try:
                self._run((X[rows], y[rows]), (X[:0], y[:0]), epochs, 0, 1)
            finally:
                self._restore(before)
            total += loss.item()
        return total

    def run(self, epochs: Epochs, settings: np.ndarray, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite.

        The code counts the steps in `settings[0]`, and puts the rate into `settings[1]`. If the
        rule wants the gradient's norm, that goes into `settings[2]`.
        """
        self.memory.parts["settings"][:] = settings
        before, reached = self._copy(), -1
        try:
            reached = self._run_the_quicker_way(epochs, first, last)
        finally:
            if reached != last:
                self._restore(before)
        if reached == last and epochs.weights.size:  # The code has them in an order of its own.
            steps = len(epochs.loss_sums) // len(epochs.weights)
            ended = epochs.weights[first // steps : last // steps]
            ended[:] = ended[:, self._places]
        return reached

    def _run_the_quicker_way(self, epochs: Epochs, first: int, last: int) -> int:
        """Helpers only hold the leader up on a busy machine, or where cores are far apart.

        So a few steps go the slower way, ever more rarely. Both ways give the same bits.
        """
        work = WORK_PER_CALL * (last - first) / self.steps_per_call
        if self.memory.threads == 1 or work < WORTH_A_THREAD:
            return self._run(self._data, self._held_out, epochs, first, last)
        self._calls += 1
        is_a_trial = self._calls.bit_count() == 1  # On calls 1, 2, 4, 8, …
        middle = first + (last - first) // 8 if is_a_trial else first
        for choose, start, stop in (max, first, middle), (min, middle, last):
            if start < stop:
                is_helped = choose(self._pace, key=self._pace.__getitem__)
                with self._helpers() if is_helped else nullcontext():
                    clock = time.perf_counter()
                    reached = self._run(self._data, self._held_out, epochs, start, stop)
                    self._pace[is_helped] = (time.perf_counter() - clock) / (stop - start)
                if reached < stop:
                    return reached
        return last

    def _run(self, data: Samples, held: Samples, epochs: Epochs, first: int, last: int) -> int:
        floats = [*data, *held, np.full(len(held[0]), QUIET), *epochs[1:]]
        arrays = [np.ascontiguousarray(x, float) for x in floats]
        arrays += [
            np.ascontiguousarray(x, np.int64) for x in (epochs.orders, np.arange(len(held[0])))
        ]
        sizes = len(data[0]), len(held[0]), epochs.weights.shape[1], first, last
        addresses = list(map(address_of, arrays))
        return self._code.functions["run"](self.memory.address, *addresses, *sizes)

    def _copy(self) -> list[np.ndarray]:
        return [self.memory.parts[name].copy() for name in ("weights", "states")]

    def _restore(self, copy: list[np.ndarray]) -> None:
        parts, self.memory.board[FAILED] = self.memory.parts, 0
        parts["weights"][:], parts["states"][:] = copy

    @contextmanager
    def _helpers(self) -> Iterator[None]:
        self.memory.board[STOP] = 0
        help_with = partial(self._code.functions["help"], self.memory.address)
        tasks = [partial(help_with, part) for part in range(1, self.memory.threads)]
        with in_background(tasks, stop=partial(self.memory.board.__setitem__, STOP, 1)):
            yield
