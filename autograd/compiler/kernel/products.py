"""The kernel's matrix products. BLAS does those that repay its setting up."""

from llvmlite import ir
from numba import int32, types, uint8
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.extending import intrinsic

from autograd.compiler.kernel import instructions as code
from autograd.compiler.kernel.build import inner
from autograd.compiler.kernel.intrinsics import Given, Pointer, Typed, at, dgemm
from autograd.compiler.kernel.lanes import INTEGER, Lanes
from autograd.core.op import Formula

AS_IS, TRANSPOSED = ord("N"), ord("T")
SMALL_MATRIX = 16_384  # It stays in the cache without being packed.


def tile(rows: int) -> Formula:
    """A function that gives so many rows of a product, one vector wide, from sums in registers."""

    def emit(context: Context, builder: ir.IRBuilder, _: object, arguments: Given) -> None:
        c, a, b, across, down, length, columns, keep = cgutils.unpack_tuple(builder, arguments[0])
        places = [builder.mul(columns, INTEGER(i)) for i in range(rows)]
        old = [Lanes.load(builder, c, place, code.WIDTH) for place in places]
        kept = builder.icmp_signed("!=", keep, keep.type(0))
        sums = [
            cgutils.alloca_once_value(builder, builder.select(kept, x.llvm, x.widened(0)))
            for x in old
        ]
        with cgutils.for_range(builder, length) as loop:
            vector = Lanes.load(builder, b, builder.mul(loop.index, columns), code.WIDTH)
            first = builder.mul(loop.index, across)
            for i, total in enumerate(sums):
                factor = Lanes.load(builder, a, builder.add(first, builder.mul(down, INTEGER(i))))
                builder.store((vector * factor + vector.like(builder.load(total))).llvm, total)
        for place, total in zip(places, sums):
            vector.store(c, place, vector.like(builder.load(total)))

    @intrinsic
    def run(_: object, arguments: types.Type) -> Typed:
        return types.void(arguments), emit

    return run


six_rows, four_rows, one_row = tile(6), tile(4), tile(1)


@inner(forceinline=True)
def small_product(
    c: Pointer, a: Pointer, b: Pointer, rows: int, down: int, rest: tuple[int, ...]
) -> None:
    """c = a @ b + keep · c, where a's entries lie `down` and `across` apart."""
    across, length, columns, keep = rest
    for column in range(0, columns, code.WIDTH):
        row = 0
        while row < rows:
            corners = at(c, row * columns + column), at(a, row * down), at(b, column)
            given, left = (*corners, across, down, length, columns, keep), rows - row
            if left >= 6 and left != 8:
                six_rows(given)
                row += 6
            elif left >= 4:
                four_rows(given)
                row += 4
            else:
                one_row(given)
                row += 1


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
def matrix_matrix(fields: Pointer, y: Pointer, w: Pointer, x: Pointer, columns: int) -> None:
    """BLAS reads by columns, so it sees each matrix transposed. It does c = a @ b + keep · c."""
    opcode, m, k, keep = fields[0], fields[4], fields[5], float(fields[6])
    plain, turned, n = uint8(AS_IS), uint8(TRANSPOSED), int32(columns)
    is_small = m * k <= SMALL_MATRIX and not columns % code.WIDTH
    if is_small and opcode != code.PRODUCT_TO_W:
        if opcode == code.PRODUCT:
            c, b, rows, down, rest = y, x, m + 0, k + 0, (1, k + 0, columns, 0)
        else:
            c, b, rows, down, rest = x, y, k + 0, 1, (k + 0, m + 0, columns, fields[6] + 0)
        small_product(c, w, b, rows, down, rest)
    elif opcode == code.PRODUCT:
        dgemm((plain, plain, n, m, k, 1.0, x, n, w, k, 0.0, y, n))
    elif opcode == code.PRODUCT_TO_W:
        dgemm((turned, plain, k, m, n, 1.0, x, n, y, n, 1.0, w, k))
    else:
        dgemm((plain, turned, n, k, m, 1.0, y, n, w, k, keep, x, n))


@inner()
def look_up(fields: Pointer, y: Pointer, matrix: Pointer, x: Pointer, columns: int) -> None:
    """The program checks each index for itself. Here a bad one must only stay in bounds."""
    m, k = fields[4], fields[5]
    for i in range(columns):
        row = at(matrix, int(x[i]) * m if 0 <= x[i] < k else 0)
        if fields[0] == code.LOOKUP:
            for j in range(m):
                y[j * columns + i] = row[j]
        else:
            for j in range(m):
                row[j] += y[j * columns + i]
