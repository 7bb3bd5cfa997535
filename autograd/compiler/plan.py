"""Giving a program's numbers their registers, and writing the kernel's instructions."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from autograd.compiler.adjoint import Adjoint
from autograd.compiler.kernel import instructions as code
from autograd.compiler.layout import Layout
from autograd.compiler.listing import LONG, Listing, Pair, is_block, runs
from autograd.compiler.program import Call, Lookup, Product, Program, Step
from autograd.compiler.schedule import like_steps
from autograd.core import internal
from autograd.core.op import TABLE, Op

WORTH_GATHERING = 8  # Fewer like steps than this are quicker one by one.


class Plan:
    """`backward` is `forward` and then the gradients: of the trained weights or, if there are
    none, of the inputs. The gradient of register r is in register r + `register_count`.

    Like steps become one instruction on blocks of registers. With `one_lane` they alone can fill a
    vector, so their operands are worth copying into blocks.
    """

    def __init__(self, program: Program, layout: Layout, features: int, one_lane: bool) -> None:
        self.constant_registers: dict[int, float] = {}
        self.calls: list[Call] = []
        """The program's calls, on registers."""
        self.register_count = code.FIRST_INPUT
        self.register: dict[int, int] = {}

        self._constants, self._layout, self._one_lane = program.constants, layout, one_lane
        self._listing = Listing()
        self._tape: list[tuple[Callable[..., None], tuple[object, ...]]] = []  # For the Adjoint
        self._active: set[int] = set()  # The registers whose gradient is needed
        self._gathered: dict[tuple[int, ...], int] = {}

        self._lay_out(program, features)
        self.has_gradient = self.first_output in self._active
        length = len(self._listing.instructions)
        if len(program.outputs) == 1:
            adjoint = Adjoint(self._listing, self._active, self.register_count, self.first_output)
            for method, arguments in reversed(self._tape):
                method(adjoint, *arguments)
            if not layout.trained:
                adjoint.settle(code.FIRST_INPUT, program.inputs)
        self.backward, self.places = self._listing.arrays()
        self.forward = self.backward[:length]
        del self._listing, self._tape, self._active, self._gathered

    def _lay_out(self, program: Program, features: int) -> None:
        one = next(i for i, number in program.constants.items() if number == 1)
        for index in *range(features), one, *range(features, program.inputs):
            self.register[index] = self._new_registers(1)
        self.constant_registers[self.register[one]] = 1.0
        if not self._layout.trained:
            self._active.update(self.register[i] for i in range(program.inputs))

        # A product reads and writes blocks of adjacent registers, so those are settled first.
        groups = like_steps(program)
        products = [group for group in groups if isinstance(group[0], Product | Lookup)]
        for group in products:
            self._reserve(_interleaved(step.results for step in group))
        blocks = {id(x): self._reserve(_interleaved(step.operands for step in x)) for x in products}
        self.first_output = self._reserve(program.outputs)

        self._bring_weights(program)
        for group in groups:
            if id(group) in blocks:
                self._add_products(group, blocks[id(group)])
            elif isinstance(group[0], Step) and (len(group) > 1 or group[0].op == "identity"):
                self._add_steps(group)
            else:
                self._add_lone_step(group[0])
        self._fill(self.first_output, program.outputs)

    def _new_registers(self, count: int) -> int:
        self.register_count += count
        return self.register_count - count

    def _reserve(self, indices: Sequence[int]) -> int:
        """A block of registers. Any of `indices` that has none yet will be computed right there."""
        if is_block(list(map(self.register.get, indices))):
            return self.register[indices[0]]
        first = self._new_registers(len(indices))
        for register, index in enumerate(indices, first):
            if index in self._constants:
                self.constant_registers[register] = self._constants[index]
            elif index not in self._layout.weights:
                self.register.setdefault(index, register)
        return first

    def _fill(self, first: int, indices: Sequence[int]) -> None:
        """Copy into a block those numbers that were computed somewhere else."""
        wanted = [(r, i) for r, i in enumerate(indices, first) if r not in self.constant_registers]
        self._copy([(r, self.register[i]) for r, i in wanted if self.register[i] != r])

    def _copy(self, pairs: list[Pair]) -> None:
        if pairs:
            self._tape.append((Adjoint.copy, self._listing.copy(pairs)))
            self._active.update([to for to, source in pairs if source in self._active])

    def _bring_weights(self, program: Program) -> None:
        """Into the matrices that need copies of them, and into registers for all other uses."""
        layout = self._layout
        for to, source, count in layout.copies:
            self._listing.emit(code.GATHER, to, source, count=count)
            self._tape.append((Adjoint.gather, (to, source, count)))
        weights = sorted(filter(layout.weights.__contains__, program.used()), key=layout.place.item)
        self.register.update((weight, self._new_registers(1)) for weight in weights)
        rows = [(self.register[w], int(layout.place[w]), w in layout.trained) for w in weights]
        for run in runs(rows, (1, 1, 0)):
            y, w, is_trained = run[0]
            self._listing.emit(code.BROADCAST, y, w, count=len(run))
            if is_trained:
                self._active.update(range(y, y + len(run)))
                self._tape.append((Adjoint.broadcast, (y, w, len(run))))

    def _registers_of(self, indices: Sequence[int]) -> list[int]:
        register = self.register
        for index in indices:
            if index not in register:  # Only a constant can have none yet.
                register[index] = self._new_registers(1)
                self.constant_registers[register[index]] = self._constants[index]
        return list(map(register.__getitem__, indices))

    def _add_steps(self, steps: list[Step]) -> None:
        op, register = TABLE[steps[0].op], self.register
        columns = list(map(self._registers_of, zip(*(step.operands for step in steps))))
        rows = list(zip([step.result for step in steps], *columns))
        fresh = [row for row in rows if row[0] not in register]
        if op is internal.identity:
            register.update(fresh)
            return self._copy([(register[y], x) for y, x in rows if register[y] != x])
        # Results follow the order of an operand, so that blocks line up.
        fresh.sort(key=itemgetter(1 + max(range(len(columns)), key=lambda i: len({*columns[i]}))))
        first = self._new_registers(len(fresh))
        register.update((row[0], place) for place, row in enumerate(fresh, first))
        for part in runs(sorted([(register[row[0]], *row[1:]) for row in rows]), [1]):
            aligned = list(runs(part, [1] * 4))
            is_ragged = len(part) >= WORTH_GATHERING and len(aligned) > len(part) / LONG + 1
            for run in [part] if self._one_lane and is_ragged else aligned:
                y, *operands = map(self._as_block, zip(*run)) if len(run) > 1 else run[0]
                self._add_instruction(op, y, operands, len(run))
        return None

    def _as_block(self, registers: tuple[int, ...]) -> int:
        if is_block(registers):
            return registers[0]
        if registers not in self._gathered:
            first = self._gathered[registers] = self._new_registers(len(registers))
            constants, pairs = self.constant_registers, list(enumerate(registers, first))
            constants.update([(to, constants[x]) for to, x in pairs if x in constants])
            self._copy([(to, x) for to, x in pairs if x not in constants])
        return self._gathered[registers]

    def _add_instruction(self, op: Op, y: int, operands: list[int], count: int) -> None:
        self._listing.emit(code.ELEMENTWISE[op, None], y, *operands, count=count)
        for x, slope in zip(operands, op.fixed_slopes):
            if slope != 0 and not self._active.isdisjoint(range(x, x + count)):
                self._active.update(range(y, y + count))
                return self._tape.append((Adjoint.elementwise, (op, y, operands, count)))
        return None

    def _add_lone_step(self, step: Step | Call) -> None:
        operands = self._registers_of(step.operands)
        if step.result not in self.register:
            self.register[step.result] = self._new_registers(1)
        if isinstance(step, Step):
            self._add_instruction(TABLE[step.op], self.register[step.result], operands, 1)
        else:
            self._listing.emit(code.CALL, len(self.calls))
            self.calls.append(Call(self.register[step.result], step.formula, operands))

    def _add_products(self, steps: list[Product | Lookup], x: int) -> None:
        self._fill(x, _interleaved(step.operands for step in steps))
        (results, matrix, _), n = steps[0], len(steps)
        y, w, m = self.register[results[0]], self._layout.matrix[results[0]], len(results)
        opcode = code.PRODUCT if isinstance(steps[0], Product) else code.LOOKUP
        fields = opcode, y, w, x, m, len(matrix) // m
        self._listing.emit(*fields, count=n)
        learns = any(map(self._layout.trained.__contains__, matrix if self._layout.trained else ()))
        is_moved = opcode == code.PRODUCT and not self._active.isdisjoint(
            range(x, x + fields[-1] * n)
        )
        if learns or is_moved:
            self._active.update(range(y, y + m * n))
            self._tape.append((Adjoint.product, (*fields, n, learns)))


def _interleaved(vectors: Iterable[Sequence[int]]) -> list[int]:
    """The first number of each, then the second, and so on."""
    return [index for same in zip(*vectors) for index in same]
