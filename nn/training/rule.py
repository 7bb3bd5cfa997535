"""An optimizer's rule, in the form that becomes machine code or JavaScript."""

from collections.abc import Sequence

import numpy as np

from autograd import TraceError
from autograd.symbols.recording import Recording, recorded
from nn import optimizers
from nn.optimizers import Optimizer
from nn.training.job import Job


class Rule:
    """The update of one weight by a job's optimizer, with the job's clipping and L2 penalty."""

    def __init__(self, job: Job) -> None:
        """Raises unless the optimizer's steps are shown to follow from its rule alone."""
        self._job = job
        self._optimizer = optimizer = job.optimizer
        if self._has_own_step():
            raise TraceError("cannot compile an optimizer with its own step(): give it a rule")
        for name in "lr", "steps", "weight_decay", *optimizer.setting_names:
            member = getattr(type(optimizer), name, None)
            if hasattr(member, "__get__") and member is not getattr(Optimizer, name, None):
                raise TraceError(f"cannot compile an optimizer that computes its own {name}")
        self.reach = job.reach(**_overrides(optimizer, "rule", "settings", "update"))
        self.reach.require_pure()

    def recording(self) -> Recording:
        """The function from (weight, gradient, *state, *settings) to (new weight, *new state)."""
        states = len(self._optimizer.state_names)

        def update(weight: float, gradient: float, *rest: float) -> Sequence[float]:
            state = rest[:states]
            steps, rate, norm, decay, *own = rest[states:]
            gradient = self._job.adjusted(weight, gradient, norm)
            results = self._optimizer.update(weight, gradient, steps, rate, decay, *state, *own)
            if len(results) != 1 + states:
                raise ValueError("a rule must return the new weight, and then each of its states")
            return results

        with self.reach.dry_run():
            return recorded(update, 2 + states + len(self.settings()))

    def settings(self) -> np.ndarray:
        """The steps so far, the rate, room for the gradient's norm, the decay, and the rest."""
        optimizer = self._optimizer
        common = optimizer.steps, optimizer.lr, 0.0, optimizer.weight_decay
        return np.array([*common, *optimizer.settings()])

    def is_stale(self) -> bool:
        return self._has_own_step() or self.reach.is_stale()

    def _has_own_step(self) -> bool:
        return bool(_overrides(self._optimizer, "step", "zero_grad"))


def _overrides(optimizer: Optimizer, *names: str) -> dict[str, object]:
    """The methods of these names that the user has replaced, on a class or on the instance."""
    overrides = {}
    for name in names:
        method = getattr(optimizer, name)
        is_from_library = getattr(method, "__globals__", None) is vars(optimizers)
        is_borrowed = getattr(method, "__self__", optimizer) is not optimizer
        if is_borrowed or not is_from_library:
            overrides[f"optimizer.{name}"] = method
    return overrides
