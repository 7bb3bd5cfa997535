"""The part of a training step that is made to order, as a function to be called by address.

Both kinds take the same arguments, and return NaN if any new weight or state is not finite.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from autograd import Value
from autograd.compilation.build import address_of
from autograd.compilation.instructions import WIDTH
from autograd.compilation.lanes import DOUBLE, INTEGER, Lanes
from autograd.compilation.trace import Trace
from autograd.derivatives import gradient_graph
from autograd.graph import ancestors
from autograd.table import pick
from autograd.tracing import tracing
from nn.optimizers import Optimizer

SIGNATURE = ir.FunctionType(DOUBLE, [DOUBLE.as_pointer()] * 6 + [INTEGER])


class Arguments(NamedTuple):
    weights: ir.Value
    gradients: ir.Value
    state: ir.Value
    settings: ir.Value
    x: ir.Value
    y: ir.Value
    count: ir.Value
    """The length of `weights`, and of each row of `state`."""


def compile_update(optimizer: Optimizer) -> int:
    """The optimizer's rule, a vector of weights at a time. Clears the gradients, and returns 0."""

    def emit(builder: ir.IRBuilder, given: Arguments) -> ir.Value:
        settings = _load_settings(optimizer, builder, given)
        failed = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with cgutils.for_range_slice(builder, INTEGER(0), given.count, INTEGER(WIDTH)) as (i, _):
            gradient = Lanes.load(builder, given.gradients, i, WIDTH)
            trouble = _update(optimizer, given, settings, i, gradient)
            gradient.store(given.gradients, i, 0.0)
            builder.store(builder.or_(builder.load(failed), trouble.any()), failed)
        return builder.select(builder.load(failed), DOUBLE(float("nan")), DOUBLE(0.0))

    return _compile(emit)


def compile_whole_step(
    optimizer: Optimizer, graph: Trace, inputs: list[Value], targets: list[Value]
) -> int:
    """Loss, gradients and update for one sample, with no interpreter. Returns the loss.

    A tiny model spends its steps waiting for each number to go to memory and back. Here they stay
    in registers.
    """
    (loss,) = graph.outputs
    with tracing(graph.start):
        gradients = gradient_graph(loss, set(optimizer.params))

    def emit(builder: ir.IRBuilder, given: Arguments) -> ir.Value:
        known: dict[Value, Any] = {}
        for array, leaves in (
            (given.x, inputs),
            (given.y, targets),
            (given.weights, optimizer.params),
        ):
            known |= {v: Lanes.load(builder, array, INTEGER(i), 1) for i, v in enumerate(leaves)}

        def symbol(node: Any, number: float) -> Lanes:
            return known[node] if node in known else Lanes(builder, DOUBLE(number))

        for node in ancestors([loss, *gradients.values()]):
            if node._op is not None:
                known[node] = node._op(*map(symbol, node._operands(), node._numbers()))
        settings = _load_settings(optimizer, builder, given)
        result = symbol(loss, loss._number)
        for i, weight in enumerate(optimizer.params):
            gradient = symbol(gradients.get(weight), 0.0)
            trouble = _update(optimizer, given, settings, INTEGER(i), gradient)
            result = pick(trouble, trouble, result)
        return result.widened(result)

    return _compile(emit)


def _load_settings(optimizer: Optimizer, builder: ir.IRBuilder, given: Arguments) -> list[Lanes]:
    count = 3 + len(optimizer.settings())
    return [Lanes.load(builder, given.settings, INTEGER(i), 1) for i in range(count)]


def _update(
    optimizer: Optimizer, given: Arguments, settings: Sequence[Lanes], i: ir.Value, gradient: Lanes
) -> Lanes:
    """Apply the rule at index i. Returns 0 if all is finite, or else NaN."""
    builder, (t, lr, decay, *options) = gradient.builder, settings
    places = [(given.weights, i)]
    for row in range(len(optimizer.state_names)):
        places.append((given.state, builder.add(builder.mul(given.count, INTEGER(row)), i)))
    weight, *state = (Lanes.load(builder, *place, gradient.width) for place in places)
    results = optimizer.update(weight, gradient, t, lr, decay, *state, *options)
    for place, result in zip(places, results):
        weight.store(*place, result)
    return sum((0 * result for result in results), 0 * gradient)


def _compile(emit: Callable[[ir.IRBuilder, Arguments], ir.Value]) -> int:
    return address_of(SIGNATURE, lambda builder, *given: emit(builder, Arguments(*given)))


@intrinsic
def call_native(_: Any, address: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        function = builder.inttoptr(given[0], SIGNATURE.as_pointer())
        return builder.call(function, cgutils.unpack_tuple(builder, given[1]))

    return types.float64(types.int64, arguments), emit
