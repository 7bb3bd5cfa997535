"""Neurons, layers and networks, built from Values.

An activation is the function that bends a neuron's sum; "identity" leaves it as it is. Softmax,
which turns a layer's sums into probabilities, can be skipped at first.

The imported helpers check arguments and draw starting weights.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, pairwise
from typing import Any

import autograd
from autograd import Value, dot, softmax
from autograd.graphs.collector import collector_paused
from autograd.op import Number
from nn.inputs.sample import Sample, as_inputs, as_row, labelled
from nn.module import Module
from nn.parameters.starting import (
    Seed,
    as_parameter,
    checked_sizes,
    generator,
    given_weights,
    random_weights,
)

Activation = str | Callable[[Value], Value]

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
    """activation(w1·x1 + w2·x2 + … + b), for n_in inputs. A seed makes the weights repeatable."""

    def __init__(
        self,
        n_in: int,
        activation: Activation = "relu",
        weights: Iterable[Value | Number] | None = None,
        bias: Value | Number | None = None,
        seed: Seed = None,
    ) -> None:
        checked_sizes(n_in, [1])
        self.activation = checked_activation(activation)
        if weights is None:
            self.w = random_weights(n_in, self.activation, seed)  # n_in Values near 0
        else:
            self.w = given_weights(n_in, weights)
        self.b = as_parameter(0.0 if bias is None else bias, label="b1")
        self.label = "o1"  # What pictures call its output

    def __call__(self, x: Sample) -> Value:
        """What neuron(x) gives, for a list of numbers x."""
        x = as_inputs(x, len(self.w), self.input_names)  # As Values, labelled x1, x2, …
        z = dot(self.w, x, bias=self.b)  # w1*x1 + w2*x2 + … + b, as one node of the graph
        activate = activation_function(self.activation)  # Such as Value.relu for "relu"
        return labelled(activate(z), self.label)

    def _input_count(self) -> int:
        return len(self.w)

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={self.activation!r})"


class Layer(Module):
    """n_out neurons side by side, all on the same inputs. Gives a list."""

    @collector_paused()  # Only for speed: Python need not look for garbage meanwhile.
    def __init__(
        self, n_in: int, n_out: int, activation: Activation = "relu", seed: Seed = None
    ) -> None:
        checked_sizes(n_in, [n_out])
        self.softmax = is_softmax(activation)
        if self.softmax:  # It needs the sums of all the neurons, so the layer applies it itself.
            if n_out == 1:
                raise ValueError('a softmax over one output is always 1: use "sigmoid"')
            activation = "identity"
        random = generator(seed)  # Shared, so that each neuron draws different weights
        self.neurons = [Neuron(n_in, activation, seed=random) for _ in range(n_out)]
        label_network([self])

    def __call__(self, x: Sample) -> list[Value]:
        x = as_inputs(x, self.n_in, self.input_names)
        if self.softmax:
            probabilities = softmax([dot(neuron.w, x, bias=neuron.b) for neuron in self.neurons])
            return [labelled(p, neuron.label) for p, neuron in zip(probabilities, self.neurons)]
        return [neuron(x) for neuron in self.neurons]

    @property
    def n_in(self) -> int:
        return len(self.neurons[0].w)

    @property
    def activation(self) -> Activation:
        return "softmax" if self.softmax else self.neurons[0].activation

    def _input_count(self) -> int:
        return self.n_in

    def __repr__(self) -> str:
        return f"Layer({self.n_in}, {len(self.neurons)}, activation={self.activation!r})"


class MLP(Module):
    """A multi-layer perceptron. MLP(2, [8, 1]) has 2 inputs, 8 hidden neurons and 1 output."""

    def __init__(
        self,
        n_in: int,
        sizes: Iterable[int],
        activation: Activation = "relu",
        output: Activation = "identity",
        seed: Seed = None,
    ) -> None:
        sizes = checked_sizes(n_in, sizes)
        random = generator(seed)
        if not is_softmax(activation):
            checked_activation(activation)  # A typing mistake raises even with no hidden layer.
        self.layers = []
        for size in sizes[:-1]:
            self.layers.append(Layer(n_in, size, activation, random))
            n_in = size  # One layer's outputs are the next one's inputs.
        self.layers.append(Layer(n_in, sizes[-1], output, random))  # Identity reaches any number.
        label_network(self.layers)

    def __call__(self, x: Sample) -> Any:
        """A list of outputs, or the bare Value if there is only one."""
        xs = as_row(x, self.input_names)
        for layer in self.layers:
            xs = layer(xs)
        return xs[0] if len(xs) == 1 else xs

    @classmethod
    def from_layers(cls, layers: Iterable[Layer]) -> "MLP":
        """An MLP of ready-made layers, which may each have an activation of their own."""
        model = cls.__new__(cls)  # An empty MLP, without calling __init__
        model.layers = list(layers)
        for before, after in pairwise(model.layers):
            if len(before.neurons) != after.n_in:
                raise ValueError(f"the sizes of {before} and {after} do not fit together")
        label_network(model.layers)
        return model

    def _input_count(self) -> int:
        return self.layers[0].n_in

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


# ---- Helpers: activations by name, and labels for pictures


def checked_activation(activation: Activation) -> Activation:
    """The activation's name if it has one, which is what lets a model be saved whole."""
    for name, method in ACTIVATIONS.items():
        # "relu", Value.relu and autograd.relu are all the same activation.
        if activation in (name, method, getattr(autograd, name, name)):
            return name
    if not callable(activation):
        raise ValueError(
            f"unknown activation {activation!r}: use a function or one of "
            f"{', '.join(ACTIVATIONS)}; a Layer or an MLP also takes softmax"
        )
    return activation


def activation_function(activation: Activation) -> Callable[[Value], Value]:
    """The function for an activation that may be given by its name."""
    if callable(activation):
        return activation
    if activation not in ACTIVATIONS:
        checked_activation(activation)  # This raises, and lists the names.
    return ACTIVATIONS[activation]


def is_softmax(activation: Activation) -> bool:
    return activation in ("softmax", autograd.softmax)


def label_network(layers: Sequence[Layer]) -> None:
    """Number the weights w1…, biases b1…, hidden neurons h1… and outputs o1… across the layers."""
    weights = count(1)
    biases = count(1)
    hidden = count(1)
    outputs = count(1)
    for layer in layers:
        for neuron in layer.neurons:
            if layer is layers[-1]:
                neuron.label = f"o{next(outputs)}"
            else:
                neuron.label = f"h{next(hidden)}"
            neuron.b.label = f"b{next(biases)}"
            for weight, i in zip(neuron.w, weights):
                weight.label = f"w{i}"
