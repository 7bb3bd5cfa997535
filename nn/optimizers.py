"""Optimizers. Each is one pure update rule, which runs on arrays here and compiled inside `fit`."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from autograd import NonFiniteError, Value
from autograd.nonfinite import describe
from autograd.op import Formula
from autograd.value import read_data, write_data
from nn.checks import non_negative


class Optimizer:
    """Moves parameters against their gradients. A subclass gives `rule` and the names it uses.

    `rule(w, g, t, lr, *state, *settings)` gets a weight, its gradient, the step's number counting
    from 1, and the learning rate. It returns the new weight followed by the new state.
    """

    rule: Formula
    state_names: tuple[str, ...] = ()

    def __init__(self, params: Iterable[Value], lr: float, weight_decay: float = 0.0) -> None:
        if not isinstance(params, Iterable):
            raise TypeError("an optimizer takes a list of Values, such as model.parameters()")
        self.params = list(dict.fromkeys(params))
        _check_parameters(self.params)
        self.lr = lr
        self.weight_decay = non_negative("weight_decay", weight_decay)
        self.steps = 0
        self.epochs = 0  # Counted by `fit`, so that schedules and shuffling carry on.
        self._state = np.zeros((len(self.state_names), len(self.params)))

    @property
    def lr(self) -> float:
        return self._lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self._lr = non_negative("lr", rate)

    @cached_property
    def state(self) -> Mapping[Value, dict[str, float]]:
        """What the optimizer remembers about each parameter: `optimizer.state[p]["exp_avg"]`."""
        return _StateView(self)

    def settings(self) -> tuple[float, ...]:
        return ()

    def update(self, w: Any, g: Any, t: Any, lr: Any, decay: Any, *rest: Any) -> tuple[Any, ...]:
        return self.rule(w, g + decay * w, t, lr, *rest)

    def step(self) -> None:
        """Update every parameter, or raise and update none."""
        gradients = np.fromiter([p.grad for p in self.params], float, len(self.params))
        given = read_data(self.params), gradients, self.steps + 1, self.lr, self.weight_decay
        with np.errstate(all="ignore"):
            results = np.array(self.update(*given, *self._state, *self.settings()))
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
    """Plain gradient descent."""

    def __init__(
        self, params: Iterable[Value], lr: float = 1e-3, *, weight_decay: float = 0.0
    ) -> None:
        super().__init__(params, lr, weight_decay)

    @staticmethod
    def rule(w: Any, g: Any, t: Any, lr: Any) -> tuple[Any, ...]:
        return (w - lr * g,)


class Momentum(Optimizer):
    """Each step keeps a part of the step before it, like a ball rolling downhill."""

    state_names = ("velocity",)

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        momentum: float = 0.9,
        *,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.momentum = momentum
        self.settings()

    def settings(self) -> tuple[float, ...]:
        return (non_negative("momentum", self.momentum, below=1),)

    @staticmethod
    def rule(w: Any, g: Any, t: Any, lr: Any, velocity: Any, momentum: Any) -> tuple[Any, ...]:
        velocity = momentum * velocity - lr * g
        return w + velocity, velocity


class Adagrad(Optimizer):
    """Each weight slows down by the sum of all its squared gradients so far."""

    state_names = ("sum",)

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-2,
        *,
        eps: float = 1e-10,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.eps = eps
        self.settings()

    def settings(self) -> tuple[float, ...]:
        return (non_negative("eps", self.eps),)

    @staticmethod
    def rule(w: Any, g: Any, t: Any, lr: Any, squares: Any, eps: Any) -> tuple[Any, ...]:
        squares = squares + g * g
        return w - lr * g / (squares**0.5 + eps), squares


class RMSProp(Optimizer):
    """Adagrad with a decaying mean in place of the sum, so that it never comes to a halt."""

    state_names = ("square_avg",)

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.alpha, self.eps = alpha, eps
        self.settings()

    def settings(self) -> tuple[float, ...]:
        return non_negative("alpha", self.alpha, below=1), non_negative("eps", self.eps)

    @staticmethod
    def rule(w: Any, g: Any, t: Any, lr: Any, square: Any, alpha: Any, eps: Any) -> tuple[Any, ...]:
        square = _decaying_mean(square, g * g, alpha)
        return w - lr * g / (square**0.5 + eps), square


class Adadelta(Optimizer):
    """RMSProp whose step size follows the size of its own recent steps (Zeiler, 2012)."""

    state_names = ("square_avg", "acc_delta")

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.rho, self.eps = rho, eps
        self.settings()

    def settings(self) -> tuple[float, ...]:
        return non_negative("rho", self.rho, below=1), non_negative("eps", self.eps)

    @staticmethod
    def rule(
        w: Any, g: Any, t: Any, lr: Any, square: Any, moved: Any, rho: Any, eps: Any
    ) -> tuple[Any, ...]:
        square = _decaying_mean(square, g * g, rho)
        delta = ((moved + eps) / (square + eps)) ** 0.5 * g
        return w - lr * delta, square, _decaying_mean(moved, delta * delta, rho)


class Adam(Optimizer):
    """RMSProp on a decaying mean of the gradient, with both means corrected for starting at 0."""

    state_names = ("exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.betas, self.eps = betas, eps
        self.settings()

    def settings(self) -> tuple[float, ...]:
        beta1, beta2 = (non_negative("betas", beta, below=1) for beta in self.betas)
        return beta1, beta2, non_negative("eps", self.eps)

    @staticmethod
    def rule(
        w: Any, g: Any, t: Any, lr: Any, mean: Any, square: Any, beta1: Any, beta2: Any, eps: Any
    ) -> tuple[Any, ...]:
        mean = _decaying_mean(mean, g, beta1)
        square = _decaying_mean(square, g * g, beta2)
        mean_correction, square_correction = 1 / (1 - beta1**t), 1 / (1 - beta2**t)
        w = w - lr * mean_correction * mean / ((square * square_correction) ** 0.5 + eps)
        return w, mean, square


def _decaying_mean(mean: Any, latest: Any, keep: Any) -> Any:
    return keep * mean + (1 - keep) * latest


def _check_parameters(params: list[Value]) -> None:
    if not params:
        raise ValueError("the optimizer was given no parameters")
    for parameter in params:
        if not isinstance(parameter, Value):
            raise TypeError(f"parameters must be Values, got {type(parameter).__name__}")
        if parameter._op is not None:
            raise ValueError(f"{describe(parameter)} is a result; only leaves can be parameters")


class _StateView(Mapping[Value, dict[str, float]]):
    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.columns = {parameter: i for i, parameter in enumerate(optimizer.params)}

    def __getitem__(self, parameter: Value) -> dict[str, float]:
        numbers = self.optimizer._state[:, self.columns[parameter]].tolist()
        return dict(zip(self.optimizer.state_names, numbers), step=self.optimizer.steps)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
