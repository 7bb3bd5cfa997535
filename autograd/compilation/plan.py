"""Giving a program's numbers their places in memory, and writing the kernel's instructions."""

from collections.abc import Sequence

import numpy as np

from autograd import table
from autograd.compilation.adjoint import Adjoint, Instruction
from autograd.compilation.kernel import instructions as code
from autograd.compilation.program import Call, Product, Program, Step
from autograd.op import Op


class Plan:
    """`backward` is `forward` and then the gradients: of the first `trained` weights or, if there
    are none, of the inputs. The gradient of register r is in register r + `register_count`."""

    def __init__(self, program: Program, trained: int = 0, targets: int = 0) -> None:
        self.trained = trained
        self.one = next(i for i, number in program.constants.items() if number == 1)
        padding = [program.size] * (-trained % code.WIDTH)
        self.shared = [*program.weights[:trained], *padding, *program.weights[trained:]]
        """For each place in the kernel's `shared`, the index of its number in the program."""
        self.constant_registers: dict[int, float] = {}
        self.calls: list[Call] = []
        """The program's calls, on registers."""
        self.register_count = code.FIRST_INPUT
        self.register: dict[int, int] = {}

        self._constants, self._weights, self._padding = (
            program.constants,
            program.weights,
            len(padding),
        )
        self._trained = program.weights[:trained]
        self._matrices: dict[tuple[int, ...], int] = {}
        self._forward: list[Instruction] = []
        self._active: set[int] = set()  # The registers whose gradient is needed

        self._lay_out(program, program.inputs - targets)
        self.has_gradient = self.first_output in self._active
        forward = [fields for fields, _ in self._forward]
        layout = self._active, self.register_count, self.first_output, program.inputs
        both = forward + (Adjoint(self._forward, *layout).code if len(program.outputs) == 1 else [])
        padded = [fields + (0,) * (code.SIZE - len(fields)) for fields in both]
        self.backward = np.array(padded, np.int32).reshape(-1, code.SIZE)
        self.forward = self.backward[: len(forward)]
        del self._forward, self._matrices, self._active

    def _lay_out(self, program: Program, features: int) -> None:
        for index in *range(features), self.one, *range(features, program.inputs):
            self.register[index] = self._new_registers(1)
        self.constant_registers[self.register[self.one]] = 1.0
        if not self.trained:
            self._active.update(self.register[i] for i in range(program.inputs))

        # A product reads and writes blocks of adjacent registers, so those are settled first.
        products = [step for step in program.steps if isinstance(step, Product)]
        for product in products:
            self._reserve(product.results)
        blocks = {id(product): self._reserve(product.operands) for product in products}
        self.first_output = self._reserve(program.outputs)

        for step in program.steps:
            if isinstance(step, Product):
                self._add_product(step, blocks[id(step)])
            else:
                self._add_step(step)
        self._fill(self.first_output, program.outputs)

    def _new_registers(self, count: int) -> int:
        self.register_count += count
        return self.register_count - count

    def _reserve(self, indices: Sequence[int]) -> int:
        """A block of registers. Any of `indices` that has none yet will be computed right there."""
        first = self.register.get(indices[0], -1)
        if all(self.register.get(index) == r for r, index in enumerate(indices, first)):
            return first
        first = self._new_registers(len(indices))
        for register, index in enumerate(indices, first):
            if index in self._constants:
                self.constant_registers[register] = self._constants[index]
            elif index not in self._weights:
                self.register.setdefault(index, register)
        return first

    def _fill(self, first: int, indices: Sequence[int]) -> None:
        """Copy into a block those numbers that were computed somewhere else."""
        for register, index in enumerate(indices, first):
            if register not in self.constant_registers and self._register_of(index) != register:
                self._elementwise(table.identity, register, [self.register[index]])

    def _register_of(self, index: int) -> int:
        if index not in self.register:
            register = self.register[index] = self._new_registers(1)
            if index in self._constants:
                self.constant_registers[register] = self._constants[index]
            else:
                self._emit(code.BROADCAST, register, self.place(index))
                self._active.update([register] if index in self._trained else ())
        return self.register[index]

    def place(self, weight: int) -> int:
        return weight - self._weights.start + (0 if weight in self._trained else self._padding)

    def _emit(self, *fields: int, op: Op | None = None) -> None:
        self._forward.append((fields, op))

    def _elementwise(self, op: Op, result: int, operands: list[int]) -> None:
        self._emit(code.ELEMENTWISE[op, None], result, *operands, op=op)
        for register, slope in zip(operands, op.fixed_slopes):
            if slope != 0 and register in self._active:
                self._active.add(result)

    def _add_step(self, step: Step | Call) -> None:
        operands = list(map(self._register_of, step.operands))
        if step.result not in self.register:
            is_copy = isinstance(step, Step) and step.op == "identity"
            self.register[step.result] = operands[0] if is_copy else self._new_registers(1)
        result = self.register[step.result]
        if isinstance(step, Call):
            self._emit(code.CALL, len(self.calls))
            self.calls.append(Call(result, step.formula, operands))
        elif result != operands[0]:
            self._elementwise(table.TABLE[step.op], result, operands)

    def _add_product(self, product: Product, x: int) -> None:
        self._fill(x, product.operands)
        y, m, k = self.register[product.results[0]], len(product.results), len(product.operands)
        learns = bool(self.trained) and any(weight in self._trained for weight in product.matrix)
        self._emit(code.PRODUCT, y, self._matrix(product.matrix), x, m, k, learns)
        if learns or not self._active.isdisjoint(range(x, x + k)):
            self._active.update(range(y, y + m))

    def _matrix(self, weights: list[int]) -> int:
        """Where the weights lie side by side in `shared`. A Layer's do so already."""
        first = self.place(weights[0])
        if self.shared[first : first + len(weights)] == weights:
            return first
        key = tuple(weights)
        if key not in self._matrices:
            self._matrices[key] = len(self.shared)
            places = enumerate(weights, len(self.shared))
            for run in _runs([(to, self.place(w)) for to, w in places if w in self._trained]):
                self._emit(code.GATHER, *run)
            self.shared += weights
        return self._matrices[key]


def _runs(copies: list[tuple[int, int]]) -> list[list[int]]:
    """Copies (to, from) of single weights, joined into (to, from, count) where adjacent."""
    runs: list[list[int]] = []
    for i, (to, source) in enumerate(copies):
        if i and copies[i - 1] == (to - 1, source - 1):
            runs[-1][2] += 1
        else:
            runs.append([to, source, 1])
    return runs
