"""Having numba build a function once, and find it again in later processes."""

import sys
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import TypeVar

import numba
from llvmlite import binding, ir
from numba.core import event
from numba.core.codegen import CodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from autograd import special, table
from autograd.core import algebra, internal, op
from autograd.core.op import Formula

F = TypeVar("F", bound=Formula)

# numba notices edits only to a function's own file, but a kernel is made from all of these.
_HERE = Path(__file__).parent
_SOURCES = [
    *_HERE.glob("*.py"),
    *(Path(str(m.__file__)) for m in (op, table, special, internal, algebra)),
]
_SOURCE_DIGEST = sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES))).hexdigest()[:12]

# The kernel allocates nothing, so it can do without numba's reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

# For signatures. DATA is the type of users' arrays.
MATRIX, VECTOR, DATA = "float64[:, ::1]", "float64[::1]", "Array(float64, 2, 'C', readonly=True)"
FRAME = f"Tuple((int32[:, ::1], int32[::1], int64, {MATRIX}, {MATRIX}, int64, int64))"

_libraries: dict[str, CodeLibrary] = {}


def inner(**options: object) -> Callable[[F], F]:
    """For functions that only other compiled functions call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)


def entry_point(signature: str) -> Callable[[F], F]:
    """For functions that Python calls. They are built, or loaded, right away."""

    def build(function: F) -> F:
        function.__qualname__ += "_" + _SOURCE_DIGEST  # This names its files in the cache.
        with event.install_listener("numba:compile", _Announcer(function.__name__)):
            try:
                return _cached(function, signature)
            except (RuntimeError, OSError):  # There is no folder that numba can write to.
                return numba.njit(signature, nogil=True, **_OPTIONS)(function)

    return build


def _cached(function: F, signature: str) -> F:
    dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    try:
        dispatcher.compile(signature)
    except (EOFError, UnpicklingError):
        dispatcher.recompile()  # With nothing compiled yet, this only empties the damaged cache.
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def address_of(arguments: Sequence[ir.Type], emit: Callable[..., ir.Value]) -> int:
    """Compile the function whose result, a float, is `emit(builder, *its arguments)`.

    For a small one this is quick enough to need no cache on disk.
    """
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().create_library("hanagrad")
        module = library.create_ir_module("hanagrad")
        function = ir.Function(module, ir.FunctionType(ir.DoubleType(), arguments), "unnamed")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(emit(builder, *function.args))
        source = str(module)
        name = "hanagrad_" + sha256(source.encode()).hexdigest()
        if name not in _libraries:
            library.add_llvm_module(binding.parse_assembly(source.replace("unnamed", name, 1)))
        return _libraries.setdefault(name, library).get_pointer_to_function(name)


class _Announcer(event.Listener):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].__name__ == self.name:
            message = f"hanagrad: compiling the {self.name} kernel. This takes a few seconds, once."
            print(message, file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass
