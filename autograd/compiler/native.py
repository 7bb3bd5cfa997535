"""Machine code made to order, which the kernel calls by its address."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeVar

from llvmlite import ir
from numba.core import cgutils

from autograd import special, table
from autograd.compiler.kernel.build import address_of
from autograd.compiler.kernel.elementary import FastLanes
from autograd.compiler.kernel.instructions import SEED, WIDTH
from autograd.compiler.kernel.lanes import DOUBLE, INTEGER, Lanes
from autograd.compiler.layout import Layout
from autograd.compiler.plan import Plan
from autograd.compiler.program import Lookup, Product, Program, Step
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import trace
from autograd.core import internal
from autograd.core.op import TABLE, Formula, Symbol
from autograd.transforms.gradients import gradients
from autograd.value import Value

S = TypeVar("S", bound=Symbol)
POINTER = DOUBLE.as_pointer()


def compile_program(
    program: Program, layout: Layout, plan: Plan, differentiate: bool, is_vector: bool
) -> int:
    """What the plan's instructions do, as one function that keeps its numbers in the processor."""
    width, trained = WIDTH if is_vector else 1, layout.trained
    by = (layout.indices[: len(trained)].tolist() or range(program.inputs)) if differentiate else ()
    whole = _with_gradients(program, by) if by else program

    def emit(builder: ir.IRBuilder, *given: ir.Value) -> ir.Value:
        shared, size, registers, lanes, used = given

        weights = [
            FastLanes.load(builder, shared, INTEGER(layout.place.item(i))) for i in program.weights
        ]

        def run(lane: ir.Value) -> Sequence[Lanes]:
            """Store the results for the samples from `lane` on; return the weights' gradients."""

            def at(register: int) -> ir.Value:
                return builder.add(builder.mul(lanes, INTEGER(register)), lane)

            sources = [SEED, *(plan.register[i] for i in range(program.inputs))]
            seed, *inputs = (FastLanes.load(builder, registers, at(r), width) for r in sources)
            results = _replay(whole, inputs, weights)
            places = [*range(plan.first_output, plan.first_output + len(program.outputs))]
            places += [] if trained else [r + plan.register_count for r in sources[1:]]
            for register, result in zip(places, results):
                seed.store(registers, at(register), result)
            shares = [seed.like(seed.widened(x)) for x in results[len(places) :]]
            is_used = seed.lanes_below(builder.sub(used, lane)) if is_vector else None
            return (
                [internal.pick(is_used, seed * x, 0).sum() for x in shares] if is_vector else shares
            )

        if is_vector:
            with cgutils.for_range_slice(builder, INTEGER(0), used, INTEGER(width)) as (lane, _):
                for j, share in enumerate(run(lane)):
                    place = builder.add(size, INTEGER(j))
                    share.store(shared, place, FastLanes.load(builder, shared, place) + share)
        else:  # A batch of one needs neither a mean nor a sum.
            for j, share in enumerate(run(INTEGER(0))):
                share.store(shared, builder.add(size, INTEGER(j)), share)
        return DOUBLE(0.0)

    return address_of([POINTER, INTEGER, POINTER, INTEGER, INTEGER], emit)


def _replay(program: Program, inputs: Sequence[S], weights: Sequence[S]) -> list[S | float]:
    """The outputs of a program that needs no Python, on any kind of symbol."""
    known: dict[int, S | float] = {**program.constants, **dict(enumerate(inputs))}
    known.update(zip(program.weights, weights))
    for step in program.steps:
        operands = [known[i] for i in step.operands]
        if isinstance(step, Step):
            known[step.result] = TABLE[step.op](*operands)
        elif isinstance(step, Product):
            matrix = (known[i] for i in step.matrix)
            for result in step.results:
                terms = [table.mul(weight, x) for x, weight in zip(operands, matrix)]
                known[result] = reduce(table.add, terms[::-1])  # The bias is ready first.
        elif isinstance(step, Lookup):
            for j, result in enumerate(step.results):
                column = [known[i] for i in step.matrix[j :: len(step.results)]]
                known[result] = special.lookup(*operands, *column)
    return [known[i] for i in program.outputs]


def _with_gradients(program: Program, by: Sequence[int]) -> Program:
    """A program whose outputs are this one's, and then its derivatives by these of its numbers."""
    leaves = {i: Value(0.0) for i in [*range(program.inputs), *program.weights]}
    inputs, weights = [*leaves.values()][: program.inputs], [*leaves.values()][program.inputs :]

    def run() -> list[Value]:
        y = Value(0.0) + _replay(program, inputs, weights)[0]
        return [y, *gradients(y, [leaves[i] for i in by], create_graph=True)]

    return trace(run, Reach({}), inputs, weights)[0]


def compile_update(rule: Formula, states: int, settings: int, width: int) -> int:
    """`rule(weight, gradient, states, settings)` for each weight, `width` of them at a time.

    The function clears the gradients. It returns 0, or NaN if any number was not finite.
    """

    def emit(builder: ir.IRBuilder, *given: ir.Value) -> ir.Value:
        weights, gradients, state, options, count = given
        chosen = [FastLanes.load(builder, options, INTEGER(i)) for i in range(settings)]
        failed = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with cgutils.for_range_slice(builder, INTEGER(0), count, INTEGER(width)) as (i, _):
            offsets = [builder.add(builder.mul(count, INTEGER(k)), i) for k in range(states)]
            places = [(weights, i), *((state, offset) for offset in offsets)]
            weight, *old = (FastLanes.load(builder, *place, width) for place in places)
            gradient = FastLanes.load(builder, gradients, i, width)
            results = rule(weight, gradient, old, chosen)
            for place, result in zip(places, results, strict=True):
                weight.store(*place, result)
            gradient.store(gradients, i, 0.0)
            trouble = sum((0 * result for result in results), 0 * gradient)
            builder.store(builder.or_(builder.load(failed), trouble.any()), failed)
        return builder.select(builder.load(failed), DOUBLE(float("nan")), DOUBLE(0.0))

    return address_of([*[POINTER] * 4, INTEGER], emit)
