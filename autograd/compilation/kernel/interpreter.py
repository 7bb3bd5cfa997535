"""The kernel proper: it carries out a plan's instructions, with one sample in each lane."""

from typing import NamedTuple

import numpy as np
from numba import int32, uint8

from autograd.compilation.kernel import instructions as code
from autograd.compilation.kernel import intrinsics
from autograd.compilation.kernel.build import inner
from autograd.compilation.kernel.intrinsics import Pointer, at, dgemm, elementwise, pointer

one_lane, many_lanes = elementwise(1), elementwise(code.WIDTH)
AS_IS, TRANSPOSED = ord("N"), ord("T")


class Frame(NamedTuple):
    instructions: Pointer
    length: int
    native: int
    """The address of a function that does the same as the instructions, or 0."""
    shared: Pointer
    """`size` weights, and then their gradients."""
    size: int
    registers: Pointer
    """Each has `lanes` numbers, of which a run says how many are `used`."""
    lanes: int
    callback: int
    """The `id` of the Python function behind CALL."""


@inner(forceinline=True)
def frame_of(
    plan: np.ndarray, native: int, shared: np.ndarray, memory: np.ndarray, f: int
) -> Frame:
    size, lanes = shared.shape[1], memory.shape[1]
    return Frame(pointer(plan), len(plan), native, pointer(shared), size, pointer(memory), lanes, f)


@inner(forceinline=True)
def run(frame: Frame, used: int) -> None:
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
        opcode = fields[0]
        if opcode >= code.FIRST_ELEMENTWISE:
            if lanes == 1:
                one_lane(fields, registers, 1, 1)
            else:
                many_lanes(fields, registers, lanes, used)
        elif opcode <= code.PRODUCT_TO_X:
            matrix = at(
                frame.shared, fields[2] + (frame.size if opcode == code.PRODUCT_TO_W else 0)
            )
            y, x = at(registers, fields[1] * lanes), at(registers, fields[3] * lanes)
            if lanes == 1:
                matrix_vector(fields, y, matrix, x)
            else:
                matrix_matrix(fields, y, matrix, x, lanes, used)
        elif opcode == code.CALL:
            intrinsics.call_python(frame.callback, (fields[1] + 0, lanes, used))
        else:
            move_weights(fields, frame, used)


@inner(fastmath={"contract", "reassoc"}, forceinline=True)
def matrix_vector(fields: Pointer, y: Pointer, matrix: Pointer, x: Pointer) -> None:
    """The three products for a single sample, where BLAS would cost more than it saves."""
    opcode, m, k, keep = fields[0], fields[4], fields[5], fields[6]
    if opcode == code.PRODUCT:
        for i in range(m):
            total = 0.0
            for j in range(k):
                total += matrix[i * k + j] * x[j]
            y[i] = total
    elif opcode == code.PRODUCT_TO_W:
        for i in range(m):
            add_multiple(at(matrix, i * k), y[i], x, k)
    else:
        for j in range(0 if keep else k):
            x[j] = 0.0
        for i in range(m):
            add_multiple(x, y[i], at(matrix, i * k), k)


@inner(fastmath={"contract"}, forceinline=True)
def add_multiple(to: Pointer, factor: float, source: Pointer, count: int) -> None:
    if factor != 0:
        for j in range(count):
            to[j] += factor * source[j]


@inner()
def matrix_matrix(fields: Pointer, y: Pointer, w: Pointer, x: Pointer, lanes: int, n: int) -> None:
    """BLAS reads by columns, so it sees each matrix transposed. It does c = a @ b + keep · c."""
    opcode, m, k, keep = fields[0], fields[4], fields[5], float(fields[6])
    plain, turned, step, used = uint8(AS_IS), uint8(TRANSPOSED), int32(lanes), int32(n)
    if opcode == code.PRODUCT:
        dgemm((plain, plain, used, m, k, 1.0, x, step, w, k, 0.0, y, step))
    elif opcode == code.PRODUCT_TO_W:
        dgemm((turned, plain, k, m, used, 1.0, x, step, y, step, 1.0, w, k))
    else:
        dgemm((plain, turned, used, k, m, 1.0, y, step, w, k, keep, x, step))


@inner()
def move_weights(fields: Pointer, frame: Frame, used: int) -> None:
    opcode, size, weight = fields[0], frame.size, at(frame.shared, fields[2])
    register, copy = at(frame.registers, fields[1] * frame.lanes), at(frame.shared, fields[1])
    if opcode == code.BROADCAST:
        for lane in range(frame.lanes):
            register[lane] = weight[0]
    elif opcode == code.REDUCE:
        total = 0.0
        for lane in range(used):
            total += register[lane]
        weight[size] += total
    elif opcode == code.GATHER:
        for j in range(fields[3]):
            copy[j] = weight[j]
    else:
        for j in range(fields[3]):
            weight[size + j] += copy[size + j]
            copy[size + j] = 0.0


@inner(forceinline=True)
def load(frame: Frame, first: int, data: Pointer, columns: int, which: Pointer, used: int) -> None:
    """Put some samples into the lanes of the registers from `first` on, a cache line at a time."""
    lanes, registers = frame.lanes, at(frame.registers, first * frame.lanes)
    if lanes == 1:
        for j in range(columns):
            registers[j] = data[which[0] * columns + j]
        return
    last = used - 1  # Spare lanes repeat the last sample, so that they hold harmless numbers.
    for lane in range(0, used, code.WIDTH):
        starts = (
            which[lane], which[min(lane + 1, last)], which[min(lane + 2, last)],
            which[min(lane + 3, last)], which[min(lane + 4, last)], which[min(lane + 5, last)],
            which[min(lane + 6, last)], which[min(lane + 7, last)],
        )  # fmt: skip
        for j in range(columns):
            for i in range(code.WIDTH):
                registers[j * lanes + lane + i] = data[starts[i] * columns + j]
