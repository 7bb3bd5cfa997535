"""Neurons, layers and networks, built visibly from Values."""

import math
import random
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count, pairwise
from typing import Any

import numpy as np

import autograd
from autograd import Value, dot, softmax
from autograd.graph import collector_paused
from autograd.op import NUMBER_TYPES, Op
from autograd.value import Constant
from nn.checks import whole
from nn.data import as_table
from nn.module import Module, Parts

Activation = str | Callable[[Value], Any]

MAX_PARAMETERS = 5_000_000
ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "identity": lambda x: x,
    "step": Value.step,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "softplus": Value.softplus,
}


class Neuron(Module):
    """activation(w1·x1 + w2·x2 + … + b)"""

    def __init__(
        self,
        n_in: int,
        activation: Activation = "relu",
        weights: Iterable[Any] | None = None,
        bias: Any = None,
        seed: int | None = None,
    ) -> None:
        _check_size([whole("n_in", n_in), 1])
        self.activation = _activation(activation)
        if weights is None:
            # This spread keeps the signal's size from layer to layer. A ReLU drops half of it.
            gain = 2 if self.activation in ("relu", "leaky_relu", "softplus") else 1
            drawn = generator(seed).normal(0, math.sqrt(gain / n_in), n_in).tolist()
            self.w = list(map(Value, drawn, _weight_labels(n_in)))
        else:
            self.w = [_parameter(w, f"w{i}") for i, w in enumerate(weights, 1)]
        self.b = _parameter(0.0 if bias is None else bias, "b1")
        self.label = "o1"
        if len(self.w) != n_in:
            raise ValueError(f"a neuron with {n_in} inputs was given {len(self.w)} weights")

    def __call__(self, x: Any) -> Value:
        return _labelled(self._fire(_inputs(x, len(self.w))), self.label)

    def _fire(self, xs: list[Value]) -> Value:
        activation = self.activation
        activate = activation if callable(activation) else ACTIVATIONS[activation]
        return activate(dot(self.w, xs, self.b))

    def _state_parts(self) -> Parts:
        return _linear_parts(super()._state_parts(), [self], replacing=("w", "b"))

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={self.activation!r})"


class Layer(Module):
    """Neurons side by side, all on the same inputs. Gives a list."""

    @collector_paused()
    def __init__(
        self, n_in: int, n_out: int, activation: Activation = "relu", seed: int | None = None
    ) -> None:
        _check_size([whole("n_in", n_in), whole("n_out", n_out)])
        self.softmax = activation in ("softmax", softmax)
        if self.softmax and n_out == 1:
            raise ValueError('a softmax over one output is always 1: use "sigmoid"')
        rng: Any = generator(seed)
        each = "identity" if self.softmax else activation
        self.neurons = [Neuron(n_in, each, seed=rng) for _ in range(n_out)]
        _number_labels([self])

    @property
    def n_in(self) -> int:
        return len(self.neurons[0].w)

    @property
    def activation(self) -> Activation:
        return "softmax" if self.softmax else self.neurons[0].activation

    def __call__(self, x: Any) -> list[Value]:
        xs = _inputs(x, self.n_in)
        outputs = [neuron._fire(xs) for neuron in self.neurons]
        if self.softmax:
            outputs = softmax(outputs)
        return [_labelled(output, neuron.label) for output, neuron in zip(outputs, self.neurons)]

    def _state_parts(self) -> Parts:
        if any(type(neuron) is not Neuron for neuron in self.neurons):
            return super()._state_parts()
        return _linear_parts(super()._state_parts(), self.neurons, replacing=("neurons",))

    def __repr__(self) -> str:
        return f"Layer({self.n_in}, {len(self.neurons)}, activation={self.activation!r})"


class MLP(Module):
    """Layers of the given sizes, one after another. Gives a bare Value if there is one output."""

    def __init__(
        self,
        n_in: int,
        sizes: Iterable[int],
        activation: Activation = "relu",
        output: Activation = "identity",
        seed: int | None = None,
    ) -> None:
        if not isinstance(sizes, Iterable):
            raise TypeError(f"sizes lists the width of each layer, such as [8, 1]; got {sizes!r}")
        widths = [whole("n_in", n_in), *(whole("a layer's size", size) for size in sizes)]
        if len(widths) == 1:
            raise ValueError("sizes is empty: an MLP needs at least its output layer")
        _check_size(widths)
        if activation not in ("softmax", softmax):
            _activation(activation)  # A typing mistake counts even without a hidden layer.
        rng: Any = generator(seed)
        activations = [activation] * (len(widths) - 2) + [output]
        self.layers = [Layer(*shape, f, rng) for shape, f in zip(pairwise(widths), activations)]
        _number_labels(self.layers)

    @classmethod
    def from_layers(cls, layers: Iterable[Layer]) -> "MLP":
        """An MLP of ready-made layers, which may each have an activation of their own."""
        model = cls.__new__(cls)
        model.layers = list(layers)
        for before, after in pairwise(model.layers):
            if len(before.neurons) != after.n_in:
                raise ValueError(f"the sizes of {before} and {after} do not fit together")
        _number_labels(model.layers)
        return model

    def __call__(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x[0] if len(x) == 1 else x

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


class Sequential(Module):
    """Modules or functions, each fed the output of the one before.

    An activation such as `relu` applies to each element; any other function gets the whole list.
    """

    def __init__(self, *modules: Callable[[Any], Any]) -> None:
        if not modules or not all(map(callable, modules)):
            raise TypeError("Sequential takes one or more modules: write Sequential(a, b)")
        self.modules = list(modules)
        check_parameter_count(len(self.parameters()))
        if sum(bool(layers_of(module)) for module in modules) > 1:
            _number_labels(layers_of(self))

    def __call__(self, x: Any) -> Any:
        for module in self.modules:
            is_activation = isinstance(module, Op) or module in ACTIVATIONS.values()
            x = list(map(module, x)) if is_activation and isinstance(x, list) else module(x)
        return x

    def __getitem__(self, index: int) -> Any:
        return self.modules[index]

    def _state_parts(self) -> Parts:
        parts = dict(super()._state_parts())
        return dict(enumerate(parts.pop("modules"))) | parts

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.modules))})"


class Standardize(Module):
    """Subtracts the column means of X and, with `scale`, divides by their standard deviations."""

    def __init__(self, X: Any, scale: bool = True) -> None:
        table = np.ascontiguousarray(as_table(X, "X"), float)
        # Sums of huge numbers overflow, so work in units of a power of two, which costs no digits.
        unit = np.ldexp(1.0, np.frexp(np.abs(table).max(axis=0))[1] - 1)
        table = table / unit
        spread = table.std(axis=0)
        constant = np.ptp(table, axis=0) < 1e-15  # What is left of its spread is only rounding.
        self.mean = np.where(constant, table[0], table.mean(axis=0)) * unit
        self.scale = np.where(constant | (not scale), 1.0, spread * unit)

    def __call__(self, x: Any) -> list[Any]:
        columns = zip(_sample(x, len(self.mean)), self.mean.tolist(), self.scale.tolist())
        return [autograd.table.sub(x, mean) / scale for x, mean, scale in columns]

    def _state_parts(self) -> Parts:
        return {**super()._state_parts(), "mean": self.mean, "scale": self.scale}

    def __repr__(self) -> str:
        return f"Standardize({len(self.mean)} columns)"


def layers_of(model: Any) -> list[Layer]:
    """The Layers of a Layer, an MLP or a Sequential, in order."""
    if isinstance(model, Sequential):
        return [layer for module in model.modules for layer in layers_of(module)]
    return model.layers if isinstance(model, MLP) else [model] if isinstance(model, Layer) else []


def generator(seed: Any) -> "np.random.Generator":
    """Without a seed, one is drawn from Python's `random`, so `random.seed` fixes everything."""
    return np.random.default_rng(random.getrandbits(64) if seed is None else seed)


def check_parameter_count(parameters: int) -> None:
    if parameters > MAX_PARAMETERS:
        raise ValueError(
            f"this model has {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,} "
            "because each is a Python object: use PyTorch for a model of this size"
        )


def count_parameters(widths: list[int]) -> int:
    return sum((n_in + 1) * n_out for n_in, n_out in pairwise(widths))


def _check_size(widths: list[int]) -> None:
    check_parameter_count(count_parameters(widths))


def _activation(activation: Activation) -> Activation:
    """The activation's name if it has one, which is what lets a model be saved whole."""
    for name, method in ACTIVATIONS.items():
        if activation in (name, method, getattr(autograd, name, name)):
            return name
    if not callable(activation):
        raise ValueError(
            f"unknown activation {activation!r}: use a function or one of "
            f"{', '.join(ACTIVATIONS)}; a Layer or an MLP also takes softmax"
        )
    return activation


def activation_function(activation: Activation) -> Callable[[Value], Any]:
    return activation if callable(activation) else ACTIVATIONS[str(_activation(activation))]


def _parameter(number: Any, label: str) -> Value:
    parameter = _labelled(number, label) if isinstance(number, Value) else Value(number, label)
    if not math.isfinite(parameter._number):
        raise ValueError(f"{label} must be finite, got {number}")
    return parameter


@lru_cache(1)
def _weight_labels(n_in: int) -> list[str]:
    return [f"w{i + 1}" for i in range(n_in)]


def _labelled(node: Any, label: str) -> Any:
    if isinstance(node, Value) and not node.label:
        node.label = label
    return node


def _number_labels(layers: list[Layer]) -> None:
    """Count w1…, b1…, h1… and o1… through the whole network."""
    weights, biases, hidden, outputs = count(1), count(1), count(1), count(1)
    for layer in layers:
        for neuron in layer.neurons:
            neuron.label = f"o{next(outputs)}" if layer is layers[-1] else f"h{next(hidden)}"
            neuron.b.label = f"b{next(biases)}"
            for weight, i in zip(neuron.w, weights):
                weight.label = f"w{i}"


def _sample(x: Any, n_in: int) -> list[Any]:
    if isinstance(x, (str, dict, set)):
        raise TypeError(f"the inputs must be a sequence of numbers, got {type(x).__name__}")
    xs = [x] if isinstance(x, (Value, *NUMBER_TYPES)) else list(x)
    if len(xs) != n_in:
        raise ValueError(
            f"expected {n_in} inputs, got {len(xs)} "
            "(a call takes one sample; fit and predict take one sample a row, as in [[1, 2]])"
        )
    return xs


def _inputs(x: Any, n_in: int) -> list[Value]:
    xs = enumerate(_sample(x, n_in), 1)
    return [x if isinstance(x, Value) else Constant(x, f"x{i}") for i, x in xs]


def _linear_parts(parts: Parts, neurons: list[Neuron], replacing: tuple[str, ...]) -> Parts:
    weight = np.stack([np.fromiter(neuron.w, object) for neuron in neurons])
    bias = np.fromiter([neuron.b for neuron in neurons], object)
    rest = {name: part for name, part in parts.items() if name not in replacing}
    return {"weight": weight, "bias": bias, **rest}
