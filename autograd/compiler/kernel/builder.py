"""A few helpers over llvmlite's IRBuilder, so that loops and branches read as Python's own.

`for i in loop(n):` runs its body once, and writes a loop around what the body writes.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, Protocol, TypeVar

from llvmlite import ir

DOUBLE = ir.DoubleType()
INTEGER = ir.IntType(64)
INT32 = ir.IntType(32)
BIT = ir.IntType(1)
POINTER = ir.PointerType()
VOID = ir.VoidType()

_current: ContextVar[Builder] = ContextVar("builder")
current = _current.get
"""Gives the Builder of the function that is being written."""


class Builder(ir.IRBuilder):
    def __init__(self, function: ir.Function, unrolls: bool) -> None:
        self.variables = ir.IRBuilder(function.append_basic_block())
        """Writes the function's first block, which makes room for its Variables."""
        super().__init__(function.append_basic_block())
        self.unrolls = unrolls
        """Whether every loop whose ends are known is written out."""
        self.is_exact = False
        """Whether arithmetic must be rounded just as the eager engine does it."""
        self.computed: dict[Hashable, Wrapper | float] = {}
        """The results of the operations that have run on every way to this point."""
        self.stored: dict[Hashable, ir.Value] = {}
        """If it `unrolls`: what has been stored at known addresses since the last branch."""

    @contextmanager
    def rounding(self, is_exact: bool) -> Iterator[None]:
        self.is_exact = is_exact
        yield
        self.is_exact = False

    @contextmanager
    def branching(self) -> Iterator[None]:
        """For code that may be skipped, so that what it computes is not relied on after it."""
        before = self.computed.copy()
        self.stored = {}
        yield
        self.computed = before
        self.stored = {}


@contextmanager
def function(
    module: ir.Module, name: str, types: Sequence[ir.Type], unrolls: bool = False
) -> Iterator[Sequence[ir.Value]]:
    """Write a function with arguments of these types. It returns 0, unless it reaches a `ret`."""
    made = ir.Function(module, ir.FunctionType(INTEGER, types), name)
    made.attributes.add("nounwind")
    builder = Builder(made, unrolls)
    token = _current.set(builder)
    try:
        yield made.args
    finally:
        _current.reset(token)
    builder.variables.branch(made.blocks[1])
    if not builder.block.is_terminated:
        builder.ret(INTEGER(0))


def call(name: str, result: ir.Type, *arguments: ir.Value, **options: object) -> ir.Value:
    """Call a function of this module, of LLVM or of the process."""
    module = current().module
    signature = ir.FunctionType(result, [x.type for x in arguments])
    callee = module.globals.get(name) or ir.Function(module, signature, name)
    return current().call(callee, arguments, **options)


class Index:
    """An integer, or the answer to a comparison, that is not known until the code runs."""

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm

    def _arithmetic(self, instruction: str, other: Integer) -> Index:
        return Index(getattr(current(), instruction)(self.llvm, as_llvm(other)))

    def _compared(self, sign: str, other: Integer) -> Index:
        return Index(current().icmp_signed(sign, self.llvm, as_llvm(other)))

    def __add__(self, other: Integer) -> Index:
        return self if other == 0 else self._arithmetic("add", other)

    def __sub__(self, other: Integer) -> Index:
        return self._arithmetic("sub", other)

    def __rsub__(self, other: int) -> Index:
        return Index(INTEGER(other)) - self

    def __mul__(self, other: Integer) -> Index:
        return self if other == 1 else self._arithmetic("mul", other)

    def __floordiv__(self, other: Integer) -> Index:
        return self._arithmetic("sdiv", other)

    def __lt__(self, other: Integer) -> Index:
        return self._compared("<", other)

    def __gt__(self, other: Integer) -> Index:
        return self._compared(">", other)

    def equals(self, other: Integer) -> Index:
        return self._compared("==", other)

    __radd__ = __add__
    __rmul__ = __mul__


Integer = Index | int


def as_llvm(x: Integer) -> ir.Value:
    return x.llvm if isinstance(x, Index) else INTEGER(x)


def smaller(a: Integer, b: Integer) -> Integer:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return Index(call("llvm.smin.i64", INTEGER, as_llvm(a), as_llvm(b)))


def portion(remaining: Integer, size: int) -> Integer:
    """How many things to take next, if at least one remains and at most `size` fit."""
    return smaller(remaining, size) if size > 1 else 1


def loop(stop: Integer, step: int = 1, start: Integer = 0) -> Iterator[Integer]:
    """Like range(start, stop, step). A short loop whose ends are known is written out."""
    builder = current()
    if isinstance(start, int) and isinstance(stop, int):  # noqa: SIM102
        if builder.unrolls or stop - start <= step:
            yield from range(start, stop, step)
            return
    before = builder.block
    body = builder.append_basic_block()
    after = builder.append_basic_block()
    first = Index(as_llvm(start))
    builder.cbranch((first < stop).llvm, body, after)
    builder.position_at_end(body)
    i = Index(builder.phi(INTEGER))
    i.llvm.add_incoming(first.llvm, before)
    with builder.branching():
        yield i
    following = i + step
    i.llvm.add_incoming(following.llvm, builder.block)
    builder.cbranch((following < stop).llvm, body, after)
    builder.position_at_end(after)


def strips(count: int, size: int) -> Iterator[tuple[Integer, int]]:
    """Cut a range into strips, and give the start and the length of each. The last may be short."""
    rest = count % size
    for start in loop(count - rest, size):
        yield start, size
    if rest:
        yield count - rest, rest


@contextmanager
def when(condition: Index, likely: bool | None = None) -> Iterator[None]:
    """`with when(i < n):` is an `if`."""
    with current().if_then(condition.llvm, likely), current().branching():
        yield


def cases(chosen: Integer, numbers: Sequence[int]) -> Iterator[int]:
    """Write the loop's body once for each of the `numbers`. Only the `chosen` one's will run."""
    builder = current()
    after = builder.append_basic_block()
    switch = builder.switch(as_llvm(chosen), after)
    for number in numbers:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(INTEGER(number), builder.block)
        with builder.branching():
            yield number
        builder.branch(after)
    builder.position_at_end(after)


def wait_until(is_done: Callable[[], Index]) -> None:
    """Repeat the code that `is_done` writes, until its answer is true."""
    builder = current()
    body = builder.append_basic_block()
    after = builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    builder.cbranch(is_done().llvm, after, body)
    builder.position_at_end(after)


def ret(result: Integer) -> None:
    current().ret(as_llvm(result))


class Wrapper(Protocol):
    """An LLVM value with Python's operators: an Index or Lanes."""

    llvm: ir.Value

    def __init__(self, llvm: ir.Value) -> None: ...


W = TypeVar("W", bound=Wrapper)


class Variable(Generic[W]):
    """Holds an Index or Lanes, and unlike them can change in a loop or a branch."""

    def __init__(self, first: W) -> None:
        self._wrap = type(first)
        self._address = current().variables.alloca(first.llvm.type)
        self.value = first

    @property
    def value(self) -> W:
        return self._wrap(current().load(self._address))

    @value.setter
    def value(self, new: W) -> None:
        current().store(new.llvm, self._address)
