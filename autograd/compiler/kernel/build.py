"""From IR to functions that Python can call. Equal programs share them. Nothing goes to disk."""

import ctypes
import weakref
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from llvmlite import binding, ir

from autograd.compiler.kernel.lock import llvm_loaded, llvm_lock
from autograd.compiler.planning.memory import Memory
from autograd.compiler.planning.plan import Plan

MOST_REMEMBERED = 64

llvm_loaded.set()
binding.initialize_native_target()
binding.initialize_native_asmprinter()
for _name in "PyErr_Occurred", "PyObject_CallNoArgs", "Py_DecRef":
    binding.add_symbol(_name, ctypes.cast(ctypes.pythonapi[_name], ctypes.c_void_p).value)

CPU, FEATURES = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
NATIVE = 8 if "+avx512f" in FEATURES else 4  # Numbers in one of the processor's own vectors

# The code is written as it should run, so two passes do. LLVM's full pipeline is ten times slower.
PASSES, TUNING = binding.create_new_module_pass_manager(), binding.create_pipeline_tuning_options()
PASSES.add_sroa_pass()
PASSES.add_instruction_combine_pass()

_remembered: dict[bytes, "Code"] = {}


class Code:
    """It is freed once nothing uses it and it is no longer remembered."""

    def __init__(self, module: ir.Module, plan: Plan) -> None:
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(CPU, FEATURES, jit=True)
        module.triple, module.data_layout = target.triple, str(machine.target_data)
        context = binding.create_context()
        parsed = binding.parse_assembly(str(module), context)
        PASSES.run(parsed, binding.create_pass_builder(machine, TUNING))
        engine = binding.create_mcjit_compiler(parsed, machine)
        weakref.finalize(self, _close, engine, context).atexit = False
        engine.finalize_object()
        # Unless the code needs Python, other threads may run meanwhile.
        kind = ctypes.PYFUNCTYPE if plan.calls else ctypes.CFUNCTYPE
        self.functions: dict[str, Any] = {}
        for name in {"run", "help"} & module.globals.keys():
            arguments = [ctypes.c_ssize_t] * len(module.globals[name].args)
            self.functions[name] = kind(ctypes.c_ssize_t, *arguments)(
                engine.get_function_address(name)
            )


def built(write: Callable[..., None], memory: Memory, *options: object) -> Code:
    """The code that `write(module, memory, *options)` gives. The caller holds `llvm_lock`."""
    plan = memory.plan
    sizes = memory.starts, memory.threads, memory.frames, memory.states, memory.settings
    counts = memory.trained, memory.below, memory.above, plan.registers.trained_weights
    lists = plan.forward, plan.backward, plan.learning, plan.outputs, plan.weights, plan.copies
    traits = (
        plan.layout.loose,
        plan.kinds,
        plan.program.inputs,
        plan.lanes,
        plan.differentiate,
        plan.is_tiny,
    )
    whole = repr((write.__module__, options, sizes, counts, lists, traits)).encode()
    key = sha256(whole + memory.parts["table"].tobytes()).digest()
    code = _remembered.pop(key, None)
    if code is None:
        write(module := ir.Module(), memory, *options)
        code = Code(module, plan)
    _remembered[key] = code
    if len(_remembered) > MOST_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    return code


def _close(engine: binding.ExecutionEngine, context: Any) -> None:
    with llvm_lock:
        engine.close()
        context.close()
