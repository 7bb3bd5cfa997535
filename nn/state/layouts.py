"""How the built-in modules appear in a `state_dict`, and which attributes a file has elsewhere."""

import numpy as np

from nn.blocks import Dropout, Sequential, Standardize
from nn.layers import Layer, Neuron
from nn.module import Module
from nn.parameters.contents import Parts
from nn.parameters.weights import shown_parts

NOT_AMONG_THE_ENTRIES: dict[object, type] = {
    "input_names": Module,
    "output_names": Module,
    "label": Neuron,
    "is_on": Dropout,
    "mean": Standardize,
    "scale": Standardize,
}
"""The attributes that get no entry in a file, each with the class that has it."""


@shown_parts.register
def _(neuron: Neuron, parts: Parts) -> Parts:
    return _as_linear(parts, [neuron], replacing=("w", "b"))


@shown_parts.register
def _(layer: Layer, parts: Parts) -> Parts:
    if all(type(neuron) is Neuron for neuron in layer.neurons):
        return _as_linear(parts, layer.neurons, replacing=("neurons",))
    return parts


@shown_parts.register
def _(sequential: Sequential, parts: Parts) -> Parts:
    rest = dict(parts)
    modules = rest.pop("modules")
    return dict(enumerate(modules)) | rest


@shown_parts.register
def _(standardize: Standardize, parts: Parts) -> Parts:
    return {**parts, "mean": standardize.mean, "scale": standardize.scale}


def _as_linear(parts: Parts, neurons: list[Neuron], replacing: tuple[str, ...]) -> Parts:
    """Show the neurons as a matrix of weights and a vector of biases, as PyTorch's Linear has."""
    weight = np.stack([np.fromiter(neuron.w, object) for neuron in neurons])
    bias = np.fromiter([neuron.b for neuron in neurons], object)
    rest = {name: part for name, part in parts.items() if name not in replacing}
    return {"weight": weight, "bias": bias, **rest}
