"""The kernel: an interpreter for plans, in numba. It depends on the table but on no graph.

Arguments that recur: `rows` points to rows of `lanes` numbers each, of which the first `used` hold
samples; `shared` points to `size` weights followed by their gradients; `callback` is the `id` of
the Python function behind CALL.
"""

from typing import Any

from numba import int32, uint8

from autograd.compilation import instructions as code
from autograd.compilation.build import inner
from autograd.compilation.instructions import WIDTH
from autograd.compilation.intrinsics import at, call_python, dgemm, elementwise

one_lane, many_lanes = elementwise(1), elementwise(WIDTH)
AS_IS, TRANSPOSED = ord("N"), ord("T")


@inner()
def run(
    program: Any,
    count: int,
    shared: Any,
    size: int,
    rows: Any,
    lanes: int,
    used: int,
    callback: int,
) -> None:
    """Carry out the first `count` instructions."""
    for i in range(count):
        fields = at(program, i * code.SIZE)
        opcode = fields[0]
        if opcode >= code.FIRST_ELEMENTWISE:
            if lanes == 1:
                one_lane(fields, rows, 1, 1)
            else:
                many_lanes(fields, rows, lanes, used)
        elif opcode <= code.PRODUCT_TO_X:
            matrix = at(shared, fields[2] + (size if opcode == code.PRODUCT_TO_W else 0))
            y, x = at(rows, fields[1] * lanes), at(rows, fields[3] * lanes)
            if lanes == 1:
                matrix_vector(opcode, y, matrix, x, fields[4], fields[5], fields[6])
            else:
                matrix_matrix(opcode, y, matrix, x, fields[4], fields[5], fields[6], lanes, used)
        elif opcode == code.CALL:
            call_python(callback, (fields[1] + 0, lanes, used))
        else:
            move_weights(
                opcode, fields[1], at(shared, fields[2]), fields[3], shared, size, rows, lanes, used
            )


@inner(fastmath={"contract", "reassoc"}, forceinline=True)
def matrix_vector(opcode: int, y: Any, matrix: Any, x: Any, m: int, k: int, keep: int) -> None:
    """The three products for a single sample, where BLAS would cost more than it saves."""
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
def add_multiple(to: Any, factor: float, source: Any, count: int) -> None:
    if factor != 0:
        for j in range(count):
            to[j] += factor * source[j]


@inner()
def matrix_matrix(
    opcode: int, y: Any, matrix: Any, x: Any, m: int, k: int, keep: int, lanes: int, used: int
) -> None:
    """BLAS reads by columns, so it sees each of these matrices transposed."""
    if opcode == code.PRODUCT:
        multiply(AS_IS, AS_IS, used, m, k, x, lanes, matrix, k, 0.0, y, lanes)
    elif opcode == code.PRODUCT_TO_W:
        multiply(TRANSPOSED, AS_IS, k, m, used, x, lanes, y, lanes, 1.0, matrix, k)
    else:
        multiply(AS_IS, TRANSPOSED, used, k, m, y, lanes, matrix, k, float(keep), x, lanes)


@inner()
def move_weights(
    opcode: int,
    place: int,
    weight: Any,
    count: int,
    shared: Any,
    size: int,
    rows: Any,
    lanes: int,
    used: int,
) -> None:
    if opcode == code.BROADCAST:
        for lane in range(lanes):
            rows[place * lanes + lane] = weight[0]
    elif opcode == code.REDUCE:
        total = 0.0
        for lane in range(used):
            total += rows[place * lanes + lane]
        weight[size] += total
    elif opcode == code.GATHER:
        for j in range(count):
            shared[place + j] = weight[j]
    else:
        for j in range(count):
            weight[size + j] += shared[size + place + j]
            shared[size + place + j] = 0.0


@inner(forceinline=True)
def multiply(
    form_a: int,
    form_b: int,
    m: int,
    n: int,
    k: int,
    a: Any,
    lda: int,
    b: Any,
    ldb: int,
    keep: float,
    c: Any,
    ldc: int,
) -> None:
    """c = a @ b + keep · c, with the arguments of BLAS's dgemm."""
    sizes = uint8(form_a), uint8(form_b), int32(m), int32(n), int32(k)
    dgemm(sizes + (1.0, a, int32(lda), b, int32(ldb), keep, c, int32(ldc)))


@inner(forceinline=True)
def load(rows: Any, lanes: int, table: Any, columns: int, samples: Any, used: int) -> None:
    """Put the given samples of a table into lanes, a cache line at a time."""
    if lanes == 1:
        for j in range(columns):
            rows[j] = table[samples[0] * columns + j]
        return
    last = used - 1  # Spare lanes repeat the last sample, so that they hold harmless numbers.
    for lane in range(0, used, WIDTH):
        starts = (
            samples[lane],
            samples[min(lane + 1, last)],
            samples[min(lane + 2, last)],
            samples[min(lane + 3, last)],
            samples[min(lane + 4, last)],
            samples[min(lane + 5, last)],
            samples[min(lane + 6, last)],
            samples[min(lane + 7, last)],
        )
        for j in range(columns):
            for i in range(WIDTH):
                rows[j * lanes + lane + i] = table[starts[i] * columns + j]
