"""The entry point for `jit` and `predict`: outputs, and gradients, for many points."""

from collections.abc import Callable

from llvmlite import ir

from autograd.compiler.kernel import builder, passes
from autograd.compiler.kernel.builder import INTEGER, POINTER, Index, Integer, loop, portion
from autograd.compiler.kernel.frames import Frame, Workspace
from autograd.compiler.kernel.lanes import running_sum
from autograd.compiler.kernel.pointers import Floats
from autograd.compiler.planning.memory import Memory


def write(module: ir.Module, memory: Memory) -> None:
    """Write run(memory, points, outputs, gradients, count, thread), which counts its NaNs."""
    plan = memory.plan
    inputs = plan.program.inputs
    learns = plan.differentiate and plan.layout.trained
    types = [POINTER] * 4 + [INTEGER] * 2
    with builder.function(module, "run", types, plan.is_tiny) as (address, *arguments):
        points, outputs, gradients = map(Floats, arguments[:3])
        count, thread = map(Index, arguments[3:])
        workspace = Workspace(memory, address, thread if memory.threads > 1 else 0)
        frame = Frame(workspace, 0)
        nans = running_sum()

        def copy_out(array: Floats, columns: int, source: Callable[[Integer], Floats]) -> None:
            """Fill the rows of the points that are in the lanes now."""
            for lane in loop(used):
                row = array + (first + lane) * columns
                for j in loop(columns):
                    number = source(j)[lane]
                    row[j] = number
                    nans.value += number != number

        for first in loop(count, plan.lanes):
            used = portion(count - first, plan.lanes)
            frame.load([(points, inputs)], [first + i for i in frame.sample_in_each_lane(used)])
            alarms = passes.forward(frame, used, plan.differentiate)
            if plan.differentiate:
                passes.backward(frame, used, alarms + 1.0)
            if learns:
                passes.to_weights(workspace, 1)
            copy_out(outputs, len(plan.outputs), lambda j: frame.value(frame.output(j)))
            if plan.differentiate and not learns:
                copy_out(gradients, inputs, frame.gradient)
        if learns:
            workspace.collect_gradients_of_copies()
        builder.ret(nans.value.as_index())
