"""The symbol that turns a formula into machine code, for one number or a vector of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from llvmlite import ir
from numba.core import cgutils

from autograd import table
from autograd.algebra import Algebra
from autograd.op import Op, Variadic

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
    """A value in the LLVM function being built. Arithmetic on it appends instructions."""

    def __init__(self, builder: ir.IRBuilder, llvm: ir.Value) -> None:
        self.builder, self.llvm = builder, llvm
        self.width: int = getattr(llvm.type, "count", 1)

    @classmethod
    def load(cls, builder: ir.IRBuilder, array: ir.Value, index: ir.Value, width: int = 1) -> Self:
        return cls(builder, builder.load(_address(builder, array, index, width), align=8))

    def store(self, array: ir.Value, index: ir.Value, number: Lanes | float) -> None:
        """Store `number`, a symbol or a constant, as wide as this symbol."""
        address = _address(self.builder, array, index, self.width)
        self.builder.store(self.widened(number), address, align=8)

    def like(self, llvm: ir.Value) -> Self:
        return type(self)(self.builder, llvm)

    def _apply(self, op: Op, operands: Sequence[Lanes | float]) -> Any:
        if isinstance(op, Variadic):
            return op.forward(operands)
        widest = max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)
        if op is table.power:
            return widest._power(*operands)
        llvm = widest._native(op, operands)
        return op.forward(*operands) if llvm is None else self.like(llvm)

    def _native(self, op: Op, operands: Sequence[Lanes | float]) -> ir.Value | None:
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

    def _power(self, x: Lanes | float, y: Lanes | float) -> Any:
        if not isinstance(y, Lanes) and y in (0.5, 1, 2):
            return table.sqrt(x) if y == 0.5 else x if y == 1 else x * x
        result = self.like(self._intrinsic("pow", self.widened(x), self.widened(y)))
        return table.pick((x == x) & (y == y), result, x + y)

    def widened(self, x: Lanes | float) -> ir.Value:
        """`x` as doubles, as wide as this one."""
        if not isinstance(x, Lanes):
            return self._constant(DOUBLE, float(x))
        llvm = x.llvm
        if llvm.type == _vector(BIT, x.width):
            llvm = self.builder.uitofp(llvm, _vector(DOUBLE, x.width))
        if x.width == self.width:
            return llvm
        zero = self._constant(DOUBLE, 0.0)
        first = self.builder.insert_element(zero, llvm, INTEGER(0))
        return self.builder.shuffle_vector(first, zero, self._constant(ir.IntType(32), 0))

    def _truth(self, x: Lanes | float) -> ir.Value:
        if isinstance(x, Lanes) and x.llvm.type == _vector(BIT, self.width):
            return x.llvm
        return self.builder.fcmp_unordered("!=", self.widened(x), self.widened(0))

    def _constant(self, kind: ir.Type, number: float) -> ir.Value:
        return ir.Constant(
            _vector(kind, self.width), [number] * self.width if self.width > 1 else number
        )

    def _intrinsic(self, name: str, *values: ir.Value) -> ir.Value:
        suffix = "f64" if self.width == 1 else f"v{self.width}f64"
        return call(self.builder, f"llvm.{name}.{suffix}", values[0].type, *values)

    def _each_lane(self, name: str, llvm: ir.Value) -> ir.Value:
        if self.width == 1:
            return call(self.builder, name, DOUBLE, llvm)
        for lane in map(INTEGER, range(self.width)):
            result = call(self.builder, name, DOUBLE, self.builder.extract_element(llvm, lane))
            llvm = self.builder.insert_element(llvm, result, lane)
        return llvm

    def bits(self, instruction: str, operand: int) -> Lanes:
        """An integer instruction, such as a shift, on the bit pattern of each number."""
        pattern = self.builder.bitcast(self.llvm, _vector(INTEGER, self.width))
        pattern = getattr(self.builder, instruction)(pattern, self._constant(INTEGER, operand))
        return self.like(self.builder.bitcast(pattern, self.llvm.type))

    def rounded(self) -> Lanes:
        return self.like(self._intrinsic("rint", self.llvm))

    def lanes_below(self, count: ir.Value) -> Lanes:
        numbers = ir.Constant(self.llvm.type, list(range(self.width)))
        return self.like(numbers) < self.like(self.builder.sitofp(count, DOUBLE))

    def sum(self) -> Lanes:
        lanes = (self.builder.extract_element(self.llvm, INTEGER(i)) for i in range(self.width))
        return table.total(*map(self.like, lanes))

    def any(self) -> ir.Value:
        """One bit that tells whether any lane is non-zero."""
        mask = self.builder.bitcast(self._truth(self), ir.IntType(self.width))
        return self.builder.icmp_unsigned("!=", mask, mask.type(0))

    def unless(self, trouble: Lanes, op: Op, x: Lanes) -> Lanes:
        """This result, except in lanes with `trouble`: those get the C library's `op(x)`."""
        result = cgutils.alloca_once_value(self.builder, self.llvm)
        with self.builder.if_then(trouble.any(), likely=False):
            exact = self.like(self._native(op, [x]))
            self.builder.store(table.pick(trouble, exact, self).llvm, result)
        return self.like(self.builder.load(result))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vector(kind: ir.Type, width: int) -> ir.Type:
    return kind if width == 1 else ir.VectorType(kind, width)


def _address(builder: ir.IRBuilder, array: ir.Value, index: ir.Value, width: int) -> ir.Value:
    return builder.bitcast(builder.gep(array, [index]), _vector(DOUBLE, width).as_pointer())
