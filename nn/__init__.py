"""Neural networks made of Values: layers, losses, optimizers and training.

Read the first four files first.

module      `Module`, the base of every model
layers      `Neuron`, `Layer` and `MLP`
losses      how far a prediction is from its target
optimizers  the rules that move the weights
blocks      `Sequential`, `Standardize`, `Embedding` and `Dropout`
metrics     `accuracy`
schedules   learning rates that change from epoch to epoch
exercises   small networks to backpropagate through by hand
prediction  running a model on many rows
remembered  the programs that `fit` and `predict` keep for later calls
"""

from importlib import import_module
from typing import TYPE_CHECKING

from autograd.libraries.shipped import record_classes
from nn.blocks import Dropout, Embedding, Sequential, Standardize
from nn.exercises import exercise
from nn.layers import MLP, Layer, Neuron
from nn.losses import binary_cross_entropy, cross_entropy, hinge, mse
from nn.metrics import accuracy
from nn.module import Module
from nn.optimizers import SGD, Adadelta, Adagrad, Adam, AdamW, Momentum, Optimizer, RMSProp
from nn.schedules import cosine_decay, exponential_decay, step_decay
from nn.state import old_pickles  # noqa: F401
from nn.state.files import load, save

if TYPE_CHECKING:
    from nn import plot
    from nn.diagnosis.diagnose import diagnose
    from nn.live.playground import playground
    from nn.training.epochs import History
    from nn.training.fit import fit
else:
    # These are loaded on first use, which keeps importing quick.
    _HOMES = {
        "fit": "nn.training.fit",
        "History": "nn.training.epochs",
        "diagnose": "nn.diagnosis.diagnose",
        "playground": "nn.live.playground",
    }

    def __getattr__(name: str) -> object:
        if name == "plot":
            return import_module("nn.plot")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})


__all__ = [
    "Module",
    "Neuron",
    "Layer",
    "MLP",
    "Sequential",
    "Standardize",
    "Embedding",
    "Dropout",
    "mse",
    "hinge",
    "binary_cross_entropy",
    "cross_entropy",
    "accuracy",
    "Optimizer",
    "SGD",
    "Momentum",
    "Adagrad",
    "RMSProp",
    "Adadelta",
    "Adam",
    "AdamW",
    "step_decay",
    "exponential_decay",
    "cosine_decay",
    "fit",
    "History",
    "diagnose",
    "save",
    "load",
    "plot",
    "playground",
    "exercise",
]

record_classes(list(globals().values()))
