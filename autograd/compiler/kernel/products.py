"""Matrix products and lookups: y = W·x, and the gradients of x and of W.

Each product is cut into tiles, whose sums stay in the processor's registers. With many lanes, a
vector holds one number of several samples, and W lies row by row. With one lane, a vector holds
several of one sample's y, and W lies column by column.

A `use` of a matrix is a place in the table: the register of the first y, and then those of x.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograd.compiler.kernel.build import NATIVE
from autograd.compiler.kernel.builder import Variable, Whole, current, loop, strips
from autograd.compiler.kernel.lanes import Lanes, joined
from autograd.compiler.kernel.pointers import Floats, Table
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.plan import Matrices
from autograd.op import pick

Frame = Any  # The class in frames.py, which is built on this module
Factors = tuple[Iterable[Lanes], Sequence[Lanes]]
ROWS = 12 * NATIVE // WIDTH  # A tile's sums take 12 of the 16 vector registers.


def tile(rows: int, widths: Sequence[int], factors: Iterable[Factors]) -> list[list[Lanes]]:
    """Σ a[i]·b[j] over all the factors (a, b), for each i and j. b[j] is widths[j] wide.

    Each a[i] is loaded only when it is needed, since there are no registers to spare.
    """
    zero = 0.0 if current().is_exact else -0.0  # Adding to −0.0 takes no instruction.
    sums = [[Variable(Lanes.of(zero, width)) for width in widths] for _ in range(rows)]
    for left, right in factors:
        for a, row in zip(left, sums):
            for b, total in zip(right, row):
                total.value += a * b
    return [[total.value for total in row] for row in sums]


def even_strips(count: int, most: int) -> Iterator[tuple[Whole, int]]:
    """Of a size that divides the count, if that is not much smaller. Then there is no rest."""
    sizes = range(most, (2 * most - 1) // 3, -1)
    return strips(count, next((size for size in sizes if not count % size), most))


@dataclass
class Matrix:
    """One instruction, which writes itself `forward`, `to_operands` or `to_weights`."""

    m: int
    k: int
    kind: Matrices
    fields: Table

    def uses(self) -> Iterator[Table]:
        size = 2 if self.kind.is_lookup else 1 + self.k
        return (self.fields + 2 + i * size for i in loop(self.fields[0]))


class ManyLanes(Matrix):
    def forward(self, frame: Frame, W: Floats) -> None:
        for use in self.uses():
            for first, rows in even_strips(self.m, ROWS):
                w, y = W + first * self.k, frame.value(use[0] + first)
                factors = (
                    (_every(w + j, self.k, rows), [frame.value(use[1 + j]).load(0, WIDTH)])
                    for j in loop(self.k)
                )
                for i, (total,) in enumerate(tile(rows, [WIDTH], factors)):
                    y[i * WIDTH] = total

    def to_operands(self, frame: Frame, W: Floats) -> None:
        """∂L/∂x += Wᵀ·∂L/∂y"""
        for use in self.uses():
            for first, rows in even_strips(self.k, ROWS):
                w, dy = W + first, frame.gradient(use[0])
                factors = (
                    (_every(w + i * self.k, 1, rows), [dy.load(i * WIDTH, WIDTH)])
                    for i in loop(self.m)
                )
                for j, (total,) in enumerate(tile(rows, [WIDTH], factors)):
                    frame.gradient((use + first)[1 + j]).add(0, total)

    def to_weights(self, frame: Frame, dW: Floats, frames: Whole, afresh: bool) -> None:
        """∂L/∂W += ∂L/∂y·xᵀ, over the lanes of so many frames"""

        def factors(row: Whole, rows: int, column: Whole, columns: int) -> Iterator[Factors]:
            for use in self.uses():
                y, xs = use[0] + row, [(use + column)[1 + j] for j in range(columns)]
                for own in map(frame.other, loop(frames)):
                    dy, values = own.gradient(y), list(map(own.value, xs))
                    for lane in range(0, WIDTH, NATIVE):
                        right = [dy.load(i * WIDTH + lane, NATIVE) for i in range(rows)]
                        yield (x.load(lane, NATIVE) for x in values), right

        for column, columns in even_strips(self.k, 4):
            for row, rows in even_strips(self.m, 3):
                sums = tile(columns, [NATIVE] * rows, factors(row, rows, column, columns))
                corner = dW + (row * self.k + column)
                for i, totals in enumerate(zip(*sums)):
                    corner.add(i * self.k, joined([total.sum() for total in totals]), afresh)


class OneLane(Matrix):
    def forward(self, frame: Frame, W: Floats) -> None:
        for uses in self._several_uses():
            for first, widths in self._runs(frame, 3 if uses[1:] else 8):
                factors = (
                    ((frame.value(x[1 + j])[0] for x in uses), _run(W + first + j * self.m, widths))
                    for j in loop(self.k)
                )
                for use, sums in zip(uses, tile(len(uses), widths, factors)):
                    y = frame.value(use[0] + first)
                    for i, total in enumerate(sums):
                        y[i * widths[0]] = total

    def to_operands(self, frame: Frame, W: Floats) -> None:
        width = 1 if frame.plan.is_tiny else min(NATIVE, self.m)

        def factors(dys: list[Floats], columns: list[Floats]) -> Iterator[Factors]:
            for i, size in strips(self.m, width):
                right = [_padded(column, i, size, width) for column in columns]
                yield (_padded(dy, i, size, width) for dy in dys), right

        for uses in self._several_uses():
            dys = [frame.gradient(use[0]) for use in uses]
            for first, count in even_strips(self.k, 3):
                columns = [W + (first + j) * self.m for j in range(count)]
                for use, sums in zip(uses, tile(len(uses), [width] * count, factors(dys, columns))):
                    for j, total in enumerate(sums):
                        frame.gradient((use + first)[1 + j]).add(0, total.sum())

    def to_weights(self, frame: Frame, dW: Floats, frames: Whole, afresh: bool) -> None:
        def factors(column: Whole, columns: int, first: Whole, widths: Any) -> Iterator[Factors]:
            for use in self.uses():
                xs = (frame.value((use + column)[1 + j])[0] for j in range(columns))
                yield xs, _run(frame.gradient(use[0] + first), widths)

        for column, columns in even_strips(self.k, 4):
            for first, widths in self._runs(frame, 3):
                sums = tile(columns, widths, factors(column, columns, first, widths))
                corner = dW + (column * self.m + first)
                for j, totals in enumerate(sums):
                    for i, total in enumerate(totals):
                        corner.add(j * self.m + i * widths[0], total, afresh)

    def _several_uses(self) -> Iterator[list[Table]]:
        for first, count in even_strips(self.kind.uses, 4):
            start = self.fields + 2 + first * (1 + self.k)
            yield [start + i * (1 + self.k) for i in range(count)]

    def _runs(self, frame: Frame, most: int) -> Iterator[tuple[Whole, list[int]]]:
        """Strips of y of at most so many vectors, with each vector's width."""
        width = 1 if frame.plan.is_tiny else NATIVE
        for first, size in strips(self.m, most * width):
            yield first, [min(width, size - i) for i in range(0, size, width)]


class Lookups(Matrix):
    def forward(self, frame: Frame, W: Floats) -> None:
        for use in self.uses():
            (columns, step), y = self._columns(frame, use, W), frame.value(use[0])
            for i in loop(self.m):
                y[i * frame.lanes] = joined([column[i * step] for column in columns])

    def to_weights(self, frame: Frame, dW: Floats, frames: Whole, afresh: bool) -> None:
        dW.clear(self.m * self.k * afresh)
        for use, own in ((use, frame.other(i)) for use in self.uses() for i in loop(frames)):
            (columns, step), dy = self._columns(own, use, dW), own.gradient(use[0])
            for i in loop(self.m):
                for column, gradient in zip(columns, dy.load(i * own.lanes, own.lanes).split()):
                    column.add(i * step, gradient)

    def _columns(self, frame: Frame, use: Table, W: Floats) -> tuple[list[Floats], int]:
        """Each lane's column, and how far apart its numbers lie."""
        across, down = (1, self.k) if frame.lanes > 1 else (self.m, 1)
        indices = frame.value(use[1]).load(0, frame.lanes)
        # The program checks each index for itself. Here a bad one must only stay in bounds.
        indices = pick((indices >= 0) & (indices < self.k), indices, 0.0)
        return [W + index.whole() * across for index in indices.split()], down


def matrix(kind: Matrices, fields: Table, lanes: int) -> Any:
    form = Lookups if kind.is_lookup else ManyLanes if lanes > 1 else OneLane
    return form(kind.m, kind.k, kind, fields)


def _run(start: Floats, widths: list[int]) -> list[Lanes]:
    return [start.load(i * widths[0], width) for i, width in enumerate(widths)]


def _every(start: Floats, step: int, count: int) -> Iterator[Lanes]:
    return (start[i * step] for i in range(count))


def _padded(start: Floats, first: Whole, size: int, width: int) -> Lanes:
    found = start.load(first, size)
    return found if size == width else joined(found.split() + [Lanes.of(0.0)] * (width - size))
