"""A built-in model's layers and sizes, from which `load` can build it again."""

from typing import Any

import numpy as np

from nn.blocks import Dropout, Embedding, Sequential, Standardize
from nn.inputs.settings import whole
from nn.layers import MLP, Layer, Neuron
from nn.parameters.starting import count_parameters

Architecture = dict[str, Any]
"""A module's "type" and sizes, as docs/saving.md lists them."""
PARTS_KEY = {"MLP": "layers", "Sequential": "modules"}
"""Where a module that is made of others has them, both as an attribute and in the file."""


def describe(model: object) -> Architecture | None:
    """What `build` needs to make the model again, or None if that would take the user's code."""
    if type(model) is Standardize:
        return {"type": "Standardize", "n_in": len(model.mean)}
    if type(model) is Embedding:
        return {"type": "Embedding", "n": len(model.weight), "width": model.weight.shape[1]}
    if type(model) is Dropout:
        return {"type": "Dropout"}
    if type(model) is Neuron and isinstance(model.activation, str):
        return {"type": "Neuron", "n_in": len(model.w), "activation": model.activation}
    if type(model) is Layer:
        first, *others = map(describe, model.neurons)
        if first and all(other == first for other in others):
            n_out = len(model.neurons)
            return first | {"type": "Layer", "n_out": n_out, "activation": model.activation}
    if type(model) in (MLP, Sequential):
        name = type(model).__name__
        modules = getattr(model, PARTS_KEY[name])
        parts = list(map(describe, modules))
        if all(parts) and len(set(modules)) == len(parts):  # A file cannot say that one is shared.
            return {"type": name, PARTS_KEY[name]: parts}
    return None


def count_weights(part: Architecture, only_parameters: bool = False) -> int:
    """How many numbers the model's `state_dict` has, found without building the model."""
    match part["type"]:
        case "MLP" | "Sequential" as name:
            return sum(count_weights(inner, only_parameters) for inner in part[PARTS_KEY[name]])
        case "Dropout":
            return 0
        case "Embedding":
            return whole("n", part["n"]) * whole("width", part["width"])
    n_in = whole("n_in", part["n_in"])
    if part["type"] == "Standardize":
        return 0 if only_parameters else 2 * n_in
    return count_parameters([n_in, whole("n_out", part.get("n_out", 1))])


def build(part: Architecture) -> Any:
    """A model of this architecture, whose weights are still to be filled in."""
    match part["type"]:
        case "Standardize":
            return Standardize(np.zeros((1, part["n_in"])))
        case "Embedding":
            return Embedding(part["n"], part["width"], seed=0)
        case "Dropout":
            return Dropout()  # Its p is among the file's entries.
        case "Neuron":
            return Neuron(part["n_in"], part["activation"], seed=0)
        case "Layer":
            return Layer(part["n_in"], part["n_out"], part["activation"], seed=0)
        case "MLP":
            return MLP.from_layers(map(build, part["layers"]))
        case "Sequential":
            return Sequential(*map(build, part["modules"]))
    raise KeyError(part["type"])
