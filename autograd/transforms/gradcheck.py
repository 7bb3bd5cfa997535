"""`gradcheck`: compare a gradient with finite differences."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from autograd.graphs.nodes import as_value, descendants, number_of
from autograd.nonfinite import describe
from autograd.op import Op, Primitive, Variadic
from autograd.transforms.grad import Function, call_on, difference_on_floats, single
from autograd.transforms.gradients import gradients
from autograd.transforms.pytrees import flatten_argument
from autograd.value import Value, topological_order


@dataclass(frozen=True)
class GradCheck:
    """The input on which backpropagation and finite differences agree least. True if they agree."""

    ok: bool
    index: int
    gradient: float
    estimate: float
    error: float
    """The relative difference, beyond what rounding in the estimate accounts for."""
    reason: str = ""
    """What is wrong, if it failed."""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        verdict = "passed: the" if self.ok else f"FAILED: {self.reason}. The"
        return (
            f"gradcheck {verdict} worst is input {self.index}, with {self.gradient:.9g} by "
            f"backpropagation and {self.estimate:.9g} by finite differences"
        )


def gradcheck(f: Function, x: object, tolerance: float = 1e-6) -> GradCheck:
    """Compare the gradient of `f` at `x` with central differences: `assert gradcheck(f, x)`.

    Leaves in `x`, such as a model's parameters, are themselves nudged, and then put back.
    """
    items, structure = flatten_argument(x)
    xs = [v if isinstance(v, Value) and not v.operation else Value(number_of(v)) for v in items]
    if not xs:
        raise ValueError("gradcheck needs at least one input")

    def result() -> Value:
        return as_value(single(call_on(f, xs, structure, check="never")))

    def result_with(i: int, number: float) -> float:
        held = xs[i].data
        xs[i].data = number
        try:
            return result().data
        finally:
            xs[i].data = held

    y = result()
    checks = _checks(result_with, [v.data for v in xs], gradients(y, xs), tolerance)
    worst = max(checks, key=lambda check: check.error)
    between = descendants({v.serial for v in xs}, topological_order(y))
    if difference := difference_on_floats(f, xs, structure, y):
        return replace(worst, ok=False, reason=difference)
    if not worst.ok:
        return replace(worst, reason=_culprit(between, tolerance))
    if not between:
        raise ValueError(
            "gradcheck has nothing to check, because the result does not depend on x. To check a "
            "model, pass its parameters() themselves as x"
        )
    return worst


def _checks(
    result_with: Function, point: Sequence[float], slopes: Sequence[float], tolerance: float
) -> Iterator[GradCheck]:
    """Check each slope. `result_with(i, number)` is the result when input i holds that number."""
    for i, (x, slope) in enumerate(zip(point, slopes)):
        scale = max(abs(x), 1)
        steps = {1e-4 * scale, 1e-6 * scale, 1e-4 * abs(x) or 1e-4}
        # The least doubtful of the estimates counts.
        _, estimate, noise = min(_estimate(partial(result_with, i), x, step) for step in steps)
        excess = abs(slope - estimate) - noise
        error = 0.0 if excess <= 0 else excess / max(abs(slope), abs(estimate))
        if math.isnan(error):
            error = math.inf
        yield GradCheck(error <= tolerance, i, slope, estimate, error)


def _culprit(nodes: list[Value], tolerance: float) -> str:
    """Name the first operation whose own derivative fails the check, trying primitives first."""
    varying = {node.serial for node in nodes}
    for node in sorted(nodes, key=lambda node: not isinstance(node.operation, Primitive)):
        op = node.operation
        if op is None or isinstance(op, Variadic):
            continue
        checks = _checks(
            partial(_value_with, op, node.numbers), node.numbers, node.local_grads, tolerance
        )
        for check, operand in zip(checks, node.operands):
            if not check and operand is not None and operand.serial in varying:
                fault = "is wrong" if isinstance(op, Primitive) else "has a kink or a jump here"
                return (
                    f"the derivative of {describe(node)} by operand {check.index + 1} {fault}: it "
                    f"gives {check.gradient:.9g}, and finite differences {check.estimate:.9g}"
                )
    return (
        "every operation's derivative is right, so the function reads .data, detaches a Value, "
        "branches right here, or is random"
    )


def _value_with(op: Op, numbers: Sequence[float], i: int, number: float) -> float:
    """The result of `op` on `numbers`, with the one at position i replaced."""
    changed = list(numbers)
    changed[i] = number
    return op.value(changed)


def _estimate(f: Function, x: float, step: float) -> tuple[float, float, float]:
    """How doubtful this step size is, the slope that it gives, and the noise in that slope."""
    ends = [f(x + step * side) for side in (1, -1, 0.5, -0.5)]
    if not step or not all(map(math.isfinite, ends)):
        return math.inf, math.nan, 0.0
    coarse = (ends[0] - ends[1]) / (2 * step)
    fine = (ends[2] - ends[3]) / step
    rounding = 16 * sys.float_info.epsilon * max(map(abs, ends)) / step
    spread = abs(fine - coarse)
    # Both slopes are off in proportion to step², so this mix of them cancels that error.
    return spread + rounding, (4 * fine - coarse) / 3, rounding + min(spread, 1e-9)
