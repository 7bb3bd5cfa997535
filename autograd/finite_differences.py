"""`gradcheck`: hold a gradient against finite differences."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from autograd.forms import put_together, take_apart
from autograd.graph import number_of
from autograd.transforms import Function, as_point, call_on, single, value_and_grad
from autograd.value import Value


@dataclass(frozen=True)
class GradCheck:
    """The input on which backpropagation and finite differences agree least. True if they agree."""

    ok: bool
    index: int
    gradient: float
    estimate: float
    error: float
    """The relative difference, beyond what rounding in the estimate accounts for."""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return (
            f"gradcheck {'passed' if self.ok else 'FAILED'}: the worst is input {self.index}, with "
            f"{self.gradient:.9g} by backpropagation and {self.estimate:.9g} by finite differences"
        )


def gradcheck(f: Function, x: object, tolerance: float = 1e-6) -> GradCheck:
    """Compare the gradient of `f` at `x` with central differences: `assert gradcheck(f, x)`."""
    items, form = as_point(x)
    point = np.array([number_of(item) for item in items])
    if not len(point):
        raise ValueError("gradcheck needs at least one input")
    gradient = take_apart(value_and_grad(f, detach=True)(put_together(point, form))[1])[0]

    def nudged(index: int, step: float) -> float:
        xs = list(map(Value, point))
        xs[index].data += step
        return number_of(single(call_on(f, xs, form)))

    def check(i: int) -> GradCheck:
        size = abs(point.item(i))
        steps = {1e-4 * max(size, 1), 1e-6 * max(size, 1), 1e-4 * size or 1e-4}
        _, estimate, noise = min(_estimate(lambda h: nudged(i, h), step) for step in steps)
        excess = max(abs(gradient[i] - estimate) - noise, 0.0)
        error = excess and excess / max(abs(gradient[i]), abs(estimate))
        error = math.inf if math.isnan(error) else error
        return GradCheck(error <= tolerance, i, gradient[i], estimate, error)

    return max(map(check, range(len(point))), key=lambda result: result.error)


def _estimate(nudged: Function, step: float) -> tuple[float, float, float]:
    """How doubtful this step size is, the slope that it gives, and the noise in that slope."""
    ends = [nudged(step * side) for side in (1, -1, 0.5, -0.5)]
    if not step or not all(map(math.isfinite, ends)):
        return math.inf, math.nan, 0.0
    coarse, fine = (ends[0] - ends[1]) / (2 * step), (ends[2] - ends[3]) / step
    rounding = 16 * sys.float_info.epsilon * max(map(abs, ends)) / step
    spread = abs(fine - coarse)
    # Both slopes are off in proportion to step², so this mix of them cancels that error.
    return spread + rounding, (4 * fine - coarse) / 3, rounding + min(spread, 1e-9)
