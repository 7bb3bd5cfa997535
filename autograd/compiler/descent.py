"""Gradient descent on a program that gives one sample's loss, many steps at a time."""

import sys
from typing import NamedTuple

import numpy as np

from autograd.compiler.kernel.instructions import WIDTH
from autograd.compiler.machine import WORK_PER_CALL, Machine, aligned_zeros, numba_is_off
from autograd.compiler.program import Program
from autograd.core.noise import QUIET
from autograd.core.op import Formula
from autograd.errors import TraceError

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


def kernel_is_loaded() -> bool:
    return "autograd.compiler.kernel.training" in sys.modules


class Descent:
    """The program's inputs are a sample, its targets, and perhaps its key. `state` has a column for
    each of the weights to be trained, which come first."""

    def __init__(
        self,
        program: Program,
        weights: np.ndarray,
        state: np.ndarray,
        data: tuple[Samples, Samples | None],
        batch_size: int,
        steps: int,
    ) -> None:
        if numba_is_off():
            raise TraceError("cannot compile, because NUMBA_DISABLE_JIT is set")
        from autograd.compiler.kernel.training import training

        (X, y), validation, trained = *data, state.shape[1]
        self._data, self._held_out = (X, y, batch_size), validation or (X[:0], y[:0])
        self._training, self.machine = (
            training,
            Machine(program, weights, trained, program.inputs - X.shape[1]),
        )
        self.machine.runs = steps * -(-batch_size // WIDTH)
        # Numbers that were stored one at a time are slow to load as a vector.
        self._width = 1 if self.machine.is_native and batch_size == 1 else WIDTH
        self._state = aligned_zeros(len(state), trained + -trained % self._width)
        self._places = self.machine.layout.places_of_trained
        self._state[:, self._places] = state
        work = self.machine.work * batch_size * (1 + len(self._held_out[0]) / len(X))
        self.steps_per_call = int(WORK_PER_CALL / (work + trained)) + 1

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The trained weights and their state."""
        return self.machine.shared[0, self._places], self._state[:, self._places]

    def write(self, weights: np.ndarray, state: np.ndarray) -> None:
        self.machine.set_weights(weights)
        self._state[:, self._places] = state

    def use(self, rule: Formula, settings: int, wants_norm: bool) -> None:
        """Update by `rule(weight, gradient, states, settings)`, which gives weight and states."""
        from autograd.compiler.native import compile_update

        self._wants_norm = wants_norm
        self._update = compile_update(rule, len(self._state), settings, self._width)

    def loss_sum(self, X: np.ndarray, y: np.ndarray, keys: np.ndarray) -> float:
        """The sum of these samples' losses, by the very code that trains."""
        frame, found, nothing = self.machine.frame(self._data[2], True), np.zeros(1), np.zeros(0)
        key_columns = self.machine.program.inputs - X.shape[1] - y.shape[1]
        orders, epoch_keys = np.zeros((0, 0), int), np.zeros((0, key_columns))
        self._training(
            (frame, *self._data),
            (frame, *map(np.ascontiguousarray, (X, y, np.arange(len(X)), keys))),
            (self._update, self._state, nothing, False),
            (orders, epoch_keys, nothing, nothing, found, np.zeros((0, 0))),
            0,
            0,
        )
        self.machine.shared[1] = 0.0
        return found.item()

    def run(self, epochs: Epochs, settings: np.ndarray, first: int, last: int) -> int:
        """Take all these steps or none. Returns `last`, or the step that was not finite.

        The kernel counts the steps in `settings[0]`, and puts the rate into `settings[1]`. If the
        rule wants the gradient's norm, that goes into `settings[2]`.
        """
        machine, held = self.machine, len(self._held_out[0])
        before, reached = (machine.shared.copy(), self._state.copy()), -1
        frame = machine.frame(self._data[2], True)
        held_frame = machine.frame(held, False) if held else frame
        try:
            reached = self._training(
                (frame, *self._data),
                (held_frame, *self._held_out, np.arange(held), np.full(held, QUIET)),
                (self._update, self._state, settings, self._wants_norm),
                tuple(epochs),
                first,
                last,
            )
        finally:
            if reached != last:
                machine.shared[:], self._state[:] = before
        if reached == last and epochs.weights.size:  # The kernel has them in an order of its own.
            steps = len(epochs.loss_sums) // len(epochs.weights)
            ended = epochs.weights[first // steps : last // steps]
            ended[:] = ended[:, self._places]
        return reached
