"""A program together with its plan and the memory that it runs in."""

import os
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from math import prod

import numpy as np

from autograd.compiler.kernel import instructions as code
from autograd.compiler.layout import Layout
from autograd.compiler.plan import Plan
from autograd.compiler.program import Call, Lookup, Product, Program
from autograd.core.collector import collector_paused
from autograd.core.op import Formula, evaluate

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

Frame = tuple[np.ndarray, np.ndarray, int, np.ndarray, np.ndarray, int, int]


class Machine:
    """It gives the gradients of the first `trained` weights or, if there are none, of the inputs.

    The last so many of the inputs are `targets`.
    """

    def __init__(
        self, program: Program, weights: np.ndarray, trained: int = 0, targets: int = 0
    ) -> None:
        self.program, self.layout = program, Layout(program, trained)
        indices = self.layout.indices
        self.shared = aligned_zeros(2, len(indices) + -len(indices) % code.WIDTH)
        self.shared[0, : len(indices)] = program.fixed_numbers(weights)[indices]
        self._places = np.flatnonzero(indices < program.weights.stop)
        self._sources = indices[self._places] - program.inputs
        self._features = program.inputs - targets
        self._plans: dict[bool, Plan] = {}
        self._frames: dict[tuple[int, bool, int, bool], Frame] = {}
        self._memories: dict[tuple[int, int], np.ndarray] = {}
        self._callback = _callback(self._plans, self._memories)

        sizes = [len(step.matrix) for step in program.steps if isinstance(step, Product | Lookup)]
        calls = sum(isinstance(step, Call) for step in program.steps)
        self.work = 2.5 * len(program.steps) + sum(sizes) * 3 / 8 + 300 * calls + 1
        """About how many nanoseconds a sample takes."""
        self.runs = 0
        """How often the program has run, or is going to, on one sample or one vector of them."""
        self._is_small = not calls and len(program.steps) + sum(sizes) <= SMALL
        # BLAS spreads a large product over the cores by itself.
        self._is_parallel = not calls and not trained and max(sizes, default=0) <= 5000
        registers = program.size - len(program.weights) + code.FIRST_INPUT
        fitting = CACHE_BYTES // (16 * registers) // code.WIDTH * code.WIDTH
        self._most_lanes = min(max(fitting, code.WIDTH), MOST_LANES)

    @property
    def is_native(self) -> bool:
        return self._is_small and self.runs >= HOT

    def set_weights(self, weights: np.ndarray) -> None:
        self.shared[0, self._places] = weights[self._sources]

    def plan(self, samples: int) -> Plan:
        one_lane = samples == 1
        if one_lane not in self._plans:
            with collector_paused():
                self._plans[one_lane] = Plan(self.program, self.layout, self._features, one_lane)
        return self._plans[one_lane]

    def frame(self, samples: int, differentiate: bool, thread: int = 0) -> Frame:
        """What the kernel needs to run the program, with a good number of lanes for `samples`."""
        lanes = -(-samples // -(-samples // self._most_lanes))  # In as few even parts as will do
        lanes += -lanes % code.WIDTH if samples > 1 else 0
        key = lanes, differentiate, thread, self.is_native
        if key not in self._frames:
            plan, address = self.plan(lanes), 0
            if self.is_native:
                from autograd.compiler.native import compile_program

                address = compile_program(self.program, self.layout, plan, differentiate, lanes > 1)
            program = plan.backward if differentiate else plan.forward, plan.places, address
            memories = self.shared, self._memory(lanes, thread)
            self._frames[key] = *program, *memories, plan.first_output, id(self._callback)
        return self._frames[key]

    def _memory(self, lanes: int, thread: int) -> np.ndarray:
        if (lanes, thread) not in self._memories:
            plan = self.plan(lanes)
            memory, constants = (
                aligned_zeros(2 * plan.register_count, lanes),
                plan.constant_registers,
            )
            memory[list(constants)] = np.fromiter(constants.values(), float)[:, None]
            self._memories[lanes, thread] = memory
        return self._memories[lanes, thread]

    def evaluate(
        self, points: np.ndarray, differentiate: bool
    ) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """For each point its outputs and its gradient; and the points where any of it is NaN.

        The gradients of trained weights are added up in `shared` instead.
        """
        count, columns = points.shape
        outputs = np.empty((count, len(self.program.outputs)))
        gradients = np.empty((count, columns if differentiate and not self.layout.trained else 0))
        if numba_is_off():
            return np.full_like(outputs, np.nan), gradients, list(range(count))
        self.runs += -(-count // code.WIDTH)
        run = self._run if count * self.work < WORTH_A_THREAD else self._run_in_parts
        if not run(differentiate, points, outputs, gradients):
            return outputs, gradients, []
        failed = np.isnan(outputs).any(axis=1) | np.isnan(gradients).any(axis=1)
        return outputs, gradients, np.flatnonzero(failed).tolist()

    def _run(
        self,
        differentiate: bool,
        points: np.ndarray,
        outputs: np.ndarray,
        gradients: np.ndarray,
        thread: int = 0,
    ) -> int:
        frame = self.frame(len(points), differentiate, thread)
        points = np.ascontiguousarray(points, float)
        return _evaluation()(frame, IN_ORDER, points, outputs, gradients)

    def _run_in_parts(self, differentiate: bool, *arrays: np.ndarray) -> int:
        """Parts share the cores, keep any copy of the input small, and let Ctrl-C through."""
        count, columns = arrays[0].shape
        threads = THREADS if self._is_parallel else 1
        size = int(min(count / threads, WORK_PER_CALL / self.work, NUMBERS_PER_PART / columns))
        size += self._most_lanes - size % self._most_lanes
        parts = ([array[i : i + size] for array in arrays] for i in range(0, count, size))
        if threads == 1:
            return sum(self._run(differentiate, x, y, gradients) for x, y, gradients in parts)

        from concurrent.futures import ThreadPoolExecutor

        self.plan(count)  # Before two threads could each make one
        nans = 0
        with ThreadPoolExecutor(threads) as pool:
            while group := list(islice(parts, threads)):
                nans += sum(
                    pool.map(partial(self._run, differentiate), *zip(*group), range(threads))
                )
        return nans


def aligned_zeros(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(prod(shape) + code.WIDTH)
    first = -spare.ctypes.data // 8 % code.WIDTH
    return spare[first : first + prod(shape)].reshape(shape)


def _callback(
    plans: dict[bool, Plan], memories: dict[tuple[int, int], np.ndarray]
) -> Callable[[int, int, int], None]:
    def run_call(index: int, lanes: int, used: int) -> None:
        result, formula, operands = plans[lanes == 1].calls[index]
        samples = memories[lanes, 0][operands, :used].T.tolist()
        results = [evaluate(formula, numbers) for numbers in samples]
        memories[lanes, 0][result] = results + results[-1:] * (lanes - used)

    return run_call


@cache
def numba_is_off() -> bool:
    from numba import config

    return bool(config.DISABLE_JIT)


@cache
def _evaluation() -> Formula:
    from autograd.compiler.kernel.evaluation import evaluation

    return evaluation
