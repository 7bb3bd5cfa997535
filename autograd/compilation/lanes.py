"""The symbol that turns a formula into machine code, for one number or a vector of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from autograd import table
from autograd.algebra import Algebra
from autograd.compilation import elementary
from autograd.op import Op

DOUBLE, INTEGER, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(1)

# The rows that the processor or the C library provides. All others are formulas of these.
ARITHMETIC = {table.add: "fadd", table.sub: "fsub", table.mul: "fmul", table.div: "fdiv"}
ORDERED = {table.less: "<", table.less_equal: "<=", table.equal: "=="}
LOGIC = {table.both: "and_", table.either: "or_"}
INTRINSICS = {
    table.absolute: "fabs",
    table.sqrt: "sqrt",
    table.exp: "exp",
    table.log: "log",
    table.sin: "sin",
    table.cos: "cos",
}
C_LIBRARY = {table.tan: "tan", table.atan: "atan"}


class Lanes(Algebra):
    """A register in the LLVM function being built. Arithmetic on it appends instructions."""

    def __init__(self, builder: ir.IRBuilder, register: ir.Value) -> None:
        self.builder, self.register = builder, register
        self.width: int = getattr(register.type, "count", 1)

    @staticmethod
    def load(builder: ir.IRBuilder, array: ir.Value, index: ir.Value, width: int) -> Lanes:
        return Lanes(builder, builder.load(_address(builder, array, index, width), align=8))

    def store(self, array: ir.Value, index: ir.Value, number: Any) -> None:
        """Store `number`, a symbol or a constant, as wide as this symbol."""
        address = _address(self.builder, array, index, self.width)
        self.builder.store(self.widened(number), address, align=8)

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        if op.variadic:
            return op.forward(operands)
        widest = max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)
        if op is table.power:
            return widest._power(*operands)
        if op in elementary.ALWAYS or (op in elementary.FOR_VECTORS and widest.width > 1):
            return (elementary.ALWAYS | elementary.FOR_VECTORS)[op](*operands)
        register = widest._native(op, operands)
        return op.forward(*operands) if register is None else Lanes(self.builder, register)

    def _native(self, op: Op, operands: Sequence[Any]) -> ir.Value | None:
        builder = self.builder
        if op is table.where:
            return builder.select(self._truth(operands[0]), *map(self.widened, operands[1:]))
        if op in LOGIC:
            return getattr(builder, LOGIC[op])(*map(self._truth, operands))
        numbers = [self.widened(operand) for operand in operands]
        if op in ARITHMETIC:  # Of all fast-math freedoms, only fusing a·b + c is safe for NaN.
            return getattr(builder, ARITHMETIC[op])(*numbers, flags=["contract"])
        if op in ORDERED:
            return builder.fcmp_ordered(ORDERED[op], *numbers)
        if op is table.unequal:
            return builder.fcmp_unordered("!=", *numbers)
        if op is table.neg:
            return builder.fneg(*numbers)
        if op in INTRINSICS:
            return self._intrinsic(INTRINSICS[op], *numbers)
        return self._each_lane(C_LIBRARY[op], *numbers) if op in C_LIBRARY else None

    def _power(self, x: Any, y: Any) -> Any:
        if not isinstance(y, Lanes) and y in (0.5, 1, 2):
            return table.sqrt(x) if y == 0.5 else x if y == 1 else x * x
        result = Lanes(self.builder, self._intrinsic("pow", self.widened(x), self.widened(y)))
        return table.pick((x == x) & (y == y), result, x + y)

    def widened(self, x: Any) -> ir.Value:
        """`x` as a register of doubles as wide as this one."""
        if not isinstance(x, Lanes):
            return self._constant(DOUBLE, float(x))
        register = x.register
        if register.type == _vector(BIT, x.width):
            register = self.builder.uitofp(register, _vector(DOUBLE, x.width))
        if x.width == self.width:
            return register
        zero = self._constant(DOUBLE, 0.0)
        first = self.builder.insert_element(zero, register, INTEGER(0))
        return self.builder.shuffle_vector(first, zero, self._constant(ir.IntType(32), 0))

    def _truth(self, x: Any) -> ir.Value:
        if isinstance(x, Lanes) and x.register.type == _vector(BIT, self.width):
            return x.register
        return self.builder.fcmp_unordered("!=", self.widened(x), self.widened(0))

    def _constant(self, kind: ir.Type, number: float) -> ir.Value:
        return ir.Constant(
            _vector(kind, self.width), [number] * self.width if self.width > 1 else number
        )

    def _intrinsic(self, name: str, *registers: ir.Value) -> ir.Value:
        suffix = "f64" if self.width == 1 else f"v{self.width}f64"
        return call(self.builder, f"llvm.{name}.{suffix}", registers[0].type, *registers)

    def _each_lane(self, name: str, register: ir.Value) -> ir.Value:
        if self.width == 1:
            return call(self.builder, name, DOUBLE, register)
        for lane in map(INTEGER, range(self.width)):
            result = call(self.builder, name, DOUBLE, self.builder.extract_element(register, lane))
            register = self.builder.insert_element(register, result, lane)
        return register

    def bits(self, instruction: str, operand: int) -> Lanes:
        """An integer instruction, such as a shift, on the bit pattern of each number."""
        pattern = self.builder.bitcast(self.register, _vector(INTEGER, self.width))
        pattern = getattr(self.builder, instruction)(pattern, self._constant(INTEGER, operand))
        return Lanes(self.builder, self.builder.bitcast(pattern, self.register.type))

    def rounded(self) -> Lanes:
        return Lanes(self.builder, self._intrinsic("rint", self.register))

    def any(self) -> ir.Value:
        """One bit that tells whether any lane is non-zero."""
        mask = self.builder.bitcast(self._truth(self), ir.IntType(self.width))
        return self.builder.icmp_unsigned("!=", mask, mask.type(0))

    def unless(self, trouble: Lanes, op: Op, x: Lanes) -> Lanes:
        """This result, except in lanes with `trouble`: those get the C library's `op(x)`."""
        result = cgutils.alloca_once_value(self.builder, self.register)
        with self.builder.if_then(trouble.any(), likely=False):
            exact = Lanes(self.builder, self._native(op, [x]))
            self.builder.store(table.pick(trouble, exact, self).register, result)
        return Lanes(self.builder, self.builder.load(result))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vector(kind: ir.Type, width: int) -> ir.Type:
    return kind if width == 1 else ir.VectorType(kind, width)


def _address(builder: ir.IRBuilder, array: ir.Value, index: ir.Value, width: int) -> ir.Value:
    return builder.bitcast(builder.gep(array, [index]), _vector(DOUBLE, width).as_pointer())
