"""Activations by name."""

from collections.abc import Callable
from typing import Any

import autograd
from autograd import Value

Activation = str | Callable[[Value], Any]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "identity": lambda x: x,
    "step": Value.step,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "softplus": Value.softplus,
}


def checked_activation(activation: Activation) -> Activation:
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
    if callable(activation):
        return activation
    return ACTIVATIONS.get(activation) or activation_function(checked_activation(activation))


def is_softmax(activation: Activation, n_out: int = 2) -> bool:
    found = activation in ("softmax", autograd.softmax)
    if found and n_out == 1:
        raise ValueError('a softmax over one output is always 1: use "sigmoid"')
    return found
