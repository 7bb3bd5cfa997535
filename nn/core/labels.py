"""The names by which `explain` and `draw` call a network's Values: x1, w1, b1, h1 and o1."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from autograd import Value
from autograd.internals import Constant
from nn.core.data import Names, Sample, as_sample


class Inputs(list[Value]):
    """One sample that has been checked and labelled."""


def as_inputs(x: Sample, n_in: int, columns: Names) -> Inputs:
    if type(x) is Inputs and len(x) == n_in:
        return x
    xs = as_sample(x, n_in, columns)
    names = getattr(xs, "names", None) or numbered("x", n_in)
    return Inputs([x if isinstance(x, Value) else Constant(x, name) for x, name in zip(xs, names)])


@lru_cache(8)
def numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{i + 1}" for i in range(count)]


def labelled(node: Value, label: str) -> Value:
    """The node, with this label unless it has one."""
    if isinstance(node, Value) and not node.label:
        node.label = label
    return node


def label_network(layers: Sequence[Any]) -> None:
    """Count w1…, b1…, h1… and o1… through all the layers."""
    weights, biases, hidden, outputs = count(1), count(1), count(1), count(1)
    for layer in layers:
        for neuron in layer.neurons:
            neuron.label = f"o{next(outputs)}" if layer is layers[-1] else f"h{next(hidden)}"
            neuron.b.label = f"b{next(biases)}"
            for weight, i in zip(neuron.w, weights):
                weight.label = f"w{i}"
