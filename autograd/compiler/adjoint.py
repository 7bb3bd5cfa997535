"""Writing a plan's backward instructions from its forward ones."""

from collections.abc import Sequence

from autograd.compiler.kernel import instructions as code
from autograd.compiler.listing import Listing, Pair, is_block
from autograd.core.op import Op


class Adjoint:
    """Backpropagation over instructions: it writes down each step instead of taking it.

    Only `active` registers need a gradient, and that of register r belongs in r + `offset`. There
    is a method for each kind of forward instruction.
    """

    def __init__(self, listing: Listing, active: set[int], offset: int, output: int) -> None:
        self.listing, self.active, self.offset = listing, active, offset
        # Where each gradient is so far. Registers are written, never cleared, between runs.
        self.gradient = {output: code.SEED}

    def elementwise(self, op: Op, y: int, operands: Sequence[int], n: int) -> None:
        if (g := self._block(y, n)) == code.ZERO:
            return
        a, b, c = (*operands, y, y)[:3]
        for i, (x, slope) in enumerate(zip(operands, op.fixed_slopes)):
            if slope == 0 or self.active.isdisjoint(range(x, x + n)):
                continue
            so_far = self._block(x, n)
            if slope == 1 and so_far == code.ZERO:
                self._is_at(x, n, g)
            else:
                opcode = code.ELEMENTWISE[op, i]
                self.listing.emit(opcode, x + self.offset, a, b, c, g, so_far, count=n)
                self._is_at(x, n, x + self.offset)

    def copy(self, spreads: list[tuple[int, int, int]], pairs: list[Pair]) -> None:
        gradient, sums = self.gradient, []
        for y, x, n in spreads:
            if x in self.active and (g := self._block(y, n)) != code.ZERO:
                self.listing.emit(code.SUM, x + self.offset, g, gradient.get(x, code.ZERO), count=n)
                gradient[x] = x + self.offset
        for y, x in pairs:
            if x in self.active and y in gradient:
                if x in gradient:
                    sums.append((x + self.offset, gradient[x], gradient[y]))
                gradient[x] = x + self.offset if x in gradient else gradient[y]
        self.listing.emit_listed(code.ADD, sums)

    def product(
        self, opcode: int, y: int, w: int, x: int, m: int, k: int, n: int, learns: bool
    ) -> None:
        if (g := self._block(y, m * n)) == code.ZERO:
            return
        if learns:
            to_w = code.PRODUCT_TO_W if opcode == code.PRODUCT else code.LOOKUP_TO_W
            self.listing.emit(to_w, g, w, x, m, k, count=n)
        vectors = range(x, x + k * n)
        if opcode == code.PRODUCT and not self.active.isdisjoint(vectors):
            keep = not self.gradient.keys().isdisjoint(vectors)
            if keep:
                self.settle(x, k * n)
            self.listing.emit(code.PRODUCT_TO_X, g, w, x + self.offset, m, k, keep, count=n)
            self._is_at(x, k * n, x + self.offset)

    def broadcast(self, y: int, w: int, n: int) -> None:
        if (g := self._block(y, n)) != code.ZERO:
            self.listing.emit(code.REDUCE, g, w, count=n)

    def gather(self, to: int, w: int, n: int) -> None:
        self.listing.emit(code.SCATTER, to, w, count=n)

    def settle(self, first: int, count: int) -> None:
        """Bring the gradients of a block of registers to where they belong."""
        block = range(first, first + count)
        pairs = [(r + self.offset, self.gradient.get(r, code.ZERO)) for r in block]
        self.listing.copy([(to, source) for to, source in pairs if to != source])
        self._is_at(first, count, first + self.offset)

    def _block(self, first: int, count: int) -> int:
        """Where the gradients of a block lie side by side, or ZERO if it has none yet."""
        if count == 1:
            return self.gradient.get(first, code.ZERO)
        places = list(map(self.gradient.get, range(first, first + count)))
        if any(places) and not is_block(places):
            self.settle(first, count)
        return self.gradient.get(first, code.ZERO)

    def _is_at(self, first: int, count: int, place: int) -> None:
        if count == 1:
            self.gradient[first] = place
        else:
            self.gradient.update(zip(range(first, first + count), range(place, place + count)))
