"""Matrix products and lookups: y = W·x, and the gradients of x and of W. W is m × k.

Each product is cut into tiles, whose sums stay in the processor's registers. A name such as dy
stands for the gradient ∂L/∂y.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from autograd.compiler.kernel.build import NATIVE
from autograd.compiler.kernel.builder import Integer, current, loop, strips
from autograd.compiler.kernel.frames import Frame, Workspace
from autograd.compiler.kernel.lanes import Lanes, joined, running_sum
from autograd.compiler.kernel.pointers import Floats, TablePointer
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.plan import Matrices
from autograd.op import pick

Factors = tuple[Iterable[Lanes], Sequence[Lanes]]
TILE_HEIGHT = 12 * NATIVE // WIDTH  # A tile's sums take 12 of the 16 vector registers.


def tile(height: int, widths: Sequence[int], factors: Iterable[Factors]) -> list[list[Lanes]]:
    """Σ a[i]·b[j] over all the factors (a, b), for each i and j. b[j] is widths[j] wide.

    Each a[i] is loaded only when it is needed, since there are no registers to spare.
    """
    zero = 0.0 if current().is_exact else -0.0
    sums = [[running_sum(width, zero) for width in widths] for _ in range(height)]
    for left, right in factors:
        for a, totals in zip(left, sums):
            for b, total in zip(right, totals):
                total.value += a * b
    return [[total.value for total in totals] for totals in sums]


def even_strips(count: int, longest: int) -> Iterator[tuple[Integer, int]]:
    """Strips of a size that divides the count, unless that would make them much shorter."""
    for size in range(longest, (2 * longest - 1) // 3, -1):
        if count % size == 0:
            return strips(count, size)
    return strips(count, longest)


class Use(NamedTuple):
    """One vector that a matrix is applied to."""

    y: Integer
    """The register of the first result."""
    xs: TablePointer
    """The registers of the operands."""


class MatrixInstruction:
    """One matrix, and all its uses."""

    def __init__(self, workspace: Workspace, kind: Matrices, fields: TablePointer) -> None:
        self.workspace = workspace
        self.kind = kind
        self.fields = fields
        self.m = kind.m
        self.k = kind.k
        self.use_size = 2 if kind.is_lookup else 1 + kind.k
        place = fields[1]
        self.W = workspace.weights + place
        self.dW = workspace.gradients + place

    def forward(self, frame: Frame) -> None:
        """y = W·x"""

    def to_operands(self, frame: Frame) -> None:
        """dx += Wᵀ·dy"""

    def to_weights(self, frames: Integer, from_zero: bool) -> None:
        """dW += dy·xᵀ, for each lane of the first so many frames"""

    def uses(self) -> Iterator[Use]:
        for i in loop(self.fields[0]):
            fields = self.fields + 2 + i * self.use_size
            yield Use(fields[0], fields + 1)


class ManyLanes(MatrixInstruction):
    """A vector holds one number of several samples, and W lies row by row."""

    def forward(self, frame: Frame) -> None:
        for use in self.uses():
            for first, height in even_strips(self.m, TILE_HEIGHT):
                W = self.W + first * self.k
                y = frame.value(use.y + first)
                factors = (
                    (_every(W + j, self.k, height), [frame.value(use.xs[j]).load(WIDTH)])
                    for j in loop(self.k)
                )
                for i, (total,) in enumerate(tile(height, [WIDTH], factors)):
                    y[i * WIDTH] = total

    def to_operands(self, frame: Frame) -> None:
        for use in self.uses():
            for first, height in even_strips(self.k, TILE_HEIGHT):
                W = self.W + first
                dy = frame.gradient(use.y)
                factors = (
                    (_every(W + i * self.k, 1, height), [dy.load(WIDTH, i * WIDTH)])
                    for i in loop(self.m)
                )
                for j, (total,) in enumerate(tile(height, [WIDTH], factors)):
                    frame.gradient((use.xs + first)[j]).add(total)

    def to_weights(self, frames: Integer, from_zero: bool) -> None:
        def factors(top: Integer, height: int, left: Integer, columns: int) -> Iterator[Factors]:
            for use in self.uses():
                y = use.y + top
                registers = [(use.xs + left)[j] for j in range(columns)]
                for number in loop(frames):
                    frame = Frame(self.workspace, number)
                    dy = frame.gradient(y)
                    xs = list(map(frame.value, registers))
                    for lane in range(0, WIDTH, NATIVE):
                        dys = [dy.load(NATIVE, i * WIDTH + lane) for i in range(height)]
                        yield (x.load(NATIVE, lane) for x in xs), dys

        for left, columns in even_strips(self.k, 4):
            for top, height in even_strips(self.m, 3):
                sums = tile(columns, [NATIVE] * height, factors(top, height, left, columns))
                corner = self.dW + (top * self.k + left)
                for i, totals in enumerate(zip(*sums)):
                    (corner + i * self.k).add(joined([x.sum() for x in totals]), from_zero)


class OneLane(MatrixInstruction):
    """A vector holds several of one sample's results, and W lies column by column."""

    def forward(self, frame: Frame) -> None:
        for uses in self._several_uses():
            for first, widths in self._strips_of_y(3 if len(uses) > 1 else 8):
                factors = (
                    (
                        (frame.value(use.xs[j])[0] for use in uses),
                        _vectors(self.W + first + j * self.m, widths),
                    )
                    for j in loop(self.k)
                )
                for use, sums in zip(uses, tile(len(uses), widths, factors)):
                    y = frame.value(use.y + first)
                    for i, total in enumerate(sums):
                        y[i * widths[0]] = total

    def to_operands(self, frame: Frame) -> None:
        width = min(self._width(), self.m)

        def factors(dys: list[Floats], columns: list[Floats]) -> Iterator[Factors]:
            for i, size in strips(self.m, width):
                weights = [_padded(column + i, size, width) for column in columns]
                yield (_padded(dy + i, size, width) for dy in dys), weights

        for uses in self._several_uses():
            dys = [frame.gradient(use.y) for use in uses]
            for first, count in even_strips(self.k, 3):
                columns = [self.W + (first + j) * self.m for j in range(count)]
                for use, sums in zip(uses, tile(len(uses), [width] * count, factors(dys, columns))):
                    for j, total in enumerate(sums):
                        frame.gradient((use.xs + first)[j]).add(total.sum())

    def to_weights(self, frames: Integer, from_zero: bool) -> None:
        frame = Frame(self.workspace, 0)  # One sample needs only one frame.

        def factors(
            top: Integer, widths: list[int], left: Integer, columns: int
        ) -> Iterator[Factors]:
            for use in self.uses():
                xs = (frame.value((use.xs + left)[j])[0] for j in range(columns))
                yield xs, _vectors(frame.gradient(use.y + top), widths)

        for left, columns in even_strips(self.k, 4):
            for top, widths in self._strips_of_y(3):
                sums = tile(columns, widths, factors(top, widths, left, columns))
                corner = self.dW + (left * self.m + top)
                for j, totals in enumerate(sums):
                    for i, total in enumerate(totals):
                        (corner + j * self.m + i * widths[0]).add(total, from_zero)

    def _width(self) -> int:
        return 1 if self.workspace.plan.is_tiny else NATIVE

    def _several_uses(self) -> Iterator[list[Use]]:
        """The uses, up to four at a time, so that they can share each load of a weight."""
        for first, count in even_strips(self.kind.uses, 4):
            start = self.fields + 2 + first * self.use_size
            each = [start + i * self.use_size for i in range(count)]
            yield [Use(fields[0], fields + 1) for fields in each]

    def _strips_of_y(self, most_vectors: int) -> Iterator[tuple[Integer, list[int]]]:
        """The start of each strip, and the widths of its vectors."""
        width = self._width()
        for first, size in strips(self.m, most_vectors * width):
            yield first, [min(width, size - i) for i in range(0, size, width)]


class Lookups(MatrixInstruction):
    """An embedding: y is the column of W that the one operand names. Only W has a gradient."""

    def forward(self, frame: Frame) -> None:
        for use in self.uses():
            columns, step = self._columns(frame, use, self.W)
            y = frame.value(use.y)
            for i in loop(self.m):
                y[i * frame.lanes] = joined([column[i * step] for column in columns])

    def to_weights(self, frames: Integer, from_zero: bool) -> None:
        if from_zero:
            self.dW.clear(self.m * self.k)
        for use in self.uses():
            for number in loop(frames):
                frame = Frame(self.workspace, number)
                columns, step = self._columns(frame, use, self.dW)
                dy = frame.gradient(use.y)
                for i in loop(self.m):
                    gradients = dy.load(frame.lanes, i * frame.lanes).split()
                    for column, gradient in zip(columns, gradients):
                        (column + i * step).add(gradient)

    def _columns(self, frame: Frame, use: Use, matrix: Floats) -> tuple[list[Floats], int]:
        """Each lane's column of the matrix, and how far apart the numbers of a column lie."""
        across, down = (1, self.k) if frame.lanes > 1 else (self.m, 1)
        indices = frame.value(use.xs[0]).load(frame.lanes)
        # The program checks each index for itself. Here a bad one must only stay in bounds.
        indices = pick((indices >= 0) & (indices < self.k), indices, 0.0)
        return [matrix + index.as_index() * across for index in indices.split()], down


def matrix_instruction(
    workspace: Workspace, kind: Matrices, fields: TablePointer
) -> MatrixInstruction:
    if kind.is_lookup:
        return Lookups(workspace, kind, fields)
    form = ManyLanes if workspace.plan.lanes > 1 else OneLane
    return form(workspace, kind, fields)


def _vectors(start: Floats, widths: list[int]) -> list[Lanes]:
    """Load vectors that follow each other. Only the last may be narrower than the first."""
    return [start.load(width, i * widths[0]) for i, width in enumerate(widths)]


def _every(start: Floats, step: int, count: int) -> Iterator[Lanes]:
    """Load single numbers that lie `step` apart, each only when it is asked for."""
    return (start[i * step] for i in range(count))


def _padded(start: Floats, size: int, width: int) -> Lanes:
    """Load `size` numbers, and fill the vector up with zeros."""
    found = start.load(size)
    if size == width:
        return found
    return joined(found.split() + [Lanes.of(0.0)] * (width - size))
