"""The kernel's entry point for `jit` and `predict`: outputs, and gradients, for many points."""

from numpy import ndarray

from autograd.compiler.kernel.build import DATA, FRAME, MATRIX, entry_point
from autograd.compiler.kernel.instructions import FIRST_INPUT
from autograd.compiler.kernel.interpreter import Arguments, frame_of, load, run
from autograd.compiler.kernel.intrinsics import at, pointer


@entry_point(f"int64({FRAME}, int64[::1], {DATA}, {MATRIX}, {MATRIX})")
def evaluation(
    given: Arguments,
    in_order: ndarray,
    points: ndarray,
    outputs: ndarray,
    gradients: ndarray,
) -> int:
    """Fill `outputs`, and `gradients` unless it has no columns. Returns how many NaNs they got."""
    frame, memory, columns, nans = frame_of(given), given[4], points.shape[1], 0
    first_gradient = len(memory) // 2 + FIRST_INPUT
    for first in range(0, len(points), frame.lanes):
        used = min(frame.lanes, len(points) - first)
        part = at(pointer(points), first * columns)
        load(frame, FIRST_INPUT, part, columns, pointer(in_order), used)
        run(frame, used, 1.0)
        for results, register in (outputs, frame.output), (gradients, first_gradient):
            for lane in range(used):
                for j in range(results.shape[1]):
                    number = results[first + lane, j] = memory[register + j, lane]
                    nans += number != number
    return nans
