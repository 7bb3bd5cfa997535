"""The kernel proper: it carries out a plan's instructions, with one sample in each lane."""

from typing import Any, NamedTuple

from autograd.compiler.kernel import instructions as code
from autograd.compiler.kernel import intrinsics
from autograd.compiler.kernel.build import inner
from autograd.compiler.kernel.intrinsics import Pointer, at, elementwise, pointer
from autograd.compiler.kernel.products import look_up, matrix_matrix, matrix_vector

one_lane, many_lanes = elementwise(1), elementwise(code.WIDTH)
Arguments = tuple[Any, ...]  # Of the types that an entry point's signature gives


class Frame(NamedTuple):
    instructions: Pointer
    length: int
    places: Pointer
    """The lists that COPY and ADD go through."""
    native: int
    """The address of a function that does the same as the instructions, or 0."""
    shared: Pointer
    """`size` weights, and then their gradients."""
    size: int
    registers: Pointer
    """Each has `lanes` numbers."""
    lanes: int
    output: int
    """The register of the first output."""
    callback: int
    """The `id` of the Python function behind CALL."""


@inner(forceinline=True)
def frame_of(given: Arguments) -> Frame:
    plan, places, native, shared, memory, output, callback = given
    program = pointer(plan), len(plan), pointer(places), native
    memories = pointer(shared), shared.shape[1], pointer(memory), memory.shape[1]
    return Frame(*program, *memories, output, callback)


@inner(inline="always")  # As a function of its own, it would build the interpreter once more.
def run(frame: Frame, used: int, seed: float) -> None:
    """The first `used` lanes hold samples."""
    for lane in range(frame.lanes):
        frame.registers[code.SEED * frame.lanes + lane] = seed if lane < used else 0.0
    if frame.native:
        intrinsics.call_native(
            frame.native, (frame.shared, frame.size, frame.registers, frame.lanes, used)
        )
    else:
        interpret(frame, used)


@inner()
def interpret(frame: Frame, used: int) -> None:
    registers, lanes = frame.registers, frame.lanes
    for i in range(frame.length):
        fields = at(frame.instructions, i * code.SIZE)
        opcode, count = fields[0], fields[code.COUNT] * lanes
        if opcode >= code.FIRST_ELEMENTWISE:
            whole = count & -code.WIDTH
            if whole:
                many_lanes(fields, registers, lanes, whole)
            for rest in range(whole, count):
                one_lane(fields, registers, 1, rest)
        elif opcode <= code.LOOKUP_TO_W:
            is_gradient = opcode == code.PRODUCT_TO_W or opcode == code.LOOKUP_TO_W  # noqa: SIM109
            matrix = at(frame.shared, fields[2] + (frame.size if is_gradient else 0))
            y, x = at(registers, fields[1] * lanes), at(registers, fields[3] * lanes)
            if opcode >= code.LOOKUP:
                look_up(fields, y, matrix, x, count)
            elif count == 1:
                matrix_vector(fields, y, matrix, x)
            else:
                matrix_matrix(fields, y, matrix, x, count)
        elif opcode <= code.SCATTER:
            move_weights(fields, frame)
        elif opcode == code.CALL:
            intrinsics.call_python(frame.callback, (fields[1] + 0, lanes, used))
        elif lanes == 1:
            move(fields, frame, 1)  # A copy of the code with no loops over lanes
        else:
            move(fields, frame, lanes)


@inner()
def move_weights(fields: Pointer, frame: Frame) -> None:
    opcode, size, lanes, weights = fields[0], frame.size, frame.lanes, at(frame.shared, fields[2])
    block, copy = at(frame.registers, fields[1] * lanes), at(frame.shared, fields[1])
    if opcode == code.BROADCAST:
        for j in range(fields[code.COUNT]):
            weight = weights[j]
            for lane in range(lanes):
                block[j * lanes + lane] = weight
    elif opcode == code.REDUCE:
        for j in range(fields[code.COUNT]):
            weights[size + j] += sum_of(at(block, j * lanes), lanes, 1)
    elif opcode == code.GATHER:
        for j in range(fields[code.COUNT]):
            copy[j] = weights[j]
    else:
        for j in range(fields[code.COUNT]):
            weights[size + j] += copy[size + j]
            copy[size + j] = 0.0


@inner(fastmath={"reassoc"}, forceinline=True)
def sum_of(numbers: Pointer, count: int, step: int) -> float:
    total = 0.0
    for i in range(count):
        total += numbers[i * step]
    return total


@inner(forceinline=True)
def move(fields: Pointer, frame: Frame, lanes: int) -> None:
    opcode, count, registers = fields[0], fields[code.COUNT], frame.registers
    places = at(frame.places, fields[1])
    if opcode == code.COPY:
        for i in range(count):
            y, x = at(registers, places[2 * i] * lanes), at(registers, places[2 * i + 1] * lanes)
            for lane in range(lanes):
                y[lane] = x[lane]
    elif opcode == code.ADD:
        for i in range(count):
            y, a = at(registers, places[3 * i] * lanes), at(registers, places[3 * i + 1] * lanes)
            b = at(registers, places[3 * i + 2] * lanes)
            for lane in range(lanes):
                y[lane] = a[lane] + b[lane]
    else:
        y, x = at(registers, fields[1] * lanes), at(registers, fields[2] * lanes)
        for lane in range(lanes):
            if opcode == code.SUM:
                y[lane] = registers[fields[3] * lanes + lane] + sum_of(at(x, lane), count, lanes)
            else:
                number = x[lane]
                for i in range(count):
                    y[i * lanes + lane] = number


@inner(forceinline=True)
def load(frame: Frame, first: int, data: Pointer, columns: int, which: Pointer, used: int) -> None:
    """Put some samples into the lanes of the registers from `first` on, a cache line at a time."""
    lanes, registers = frame.lanes, at(frame.registers, first * frame.lanes)
    if lanes == 1:
        for j in range(columns):
            registers[j] = data[which[0] * columns + j]
        return
    last = used - 1  # Spare lanes repeat the last sample, so that they hold harmless numbers.
    for lane in range(0, lanes, code.WIDTH):
        starts = (
            which[min(lane, last)], which[min(lane + 1, last)], which[min(lane + 2, last)],
            which[min(lane + 3, last)], which[min(lane + 4, last)], which[min(lane + 5, last)],
            which[min(lane + 6, last)], which[min(lane + 7, last)],
        )  # fmt: skip
        for j in range(columns):
            for i in range(code.WIDTH):
                registers[j * lanes + lane + i] = data[starts[i] * columns + j]
