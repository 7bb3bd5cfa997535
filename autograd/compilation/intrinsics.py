"""The pieces of the kernel that numba cannot write from Python: vector code and foreign calls."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from scipy.linalg import cython_blas

from autograd.compilation.instructions import ELEMENTWISE
from autograd.compilation.lanes import INTEGER, Lanes, call
from autograd.errors import TraceError
from autograd.table import passed_back

# A capsule's name is its function's signature in C.
if "(char *, char *, int *, " not in repr(cython_blas.__pyx_capi__["dgemm"]):
    raise TraceError("cannot compile, because this SciPy's BLAS does not take 32-bit integers")
binding.add_symbol(
    "hanagrad_dgemm", get_cython_function_address("scipy.linalg.cython_blas", "dgemm")
)


def elementwise(width: int) -> Any:
    """A function that runs any elementwise instruction: a `switch` with a case for each formula."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        instruction, rows, lanes, used = arguments

        def field(i: int) -> ir.Value:
            return builder.zext(builder.load(builder.gep(instruction, [INTEGER(i)])), INTEGER)

        def emit_case(op: Any, operand: int | None, lane: ir.Value, starts: list[ir.Value]) -> None:
            y, *sources = (builder.add(start, lane) for start in starts)
            a, b, c, gradient, so_far = (Lanes.load(builder, rows, i, width) for i in sources)
            operands = (a, b, c)[: len(op.derivatives)]
            if operand is None:
                a.store(rows, y, op(*operands))
            elif op.slopes[operand] is not None:
                a.store(rows, y, so_far + gradient * op.slopes[operand])
            else:
                local = op.derivatives[operand](*operands)
                a.store(rows, y, so_far + passed_back(op, gradient, local, bool(op.pole)))

        done = builder.append_basic_block()
        switch = builder.switch(field(0), done)
        for (op, operand), opcode in ELEMENTWISE.items():
            builder.position_at_end(builder.append_basic_block(op.name))
            switch.add_case(INTEGER(opcode), builder.block)
            if width == 1:
                emit_case(op, operand, INTEGER(0), [field(i) for i in range(1, 7)])
            else:
                starts = [builder.mul(field(i), lanes) for i in range(1, 7)]
                with cgutils.for_range_slice(builder, INTEGER(0), used, INTEGER(width)) as loop:
                    emit_case(op, operand, loop[0], starts)
            builder.branch(done)
        builder.position_at_end(done)

    @intrinsic
    def run(_: Any, instruction: Any, rows: Any, lanes: Any, used: Any) -> Any:
        return types.void(instruction, rows, types.int64, types.int64), emit

    return run


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of an array's first element. Unlike an array, it is passed in one register."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def at(_: Any, start: Any, offset: Any) -> Any:
    """A pointer `offset` elements further on."""
    return start(start, types.int64), lambda _, builder, __, given: builder.gep(given[0], given[1:])


@intrinsic
def dgemm(_: Any, arguments: Any) -> Any:
    """BLAS's matrix product, on a tuple of its 13 arguments. Fortran wants each by reference."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
        references = [
            x if x.type.is_pointer else cgutils.alloca_once_value(builder, x)
            for x in cgutils.unpack_tuple(builder, given[0])
        ]
        call(builder, "hanagrad_dgemm", ir.VoidType(), *references)

    return types.void(arguments), emit


@intrinsic
def call_python(_: Any, function: Any, numbers: Any) -> Any:
    """Call the Python object whose `id` is `function`. An exception passes through the kernel."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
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
