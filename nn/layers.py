"""Neurons, layers and networks, built visibly from Values."""

import math
import random
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count, pairwise
from typing import Any, Union

import numpy as np

from autograd import Value, dot, softmax
from autograd.collector import collector_paused
from autograd.freezing import guard, refuse
from autograd.op import Number, Op
from autograd.value import Constant
from nn.activations import ACTIVATIONS, Activation, activation_function, named_activation
from nn.contents import Parts
from nn.data import Names, Sample, as_row, as_sample
from nn.module import Module, Switchable
from nn.settings import whole

Seed = Union[int, "np.random.Generator", None]
MAX_PARAMETERS = 5_000_000


class Neuron(Module):
    """activation(w1·x1 + w2·x2 + … + b)"""

    _stored_elsewhere = ("label",)  # It follows from the neuron's place.

    def __init__(
        self,
        n_in: int,
        activation: Activation = "relu",
        weights: Iterable[Value | Number] | None = None,
        bias: Value | Number | None = None,
        seed: Seed = None,
    ) -> None:
        _check_size([whole("n_in", n_in), 1])
        self.activation = named_activation(activation)
        if weights is None:
            # This spread keeps the signal's size from layer to layer. A ReLU drops half of it.
            gain = 2 if self.activation in ("relu", "leaky_relu", "softplus") else 1
            drawn = generator(seed).normal(0, math.sqrt(gain / n_in), n_in).tolist()
            self.w = list(map(Value, drawn, _labels("w", n_in)))
        else:
            self.w = [_parameter(w, f"w{i}") for i, w in enumerate(weights, 1)]
        self.b = _parameter(0.0 if bias is None else bias, "b1")
        self.label = "o1"
        if len(self.w) != n_in:
            raise ValueError(f"a neuron with {n_in} inputs was given {len(self.w)} weights")

    def __call__(self, x: Sample) -> Value:
        return _labelled(self._fire(_inputs(x, len(self.w), self.input_names)), self.label)

    def _fire(self, xs: list[Value]) -> Value:
        return activation_function(self.activation)(dot(self.w, xs, self.b))

    def _state_parts(self, parts: Parts) -> Parts:
        return _linear_parts(super()._state_parts(parts), [self], replacing=("w", "b"))

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={self.activation!r})"


class Layer(Module):
    """Neurons side by side, all on the same inputs. Gives a list."""

    @collector_paused()
    def __init__(
        self, n_in: int, n_out: int, activation: Activation = "relu", seed: Seed = None
    ) -> None:
        _check_size([whole("n_in", n_in), whole("n_out", n_out)])
        self.softmax = activation in ("softmax", softmax)
        if self.softmax and n_out == 1:
            raise ValueError('a softmax over one output is always 1: use "sigmoid"')
        rng = generator(seed)
        each = "identity" if self.softmax else activation
        self.neurons = [Neuron(n_in, each, seed=rng) for _ in range(n_out)]
        _number_labels([self])

    @property
    def n_in(self) -> int:
        return len(self.neurons[0].w)

    @property
    def activation(self) -> Activation:
        return "softmax" if self.softmax else self.neurons[0].activation

    def __call__(self, x: Sample) -> list[Value]:
        xs = _inputs(x, self.n_in, self.input_names)
        outputs = [neuron._fire(xs) for neuron in self.neurons]
        if self.softmax:
            outputs = softmax(outputs)
        return [_labelled(output, neuron.label) for output, neuron in zip(outputs, self.neurons)]

    def _state_parts(self, parts: Parts) -> Parts:
        if any(type(neuron) is not Neuron for neuron in self.neurons):
            return super()._state_parts(parts)
        return _linear_parts(super()._state_parts(parts), self.neurons, replacing=("neurons",))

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
        seed: Seed = None,
    ) -> None:
        if not isinstance(sizes, Iterable):
            raise TypeError(f"sizes lists the width of each layer, such as [8, 1]; got {sizes!r}")
        widths = [whole("n_in", n_in), *(whole("a layer's size", size) for size in sizes)]
        if len(widths) == 1:
            raise ValueError("sizes is empty: an MLP needs at least its output layer")
        _check_size(widths)
        if activation not in ("softmax", softmax):
            named_activation(activation)  # A typing mistake counts even without a hidden layer.
        rng = generator(seed)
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

    def __call__(self, x: Sample) -> Any:
        xs = as_row(x, self.input_names)
        for layer in self.layers:
            xs = layer(xs)
        return xs[0] if len(xs) == 1 else xs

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
        x = as_row(x, self._input_names())
        for module in self.modules:
            x = (
                list(map(module, x))
                if _is_activation(module) and isinstance(x, list)
                else module(x)
            )
        return x

    def __getitem__(self, index: int) -> Any:
        return self.modules[index]

    def _state_parts(self, parts: Parts) -> Parts:
        rest = dict(super()._state_parts(parts))
        return dict(enumerate(rest.pop("modules"))) | rest

    def _input_names(self) -> Names:
        """Those of the first module that does more than treat each input on its own."""
        mixing = (x for x in self.modules if not (_is_activation(x) or isinstance(x, Switchable)))
        first = next(mixing, None)
        return self.input_names or (first._input_names() if isinstance(first, Module) else None)

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.modules))})"


def _is_activation(module: object) -> bool:
    return isinstance(module, Op) or module in ACTIVATIONS.values()


def layers_of(model: object) -> list[Layer]:
    """The Layers of a Layer, an MLP or a Sequential, in order."""
    if isinstance(model, Sequential):
        return [layer for module in model.modules for layer in layers_of(module)]
    return model.layers if isinstance(model, MLP) else [model] if isinstance(model, Layer) else []


def columns_of(model: object) -> list[list[Neuron]]:
    """The neurons of a model that is made of them, layer by layer."""
    if isinstance(model, Sequential):
        parts = [x for x in model.modules if isinstance(x, (Neuron, Layer, MLP, Sequential))]
        columns = [column for part in parts for column in columns_of(part)]
    else:
        columns = [[model]] if isinstance(model, Neuron) else [x.neurons for x in layers_of(model)]
    if not columns:
        kinds = "a Neuron, a Layer, an MLP or a Sequential of them"
        raise TypeError(f"this needs {kinds}, got {type(model).__name__}")
    return columns


def generator(seed: Seed) -> "np.random.Generator":
    """Without a seed, one is drawn from Python's `random`, so `random.seed` fixes everything."""
    if seed is None and guard.get():
        refuse("draws starting weights", "Build the layer once, outside the call")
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


def _parameter(number: Value | Number, label: str) -> Value:
    parameter = _labelled(number, label) if isinstance(number, Value) else Value(number, label)
    if not math.isfinite(parameter.data):
        raise ValueError(f"{label} must be finite, got {number}")
    return parameter


@lru_cache(8)
def _labels(letter: str, count: int) -> list[str]:
    return [f"{letter}{i + 1}" for i in range(count)]


def _labelled(node: Value, label: str) -> Value:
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


def _inputs(x: Sample, n_in: int, columns: Names) -> list[Value]:
    xs = as_sample(x, n_in, columns)
    names = getattr(xs, "names", None) or _labels("x", n_in)
    return [x if isinstance(x, Value) else Constant(x, name) for x, name in zip(xs, names)]


def _linear_parts(parts: Parts, neurons: list[Neuron], replacing: tuple[str, ...]) -> Parts:
    weight = np.stack([np.fromiter(neuron.w, object) for neuron in neurons])
    bias = np.fromiter([neuron.b for neuron in neurons], object)
    rest = {name: part for name, part in parts.items() if name not in replacing}
    return {"weight": weight, "bias": bias, **rest}
