"""The symbol that turns a formula into machine code, for one number or a vector of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from llvmlite import ir
from numba.core import cgutils

from autograd import table
from autograd.core import internal
from autograd.core.algebra import Algebra
from autograd.core.op import Op

DOUBLE, INTEGER, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(1)

# What a row's name in C comes to. A function that is not LLVM's own is called for each lane.
ARITHMETIC = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
LOGIC = {"&&": "and_", "||": "or_"}
INTRINSICS = "fabs", "sqrt", "floor", "exp", "log", "sin", "cos"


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
        if not op.machine or callable(op.machine):
            return op.expanded(operands)
        widest = max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)
        if op is table.power:
            return widest._power(*operands)
        return self.like(widest._native(op.machine, operands))

    def _native(self, name: str, operands: Sequence[Lanes | float]) -> ir.Value:
        builder = self.builder
        if name == "?:":
            return builder.select(self._truth(operands[0]), *map(self.widened, operands[1:]))
        if name in LOGIC:
            return getattr(builder, LOGIC[name])(*map(self._truth, operands))
        numbers = [self.widened(operand) for operand in operands]
        if name.isidentifier():
            return (self._intrinsic if name in INTRINSICS else self._each_lane)(name, *numbers)
        if len(numbers) == 1:
            return builder.fneg(*numbers)
        if name in ARITHMETIC:  # Of all fast-math freedoms, only fusing a·b + c is safe for NaN.
            return getattr(builder, ARITHMETIC[name])(*numbers, flags=["contract"])
        return (builder.fcmp_unordered if name == "!=" else builder.fcmp_ordered)(name, *numbers)

    def _power(self, x: Lanes | float, y: Lanes | float) -> Any:
        if not isinstance(y, Lanes) and y in (0.5, 1, 2):
            return table.sqrt(x) if y == 0.5 else x if y == 1 else x * x
        result = self.like(self._intrinsic("pow", self.widened(x), self.widened(y)))
        return internal.pick((x == x) & (y == y), result, x + y)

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

    def _each_lane(self, name: str, *values: ir.Value) -> ir.Value:
        builder, result = self.builder, values[0]
        if self.width == 1:
            return call(builder, name, DOUBLE, *values)
        for lane in map(INTEGER, range(self.width)):
            own = call(builder, name, DOUBLE, *(builder.extract_element(x, lane) for x in values))
            result = builder.insert_element(result, own, lane)
        return result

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

    def unless(self, trouble: Lanes, name: str, x: Lanes) -> Lanes:
        """This result, except in lanes with `trouble`: those get the C library's `name(x)`."""
        result = cgutils.alloca_once_value(self.builder, self.llvm)
        with self.builder.if_then(trouble.any(), likely=False):
            exact = self.like(self._native(name, [x]))
            self.builder.store(internal.pick(trouble, exact, self).llvm, result)
        return self.like(self.builder.load(result))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vector(kind: ir.Type, width: int) -> ir.Type:
    return kind if width == 1 else ir.VectorType(kind, width)


def _address(builder: ir.IRBuilder, array: ir.Value, index: ir.Value, width: int) -> ir.Value:
    return builder.bitcast(builder.gep(array, [index]), _vector(DOUBLE, width).as_pointer())
