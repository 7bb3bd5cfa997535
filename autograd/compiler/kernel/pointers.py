"""Reading and writing memory from machine code."""

from __future__ import annotations

from typing import ClassVar, Self

from llvmlite import ir

from autograd.compiler.kernel import elementary  # noqa: F401 (It fills in `Lanes.series`.)
from autograd.compiler.kernel.builder import (
    BIT,
    DOUBLE,
    INT32,
    INTEGER,
    VOID,
    Index,
    Integer,
    as_llvm,
    call,
    current,
)
from autograd.compiler.kernel.lanes import Lanes, vector


class Pointer:
    """As in C, p[i] is a number, and p + i points further on. Known offsets cost no code."""

    element: ClassVar[ir.Type]

    def __init__(self, base: ir.Value, offset: int = 0) -> None:
        self.base = base
        self.offset = offset

    @property
    def llvm(self) -> ir.Value:
        return self._moved(self.offset) if self.offset else self.base

    def _moved(self, offset: Integer) -> ir.Value:
        return current().gep(self.base, [as_llvm(offset)], source_etype=self.element)

    def __add__(self, offset: Integer) -> Self:
        if isinstance(offset, int):
            return type(self)(self.base, self.offset + offset)
        return type(self)(self._moved(offset), self.offset)


class Floats(Pointer):
    element = DOUBLE

    def __getitem__(self, offset: Integer) -> Lanes:
        return self.load(1, offset)

    def __setitem__(self, offset: Integer, number: Lanes) -> None:
        """A vector fills as many places as it has lanes."""
        (self + offset).store(number, number.width)

    def load(self, width: int, offset: Integer = 0) -> Lanes:
        place = self + offset
        known = current().stored.get((place.base, place.offset))
        if known and width == 1:
            return Lanes(known)
        return Lanes(current().load(place.llvm, align=8, typ=vector(DOUBLE, width)))

    def store(self, number: Lanes | float, width: int = 1) -> None:
        """Store a vector, or else one number `width` times."""
        number = Lanes(Lanes.of(0.0, width).widened(number))
        current().store(number.llvm, self.llvm, align=8)
        self._remember(number, 1)

    def clear(self, count: int) -> None:
        if count:
            size = INTEGER(8 * count)
            call("llvm.memset.p0.i64", VOID, self.llvm, ir.IntType(8)(0), size, BIT(0))
            self._remember(Lanes.of(0.0), count)

    def _remember(self, number: Lanes, count: int) -> None:
        """Note what was stored, so that a tiny program need not wait to load it again."""
        builder = current()
        if builder.unrolls and number.width == 1 and isinstance(self.base, ir.Argument):
            for i in range(count):
                builder.stored[self.base, self.offset + i] = number.llvm
        else:  # The store may have overwritten anything.
            builder.stored = {}

    def add(self, number: Lanes, from_zero: bool = False) -> None:
        """Add to the gradient that is here or, if `from_zero`, replace it."""
        old = Lanes.of(0.0, number.width) if from_zero else self.load(number.width)
        # The sign of a gradient's 0 means nothing, so adding to a known 0 takes no instruction.
        total = current().fadd(old.llvm, number.widened(number), flags=["contract", "nsz"])
        self[0] = Lanes(total)


class Integers(Pointer):
    element = INTEGER

    def __getitem__(self, offset: Integer) -> Index:
        number = current().load((self + offset).llvm, typ=self.element)
        return Index(current().sext(number, INTEGER))

    def __setitem__(self, offset: Integer, number: Integer) -> None:
        current().store(as_llvm(number), (self + offset).llvm)


class ShortIntegers(Integers):
    element = INT32


class TablePointer:
    """A position in a plan's table. If it is known as the code is written, so is what it holds."""

    def __init__(self, pointer: ShortIntegers, table: list[int] | None) -> None:
        self._pointer = pointer
        self._table = table  # None if the position is not known

    def __add__(self, offset: Integer) -> TablePointer:
        table = self._table if isinstance(offset, int) else None
        return TablePointer(self._pointer + offset, table)

    def __getitem__(self, offset: Integer) -> Integer:
        if self._table and isinstance(offset, int):
            return self._table[self._pointer.offset + offset]
        return self._pointer[offset]
