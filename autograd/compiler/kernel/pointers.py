"""Reading and writing memory from machine code."""

from __future__ import annotations

from typing import Any, Self

from llvmlite import ir

from autograd.compiler.kernel import elementary  # noqa: F401
from autograd.compiler.kernel.builder import (
    BIT,
    DOUBLE,
    INT32,
    INTEGER,
    VOID,
    Index,
    Whole,
    call,
    current,
    integer,
)
from autograd.compiler.kernel.lanes import Lanes, vector


class Floats:
    """As in C: p[i] is a number, and p + i points further on."""

    kind: ir.Type = DOUBLE

    def __init__(self, base: ir.Value, offset: int = 0) -> None:
        self._base, self._offset = base, offset

    @property
    def llvm(self) -> ir.Value:
        return self._moved(self._offset) if self._offset else self._base

    def _moved(self, offset: Whole) -> ir.Value:
        return current().gep(self._base, [integer(offset)], source_etype=self.kind)

    def __add__(self, offset: Whole) -> Self:
        if isinstance(offset, int):
            return type(self)(self._base, self._offset + offset)
        return type(self)(self._moved(offset), self._offset)

    def __getitem__(self, offset: Whole) -> Any:
        return self.load(offset, 1)

    def __setitem__(self, offset: Whole, number: Any) -> None:
        self.store(offset, number, getattr(number, "width", 1))

    def load(self, offset: Whole, width: int) -> Lanes:
        place = self + offset
        if width == 1 and (key := (place._base, place._offset)) in current().stored:
            return current().stored[key]
        return Lanes(current().load(place.llvm, align=8, typ=vector(DOUBLE, width)))

    def store(self, offset: Whole, number: Lanes | float, width: int) -> None:
        place, number = self + offset, Lanes(Lanes.of(0.0, width).widened(number))
        current().store(number.llvm, place.llvm, align=8)
        place._note(number, 1)

    def clear(self, count: int) -> None:
        if count:
            size = INTEGER(8 * count)
            call("llvm.memset.p0.i64", VOID, self.llvm, ir.IntType(8)(0), size, BIT(0))
            self._note(Lanes.of(0.0), count)

    def _note(self, number: Lanes, count: int) -> None:
        """So that a tiny program's numbers need not wait for memory."""
        builder = current()
        if builder.unrolls and number.width == 1 and isinstance(self._base, ir.Argument):
            builder.stored |= {(self._base, self._offset + i): number for i in range(count)}
        else:  # It may have overwritten anything.
            builder.stored = {}

    def add(self, offset: Whole, number: Lanes, afresh: bool = False) -> None:
        """`afresh` takes the place to hold 0, whatever it holds."""
        place = self + offset
        # The sign of a gradient's 0 means nothing, so adding to a known 0 takes no instruction.
        old = (Lanes.of(0.0, number.width) if afresh else place.load(0, number.width)).llvm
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
