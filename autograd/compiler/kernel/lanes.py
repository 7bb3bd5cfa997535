"""The symbol that turns a formula into machine code, for one number or a vector of them."""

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
    Variable,
    Whole,
    call,
    current,
    when,
)  # fmt: skip
from autograd.op import Formula, Op, pick
from autograd.symbols.algebra import Algebra

# What a row's name in C comes to. A function that is not LLVM's own is called for each lane.
ARITHMETIC = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
LOGIC = {"&&": "and_", "||": "or_"}
EXACT_INTRINSICS = "fabs", "sqrt", "floor"
INTRINSICS = *EXACT_INTRINSICS, "exp", "log", "sin", "cos"
MOST_FACTORS = 4


class Lanes(Algebra):
    """A value in the function being written. Arithmetic on it appends instructions."""

    series: ClassVar[dict[Op, Formula]] = {}
    vector_series: ClassVar[dict[Op, Formula]] = {}
    """The rows that elementary.py computes in place of the C library: always, or for vectors."""

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm
        self.width: int = getattr(llvm.type, "count", 1)

    @staticmethod
    def of(number: Whole | float, width: int = 1) -> Lanes:
        if isinstance(number, Index):
            return Lanes(current().sitofp(number.llvm, DOUBLE))
        return Lanes(_constant(DOUBLE, width, repr(float(number))))

    def _apply(self, op: Op, operands: Sequence[Lanes | float]) -> Any:
        """A value and its slope have much in common, and that is written only once."""
        known = current().known
        key = op, current().is_exact, *[x.llvm if type(x) is Lanes else repr(x) for x in operands]
        if key not in known:
            known[key] = self._written(op, operands)
        return known[key]

    def _written(self, op: Op, operands: Sequence[Any]) -> Any:
        if current().is_exact and op.in_c and op.in_c not in EXACT_INTRINSICS:
            return Lanes(self._each_lane(op.in_c, *map(_widest(operands).widened, operands)))
        if series := self.series.get(op) or (self.width > 1 and self.vector_series.get(op)):
            return series(self)
        if op is table.total:
            return reduce(table.add, operands)
        if op is table.mul and (ones := [x for x in operands if type(x) is float and x == 1]):
            other = operands[ones[0] is operands[0]]
            return Lanes(other.widened(other))
        if not op.machine or callable(op.machine):
            return op.expanded(operands)
        widest = _widest(operands)
        if op is table.power:
            return widest._power(*operands)
        return Lanes(widest._native(op.machine, operands))

    def _native(self, name: str, operands: Sequence[Lanes | float]) -> ir.Value:
        builder = current()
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
            flags = [] if builder.is_exact else ["contract"]
            return getattr(builder, ARITHMETIC[name])(*numbers, flags=flags)
        return (builder.fcmp_unordered if name == "!=" else builder.fcmp_ordered)(name, *numbers)

    def _power(self, x: Any, y: Any) -> Any:
        is_small = not isinstance(y, Lanes) and not (2 * y) % 1 and 0 < abs(y) <= MOST_FACTORS
        if not is_small or (current().is_exact and y not in (1, 2)):
            result = Lanes(self._each_lane("pow", self.widened(x), self.widened(y)))
            return pick((x == x) & (y == y), result, x + y)
        base = 1 / x if y < 0 else x
        root = [table.sqrt(x + 0.0) if y > 0 else 1 / table.sqrt(x + 0.0)] if y % 1 else []
        return reduce(table.mul, [base] * int(abs(y)) + root)

    def widened(self, x: Lanes | float) -> ir.Value:
        """`x` as doubles, as wide as this one."""
        if not isinstance(x, Lanes):
            return _constant(DOUBLE, self.width, repr(float(x)))
        builder, llvm = current(), x.llvm
        if x._holds_bits():
            llvm = builder.uitofp(llvm, vector(DOUBLE, x.width))
        if x.width == self.width:
            return llvm
        zeros = self.widened(0.0)
        first = builder.insert_element(zeros, llvm, INTEGER(0))
        return builder.shuffle_vector(first, zeros, _constant(INT32, self.width, "0"))

    def _holds_bits(self) -> bool:
        return getattr(self.llvm.type, "element", self.llvm.type) is BIT

    def _truth(self, x: Lanes | float) -> ir.Value:
        if isinstance(x, Lanes) and x.width == self.width and x._holds_bits():
            return x.llvm
        return current().fcmp_unordered("!=", self.widened(x), self.widened(0))

    def _intrinsic(self, name: str, *values: ir.Value) -> ir.Value:
        suffix = "f64" if self.width == 1 else f"v{self.width}f64"
        return call(f"llvm.{name}.{suffix}", values[0].type, *values)

    def _each_lane(self, name: str, *values: ir.Value) -> ir.Value:
        lanes = zip(*[Lanes(x).split() for x in values])
        results = [Lanes(call(name, DOUBLE, *[x.llvm for x in own])) for own in lanes]
        # Otherwise LLVM would put a formula of its own in the place of some calls.
        current().module.globals[name].attributes.add("nobuiltin")
        return joined(results).llvm

    def split(self) -> list[Lanes]:
        if self.width == 1:
            return [self]
        return [Lanes(current().extract_element(self.llvm, INTEGER(i))) for i in range(self.width)]

    def bits(self, instruction: str, operand: int) -> Lanes:
        """An integer instruction, such as a shift, on the bit pattern of each number."""
        builder, other = current(), _constant(INTEGER, self.width, str(operand))
        pattern = builder.bitcast(self.llvm, vector(INTEGER, self.width))
        return Lanes(builder.bitcast(getattr(builder, instruction)(pattern, other), self.llvm.type))

    def rounded(self) -> Lanes:
        return Lanes(self._intrinsic("rint", self.llvm))

    def whole(self) -> Index:
        return Index(current().fptosi(self.llvm, INTEGER))

    def only_first(self, count: Whole) -> Lanes:
        """With 0 in all the lanes after the first `count`."""
        if self.width == 1 or (isinstance(count, int) and count >= self.width):
            return self
        numbers = Lanes(ir.Constant(vector(DOUBLE, self.width), list(range(self.width))))
        return pick(numbers < Lanes.of(count), self, 0.0)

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
        """This result, except in lanes with `trouble`: those get the C library's `name(x)`."""
        result = Variable(self)
        with when(trouble.any(), likely=False):
            result.value = pick(trouble, Lanes(self._native(name, [x])), self)
        return result.value


def _widest(operands: Sequence[Lanes | float]) -> Lanes:
    return max((x for x in operands if isinstance(x, Lanes)), key=lambda x: x.width)


def joined(lanes: Sequence[Lanes]) -> Lanes:
    """Single numbers as one vector."""
    if len(lanes) == 1:
        return lanes[0]
    result = Lanes.of(0.0, len(lanes)).llvm
    for i, lane in enumerate(lanes):
        result = current().insert_element(result, lane.llvm, INTEGER(i))
    return Lanes(result)


@lru_cache(64)
def vector(kind: ir.Type, width: int) -> ir.Type:
    return kind if width == 1 else ir.VectorType(kind, width)


@lru_cache(4096)
def _constant(kind: ir.Type, width: int, digits: str) -> ir.Value:
    """From digits, because 0.0 and -0.0 would be one key."""
    number = float(digits) if kind is DOUBLE else int(digits)
    return ir.Constant(vector(kind, width), [number] * width if width > 1 else number)
