"""The symbol that turns a formula into machine code, for one number or a SIMD vector of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, ClassVar

from llvmlite import ir

from autograd import table
from autograd.compiler.kernel.builder import (
    BIT,
    DOUBLE,
    INT32,
    INTEGER,
    Index,
    Integer,
    Variable,
    call,
    current,
    when,
)
from autograd.op import Formula, Op, pick
from autograd.symbols.algebra import Algebra

# An operation's `machine` is its name in C. These are the names that LLVM has instructions for.
ARITHMETIC = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
LOGIC = {"&&": "and_", "||": "or_"}
EXACT_INTRINSICS = "fabs", "sqrt", "floor"
INTRINSICS = *EXACT_INTRINSICS, "exp", "log", "sin", "cos"
MOST_FACTORS = 4  # A higher power calls C's pow.


class Lanes(Algebra):
    """A value in the function being written. Arithmetic on it appends LLVM's instructions."""

    series: ClassVar[dict[Op, Formula]] = {}
    """The operations that elementary.py computes in place of the C library. It fills this in."""
    vector_series: ClassVar[dict[Op, Formula]] = {}
    """The operations that it computes only for vectors."""

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm
        self.width: int = getattr(llvm.type, "count", 1)

    @staticmethod
    def of(number: Integer | float, width: int = 1) -> Lanes:
        if isinstance(number, Index):
            return Lanes(current().sitofp(number.llvm, DOUBLE))
        return Lanes(_constant(DOUBLE, width, repr(float(number))))

    def _apply(self, op: Op, operands: Sequence[Lanes | float]) -> Any:
        """A value and its slope have much in common, so each result is cached."""
        computed = current().computed
        key = op, current().is_exact, *[x.llvm if type(x) is Lanes else repr(x) for x in operands]
        if key not in computed:
            widest = max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)
            computed[key] = widest._written(op, operands)
        return computed[key]

    def _written(self, op: Op, operands: Sequence[Lanes | float]) -> Lanes | float:
        """Write the code of an operation, whose widest operand is this one."""
        if current().is_exact and op.in_c and op.in_c not in EXACT_INTRINSICS:
            return self._call_c(op.in_c, operands)
        if op in self.series:
            return self.series[op](self)
        if op in self.vector_series and self.width > 1:
            return self.vector_series[op](self)
        if op is table.total:
            return reduce(table.add, operands)
        if op is table.mul and any(type(x) is float and x == 1 for x in operands):
            return Lanes(self.widened(self))
        if op is table.power:
            return self._power(*operands)
        if not op.machine or callable(op.machine):
            return op.expanded(operands)
        if op.machine in INTRINSICS:
            return self._intrinsic(op.machine)
        if op.machine.isidentifier():
            return self._call_c(op.machine, operands)
        return Lanes(self._operator(op.machine, operands))

    def _operator(self, sign: str, operands: Sequence[Lanes | float]) -> ir.Value:
        """One of C's operators."""
        builder = current()
        if sign == "?:":
            return builder.select(self._truth(operands[0]), *map(self.widened, operands[1:]))
        if sign in LOGIC:
            return getattr(builder, LOGIC[sign])(*map(self._truth, operands))
        numbers = [self.widened(operand) for operand in operands]
        if len(numbers) == 1:
            return builder.fneg(*numbers)
        if sign in ARITHMETIC:  # Of all fast-math freedoms, only fusing a·b + c is safe for NaN.
            flags = [] if builder.is_exact else ["contract"]
            return getattr(builder, ARITHMETIC[sign])(*numbers, flags=flags)
        if sign == "!=":  # This is the one comparison that is true of a NaN.
            return builder.fcmp_unordered(sign, *numbers)
        return builder.fcmp_ordered(sign, *numbers)

    def _intrinsic(self, name: str) -> Lanes:
        """Apply one of LLVM's own functions to this value."""
        number = self.widened(self)
        suffix = "f64" if self.width == 1 else f"v{self.width}f64"
        return Lanes(call(f"llvm.{name}.{suffix}", number.type, number))

    def _call_c(self, name: str, operands: Sequence[Lanes | float]) -> Lanes:
        """Call a function of the C library once for each lane."""
        by_lane = zip(*[Lanes(self.widened(x)).split() for x in operands])
        results = [Lanes(call(name, DOUBLE, *[x.llvm for x in numbers])) for numbers in by_lane]
        # Otherwise LLVM would put a formula of its own in the place of some calls.
        current().module.globals[name].attributes.add("nobuiltin")
        return joined(results)

    def _power(self, x: Any, y: Lanes | float) -> Lanes:
        """x^y. A small multiple of ½ for y needs only products and a square root."""
        if (
            isinstance(y, Lanes)
            or (2 * y) % 1
            or not 0 < abs(y) <= MOST_FACTORS
            or (current().is_exact and y not in (1, 2))
        ):
            result = self._call_c("pow", [x, y])
            return pick((x == x) & (y == y), result, x + y)  # C's pow can hide a NaN.
        base = 1 / x if y < 0 else x
        factors = [base] * int(abs(y))
        if y % 1:
            root = table.sqrt(x + 0.0)
            factors.append(1 / root if y < 0 else root)
        return reduce(table.mul, factors)

    def widened(self, x: Lanes | float) -> ir.Value:
        """`x` as doubles, in as many lanes as this value has."""
        if not isinstance(x, Lanes):
            return Lanes.of(x, self.width).llvm
        builder = current()
        llvm = x.llvm
        if x._is_boolean():
            llvm = builder.uitofp(llvm, vector(DOUBLE, x.width))
        if x.width == self.width:
            return llvm
        zeros = self.widened(0.0)
        first = builder.insert_element(zeros, llvm, INTEGER(0))
        return builder.shuffle_vector(first, zeros, _constant(INT32, self.width, "0"))

    def _is_boolean(self) -> bool:
        return getattr(self.llvm.type, "element", self.llvm.type) is BIT

    def _truth(self, x: Lanes | float) -> ir.Value:
        """Whether `x` is not 0, in as many lanes as this value has."""
        if isinstance(x, Lanes) and x.width == self.width and x._is_boolean():
            return x.llvm
        return current().fcmp_unordered("!=", self.widened(x), self.widened(0))

    def split(self) -> list[Lanes]:
        """Each lane as a single number."""
        if self.width == 1:
            return [self]
        return [Lanes(current().extract_element(self.llvm, INTEGER(i))) for i in range(self.width)]

    def bits(self, instruction: str, operand: int) -> Lanes:
        """An integer instruction, such as a shift, on the bit pattern of each number."""
        builder = current()
        other = _constant(INTEGER, self.width, str(operand))
        pattern = builder.bitcast(self.llvm, other.type)
        result = getattr(builder, instruction)(pattern, other)
        return Lanes(builder.bitcast(result, self.llvm.type))

    def rounded(self) -> Lanes:
        return self._intrinsic("rint")

    def as_index(self) -> Index:
        return Index(current().fptosi(self.llvm, INTEGER))

    def only_first(self, count: Integer) -> Lanes:
        """This value, with 0 in all the lanes after the first `count`."""
        if self.width == 1:
            return self
        positions = Lanes(ir.Constant(vector(DOUBLE, self.width), list(range(self.width))))
        return pick(positions < Lanes.of(count), self, 0.0)

    def sum(self) -> Lanes:
        if self.width == 1:
            return self
        name = f"llvm.vector.reduce.fadd.v{self.width}f64"
        return Lanes(call(name, DOUBLE, DOUBLE(-0.0), self.llvm, fastmath=["reassoc"]))

    def any(self) -> Index:
        """Whether any lane is not 0."""
        mask = current().bitcast(self._truth(self), ir.IntType(self.width))
        return Index(current().icmp_unsigned("!=", mask, mask.type(0)))

    def unless(self, trouble: Lanes, name: str, x: Lanes) -> Lanes:
        """This result, except in lanes with `trouble`, which get LLVM's own `name(x)`."""
        result = Variable(self)
        with when(trouble.any(), likely=False):
            result.value = pick(trouble, x._intrinsic(name), self)
        return result.value


def running_sum(width: int = 1, zero: float = 0.0) -> Variable[Lanes]:
    """A variable to add to. Adding to a `zero` of −0.0 takes no instruction."""
    return Variable(Lanes.of(zero, width))


def joined(lanes: Sequence[Lanes]) -> Lanes:
    """Single numbers as one vector."""
    if len(lanes) == 1:
        return lanes[0]
    result = Lanes.of(0.0, len(lanes)).llvm
    for i, lane in enumerate(lanes):
        result = current().insert_element(result, lane.llvm, INTEGER(i))
    return Lanes(result)


@lru_cache(64)
def vector(element: ir.Type, width: int) -> ir.Type:
    return element if width == 1 else ir.VectorType(element, width)


@lru_cache(4096)
def _constant(element: ir.Type, width: int, digits: str) -> ir.Value:
    """The number comes as text, because the cache would take 0.0 and -0.0 for the same."""
    number = float(digits) if element is DOUBLE else int(digits)
    return ir.Constant(vector(element, width), [number] * width if width > 1 else number)
