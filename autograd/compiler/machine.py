"""Running a program on many points, in machine code."""

import os
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from autograd.compiler.layout import WIDTH
from autograd.compiler.memory import Memory, address_of
from autograd.compiler.plan import Plan
from autograd.compiler.program import Program
from autograd.core.collector import collector_paused

if TYPE_CHECKING:
    from autograd.compiler.kernel.build import Code

WORK_PER_CALL = 1e8  # Between calls to machine code, Python gets to see Ctrl-C.
WORTH_A_THREAD = 2e6
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 4)
NUMBERS_PER_PART = 1 << 18

Results = tuple[np.ndarray, np.ndarray, list[int]]


class Machine:
    """It gives the gradients of the first `trained` weights or, if there are none, of the inputs.

    One point and many, with and without gradients, each get their code when first needed.
    """

    def __init__(self, program: Program, trained: int = 0) -> None:
        self.program, self._trained = program, trained
        self._built: dict[tuple[bool, bool], tuple[Memory, Code]] = {}

    @collector_paused()
    def _build(self, many: bool, differentiate: bool) -> tuple[Memory, "Code"]:
        from autograd.compiler.kernel import build, evaluation

        plan = Plan(self.program, self._trained, WIDTH if many else 1, differentiate)
        memory = Memory(plan, THREADS if many and not (plan.calls or self._trained) else 1)
        return memory, build.built(evaluation.write, memory)

    def evaluate(
        self, weights: np.ndarray | None, points: np.ndarray, differentiate: bool
    ) -> Results:
        """For each point its outputs and its gradient; and the points where any of it is NaN.

        The gradients of trained weights are summed over the points.
        """
        count, columns = points.shape
        if (key := (count > 1, differentiate)) not in self._built:
            self._built[key] = self._build(*key)
        memory, code = self._built[key]
        if weights is not None:
            memory.set_weights(weights)
        if self._trained:
            memory.parts["gradients"][:] = 0.0
        outputs = np.empty((count, len(self.program.outputs)))
        gradients = np.empty((count, columns if differentiate and not self._trained else 0))
        run = _run if count * memory.plan.work < WORTH_A_THREAD else _run_in_parts
        failed = []
        if run(memory, code, points, outputs, gradients):
            is_nan = np.isnan(outputs).any(axis=1) | np.isnan(gradients).any(axis=1)
            failed = np.flatnonzero(is_nan).tolist()
        if self._trained:
            gradients = memory.parts["gradients"][memory.plan.layout.places_of_trained]
        return outputs, gradients, failed


def _run(memory: Memory, code: "Code", *arrays: np.ndarray, thread: int = 0) -> int:
    points = np.ascontiguousarray(arrays[0], float)
    addresses = address_of(points), address_of(arrays[1]), address_of(arrays[2])
    return code.functions["run"](memory.address, *addresses, len(points), thread)


def _run_in_parts(memory: Memory, code: "Code", *arrays: np.ndarray) -> int:
    """Parts share the cores, keep any copy of the input small, and let Ctrl-C through."""
    (count, columns), threads, run = arrays[0].shape, memory.threads, partial(_run, memory, code)
    size = int(min(count / threads, WORK_PER_CALL / memory.plan.work, NUMBERS_PER_PART / columns))
    size += WIDTH - size % WIDTH
    parts = ([array[i : i + size] for array in arrays] for i in range(0, count, size))
    if threads == 1:
        return sum(run(*part) for part in parts)

    from concurrent.futures import ThreadPoolExecutor

    nans = 0
    with ThreadPoolExecutor(threads) as pool:
        while group := list(islice(parts, threads)):
            begun = [pool.submit(run, *part, thread=i) for i, part in enumerate(group)]
            nans += sum(part.result() for part in begun)
    return nans
