"""Optimizers. Each is one pure update rule, written for one weight.

The same rule runs on arrays here, and as machine code inside `fit`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from autograd import NonFiniteError, Value
from autograd.graphs.nodes import read_data, write_data
from autograd.nonfinite import describe
from autograd.op import Array, Formula
from autograd.transforms.nests import flatten_nest
from nn.inputs.settings import non_negative
from nn.parameters.contents import NoPart

Params = Iterable[Value | Array] | Mapping[Any, Any]
New = tuple[float, ...]  # The weight after a step, and then its state
DECAYS = "momentum", "alpha", "rho", "betas"  # At 1, these would never forget.


class Optimizer(NoPart):
    """Moves parameters against their gradients. A subclass gives `rule` and the names it uses.

    `rule(w, g, t, lr, *state, *settings)` gets a weight, its gradient, the step's number counting
    from 1, and the learning rate. It returns the new weight followed by the new state.
    """

    rule: Formula
    state_names: tuple[str, ...] = ()
    setting_names: tuple[str, ...] = ()

    def __init__(self, params: Params, lr: float, weight_decay: float = 0.0) -> None:
        if not isinstance(params, Iterable):
            raise TypeError("an optimizer takes a list of Values, such as model.parameters()")
        self.params = list(dict.fromkeys(_each_value(params)))
        _check_parameters(self.params)
        self.lr = lr
        self.weight_decay = non_negative("weight_decay", weight_decay)
        self.steps = 0
        self.epochs = 0  # Counted by `fit`, so that schedules and shuffling carry on.
        self._state = np.zeros((len(self.state_names), len(self.params)))
        self._owners = list(self.params)  # Whose state each column is
        Optimizer.settings(self)

    @property
    def lr(self) -> float:
        return self._lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self._lr = non_negative("lr", rate)

    @property
    def state(self) -> Mapping[Value, dict[str, float]]:
        """What the optimizer remembers about each parameter: `optimizer.state[p]["exp_avg"]`."""
        return _StateView(self)

    @cached_property
    def _columns(self) -> dict[Value, int]:
        return {parameter: i for i, parameter in enumerate(self._owners)}

    def _follow_params(self) -> None:
        """`params` may have been changed, to freeze some. Each one's state goes with it."""
        if self.params == self._owners:
            return
        params = list(dict.fromkeys(_each_value(self.params)))
        _check_parameters(params)
        column = self._columns
        if self.state_names and self.steps and not column.keys() >= set(params):
            raise ValueError(
                f"optimizer.params has gained parameters, which have no {self.state_names[0]} from "
                f"the {self.steps} steps so far: make a new optimizer for them"
            )
        self._state = self._state[:, [column.get(parameter, 0) for parameter in params]]
        self.params, self._owners = params, list(params)
        del self._columns

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_owners": list(state["params"])} | state)  # 0.2.0 kept no owners.

    def settings(self) -> tuple[float, ...]:
        """The numbers in the attributes `setting_names`, checked."""
        return tuple(
            non_negative(name, number, below=1 if name in DECAYS else math.inf)
            for name in self.setting_names
            for number in np.ravel(getattr(self, name))
        )

    def update(self, w: float, g: float, t: float, lr: float, decay: float, *rest: float) -> New:
        return self.rule(w, g + decay * w, t, lr, *rest)

    def step(self) -> None:
        """Update every parameter, or raise and update none."""
        self._follow_params()
        gradients = np.fromiter([p.grad for p in self.params], float, len(self.params))
        w, g, *state = (x.view(_Each) for x in (read_data(self.params), gradients, *self._state))
        given = w, g, self.steps + 1, self.lr, self.weight_decay
        with np.errstate(all="ignore"):
            update: Formula = self.update
            results = np.array(update(*given, *state, *self.settings()))
        if not (np.isfinite(results).all() and np.isfinite(gradients).all()):
            i = np.argmin(np.isfinite(results).all(axis=0) & np.isfinite(gradients))
            raise NonFiniteError(
                f"the gradient of {describe(self.params[i])} is {gradients[i]:g}, "
                "which makes its update infinite or nan; no weight was changed"
            )
        write_data(self.params, results[0])
        self._state = results[1:]
        self.steps += 1

    def zero_grad(self) -> None:
        for parameter in self.params:
            parameter.grad = 0.0


class SGD(Optimizer):
    """Plain gradient descent. With `momentum`, it follows a decaying sum of the gradients."""

    momentum = 0.0

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0.0, *, weight_decay: float = 0.0
    ) -> None:
        if non_negative("momentum", momentum):
            self.momentum = momentum
            self.state_names, self.setting_names = ("momentum_buffer",), ("momentum",)
        super().__init__(params, lr, weight_decay)

    def settings(self) -> tuple[float, ...]:
        if self.momentum and not self.state_names:
            raise ValueError("this SGD was made without momentum: make a new one with it")
        return super().settings()

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, *with_momentum: float) -> New:
        if not with_momentum:
            return (w - lr * g,)
        buffer, momentum = with_momentum
        buffer = momentum * buffer + g
        return w - lr * buffer, buffer


class Momentum(Optimizer):
    """Each step keeps a part of the step before it, like a ball rolling downhill."""

    state_names, setting_names = ("velocity",), ("momentum",)

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0.9, *, weight_decay: float = 0.0
    ) -> None:
        self.momentum = non_negative("momentum", momentum)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, velocity: float, momentum: float) -> New:
        velocity = momentum * velocity - lr * g
        return w + velocity, velocity


class Adagrad(Optimizer):
    """Each weight slows down by the sum of all its squared gradients so far."""

    state_names, setting_names = ("sum",), ("eps",)

    def __init__(
        self, params: Params, lr: float = 1e-2, *, eps: float = 1e-10, weight_decay: float = 0.0
    ) -> None:
        self.eps = non_negative("eps", eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, squares: float, eps: float) -> New:
        squares = squares + g * g
        return w - lr * g / (squares**0.5 + eps), squares


# fmt: off
class RMSProp(Optimizer):
    """Adagrad with a decaying mean in place of the sum, so that it never comes to a halt."""

    state_names, setting_names = ("square_avg",), ("alpha", "eps")

    def __init__(self, params: Params, lr: float = 1e-2, alpha: float = 0.99, eps: float = 1e-8,
                 weight_decay: float = 0.0) -> None:
        self.alpha, self.eps = non_negative("alpha", alpha), non_negative("eps", eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float,
             square: float, alpha: float, eps: float) -> New:
        square = _decaying_mean(square, g * g, alpha)
        return w - lr * g / (square**0.5 + eps), square


class Adadelta(Optimizer):
    """RMSProp whose step size follows the size of its own recent steps (Zeiler, 2012)."""

    state_names, setting_names = ("square_avg", "acc_delta"), ("rho", "eps")

    def __init__(self, params: Params, lr: float = 1.0, rho: float = 0.9, eps: float = 1e-6,
                 weight_decay: float = 0.0) -> None:
        self.rho, self.eps = non_negative("rho", rho), non_negative("eps", eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float,
             square: float, moved: float, rho: float, eps: float) -> New:
        square = _decaying_mean(square, g * g, rho)
        delta = ((moved + eps) / (square + eps)) ** 0.5 * g
        return w - lr * delta, square, _decaying_mean(moved, delta * delta, rho)


class Adam(Optimizer):
    """RMSProp on a decaying mean of the gradient, with both means corrected for starting at 0."""

    state_names, setting_names = ("exp_avg", "exp_avg_sq"), ("betas", "eps")

    def __init__(self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999),
                 eps: float = 1e-8, weight_decay: float = 0.0) -> None:
        if np.shape(betas) != (2,):
            raise ValueError(f"betas must be a pair, such as (0.9, 0.999), got {betas!r}")
        self.betas, self.eps = betas, non_negative("eps", eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float,
             mean: float, square: float, beta1: float, beta2: float, eps: float) -> New:
        mean = _decaying_mean(mean, g, beta1)
        square = _decaying_mean(square, g * g, beta2)
        mean_correction, square_correction = 1 / (1 - beta1**t), 1 / (1 - beta2**t)
        w = w - lr * mean_correction * mean / ((square * square_correction) ** 0.5 + eps)
        return w, mean, square


class AdamW(Adam):
    """Adam whose weight decay shrinks each weight directly, and does not go through the means."""

    def __init__(self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999),
                 eps: float = 1e-8, weight_decay: float = 1e-2) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def update(self, w: float, g: float, t: float, lr: float, decay: float, *rest: float) -> New:
        return super().update(w * (1 - lr * decay), g, t, lr, 0.0, *rest)
# fmt: on


def _decaying_mean(mean: float, latest: float, keep: float) -> float:
    return keep * mean + (1 - keep) * latest


def _each_value(params: Params) -> list[Any]:
    listed = list(params.values() if isinstance(params, Mapping) else params)
    if not any(issubclass(kind, np.ndarray | Mapping) for kind in set(map(type, listed))):
        return listed
    return [x for part in listed for x in flatten_nest(part)[0]]


def _check_parameters(params: list[Value]) -> None:
    if not params:
        raise ValueError(
            "the optimizer was given no parameters: weights must be Values, or an autograd.array"
        )
    for parameter in params:
        if not isinstance(parameter, Value):
            raise TypeError(f"parameters must be Values, got {type(parameter).__name__}")
        if parameter.operation is not None:
            raise ValueError(f"{describe(parameter)} is a result; only leaves can be parameters")


class _Each(np.ndarray):
    """A number for each weight. As with one number, `v *= 2` leaves other names for `v` alone."""

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = lambda *_: NotImplemented


class _StateView(Mapping[Value, dict[str, float]]):
    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer

    def __getitem__(self, parameter: Value) -> dict[str, float]:
        optimizer = self.optimizer
        numbers = optimizer._state[:, optimizer._columns[parameter]].tolist()
        return dict(zip(optimizer.state_names, numbers), step=optimizer.steps)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.optimizer._columns)

    def __len__(self) -> int:
        return len(self.optimizer._columns)
