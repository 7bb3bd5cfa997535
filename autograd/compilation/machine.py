"""A plan together with the memory that it runs in."""

from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import numpy as np

from autograd.compilation import instructions as code
from autograd.compilation.plan import WIDTH, Plan
from autograd.op import evaluate
from autograd.value import read_data

MOST_LANES = 128
CACHE_BYTES = 4 << 20  # More lanes amortise each instruction, until the rows outgrow the cache.
WORK_PER_CALL = 1e8  # Between calls to the kernel, Python gets to see Ctrl-C.
IN_ORDER = np.arange(MOST_LANES)


class Machine:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shared = aligned_zeros(2, len(plan.shared) + -len(plan.shared) % WIDTH)
        self.shared[0, : len(plan.shared)] = read_data(plan.shared)
        self._memories: dict[int, np.ndarray] = {}
        self.callback = _callback(plan, self._memories)
        products = plan.code[plan.code[:, 0] <= code.PRODUCT_TO_X].astype(float)
        self.work = len(plan.code) + products[:, 4] @ products[:, 5] / 8 + 300 * len(plan.calls) + 1
        """About how many nanoseconds a sample takes."""
        fitting = CACHE_BYTES // (16 * plan.row_count) // WIDTH * WIDTH
        self._most_lanes = min(max(fitting, WIDTH), MOST_LANES)

    def memory(self, samples: int) -> np.ndarray:
        """The rows and their gradients, with a good number of lanes for so many samples."""
        lanes = min(samples + -samples % WIDTH, self._most_lanes) if samples > 1 else 1
        if lanes not in self._memories:
            memory = self._memories[lanes] = aligned_zeros(2 * self.plan.row_count, lanes)
            constants = self.plan.constant_rows
            memory[list(constants)] = np.fromiter(constants.values(), float)[:, None]
            memory[code.SEED] = 1.0
        return self._memories[lanes]

    def evaluate(self, points: np.ndarray, differentiate: bool) -> tuple[Any, Any, list[int]]:
        """For each point its outputs and its gradient; and the points where any of it is NaN."""
        plan, (count, columns) = self.plan, points.shape
        outputs = np.empty((count, plan.output_count))
        gradients = np.empty((count, columns if differentiate else 0))
        length = len(plan.code) if differentiate else plan.forward_count
        fixed = plan.code, length, plan.first_output, self.shared, self.memory(count), IN_ORDER
        part = MOST_LANES * int(
            min(WORK_PER_CALL / self.work, 1e6 / (columns + 1)) / MOST_LANES + 1
        )
        nans = 0
        for first in range(0, count, part):
            rows = slice(first, first + part)
            inputs = np.ascontiguousarray(points[rows], float)
            nans += _kernel()(*fixed, id(self.callback), inputs, outputs[rows], gradients[rows])
        if not nans:
            return outputs, gradients, []
        failed = np.isnan(outputs).any(axis=1) | np.isnan(gradients).any(axis=1)
        return outputs, gradients, np.flatnonzero(failed).tolist()


def aligned_zeros(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(prod(shape) + WIDTH)
    first = -spare.ctypes.data // 8 % WIDTH
    return spare[first : first + prod(shape)].reshape(shape)


def _callback(plan: Plan, memories: dict[int, np.ndarray]) -> Callable[[int, int, int], None]:
    def run_call(index: int, lanes: int, used: int) -> None:
        formula, result, operands = plan.calls[index]
        samples = memories[lanes][operands, :used].T.tolist()
        memories[lanes][result, :used] = [evaluate(formula, numbers) for numbers in samples]

    return run_call


@cache
def _kernel() -> Any:
    from autograd.compilation.evaluation import evaluation  # This is what loads numba.

    return evaluation
