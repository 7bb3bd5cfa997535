"""Having numba build a function once, and find it again in later processes."""

import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

# numba notices edits only to a function's own file, but a kernel is made from these too.
_SOURCES = [
    *("op", "table", "algebra"),
    *(f"compilation/{name}" for name in ["build", "instructions", "kernel", "intrinsics"]),
    *("compilation/lanes", "compilation/elementary"),
]

# The kernel allocates nothing, so it can do without numba's reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

DATA = "Array(float64, 2, 'C', readonly=True)"  # The type of users' arrays, in a signature

_libraries: dict[str, Any] = {}


def inner(**options: Any) -> Callable[[Any], Any]:
    """For functions that only other compiled functions call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)


def entry_point(signature: str, *made_from: Any) -> Callable[[Any], Any]:
    """For functions that Python calls. They are built, or loaded, right away."""
    files = [Path(__file__).parent.parent / f"{name}.py" for name in _SOURCES]
    files += [Path(module.__file__) for module in made_from]
    digest = sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]

    def build(function: Any) -> Any:
        function.__qualname__ += "_" + digest  # This names its files in the cache.
        with event.install_listener("numba:compile", _Announcer(function.__name__)):
            try:
                return _cached(function, signature)
            except (RuntimeError, OSError):  # There is no folder that numba can write to.
                return numba.njit(signature, nogil=True, **_OPTIONS)(function)

    return build


def _cached(function: Any, signature: str) -> Any:
    dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    try:
        dispatcher.compile(signature)
    except (EOFError, UnpicklingError):
        dispatcher.recompile()  # With nothing compiled yet, this only empties the damaged cache.
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def address_of(signature: ir.FunctionType, emit: Callable[..., ir.Value]) -> int:
    """Compile the function whose result is `emit(builder, *arguments)`.

    For a small one this is quick enough to need no cache on disk.
    """
    with global_compiler_lock:
        library = cpu_target.target_context.codegen().create_library("hanagrad")
        module = library.create_ir_module("hanagrad")
        function = ir.Function(module, signature, "unnamed")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(emit(builder, *function.args))
        source = str(module)
        name = "hanagrad_" + sha256(source.encode()).hexdigest()
        if name not in _libraries:
            library.add_llvm_module(binding.parse_assembly(source.replace("unnamed", name, 1)))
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
