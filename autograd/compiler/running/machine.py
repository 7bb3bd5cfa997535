"""Running a program on many points, in machine code."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from autograd.compiler.kernel.lock import llvm_lock
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import Memory, address_of
from autograd.compiler.planning.plan import Plan
from autograd.compiler.programs.program import Program
from autograd.compiler.running.threads import THREADS, in_background
from autograd.graphs.collector import collector_paused

if TYPE_CHECKING:
    from autograd.compiler.kernel.build import Code

WORK_PER_CALL = 1e8  # Between calls to machine code, Python gets to see Ctrl-C.
WORTH_A_THREAD = 2e6
NUMBERS_PER_PART = 1 << 18

Results = tuple[np.ndarray, np.ndarray, list[int]]


class Machine:
    """It gives the gradients of the first `trained` weights or, if there are none, of the inputs.

    One point and many, with and without gradients, each get their code when first needed.
    """

    def __init__(self, program: Program, trained: int = 0) -> None:
        self.program, self._trained = program, trained
        self._built: dict[tuple[bool, bool], tuple[Code, list[Memory], Memory]] = {}
        """The code, the memories that no call is using, and the first of all its memories."""

    @collector_paused()
    def _build(self, many: bool, differentiate: bool) -> tuple["Code", list[Memory], Memory]:
        plan = Plan(self.program, self._trained, WIDTH if many else 1, differentiate)
        memory = Memory(plan, THREADS if many and not (plan.calls or self._trained) else 1)
        with llvm_lock:
            from autograd.compiler.kernel import build, evaluation

            return build.built(evaluation.write, memory), [memory], memory

    def evaluate(
        self, weights: np.ndarray | None, points: np.ndarray, differentiate: bool
    ) -> Results:
        """For each point its outputs and its gradient; and the points where any of it is NaN.

        The gradients of trained weights are summed over the points.
        """
        count, columns = points.shape
        if (key := (count > 1, differentiate)) not in self._built:
            self._built[key] = self._build(*key)
        code, idle, first = self._built[key]
        try:
            memory = idle.pop()
        except IndexError:  # Other threads are using them all.
            memory = Memory(first.plan, first.threads)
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
        idle.append(memory)
        return outputs, gradients, failed


def _run(memory: Memory, code: "Code", *arrays: np.ndarray, thread: int = 0) -> int:
    points = np.ascontiguousarray(arrays[0], float)
    addresses = address_of(points), address_of(arrays[1]), address_of(arrays[2])
    return code.functions["run"](memory.address, *addresses, len(points), thread)


def _run_in_parts(memory: Memory, code: "Code", *arrays: np.ndarray) -> int:
    """Parts share the cores, keep any copy of the input small, and let Ctrl-C through."""
    (count, columns), threads, run = arrays[0].shape, memory.threads, partial(_run, memory, code)
    most = min(WORK_PER_CALL / memory.plan.work, NUMBERS_PER_PART / max(columns, 1))
    rounds = math.ceil(count / threads / most)
    size = WIDTH * math.ceil(count / threads / rounds / WIDTH)
    nans = []

    def run_part(first: int, thread: int) -> None:
        nans.append(run(*[array[first : first + size] for array in arrays], thread=thread))

    for start in range(0, count, size * threads):
        others = range(start + size, min(start + size * threads, count), size)
        with in_background(partial(run_part, first, i) for i, first in enumerate(others, 1)):
            run_part(start, 0)
    return sum(nans)
