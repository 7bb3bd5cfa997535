"""An optimizer's own update rule, as a function that the training loop calls by address."""

from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from autograd.compilation.build import c_function
from autograd.compilation.lanes import DOUBLE, INTEGER, Lanes
from autograd.compilation.plan import WIDTH
from nn.optimizers import Optimizer

# weights, gradients, state, settings, the length of a row of state -> whether any is not finite
NUMBERS = types.CPointer(types.float64)
SIGNATURE = types.int64(NUMBERS, NUMBERS, NUMBERS, NUMBERS, types.int64)
MACHINE_SIGNATURE = ir.FunctionType(INTEGER, [DOUBLE.as_pointer()] * 4 + [INTEGER])

_compiled: dict[str, Any] = {}


def compile_rule(optimizer: Optimizer) -> Any:
    # The code that a rule emits is what identifies it, in this process and in numba's cache.
    draft = ir.Function(ir.Module(), MACHINE_SIGNATURE, "update")
    _emit(optimizer, ir.IRBuilder(draft.append_basic_block()), draft.args)
    text = str(draft)
    if text not in _compiled:

        @intrinsic
        def apply_rule(_: Any, a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
            return SIGNATURE, lambda _, builder, __, given: _emit(optimizer, builder, given)

        update = FunctionType(_update.__code__, {"__name__": __name__, "_apply_rule": apply_rule})
        _compiled[text] = c_function(SIGNATURE, update, text)
    return _compiled[text]


_apply_rule: Any = None  # Each rule's copy of `_update` gets its own.


def _update(weights: Any, gradients: Any, state: Any, settings: Any, count: int) -> int:
    return _apply_rule(weights, gradients, state, settings, count)


def _emit(optimizer: Optimizer, builder: ir.IRBuilder, arguments: Any) -> ir.Value:
    weights, gradients, state, settings, count = arguments
    t, lr, decay, *options = (
        Lanes.load(builder, settings, INTEGER(i), 1) for i in range(3 + len(optimizer.settings()))
    )
    failed = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with cgutils.for_range_slice(builder, INTEGER(0), count, INTEGER(WIDTH)) as (i, _):
        rows = range(len(optimizer.state_names))
        places = [(weights, i)]
        places += [(state, builder.add(builder.mul(count, INTEGER(row)), i)) for row in rows]
        w, *memory = (Lanes.load(builder, *place, WIDTH) for place in places)
        g = Lanes.load(builder, gradients, i, WIDTH)
        results = optimizer.update(w, g, t, lr, decay, *memory, *options)
        for place, result in zip(places, results):
            w.store(*place, result)
        w.store(gradients, i, 0.0)
        nan_unless_finite = sum((0 * result for result in results), 0 * g)
        builder.store(builder.or_(builder.load(failed), nan_unless_finite.any()), failed)
    return builder.zext(builder.load(failed), INTEGER)


@intrinsic
def call_rule(_: Any, address: Any, a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        return builder.call(builder.inttoptr(given[0], MACHINE_SIGNATURE.as_pointer()), given[1:])

    return types.int64(types.int64, *SIGNATURE.args), emit
