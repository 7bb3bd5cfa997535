"""Having numba build a function once, and find it again in later processes."""

import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

# numba notices edits only to a function's own file, but the kernel is made from the table too.
_SOURCES = [*Path(__file__).parent.glob("*.py"), *Path(__file__).parent.parent.glob("*.py")]
_SOURCE_DIGEST = sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES))).hexdigest()[:12]

# The kernel allocates nothing, so it can do without numba's reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

DATA = "Array(float64, 2, 'C', readonly=True)"  # The type of users' arrays, in a signature

_libraries: dict[str, Any] = {}


def inner(**options: Any) -> Callable[[Any], Any]:
    """For functions that only other compiled functions call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)


def entry_point(signature: str) -> Callable[[Any], Any]:
    """For functions that Python calls. They are built, or loaded, right away."""

    def build(function: Any) -> Any:
        function.__qualname__ += "_" + _SOURCE_DIGEST  # This names its files in the cache.
        with event.install_listener("numba:compile", _Announcer(function.__name__)):
            try:
                return numba.njit(signature, nogil=True, cache=True, **_OPTIONS)(function)
            except (RuntimeError, OSError):  # There is no folder that numba can write to.
                return numba.njit(signature, nogil=True, **_OPTIONS)(function)

    return build


def address_of(signature: ir.FunctionType, emit: Callable[..., ir.Value]) -> int:
    """Compile the function whose result is `emit(builder, *arguments)`.

    For a small one this is quick enough to need no cache on disk.
    """

    def define(module: ir.Module, name: str) -> ir.Module:
        function = ir.Function(module, signature, name)
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(emit(builder, *function.args))
        return module

    name = "hanagrad_" + sha256(str(define(ir.Module(), "draft")).encode()).hexdigest()
    with global_compiler_lock:
        if name not in _libraries:
            library = cpu_target.target_context.codegen().create_library(name)
            library.add_ir_module(define(library.create_ir_module(name), name))
            _libraries[name] = library
        return _libraries[name].get_pointer_to_function(name)


class _Announcer(event.Listener):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].__name__ == self.name:
            print(
                f"hanagrad: compiling the {self.name} kernel. This takes a few seconds, once.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, ended: event.Event) -> None:
        pass
