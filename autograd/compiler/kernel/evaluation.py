"""The entry point for `jit` and `predict`: outputs, and gradients, for many points."""

from functools import partial
from operator import add

from llvmlite import ir

from autograd.compiler.kernel import builder
from autograd.compiler.kernel.builder import INTEGER, POINTER, Index, Variable, loop, smaller
from autograd.compiler.kernel.frames import Frame, Parts
from autograd.compiler.kernel.lanes import Lanes
from autograd.compiler.kernel.pointers import Floats
from autograd.compiler.planning.memory import Memory
from autograd.op import Formula


def write(module: ir.Module, memory: Memory) -> None:
    """run(memory, points, outputs, gradients, count, thread) gives the number of NaNs it wrote."""
    plan, kinds = memory.plan, [POINTER] * 4 + [INTEGER] * 2
    inputs, is_training = plan.program.inputs, bool(plan.layout.trained)
    with builder.function(module, "run", kinds, plan.is_tiny) as (address, *arguments):
        (points, outputs, gradients), count = map(Floats, arguments[:3]), Index(arguments[3])
        parts = Parts(memory, address, Index(arguments[4]) if memory.threads > 1 else 0)
        frame, nans = Frame(parts, 0), Variable(Lanes.of(0.0))
        results: list[tuple[Floats, int, Formula]] = [(outputs, len(plan.outputs), frame.output)]
        if plan.differentiate and not is_training:
            results.append((gradients, inputs, frame.gradient))

        for first in loop(count, plan.lanes):
            used = smaller(count - first, plan.lanes) if plan.lanes > 1 else 1
            frame.load([(points, inputs)], partial(add, first), used)
            frame.forward(used, plan.differentiate)
            if plan.differentiate:
                frame.backward(Lanes.of(1.0), used)
            if plan.differentiate and is_training:
                parts.learn(1)
            for destination, columns, register in results:
                for lane in loop(used):
                    row = destination + (first + lane) * columns
                    for j in loop(columns):
                        row[j] = number = register(j)[lane]
                        nans.value += number != number
        if plan.differentiate and is_training:
            parts.collect_gradients_of_copies()
        builder.ret(nans.value.whole())
