"""Writing a plan's backward instructions from its forward ones."""

from autograd import table
from autograd.compilation.kernel import instructions as code
from autograd.op import Op

Instruction = tuple[
    tuple[int, ...], Op | None
]  # Its fields, and its operation if it is elementwise


class Adjoint:
    """Backpropagation over instructions: it writes down each step instead of taking it.

    Only `active` registers need a gradient, and that of register r belongs in r + `offset`.
    """

    def __init__(
        self,
        forward: list[Instruction],
        active: set[int],
        offset: int,
        output: int,
        input_count: int,
    ) -> None:
        self.code: list[tuple[int, ...]] = []
        self.offset, self.active = offset, active
        # Where each gradient is so far. Registers are written, never cleared, between runs.
        self.gradient = {output: code.SEED}
        for (opcode, *fields), op in reversed(forward):
            if opcode == code.PRODUCT:
                self._product(*fields)
            elif opcode == code.GATHER:
                self.code.append((code.SCATTER, *fields))
            elif opcode == code.CALL or fields[0] not in self.active:
                continue
            elif opcode == code.BROADCAST:
                self.code.append((code.REDUCE, self.gradient.get(fields[0], code.ZERO), fields[1]))
            elif op and fields[0] in self.gradient:
                self._elementwise(op, self.gradient[fields[0]], fields[1:])
        if code.FIRST_INPUT in self.active:
            self._settle(code.FIRST_INPUT, input_count)

    def _elementwise(self, op: Op, g: int, operands: list[int]) -> None:
        a, b, c = (*operands, 0, 0)[:3]
        for i, (register, slope) in enumerate(zip(operands, op.fixed_slopes)):
            if slope == 0 or register not in self.active:
                continue
            if slope == 1 and register not in self.gradient:
                self.gradient[register] = g
            else:
                so_far = self.gradient.get(register, code.ZERO)
                self.gradient[register] = register + self.offset
                self.code.append(
                    (code.ELEMENTWISE[op, i], register + self.offset, a, b, c, g, so_far)
                )

    def _product(self, y: int, w: int, x: int, m: int, k: int, learns: int) -> None:
        if y not in self.active:
            return
        self._settle(y, m)
        if learns:
            self.code.append((code.PRODUCT_TO_W, y + self.offset, w, x, m, k))
        vector = range(x, x + k)
        if not self.active.isdisjoint(vector):
            keep = any(register in self.gradient for register in vector)
            if keep:
                self._settle(x, k)
            self.code.append((code.PRODUCT_TO_X, y + self.offset, w, x + self.offset, m, k, keep))
            self.gradient.update((register, register + self.offset) for register in vector)

    def _settle(self, first: int, count: int) -> None:
        """Bring the gradients of a block of registers into a block."""
        for register in range(first, first + count):
            source = self.gradient.get(register, code.ZERO)
            if source != register + self.offset:
                self.code.append(
                    (code.ELEMENTWISE[table.identity, None], register + self.offset, source)
                )
                self.gradient[register] = register + self.offset
