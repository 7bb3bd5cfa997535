"""The kernel's entry point for `fit`: what `EagerEngine.advance` does, for many steps."""

import math
from typing import Any

from autograd.compilation.build import DATA, entry_point, inner
from autograd.compilation.instructions import FIRST_INPUT, SEED
from autograd.compilation.intrinsics import at, pointer
from autograd.compilation.kernel import load, run
from nn.training import native
from nn.training.native import call_native

MATRIX, VECTOR = "float64[:, ::1]", "float64[::1]"


@inner(forceinline=True)
def loss_sum(
    program: Any,
    length: int,
    output: int,
    shared: Any,
    callback: int,
    memory: Any,
    X: Any,
    y: Any,
    samples: Any,
    count: int,
) -> float:
    """Run `length` instructions on `count` samples, as many at a time as there are lanes."""
    rows, lanes = pointer(memory), memory.shape[1]
    inputs, targets = (
        at(rows, FIRST_INPUT * lanes),
        at(rows, (FIRST_INPUT + X.shape[1] + 1) * lanes),
    )
    total, first = 0.0, 0
    while first < count:
        used = min(lanes, count - first)
        load(inputs, lanes, pointer(X), X.shape[1], at(samples, first), used)
        load(targets, lanes, pointer(y), y.shape[1], at(samples, first), used)
        run(pointer(program), length, pointer(shared), shared.shape[1], rows, lanes, used, callback)
        for lane in range(used):
            total += rows[output * lanes + lane]
        first += used
    return total


@entry_point(
    f"int64(Tuple((int32[:, ::1], int64, int64)), Tuple(({MATRIX}, int64)), "
    f"Tuple(({MATRIX}, {DATA}, {DATA}, int64)), Tuple(({MATRIX}, {DATA}, {DATA}, int64[::1])), "
    f"Tuple((int64, boolean, {MATRIX}, {VECTOR})), "
    f"Tuple((int64[:, ::1], {VECTOR}, {VECTOR}, {VECTOR}, {MATRIX})), int64, int64)",
    native,
)
def training(
    plan: Any,
    machine: Any,
    data: Any,
    held_out: Any,
    optimizer: Any,
    block: Any,
    first: int,
    last: int,
) -> int:
    """Take the steps from `first` up to `last`, and return the first that was not finite."""
    program, forward_count, output = plan
    shared, callback = machine
    memory, X, y, batch_size = data
    held_memory, held_X, held_y, in_order = held_out
    update, is_whole_step, state, settings = optimizer
    orders, rates, loss_sums, validation_losses, snapshots = block
    weights = pointer(shared)
    updated = weights, at(weights, shared.shape[1]), pointer(state), pointer(settings)

    epoch, batch = divmod(first, -(-len(X) // batch_size))
    visited = batch * batch_size
    for step in range(first, last):
        count = min(batch_size, len(X) - visited)
        samples = at(pointer(orders), epoch * len(X) + visited)
        settings[0] += 1
        settings[1] = rates[epoch]
        loss = 0.0
        if not is_whole_step:
            for lane in range(memory.shape[1]):
                memory[SEED, lane] = 1 / count
            loss = loss_sum(
                program, len(program), output, shared, callback, memory, X, y, samples, count
            )
        sample = at(pointer(X), samples[0] * X.shape[1]), at(pointer(y), samples[0] * y.shape[1])
        loss += call_native(update, updated + sample + (state.shape[1],))
        loss_sums[step] = loss
        if not math.isfinite(loss):
            return step

        visited += count
        if visited == len(X):
            if len(held_X):
                loss = loss_sum(
                    program,
                    forward_count,
                    output,
                    shared,
                    callback,
                    held_memory,
                    held_X,
                    held_y,
                    pointer(in_order),
                    len(held_X),
                )
                if math.isnan(loss):
                    return step
                validation_losses[epoch] = loss / len(held_X)
            for j in range(snapshots.shape[1]):
                snapshots[epoch, j] = weights[j]
            epoch, visited = epoch + 1, 0
    return last
