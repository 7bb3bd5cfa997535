"""A program together with its plan and the memory that it runs in."""

import os
from collections.abc import Callable
from functools import cache
from itertools import islice
from math import prod

import numpy as np

from autograd.compilation.kernel import instructions as code
from autograd.compilation.plan import Plan
from autograd.compilation.program import Product, Program
from autograd.op import Formula, evaluate

MOST_LANES = 128
CACHE_BYTES = 8 << 20  # More lanes amortise each instruction, until they outgrow the cache.
WORK_PER_CALL = 1e8  # Between calls to the kernel, Python gets to see Ctrl-C.
WORTH_A_THREAD = 2e6
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 4)
NUMBERS_PER_PART = 1 << 18
IN_ORDER = np.arange(MOST_LANES)
# A program of up to SMALL operations gets machine code of its own once it is known to run HOT
# times. What that saves on a run and what it costs to make both grow with the program's length.
SMALL, HOT = 200, 500_000

Frame = tuple[np.ndarray, int, np.ndarray, np.ndarray, int]


class Machine:
    def __init__(
        self, program: Program, weights: np.ndarray, trained: int = 0, targets: int = 0
    ) -> None:
        self.program, self.plan = program, (plan := Plan(program, trained, targets))
        self.shared = aligned_zeros(2, len(plan.shared) + -len(plan.shared) % code.WIDTH)
        indices = np.fromiter(plan.shared, int, len(plan.shared))
        self.shared[0, : len(indices)] = program.fixed_numbers(weights)[indices]
        self._places = np.flatnonzero(indices < program.weights.stop)
        self._sources = indices[self._places] - program.inputs
        self._frames: dict[tuple[int, bool, int, bool], Frame] = {}
        self._memories: dict[tuple[int, int], np.ndarray] = {}
        self._callback = _callback(plan, self._memories)

        sizes = [len(step.matrix) for step in program.steps if isinstance(step, Product)]
        self.work = len(plan.backward) + sum(sizes) * 3 / 8 + 300 * len(plan.calls) + 1
        """About how many nanoseconds a sample takes."""
        self.runs = 0
        """How often the program has run, or is going to, on one sample or one vector of them."""
        self._is_small = not plan.calls and len(program.steps) + sum(sizes) <= SMALL
        # BLAS spreads a large product over the cores by itself.
        self._is_parallel = not plan.calls and max(sizes, default=0) <= 5000
        fitting = CACHE_BYTES // (16 * plan.register_count) // code.WIDTH * code.WIDTH
        self._most_lanes = min(max(fitting, code.WIDTH), MOST_LANES)

    @property
    def is_native(self) -> bool:
        return self._is_small and self.runs >= HOT

    def set_weights(self, weights: np.ndarray) -> None:
        self.shared[0, self._places] = weights[self._sources]

    def frame(self, samples: int, differentiate: bool, thread: int = 0) -> Frame:
        """What the kernel needs to run the program, with a good number of lanes for `samples`."""
        lanes = min(samples + -samples % code.WIDTH, self._most_lanes) if samples > 1 else 1
        key = lanes, differentiate, thread, self.is_native and samples > 0
        if key not in self._frames:
            instructions, address = self.plan.backward if differentiate else self.plan.forward, 0
            if key[-1]:
                from autograd.compilation.native import compile_program

                address = compile_program(self.program, self.plan, differentiate, lanes > 1)
            memory = self._memory(lanes, thread)
            self._frames[key] = instructions, address, self.shared, memory, id(self._callback)
        return self._frames[key]

    def _memory(self, lanes: int, thread: int) -> np.ndarray:
        if (lanes, thread) not in self._memories:
            memory = aligned_zeros(2 * self.plan.register_count, lanes)
            constants = self.plan.constant_registers
            memory[list(constants)] = np.fromiter(constants.values(), float)[:, None]
            memory[code.SEED] = 1.0
            self._memories[lanes, thread] = memory
        return self._memories[lanes, thread]

    def evaluate(
        self, points: np.ndarray, differentiate: bool
    ) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """For each point its outputs and its gradient; and the points where any of it is NaN."""
        count, columns = points.shape
        outputs = np.empty((count, len(self.program.outputs)))
        gradients = np.empty((count, columns if differentiate else 0))
        if numba_is_off():
            return np.full_like(outputs, np.nan), gradients, list(range(count))
        self.runs += -(-count // code.WIDTH)
        run = self._run if count * self.work < WORTH_A_THREAD else self._run_in_parts
        if not run(points, outputs, gradients):
            return outputs, gradients, []
        failed = np.isnan(outputs).any(axis=1) | np.isnan(gradients).any(axis=1)
        return outputs, gradients, np.flatnonzero(failed).tolist()

    def _run(
        self, points: np.ndarray, outputs: np.ndarray, gradients: np.ndarray, thread: int = 0
    ) -> int:
        frame = self.frame(len(points), gradients.size > 0, thread)
        points = np.ascontiguousarray(points, float)
        return _evaluation()(frame, self.plan.first_output, IN_ORDER, points, outputs, gradients)

    def _run_in_parts(self, *arrays: np.ndarray) -> int:
        """Parts share the cores, keep any copy of the input small, and let Ctrl-C through."""
        count, columns = arrays[0].shape
        threads = THREADS if self._is_parallel else 1
        size = int(min(count / threads, WORK_PER_CALL / self.work, NUMBERS_PER_PART / columns))
        size += self._most_lanes - size % self._most_lanes
        parts = ([array[i : i + size] for array in arrays] for i in range(0, count, size))
        if threads == 1:
            return sum(self._run(x, y, gradients) for x, y, gradients in parts)

        from concurrent.futures import ThreadPoolExecutor

        nans = 0
        with ThreadPoolExecutor(threads) as pool:
            while group := list(islice(parts, threads)):
                nans += sum(pool.map(self._run, *zip(*group), range(threads)))
        return nans


def aligned_zeros(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(prod(shape) + code.WIDTH)
    first = -spare.ctypes.data // 8 % code.WIDTH
    return spare[first : first + prod(shape)].reshape(shape)


def _callback(
    plan: Plan, memories: dict[tuple[int, int], np.ndarray]
) -> Callable[[int, int, int], None]:
    def run_call(index: int, lanes: int, used: int) -> None:
        result, formula, operands = plan.calls[index]
        samples = memories[lanes, 0][operands, :used].T.tolist()
        memories[lanes, 0][result, :used] = [evaluate(formula, numbers) for numbers in samples]

    return run_call


@cache
def numba_is_off() -> bool:
    from numba import config

    return bool(config.DISABLE_JIT)


@cache
def _evaluation() -> Formula:
    from autograd.compilation.kernel.evaluation import evaluation

    return evaluation
