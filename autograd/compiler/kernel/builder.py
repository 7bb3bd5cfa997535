"""A few helpers over llvmlite's IRBuilder, so that loops and branches read as Python's own.

`for i in loop(n):` runs its body once, and writes a loop around what the body writes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from llvmlite import ir

DOUBLE, INTEGER, INT32, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.IntType(1)
POINTER, VOID = ir.PointerType(), ir.VoidType()

_current: ContextVar[Builder] = ContextVar("builder")
current = _current.get


class Builder(ir.IRBuilder):
    def __init__(self, function: ir.Function, unrolls: bool) -> None:
        self.variables = ir.IRBuilder(function.append_basic_block())
        super().__init__(function.append_basic_block())
        self.unrolls = unrolls
        self.is_exact = False
        """Whether arithmetic must be rounded just as the eager engine does it."""
        self.known: dict[object, Any] = {}
        """What has been computed on every way to this point."""
        self.stored: dict[object, Any] = {}
        """Where loops are written out: what known places hold, since the last branch."""

    @contextmanager
    def rounding(self, is_exact: bool) -> Iterator[None]:
        self.is_exact = is_exact
        yield
        self.is_exact = False

    @contextmanager
    def branching(self) -> Iterator[None]:
        """For code that may be skipped. What it computes is not known after it."""
        outer, self.known, self.stored = self.known, dict(self.known), {}
        yield
        self.known, self.stored = outer, {}


@contextmanager
def function(
    module: ir.Module, name: str, kinds: Sequence[ir.Type], unrolls: bool = False
) -> Iterator[Sequence[ir.Value]]:
    """Write a function of such arguments. It gives a whole number: 0, unless it ends with `ret`."""
    made = ir.Function(module, ir.FunctionType(INTEGER, kinds), name)
    made.attributes.add("nounwind")
    token = _current.set(builder := Builder(made, unrolls))
    try:
        yield made.args
    finally:
        _current.reset(token)
    builder.variables.branch(made.blocks[1])
    if not builder.block.is_terminated:
        builder.ret(INTEGER(0))


def call(name: str, result: ir.Type, *arguments: ir.Value, **options: object) -> ir.Value:
    """Call a function of this module, of LLVM or of the process."""
    module, kind = current().module, ir.FunctionType(result, [x.type for x in arguments])
    callee = module.globals.get(name) or ir.Function(module, kind, name)
    return current().call(callee, arguments, **options)


class Index:
    """A whole number, or the answer to a comparison, that is not known until the code runs."""

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm

    def _with(self, instruction: str, other: Whole) -> Index:
        return Index(getattr(current(), instruction)(self.llvm, integer(other)))

    def _is(self, sign: str, other: Whole) -> Index:
        return Index(current().icmp_signed(sign, self.llvm, integer(other)))

    # fmt: off
    def __add__(self, x: Whole) -> Index:      return self._with("add", x) if x else self
    def __sub__(self, x: Whole) -> Index:      return self._with("sub", x) if x else self
    def __rsub__(self, x: int) -> Index:       return Index(INTEGER(x)) - self
    def __mul__(self, x: Whole) -> Index:      return self if x == 1 else self._with("mul", x)
    def __floordiv__(self, x: Whole) -> Index: return self._with("sdiv", x)
    def __lt__(self, x: Whole) -> Index:       return self._is("<", x)
    def __gt__(self, x: Whole) -> Index:       return self._is(">", x)
    def equals(self, x: Whole) -> Index:       return self._is("==", x)
    __radd__, __rmul__ = __add__, __mul__
    # fmt: on


Whole = Index | int


def integer(x: Whole) -> ir.Value:
    return x.llvm if isinstance(x, Index) else INTEGER(x)


def smaller(a: Whole, b: Whole) -> Whole:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return Index(call("llvm.smin.i64", INTEGER, integer(a), integer(b)))


def loop(stop: Whole, step: int = 1, start: Whole = 0) -> Iterator[Whole]:
    """Like range(start, stop, step). A short one whose ends are known is written out."""
    builder = current()
    is_known = isinstance(start, int) and isinstance(stop, int)
    if is_known and (builder.unrolls or stop - start <= step):  # type: ignore[operator]
        yield from range(start, stop, step)  # type: ignore[arg-type]
        return
    before, body, after = builder.block, *(builder.append_basic_block() for _ in range(2))
    builder.cbranch((Index(integer(start)) < stop).llvm, body, after)
    builder.position_at_end(body)
    i = Index(builder.phi(INTEGER))
    i.llvm.add_incoming(integer(start), before)
    with builder.branching():
        yield i
    following = i + step
    i.llvm.add_incoming(following.llvm, builder.block)
    builder.cbranch((following < stop).llvm, body, after)
    builder.position_at_end(after)


def strips(count: int, size: int) -> Iterator[tuple[Whole, int]]:
    """The start and the length of each strip: a loop over the full ones, and then the rest."""
    for start in loop(count - count % size, size):
        yield start, size
    if count % size:
        yield count - count % size, count % size


@contextmanager
def when(condition: Index, likely: bool | None = None) -> Iterator[None]:
    """`with when(i < n):` is an `if`."""
    with current().if_then(condition.llvm, likely), current().branching():
        yield


def cases(chosen: Whole, numbers: Sequence[int]) -> Iterator[int]:
    """Write the loop's body once for each of the `numbers`. Only the `chosen` one's will run."""
    builder, after = current(), current().append_basic_block()
    switch = builder.switch(integer(chosen), after)
    for number in numbers:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(INTEGER(number), builder.block)
        with builder.branching():
            yield number
        builder.branch(after)
    builder.position_at_end(after)


def wait_until(is_done: Callable[[], Index]) -> None:
    builder = current()
    body, after = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    builder.cbranch(is_done().llvm, after, body)
    builder.position_at_end(after)


def ret(result: Whole) -> None:
    current().ret(integer(result))


class Variable:
    """Holds an Index or Lanes, and unlike them can change in a loop."""

    def __init__(self, first: Any) -> None:
        self._kind, self._place = type(first), current().variables.alloca(first.llvm.type)
        self.value = first

    @property
    def value(self) -> Any:
        return self._kind(current().load(self._place))

    @value.setter
    def value(self, new: Any) -> None:
        current().store(new.llvm, self._place)
