"""Neural networks made of Values: layers, losses, optimizers and training."""

from importlib import import_module
from typing import TYPE_CHECKING

from autograd.compiler import record_classes
from nn import plot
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
from nn.training.epochs import History
from nn.training.fit import fit

if TYPE_CHECKING:
    from nn.diagnosis.diagnose import diagnose
    from nn.live.playground import playground
else:

    def __getattr__(name: str) -> object:
        """These are loaded on first use, which keeps importing quick."""
        homes = {"playground": "live.playground", "diagnose": "diagnosis.diagnose"}
        if name in homes:
            return getattr(import_module(f"nn.{homes[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Module", "Neuron", "Layer", "MLP", "Sequential", "Standardize", "Embedding", "Dropout",
    "mse", "hinge", "binary_cross_entropy", "cross_entropy", "accuracy",
    "Optimizer", "SGD", "Momentum", "Adagrad", "RMSProp", "Adadelta", "Adam", "AdamW",
    "step_decay", "exponential_decay", "cosine_decay",
    "fit", "History", "diagnose", "save", "load", "plot", "playground", "exercise",
]  # fmt: skip

record_classes(__name__)
