"""Neurons, layers and networks, built from Values."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from autograd import Value, dot, softmax
from autograd.internals import Number
from nn.core.activations import Activation, activation_function, is_softmax, named_activation
from nn.core.data import Sample, as_row
from nn.core.labels import as_inputs, label_network, labelled
from nn.core.starting import (
    Seed, as_parameter, checked_widths, generator, given_weights, random_weights,
)  # fmt: skip
from nn.module import Module


# fmt: off
class Neuron(Module):
    """activation(w1·x1 + w2·x2 + … + b)"""

    def __init__(self, n_in: int, activation: Activation = "relu",
                 weights: Iterable[Value | Number] | None = None,
                 bias: Value | Number | None = None, seed: Seed = None) -> None:
        checked_widths(n_in, [1])
        self.activation = named_activation(activation)
        if weights is None:
            self.w = random_weights(n_in, self.activation, seed)
        else:
            self.w = given_weights(n_in, weights)
        self.b = as_parameter(0.0 if bias is None else bias, "b1")
        self.label = "o1"  # What pictures call its output

    def __call__(self, x: Sample) -> Value:
        z = dot(self.w, as_inputs(x, len(self.w), self.input_names), self.b)
        return labelled(activation_function(self.activation)(z), self.label)

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={self.activation!r})"


class Layer(Module):
    """Neurons side by side, all on the same inputs. Gives a list."""

    def __init__(self, n_in: int, n_out: int, activation: Activation = "relu",
                 seed: Seed = None) -> None:
        checked_widths(n_in, [n_out])
        self.softmax = is_softmax(activation, n_out)  # That acts on all the neurons together.
        each, rng = "identity" if self.softmax else activation, generator(seed)
        self.neurons = [Neuron(n_in, each, seed=rng) for _ in range(n_out)]
        label_network([self])

    def __call__(self, x: Sample) -> list[Value]:
        x = as_inputs(x, self.n_in, self.input_names)
        if not self.softmax:
            return [neuron(x) for neuron in self.neurons]
        probabilities = softmax([dot(neuron.w, x, neuron.b) for neuron in self.neurons])
        return [labelled(p, neuron.label) for p, neuron in zip(probabilities, self.neurons)]

    @property
    def n_in(self) -> int:
        return len(self.neurons[0].w)

    @property
    def activation(self) -> Activation:
        return "softmax" if self.softmax else self.neurons[0].activation

    def __repr__(self) -> str:
        return f"Layer({self.n_in}, {len(self.neurons)}, activation={self.activation!r})"


class MLP(Module):
    """Layers of the given sizes, one after another. Gives a bare Value if there is one output."""

    def __init__(self, n_in: int, sizes: Iterable[int], activation: Activation = "relu",
                 output: Activation = "identity", seed: Seed = None) -> None:
        widths, rng = checked_widths(n_in, sizes), generator(seed)
        is_softmax(activation)  # A typing mistake counts even without a hidden layer.
        self.layers = [Layer(a, b, activation, rng) for a, b in pairwise(widths[:-1])]
        self.layers.append(Layer(widths[-2], widths[-1], output, rng))
        label_network(self.layers)

    def __call__(self, x: Sample) -> Any:
        xs = as_row(x, self.input_names)
        for layer in self.layers:
            xs = layer(xs)
        return xs[0] if len(xs) == 1 else xs

    @classmethod
    def from_layers(cls, layers: Iterable[Layer]) -> "MLP":
        """An MLP of ready-made layers, which may each have an activation of their own."""
        model = cls.__new__(cls)
        model.layers = list(layers)
        for before, after in pairwise(model.layers):
            if len(before.neurons) != after.n_in:
                raise ValueError(f"the sizes of {before} and {after} do not fit together")
        label_network(model.layers)
        return model

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"
# fmt: on
