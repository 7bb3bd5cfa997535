"""The kernel's entry point for gradient descent."""

import math
from typing import Any

from numpy import ndarray

from autograd.compilation.kernel.build import DATA, FRAME, MATRIX, VECTOR, entry_point, inner
from autograd.compilation.kernel.instructions import FIRST_INPUT, SEED
from autograd.compilation.kernel.interpreter import Frame, frame_of, load, run
from autograd.compilation.kernel.intrinsics import Pointer, at, call_native, pointer

Arguments = tuple[Any, ...]  # Of the types that the entry point's signature gives


@inner(forceinline=True)
def loss_sum(frame: Frame, output: int, X: ndarray, y: ndarray, which: Pointer, n: int) -> float:
    """Run `n` samples, as many at a time as there are lanes."""
    total, first = 0.0, 0
    while first < n:
        used = min(frame.lanes, n - first)
        load(frame, FIRST_INPUT, pointer(X), X.shape[1], at(which, first), used)
        load(frame, FIRST_INPUT + X.shape[1] + 1, pointer(y), y.shape[1], at(which, first), used)
        run(frame, used)
        for lane in range(used):
            total += frame.registers[output * frame.lanes + lane]
        first += used
    return total


@entry_point(
    f"int64(Tuple(({FRAME}, {DATA}, {DATA}, int64)), Tuple(({FRAME}, {DATA}, {DATA}, int64[::1])), "
    f"Tuple((int64, {MATRIX}, {VECTOR}, int64)), "
    f"Tuple((int64[:, ::1], {VECTOR}, {VECTOR}, {VECTOR}, {MATRIX})), int64, int64)"
)
def training(
    data: Arguments, held_out: Arguments, rule: Arguments, epochs: Arguments, first: int, last: int
) -> int:
    """Take the steps from `first` up to `last`, and return the first that was not finite."""
    given, X, y, batch_size = data
    held_given, held_X, held_y, in_order = held_out
    update, state, settings, output = rule
    orders, rates, loss_sums, validation_losses, snapshots = epochs
    frame, held = frame_of(*given), frame_of(*held_given)
    gradients = at(frame.shared, frame.size)
    updated = frame.shared, gradients, pointer(state), pointer(settings), state.shape[1]

    epoch, batch = divmod(first, -(-len(X) // batch_size))
    visited = batch * batch_size
    for step in range(first, last):
        count = min(batch_size, len(X) - visited)
        settings[0] += 1
        settings[1] = rates[epoch]
        for lane in range(frame.lanes):
            frame.registers[SEED * frame.lanes + lane] = 1 / count
        loss = loss_sum(frame, output, X, y, at(pointer(orders), epoch * len(X) + visited), count)
        loss = loss_sums[step] = loss + call_native(update, updated)
        if not math.isfinite(loss):
            return step

        visited += count
        if visited == len(X):
            if len(held_X):
                loss = loss_sum(held, output, held_X, held_y, pointer(in_order), len(held_X))
                if math.isnan(loss):
                    return step
                validation_losses[epoch] = loss / len(held_X)
            for j in range(snapshots.shape[1]):
                snapshots[epoch, j] = frame.shared[j]
            epoch, visited = epoch + 1, 0
    return last
