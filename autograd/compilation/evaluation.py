"""The kernel's entry point for `jit` and `predict`: outputs, and gradients, for rows of inputs."""

from typing import Any

from autograd.compilation.build import DATA, entry_point
from autograd.compilation.instructions import FIRST_INPUT
from autograd.compilation.intrinsics import at, pointer
from autograd.compilation.kernel import load, run


@entry_point(
    f"int64(int32[:, ::1], int64, int64, float64[:, ::1], float64[:, ::1], int64[::1], int64, "
    f"{DATA}, float64[:, ::1], float64[:, ::1])"
)
def evaluation(
    program: Any,
    count: int,
    first_output: int,
    shared: Any,
    memory: Any,
    in_order: Any,
    callback: int,
    points: Any,
    outputs: Any,
    gradients: Any,
) -> int:
    """Fill `outputs`, and `gradients` unless it has no columns. Returns how many NaNs they got."""
    rows, lanes, columns = pointer(memory), memory.shape[1], points.shape[1]
    first_gradient = len(memory) // 2 + FIRST_INPUT
    nans = 0
    for first in range(0, len(points), lanes):
        used = min(lanes, len(points) - first)
        table = at(pointer(points), first * columns)
        load(at(rows, FIRST_INPUT * lanes), lanes, table, columns, pointer(in_order), used)
        run(pointer(program), count, pointer(shared), shared.shape[1], rows, lanes, used, callback)
        for results, first_row in (outputs, first_output), (gradients, first_gradient):
            for lane in range(used):
                for j in range(results.shape[1]):
                    number = results[first + lane, j] = memory[first_row + j, lane]
                    nans += number != number
    return nans
