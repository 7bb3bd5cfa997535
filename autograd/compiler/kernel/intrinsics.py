"""The pieces of the kernel that numba cannot write from Python: vector code and foreign calls."""

from typing import Any, Protocol

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.types import Type
from numba.extending import get_cython_function_address, intrinsic
from scipy.linalg import cython_blas

from autograd.compiler.kernel.elementary import FastLanes
from autograd.compiler.kernel.instructions import ELEMENTWISE, ZERO
from autograd.compiler.kernel.lanes import DOUBLE, INTEGER, call
from autograd.core.internal import passed_back
from autograd.core.op import Formula, Op
from autograd.errors import TraceError

Given = tuple[ir.Value, ...]
Typed = tuple[object, Formula]  # What numba wants of an intrinsic: its signature, and its emitter


class Pointer(Protocol):
    def __getitem__(self, offset: int) -> Any: ...
    def __setitem__(self, offset: int, number: float) -> None: ...


# A capsule's name is its function's signature in C.
if "(char *, char *, int *, " not in repr(cython_blas.__pyx_capi__["dgemm"]):
    raise TraceError("cannot compile, because this SciPy's BLAS does not take 32-bit integers")
binding.add_symbol(
    "hanagrad_dgemm", get_cython_function_address("scipy.linalg.cython_blas", "dgemm")
)


def elementwise(width: int) -> Formula:
    """A function that runs any elementwise instruction: a `switch` with a case for each formula.

    With vectors it does the first `used` numbers of the blocks, and otherwise the one at `used`.
    """

    def emit(context: Context, builder: ir.IRBuilder, _: object, arguments: Given) -> None:
        instruction, registers, lanes, used = arguments

        def field(i: int) -> ir.Value:
            return builder.zext(builder.load(builder.gep(instruction, [INTEGER(i)])), INTEGER)

        def emit_case(op: Op, operand: int | None, lane: ir.Value, starts: list[ir.Value]) -> None:
            y, *sources = (builder.add(start, lane) for start in starts)
            sources[-1] = builder.select(is_zero, starts[-1], sources[-1])  # ZERO is no block.
            a, b, c, gradient, so_far = (
                FastLanes.load(builder, registers, i, width) for i in sources
            )
            operands = (a, b, c)[: len(op.derivatives)]
            if operand is None:
                a.store(registers, y, op(*operands))
            elif op.fixed_slopes[operand] is not None:
                a.store(registers, y, so_far + gradient * op.fixed_slopes[operand])
            else:
                # Many derivatives, such as exp's, hold the result.
                a.known = (op, operands, c) if len(operands) < 3 else None
                local = op.derivatives[operand](*operands)
                a.store(registers, y, so_far + passed_back(op, gradient, local, bool(op.pole)))

        is_zero = builder.icmp_unsigned("==", field(6), INTEGER(ZERO))
        done = builder.append_basic_block()
        switch = builder.switch(field(0), done)
        for (op, operand), opcode in ELEMENTWISE.items():
            builder.position_at_end(builder.append_basic_block(op.name))
            switch.add_case(INTEGER(opcode), builder.block)
            if width == 1:
                emit_case(op, operand, used, [field(i) for i in range(1, 7)])
            else:
                starts = [builder.mul(field(i), lanes) for i in range(1, 7)]
                with cgutils.for_range_slice(builder, INTEGER(0), used, INTEGER(width)) as loop:
                    emit_case(op, operand, loop[0], starts)
            builder.branch(done)
        builder.position_at_end(done)

    @intrinsic
    def run(_: object, instruction: Type, registers: Type, lanes: Type, used: Type) -> Typed:
        return types.void(instruction, registers, types.int64, types.int64), emit

    return run


@intrinsic
def pointer(_: object, array: types.Array) -> Typed:
    """The address of an array's first element. Unlike an array, it is passed in one register."""

    def emit(context: Context, builder: ir.IRBuilder, _: object, arguments: Given) -> ir.Value:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def at(_: object, start: Type, offset: Type) -> Typed:
    """A pointer `offset` elements further on."""
    return start(start, types.int64), lambda _, builder, __, given: builder.gep(given[0], given[1:])


@intrinsic
def dgemm(_: object, arguments: Type) -> Typed:
    """BLAS's matrix product, on a tuple of its 13 arguments. Fortran wants each by reference."""

    def emit(context: Context, builder: ir.IRBuilder, _: object, given: Given) -> None:
        references = [
            x if x.type.is_pointer else cgutils.alloca_once_value(builder, x)
            for x in cgutils.unpack_tuple(builder, given[0])
        ]
        call(builder, "hanagrad_dgemm", ir.VoidType(), *references)

    return types.void(arguments), emit


@intrinsic
def call_python(_: object, function: Type, numbers: Type) -> Typed:
    """Call the Python object whose `id` is `function`. An exception passes through the kernel."""

    def emit(context: Context, builder: ir.IRBuilder, _: object, arguments: Given) -> None:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        boxed = [python.long_from_longlong(n) for n in cgutils.unpack_tuple(builder, arguments[1])]
        result = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), boxed)
        for reference in *boxed, result:
            python.decref(reference)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)

    return types.void(types.int64, numbers), emit


@intrinsic
def call_native(_: object, address: Type, arguments: Type) -> Typed:
    """Call the function at `address`, which returns a float, on a tuple of arguments."""

    def emit(context: Context, builder: ir.IRBuilder, _: object, given: Given) -> ir.Value:
        values = cgutils.unpack_tuple(builder, given[1])
        kind = ir.FunctionType(DOUBLE, [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return types.float64(types.int64, arguments), emit
