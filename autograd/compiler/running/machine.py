"""Running a program on many points, in machine code."""

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from autograd.compiler.kernel.lock import llvm_lock
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import Memory, address_of
from autograd.compiler.planning.plan import Plan
from autograd.compiler.programs.program import Program
from autograd.compiler.running.threads import THREADS, in_background
from autograd.graphs.collector import collector_paused
from autograd.op import Array

if TYPE_CHECKING:
    from autograd.compiler.kernel.build import Code

# Work is measured in nanoseconds, roughly.
WORK_PER_CALL = 1e8  # Between calls to machine code, Python gets to see Ctrl-C.
WORTH_A_THREAD = 2e6
NUMBERS_PER_PART = 1 << 18

Results = tuple[Array, Array, list[int]]


class Built(NamedTuple):
    code: "Code"
    idle: list[Memory]
    """The memories that no call is using."""
    first: Memory
    """The memory that further ones are modelled on."""


class Machine:
    """Gives the gradients of the first `trained` weights or, if there are none, of the inputs.

    One point and many, with and without gradients, each get their code when it is first needed.
    """

    def __init__(self, program: Program, trained: int = 0) -> None:
        self.program = program
        self._trained = trained
        self._built: dict[tuple[bool, bool], Built] = {}

    @collector_paused()
    def _build(self, many: bool, differentiate: bool) -> Built:
        plan = Plan(self.program, self._trained, WIDTH if many else 1, differentiate)
        is_shared = many and not plan.calls and not self._trained
        memory = Memory(plan, THREADS if is_shared else 1)
        with llvm_lock:
            from autograd.compiler.kernel import build, evaluation

            return Built(build.built(evaluation.write, memory), [memory], memory)

    def evaluate(self, weights: Array | None, points: Array, differentiate: bool) -> Results:
        """Each point's outputs and gradient, and the positions of the points that gave a NaN.

        The gradients of trained weights are summed over the points.
        """
        count, columns = points.shape
        key = count > 1, differentiate
        if key not in self._built:
            self._built[key] = self._build(*key)
        code, idle, first = self._built[key]
        try:
            memory = idle.pop()
        except IndexError:  # Other threads are using them all.
            memory = Memory(first.plan, first.threads)
        if weights is not None and weights is not memory.holds:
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


def _run(
    memory: Memory, code: "Code", points: Array, outputs: Array, gradients: Array, thread: int = 0
) -> int:
    """Fill in `outputs` and `gradients`, and return how many NaNs they hold."""
    points = np.ascontiguousarray(points, float)
    addresses = address_of(points), address_of(outputs), address_of(gradients)
    return code.functions["run"](memory.address, *addresses, len(points), thread)


def _run_in_parts(
    memory: Memory, code: "Code", points: Array, outputs: Array, gradients: Array
) -> int:
    """`_run` in parts, which share the cores, keep copies small, and let Ctrl-C through."""
    count, columns = points.shape
    threads = memory.threads
    largest = min(WORK_PER_CALL / memory.plan.work, NUMBERS_PER_PART / max(columns, 1))
    rounds = math.ceil(count / threads / largest)
    size = WIDTH * math.ceil(count / threads / rounds / WIDTH)
    nans = []

    def run_part(thread: int, first: int) -> None:
        part = slice(first, first + size)
        nans.append(_run(memory, code, points[part], outputs[part], gradients[part], thread))

    for start in range(0, count, size * threads):
        others = range(start, count, size)[1:threads]
        with in_background(partial(run_part, *other) for other in enumerate(others, 1)):
            run_part(0, start)
    return sum(nans)
