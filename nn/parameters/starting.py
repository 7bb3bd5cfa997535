"""A model's starting weights, and the limit on their number."""

import math
import random
from collections.abc import Iterable
from itertools import pairwise
from typing import Union

import numpy as np

from autograd import Value
from autograd.context import refuse_in_trace
from autograd.graphs.collector import collector_paused
from autograd.op import Number
from nn.inputs.sample import labelled, numbered
from nn.inputs.settings import whole

Seed = Union[int, "np.random.Generator", None]
MAX_PARAMETERS = 5_000_000


@collector_paused()
def random_weights(n_in: int, activation: object, seed: Seed) -> list[Value]:
    """Weights w1, w2, … drawn from a normal distribution around 0."""
    # This spread keeps the signal's size from layer to layer. A ReLU drops half of it.
    gain = 2 if activation in ("relu", "leaky_relu", "softplus") else 1
    drawn = generator(seed).normal(0, math.sqrt(gain / n_in), n_in).tolist()
    return list(map(Value, drawn, numbered("w", n_in)))


def given_weights(n_in: int, numbers: Iterable[Value | Number]) -> list[Value]:
    """The user's own starting weights, checked and labelled w1, w2, …"""
    weights = [as_parameter(w, f"w{i}") for i, w in enumerate(numbers, 1)]
    if len(weights) != n_in:
        raise ValueError(f"a neuron with {n_in} inputs was given {len(weights)} weights")
    return weights


def as_parameter(number: Value | Number, label: str) -> Value:
    """A finite number as a labelled Value. A Value stays itself, so it can be shared."""
    parameter = labelled(number, label) if isinstance(number, Value) else Value(number, label)
    if not math.isfinite(parameter.data):
        raise ValueError(f"{label} must be finite, got {number}")
    return parameter


def checked_sizes(n_in: int, sizes: Iterable[int]) -> list[int]:
    """The layers' sizes as a list of ints, for a network that is not too large."""
    if not isinstance(sizes, Iterable):
        raise TypeError(f"sizes lists the width of each layer, such as [8, 1]; got {sizes!r}")
    n_in = whole("n_in", n_in)
    sizes = [whole("a layer's size", size) for size in sizes]
    if not sizes:
        raise ValueError("sizes is empty: an MLP needs at least its output layer")
    check_parameter_count(count_parameters([n_in, *sizes]))
    return sizes


def generator(seed: Seed) -> "np.random.Generator":
    """A random generator. Python's `random` gives a missing seed, so `random.seed` fixes it."""
    if seed is None:
        refuse_in_trace("draws starting weights", "Build the layer once, outside the call")
        seed = random.getrandbits(64)
    return np.random.default_rng(seed)


def check_parameter_count(parameters: int) -> None:
    if parameters > MAX_PARAMETERS:
        raise ValueError(
            f"this model has {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,} "
            "because each is a Python object: use PyTorch for a model of this size"
        )


def count_parameters(widths: list[int]) -> int:
    """The number of weights and biases in a network. `widths` begins with its inputs."""
    return sum((n_in + 1) * n_out for n_in, n_out in pairwise(widths))
