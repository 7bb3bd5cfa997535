"""Optimizers. Each is one pure update rule, written for one weight.

The same rule runs on arrays here, and as machine code inside `fit`. Read `SGD` first.

To add an optimizer, copy `Momentum`, change its names and its rule, and export it in __init__.py.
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
from autograd.transforms.pytrees import flatten_pytree
from nn.inputs.settings import non_negative
from nn.parameters.contents import NoPart

Params = Iterable[Value | Array] | Mapping[Any, object]
Updated = tuple[float, ...]  # The weight after a step, and then its state
DECAYS = "momentum", "alpha", "rho", "betas"  # These must be below 1, or nothing would fade.


class Optimizer(NoPart):
    """Moves parameters against their gradients. A subclass gives `rule` and the names it uses.

    `rule(w, g, t, lr, *state, *settings)` gets a weight, its gradient, the step's number counting
    from 1, and the learning rate. It returns the new weight followed by the new state.
    """

    rule: Formula
    state_names: tuple[str, ...] = ()
    """The numbers that the rule remembers about each weight. They start at 0."""
    setting_names: tuple[str, ...] = ()
    """The attributes that the rule gets as its settings."""

    def __init__(self, params: Params, lr: float, weight_decay: float = 0.0) -> None:
        if not isinstance(params, Iterable):
            raise TypeError("an optimizer takes a list of Values, such as model.parameters()")
        self.params = _checked_parameters(params)
        self.lr = lr
        self.weight_decay = non_negative("weight_decay", weight_decay)
        self.steps = 0
        self.epochs = 0  # Counted by `fit`, so that schedules and shuffling carry on.
        self._state = np.zeros((len(self.state_names), len(self.params)))
        self._owners = list(self.params)  # The parameter that each column of _state belongs to
        Optimizer.settings(self)  # A bad setting raises now, and not at the first step.

    def zero_grad(self) -> None:
        """Call this before each step of training, because backward() adds to .grad."""
        for parameter in self.params:
            parameter.grad = 0.0

    def step(self) -> None:
        """Update every parameter, or raise and update none."""
        self._follow_params()
        gradients = np.fromiter([p.grad for p in self.params], float, len(self.params))
        w = read_data(self.params).view(_Each)
        g = gradients.view(_Each)
        state = self._state.view(_Each)
        t = self.steps + 1
        update: Formula = self.update  # It is written for one weight, and runs on all at once.
        with np.errstate(all="ignore"):
            results = np.array(
                update(w, g, t, self.lr, self.weight_decay, *state, *self.settings())
            )
        is_finite = np.isfinite(results).all(axis=0) & np.isfinite(gradients)
        if not is_finite.all():
            i = is_finite.argmin()
            raise NonFiniteError(
                f"the gradient of {describe(self.params[i])} is {gradients[i]:g}, "
                "which makes its update infinite or nan; no weight was changed"
            )
        write_data(self.params, results[0])
        self._state = results[1:]
        self.steps += 1

    def update(
        self, w: float, g: float, t: float, lr: float, decay: float, *rest: float
    ) -> Updated:
        """The rule with weight decay, which adds a pull towards 0 to the gradient."""
        return self.rule(w, g + decay * w, t, lr, *rest)

    # ---- The rest of this class can be skipped at first.

    @property
    def lr(self) -> float:
        return self._lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self._lr = non_negative("lr", rate)

    def settings(self) -> tuple[float, ...]:
        """The numbers in the attributes `setting_names`, checked."""
        return tuple(
            non_negative(name, number, below=1 if name in DECAYS else math.inf)
            for name in self.setting_names
            for number in np.ravel(getattr(self, name))
        )

    def _set_checked(self, **numbers: float) -> None:
        """Store each number as a float in the attribute of its name. A negative one raises."""
        for name, number in numbers.items():
            setattr(self, name, non_negative(name, number))

    @property
    def state(self) -> Mapping[Value, dict[str, float]]:
        """What the optimizer remembers about each parameter: `optimizer.state[p]["exp_avg"]`."""
        return _StateView(self)

    @cached_property
    def _columns(self) -> dict[Value, int]:
        """Each parameter's column of `_state`."""
        return {parameter: i for i, parameter in enumerate(self._owners)}

    def _follow_params(self) -> None:
        """Rearrange the state if the user has changed `params`, as when freezing some weights."""
        if self.params == self._owners:
            return
        params = _checked_parameters(self.params)
        if self.state_names and self.steps and set(params) - self._columns.keys():
            raise ValueError(
                f"optimizer.params has gained parameters, which have no {self.state_names[0]} from "
                f"the {self.steps} steps so far: make a new optimizer for them"
            )
        # Before the first step every column holds zeros, so a new parameter may copy any.
        self._state = self._state[:, [self._columns.get(parameter, 0) for parameter in params]]
        self.params = params
        self._owners = list(params)
        del self._columns

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        if "_owners" not in state:  # A pickle from release 0.2.0
            self._owners = list(self.params)


class SGD(Optimizer):
    """Plain gradient descent. With `momentum`, it follows a decaying sum of the gradients."""

    momentum = 0.0

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0.0, *, weight_decay: float = 0.0
    ) -> None:
        if non_negative("momentum", momentum):
            self.momentum = momentum
            self.state_names = ("momentum_buffer",)
            self.setting_names = ("momentum",)
        super().__init__(params, lr, weight_decay)

    def settings(self) -> tuple[float, ...]:
        if self.momentum and not self.state_names:
            raise ValueError("this SGD was made without momentum: make a new one with it")
        return super().settings()

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, *with_momentum: float) -> Updated:
        if not with_momentum:
            return (w - lr * g,)
        buffer, momentum = with_momentum
        buffer = momentum * buffer + g
        return w - lr * buffer, buffer


class Momentum(Optimizer):
    """Each step keeps a part of the step before it, like a ball rolling downhill."""

    state_names = ("velocity",)
    setting_names = ("momentum",)

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0.9, *, weight_decay: float = 0.0
    ) -> None:
        self._set_checked(momentum=momentum)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, velocity: float, momentum: float) -> Updated:
        velocity = momentum * velocity - lr * g
        return w + velocity, velocity


class Adagrad(Optimizer):
    """Each weight slows down by the sum of all its squared gradients so far."""

    state_names = ("sum",)
    setting_names = ("eps",)

    def __init__(
        self, params: Params, lr: float = 1e-2, *, eps: float = 1e-10, weight_decay: float = 0.0
    ) -> None:
        self._set_checked(eps=eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: float, g: float, t: float, lr: float, squares: float, eps: float) -> Updated:
        squares = squares + g * g
        return w - lr * g / (squares**0.5 + eps), squares


class RMSProp(Optimizer):
    """Adagrad with a decaying mean in place of the sum, so that it never comes to a halt."""

    state_names = ("square_avg",)
    setting_names = ("alpha", "eps")

    def __init__(
        self,
        params: Params,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        self._set_checked(alpha=alpha, eps=eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(
        w: float, g: float, t: float, lr: float, square: float, alpha: float, eps: float
    ) -> Updated:
        square = _decaying_mean(square, g * g, alpha)
        return w - lr * g / (square**0.5 + eps), square


class Adadelta(Optimizer):
    """RMSProp whose step size follows the size of its own recent steps (Zeiler, 2012)."""

    state_names = ("square_avg", "acc_delta")
    setting_names = ("rho", "eps")

    def __init__(
        self,
        params: Params,
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
    ) -> None:
        self._set_checked(rho=rho, eps=eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(
        w: float, g: float, t: float, lr: float, square: float, moved: float, rho: float, eps: float
    ) -> Updated:
        square = _decaying_mean(square, g * g, rho)
        delta = ((moved + eps) / (square + eps)) ** 0.5 * g
        return w - lr * delta, square, _decaying_mean(moved, delta * delta, rho)


class Adam(Optimizer):
    """RMSProp on a decaying mean of the gradient, with both means corrected for starting at 0."""

    state_names = ("exp_avg", "exp_avg_sq")
    setting_names = ("betas", "eps")

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        if np.shape(betas) != (2,):
            raise ValueError(f"betas must be a pair, such as (0.9, 0.999), got {betas!r}")
        self.betas = betas
        self._set_checked(eps=eps)
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(
        w: float,
        g: float,
        t: float,
        lr: float,
        mean: float,
        square: float,
        beta1: float,
        beta2: float,
        eps: float,
    ) -> Updated:
        mean = _decaying_mean(mean, g, beta1)
        square = _decaying_mean(square, g * g, beta2)
        mean_correction = 1 / (1 - beta1**t)
        square_correction = 1 / (1 - beta2**t)
        w = w - lr * mean_correction * mean / ((square * square_correction) ** 0.5 + eps)
        return w, mean, square


class AdamW(Adam):
    """Adam whose weight decay shrinks each weight directly, and does not go through the means."""

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def update(
        self, w: float, g: float, t: float, lr: float, decay: float, *rest: float
    ) -> Updated:
        return super().update(w * (1 - lr * decay), g, t, lr, 0.0, *rest)


def _decaying_mean(mean: float, latest: float, keep: float) -> float:
    return keep * mean + (1 - keep) * latest


def _checked_parameters(params: Params) -> list[Value]:
    """The Values in a list or a dict, and in any arrays and dicts that it holds, each once."""
    items: list[Any] = list(params.values() if isinstance(params, Mapping) else params)
    kinds = set(map(type, items))
    if any(issubclass(kind, np.ndarray | Mapping) for kind in kinds):
        items = [leaf for item in items for leaf in flatten_pytree(item)[0]]
    parameters = list(dict.fromkeys(items))
    for item in parameters:
        if not isinstance(item, Value):
            raise TypeError(f"parameters must be Values, got {type(item).__name__}")
        if item.operation is not None:
            raise ValueError(f"{describe(item)} is a result; only leaves can be parameters")
    if not parameters:
        raise ValueError(
            "the optimizer was given no parameters: weights must be Values, or an autograd.array"
        )
    return parameters


class _Each(np.ndarray):
    """An array with a number for each weight. As for a float, `v *= 2` makes a new one."""

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = lambda *_: NotImplemented


class _StateView(Mapping[Value, dict[str, float]]):
    """`optimizer.state`, which reads a parameter's numbers only when they are asked for."""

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
