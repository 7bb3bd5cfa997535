"""The kernel's entry point for gradient descent."""

import math

from autograd.compiler.kernel.build import DATA, FRAME, MATRIX, VECTOR, entry_point, inner
from autograd.compiler.kernel.instructions import FIRST_INPUT
from autograd.compiler.kernel.interpreter import Arguments, Frame, frame_of, load, run
from autograd.compiler.kernel.intrinsics import Pointer, at, call_native, pointer


@inner(inline="always")
def loss_sum(frame: Frame, samples: Arguments, keys: Pointer, which: Pointer, n: int) -> float:
    """Run `n` samples, as many at a time as there are lanes."""
    (X, y, key_columns), total, first = samples, 0.0, 0
    first_target = FIRST_INPUT + X.shape[1] + 1
    while first < n:
        used, rows = min(frame.lanes, n - first), at(which, first)
        load(frame, FIRST_INPUT, pointer(X), X.shape[1], rows, used)
        load(frame, first_target, pointer(y), y.shape[1], rows, used)
        if key_columns:
            load(frame, first_target + y.shape[1], keys, 1, rows, used)
        run(frame, used, 1 / n)
        for lane in range(used):
            total += frame.registers[frame.output * frame.lanes + lane]
        first += used
    return total


@inner(fastmath={"contract", "reassoc"})
def sum_of_squares(numbers: Pointer, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += numbers[i] * numbers[i]
    return total


@inner()
def norm(numbers: Pointer, count: int) -> float:
    length = math.sqrt(sum_of_squares(numbers, count))
    if not 1e-150 < length < 1e150:  # Squares may have overflowed, or vanished.
        length = 0.0
        for i in range(count):
            length = math.hypot(length, numbers[i])
    return length


@entry_point(
    f"int64(Tuple(({FRAME}, {DATA}, {DATA}, int64)), "
    f"Tuple(({FRAME}, {DATA}, {DATA}, int64[::1], {VECTOR})), "
    f"Tuple((int64, {MATRIX}, {VECTOR}, boolean)), "
    f"Tuple((int64[:, ::1], {MATRIX}, {VECTOR}, {VECTOR}, {VECTOR}, {MATRIX})), int64, int64)"
)
def training(
    data: Arguments, held_out: Arguments, rule: Arguments, epochs: Arguments, first: int, last: int
) -> int:
    """Take the steps from `first` up to `last`, and return the first that was not finite.

    With no steps to take, it puts the sum of the held-out losses into `validation_losses[0]`.
    """
    given, X, y, batch_size = data
    held_given, held_X, held_y, in_order, held_keys = held_out
    update, state, settings, wants_norm = rule
    orders, keys, rates, loss_sums, validation_losses, snapshots = epochs
    frame, held = frame_of(given), frame_of(held_given)
    samples, held_samples = (X, y, keys.shape[1]), (held_X, held_y, keys.shape[1])
    gradients = at(frame.shared, frame.size)
    updated = frame.shared, gradients, pointer(state), pointer(settings), state.shape[1]

    epoch, batch = divmod(first, -(-len(X) // batch_size))
    visited = batch * batch_size
    for step in range(first, last):
        count, start = min(batch_size, len(X) - visited), epoch * len(X)
        own_keys, rows = at(pointer(keys), start), at(pointer(orders), start + visited)
        loss = loss_sum(frame, samples, own_keys, rows, count)
        settings[0] += 1
        settings[1] = rates[epoch]
        if wants_norm:
            settings[2] = norm(gradients, state.shape[1])
        loss = loss_sums[step] = loss + call_native(update, updated)
        if not math.isfinite(loss):
            return step

        visited += count
        if visited == len(X):
            if len(held_X):
                rows = pointer(in_order)
                loss = loss_sum(held, held_samples, pointer(held_keys), rows, len(held_X))
                if math.isnan(loss):
                    return step
                validation_losses[epoch] = loss / len(held_X)
            for j in range(snapshots.shape[1]):
                snapshots[epoch, j] = frame.shared[j]
            epoch, visited = epoch + 1, 0
    if first == last:
        rows = pointer(in_order)
        validation_losses[0] = loss_sum(held, held_samples, pointer(held_keys), rows, len(held_X))
    return last
