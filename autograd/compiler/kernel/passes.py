"""A plan's instructions in order: forward, backward, and then to the weights' gradients."""

from collections.abc import Iterator

from autograd.compiler.kernel.builder import (
    INTEGER,
    POINTER,
    VOID,
    Index,
    Integer,
    call,
    cases,
    current,
    loop,
    when,
)
from autograd.compiler.kernel.expressions import TreeInstruction
from autograd.compiler.kernel.frames import Frame, Workspace
from autograd.compiler.kernel.lanes import Lanes, running_sum
from autograd.compiler.kernel.pointers import TablePointer
from autograd.compiler.kernel.products import matrix_instruction
from autograd.compiler.planning.memory import CALL, CALLBACK, FRAME, USED
from autograd.compiler.planning.plan import Kind, Matrices, Trees


def forward(frame: Frame, used: Integer, saves_slopes: bool) -> Lanes:
    """Compute the frame's values. Returns NaN in each lane where a pole spoilt a slope, else 0."""
    alarms = running_sum(frame.lanes)
    for kind, fields in _instructions(frame.workspace, frame.plan.forward):
        if isinstance(kind, Trees):
            saved = kind.saved if saves_slopes else ()
            with current().rounding(kind.tree.is_exact):
                TreeInstruction(frame, kind, fields).forward(saved, alarms)
        elif isinstance(kind, Matrices):
            with current().rounding(kind.is_exact):
                matrix_instruction(frame.workspace, kind, fields).forward(frame)
        else:
            _call_python(frame, fields[0], used)
    return alarms.value


def backward(frame: Frame, used: Integer, seed: Lanes) -> None:
    """Compute the frame's gradients, given that of its output."""
    frame.gradient(0).clear(frame.workspace.memory.above * frame.lanes)
    frame.gradient(frame.output())[0] = seed.only_first(used)
    for kind, fields in _instructions(frame.workspace, frame.plan.backward):
        if isinstance(kind, Trees):
            TreeInstruction(frame, kind, fields).backward()
        elif isinstance(kind, Matrices):
            matrix_instruction(frame.workspace, kind, fields).to_operands(frame)


def to_weights(workspace: Workspace, frames: Integer, from_zero: bool = False) -> None:
    """Add to the weights' gradients, or replace them, from the first so many frames."""
    plan = workspace.plan
    if from_zero:
        (workspace.gradients + plan.layout.loose.start).clear(len(plan.layout.loose))
    for kind, fields in _instructions(workspace, plan.learning):
        assert isinstance(kind, Matrices)
        matrix_instruction(workspace, kind, fields).to_weights(frames, from_zero)
    for number in loop(frames):
        frame = Frame(workspace, number)
        for i in loop(plan.trained_registers):
            gradient = frame.gradient(plan.program.inputs + i).load(plan.lanes)
            place = workspace.table[plan.weights.start + i]
            (workspace.gradients + place).add(gradient.sum())


def _instructions(workspace: Workspace, order: range) -> Iterator[tuple[Kind, TablePointer]]:
    """The kind and the fields of each instruction that is listed in this part of the table.

    A long list becomes a loop, with one case for each kind.
    """
    plan = workspace.plan
    kinds = list(plan.kinds)
    starts = plan.table[order.start : order.stop]
    numbers = sorted({plan.table[start] for start in starts})
    if len(starts) <= len(numbers) + 1 or plan.is_tiny:
        for start in starts:
            yield kinds[plan.table[start]], workspace.table + start + 1
        return
    for i in loop(order.stop, start=order.start):
        instruction = workspace.table + workspace.table[i]
        for number in cases(instruction[0], numbers):
            yield kinds[number], instruction + 1


def _call_python(frame: Frame, number: Integer, used: Integer) -> None:
    """After an exception nothing more is called. It is raised when the machine code returns."""
    board = frame.workspace.board
    board[CALL] = number
    board[FRAME] = frame.number
    board[USED] = used
    error = current().ptrtoint(call("PyErr_Occurred", POINTER), INTEGER)
    with when(Index(error).equals(0)):
        callback = current().inttoptr(board[CALLBACK].llvm, POINTER)
        call("Py_DecRef", VOID, call("PyObject_CallNoArgs", POINTER, callback))
