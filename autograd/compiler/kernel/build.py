"""From IR to functions that Python can call. Equal programs share them. Nothing goes to disk."""

import ctypes
import weakref
from collections.abc import Callable
from hashlib import sha256

from llvmlite import binding, ir

from autograd.compiler.kernel.lock import llvm_loaded, llvm_lock
from autograd.compiler.planning.memory import Memory

MOST_CACHED = 64

llvm_loaded.set()
binding.initialize_native_target()
binding.initialize_native_asmprinter()
for _name in "PyErr_Occurred", "PyObject_CallNoArgs", "Py_DecRef":
    binding.add_symbol(_name, ctypes.cast(ctypes.pythonapi[_name], ctypes.c_void_p).value)

CPU = binding.get_host_cpu_name()
FEATURES = binding.get_host_cpu_features().flatten()
NATIVE = 8 if "+avx512f" in FEATURES else 4  # The numbers in one of the processor's own vectors

# The code is written as it should run, so two passes do. LLVM's full pipeline is ten times slower.
PASSES = binding.create_new_module_pass_manager()
PASSES.add_sroa_pass()
PASSES.add_instruction_combine_pass()
TUNING = binding.create_pipeline_tuning_options()

_cache: dict[bytes, "Code"] = {}  # The most recently used comes last.


class Code:
    """A module's machine code. It is freed once nothing uses it and it has left the cache."""

    def __init__(self, module: ir.Module, calls_python: bool) -> None:
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(CPU, FEATURES, jit=True)
        module.triple = target.triple
        module.data_layout = str(machine.target_data)
        context = binding.create_context()
        parsed = binding.parse_assembly(str(module), context)
        PASSES.run(parsed, binding.create_pass_builder(machine, TUNING))
        engine = binding.create_mcjit_compiler(parsed, machine)
        weakref.finalize(self, _close, engine, context).atexit = False
        engine.finalize_object()
        # A CFUNCTYPE releases the GIL, so that other threads may run meanwhile.
        prototype = ctypes.PYFUNCTYPE if calls_python else ctypes.CFUNCTYPE
        self.functions: dict[str, Callable[..., int]] = {}
        for name in {"run", "help"} & module.globals.keys():
            arguments = [ctypes.c_ssize_t] * len(module.globals[name].args)
            signature = prototype(ctypes.c_ssize_t, *arguments)
            self.functions[name] = signature(engine.get_function_address(name))


def built(write: Callable[..., None], memory: Memory, *options: object) -> Code:
    """The code that `write(module, memory, *options)` gives. The caller holds `llvm_lock`."""
    description = repr([write.__module__, options, _facts(memory)]).encode()
    key = sha256(description + memory.parts["table"].tobytes()).digest()
    code = _cache.pop(key, None)
    if code is None:
        module = ir.Module()
        write(module, memory, *options)
        code = Code(module, bool(memory.plan.calls))
    _cache[key] = code
    if len(_cache) > MOST_CACHED:
        del _cache[next(iter(_cache))]
    return code


def _facts(memory: Memory) -> list[object]:
    """All that machine code depends on in a memory and its plan, besides the plan's table."""
    plan = memory.plan
    return [
        (memory.starts, memory.threads, memory.frames, memory.states, memory.settings),
        (memory.trained, memory.below, memory.above),
        (plan.forward, plan.backward, plan.learning, plan.outputs, plan.weights, plan.copies),
        (plan.kinds, plan.lanes, plan.differentiate, plan.is_tiny, plan.trained_registers),
        (plan.layout.loose, plan.program.inputs),
    ]


def _close(engine: binding.ExecutionEngine, context: binding.ContextRef) -> None:
    with llvm_lock:
        engine.close()
        context.close()
