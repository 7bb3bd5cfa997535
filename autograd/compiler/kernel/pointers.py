"""Reading and writing memory from machine code."""

from __future__ import annotations

from typing import Any, Self

from llvmlite import ir

from autograd.compiler.kernel import elementary  # noqa: F401
from autograd.compiler.kernel.builder import (
    BIT,
    VOID,
    call,
    DOUBLE,
    INT32,
    INTEGER,
    Index,
    Whole,
    current,
    integer,
)
from autograd.compiler.kernel.lanes import Lanes, vector


class Floats:
    """As in C: p[i] is a number, and p + i points further on."""

    kind: ir.Type = DOUBLE

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm

    def __add__(self, offset: Whole) -> Self:
        if not offset:
            return self
        return type(self)(current().gep(self.llvm, [integer(offset)], source_etype=self.kind))

    def __getitem__(self, offset: Whole) -> Any:
        return self.load(offset, 1)

    def __setitem__(self, offset: Whole, number: Any) -> None:
        self.store(offset, number, getattr(number, "width", 1))

    def load(self, offset: Whole, width: int) -> Lanes:
        return Lanes(current().load((self + offset).llvm, align=8, typ=vector(DOUBLE, width)))

    def store(self, offset: Whole, number: Lanes | float, width: int) -> None:
        current().store(Lanes.of(0.0, width).widened(number), (self + offset).llvm, align=8)

    def clear(self, count: int) -> None:
        call("llvm.memset.p0.i64", VOID, self.llvm, ir.IntType(8)(0), INTEGER(8 * count), BIT(0))

    def add(self, offset: Whole, number: Lanes) -> None:
        place = self + offset
        # The sign of a gradient's 0 means nothing, so adding to a known 0 takes no instruction.
        old = place.load(0, number.width).llvm
        place[0] = Lanes(current().fadd(old, number.widened(number), flags=["contract", "nsz"]))


class Wholes(Floats):
    kind = INTEGER

    def __getitem__(self, offset: Whole) -> Any:
        number = current().load((self + offset).llvm, typ=self.kind)
        return Index(current().sext(number, INTEGER))

    def __setitem__(self, offset: Whole, number: Any) -> None:
        current().store(integer(number), (self + offset).llvm)


class ShortWholes(Wholes):
    kind = INT32


class Table:
    """A place in a plan's table. If it is known as the code is written, so is what it holds."""

    def __init__(self, numbers: list[int], start: ShortWholes, place: int | None = 0) -> None:
        self._numbers, self._start, self._place = numbers, start, place

    def __add__(self, offset: Whole) -> Table:
        if self._place is not None and isinstance(offset, int):
            return Table(self._numbers, self._start, self._place + offset)
        return Table(self._numbers, self._start + (self._place or 0) + offset, None)

    def __getitem__(self, offset: Whole) -> Whole:
        found = self + offset
        return found._start[0] if found._place is None else self._numbers[found._place]
