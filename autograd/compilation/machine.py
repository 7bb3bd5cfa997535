"""A plan together with the memory that it runs in."""

import os
from collections.abc import Callable
from functools import cache
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from autograd.compilation import instructions as code
from autograd.compilation.instructions import WIDTH
from autograd.compilation.plan import Plan
from autograd.op import evaluate
from autograd.value import read_data

MOST_LANES = 128
CACHE_BYTES = 8 << 20  # More lanes amortise each instruction, until the rows outgrow the cache.
WORK_PER_CALL = 1e8  # Between calls to the kernel, Python gets to see Ctrl-C.
WORTH_A_THREAD = 2e6
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 4)
NUMBERS_PER_PART = 1 << 18
IN_ORDER = np.arange(MOST_LANES)


class Machine:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shared = aligned_zeros(2, len(plan.shared) + -len(plan.shared) % WIDTH)
        self.read_shared()
        self._memories: dict[tuple[int, int], np.ndarray] = {}
        self.callback = _callback(plan, self._memories)
        products = plan.code[plan.code[:, 0] <= code.PRODUCT_TO_X].astype(float)
        self.work = len(plan.code) + products[:, 4] @ products[:, 5] / 8 + 300 * len(plan.calls) + 1
        """About how many nanoseconds a sample takes."""
        # BLAS spreads a large product over the cores by itself.
        self._is_parallel = not plan.calls and not (products[:, 4] * products[:, 5] > 5000).any()
        fitting = CACHE_BYTES // (16 * plan.row_count) // WIDTH * WIDTH
        self._most_lanes = min(max(fitting, WIDTH), MOST_LANES)

    def read_shared(self) -> None:
        self.shared[0, : len(self.plan.shared)] = read_data(self.plan.shared)

    def memory(self, samples: int, thread: int = 0) -> np.ndarray:
        """The rows and their gradients, with a good number of lanes for so many samples."""
        lanes = min(samples + -samples % WIDTH, self._most_lanes) if samples > 1 else 1
        if (lanes, thread) not in self._memories:
            memory = self._memories[lanes, thread] = aligned_zeros(2 * self.plan.row_count, lanes)
            constants = self.plan.constant_rows
            memory[list(constants)] = np.fromiter(constants.values(), float)[:, None]
            memory[code.SEED] = 1.0
        return self._memories[lanes, thread]

    def evaluate(self, points: np.ndarray, differentiate: bool) -> tuple[Any, Any, list[int]]:
        """For each point its outputs and its gradient; and the points where any of it is NaN."""
        count, columns = points.shape
        outputs = np.empty((count, self.plan.output_count))
        gradients = np.empty((count, columns if differentiate else 0))
        if numba_is_off():
            return np.full_like(outputs, np.nan), gradients, list(range(count))
        run = self._run if count * self.work < WORTH_A_THREAD else self._run_in_parts
        if not run(points, outputs, gradients):
            return outputs, gradients, []
        failed = np.isnan(outputs).any(axis=1) | np.isnan(gradients).any(axis=1)
        return outputs, gradients, np.flatnonzero(failed).tolist()

    def _run(self, points: np.ndarray, outputs: Any, gradients: Any, thread: int = 0) -> int:
        plan = self.plan
        return _kernel()(
            plan.code,
            len(plan.code) if gradients.size else plan.forward_count,
            plan.first_output,
            self.shared,
            self.memory(len(points), thread),
            IN_ORDER,
            id(self.callback),
            np.ascontiguousarray(points, float),
            outputs,
            gradients,
        )

    def _run_in_parts(self, *tables: np.ndarray) -> int:
        """Parts share the cores, keep any copy of the input small, and let Ctrl-C through."""
        count, columns = tables[0].shape
        threads = THREADS if self._is_parallel else 1
        size = int(min(count / threads, WORK_PER_CALL / self.work, NUMBERS_PER_PART / columns))
        size += self._most_lanes - size % self._most_lanes
        parts: Any = ([table[i : i + size] for table in tables] for i in range(0, count, size))
        if threads == 1:
            return sum(self._run(*part) for part in parts)

        from concurrent.futures import ThreadPoolExecutor

        nans = 0
        with ThreadPoolExecutor(threads) as pool:
            while group := list(islice(parts, threads)):
                nans += sum(pool.map(self._run, *zip(*group), range(threads)))
        return nans


def aligned_zeros(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(prod(shape) + WIDTH)
    first = -spare.ctypes.data // 8 % WIDTH
    return spare[first : first + prod(shape)].reshape(shape)


def _callback(
    plan: Plan, memories: dict[tuple[int, int], np.ndarray]
) -> Callable[[int, int, int], None]:
    def run_call(index: int, lanes: int, used: int) -> None:
        formula, result, operands = plan.calls[index]
        samples = memories[lanes, 0][operands, :used].T.tolist()
        memories[lanes, 0][result, :used] = [evaluate(formula, numbers) for numbers in samples]

    return run_call


@cache
def numba_is_off() -> bool:
    from numba import config

    return bool(config.DISABLE_JIT)


@cache
def _kernel() -> Any:
    from autograd.compilation.evaluation import evaluation  # This is what loads numba.

    return evaluation
