"""Further parts of models: `Sequential`, `Standardize`, `Embedding` and `Dropout`."""

from collections.abc import Callable
from operator import mul
from typing import Any

import numpy as np

from autograd import Value, array
from autograd.arrays.array import like
from autograd.arrays.indexing import looked_up, whole_number
from autograd.context import current_trace
from autograd.functions.noise import dropout_factors
from autograd.op import Op
from autograd.table import sub
from autograd.transforms.pytrees import flatten
from nn.inputs.columns import Names, column_names
from nn.inputs.sample import Row, Sample, as_row, as_sample
from nn.inputs.settings import non_negative, whole
from nn.inputs.tables import Data, as_matrix, listed
from nn.layers import ACTIVATIONS, MLP, Layer, Neuron, label_network
from nn.module import Module, Switchable
from nn.parameters.starting import Seed, check_parameter_count, generator


class Sequential(Module):
    """Modules or functions, each fed the output of the one before.

    An activation such as `relu` applies to each element; any other function gets the whole list.
    """

    def __init__(self, *modules: Callable[..., object]) -> None:
        if not modules or not all(map(callable, modules)):
            raise TypeError("Sequential takes one or more modules: write Sequential(a, b)")
        self.modules = list(modules)
        check_parameter_count(len(self.parameters()))
        networks = [module for module in modules if layers_of(module)]
        if len(networks) > 1:  # Each has numbered its own weights from w1.
            label_network(layers_of(self))

    def __call__(self, x: object) -> Any:
        x = as_row(x, self._input_names())
        for module in self.modules:
            if _is_activation(module) and isinstance(x, list):
                x = list(map(module, x))
            else:
                x = module(x)
        return x

    def __getitem__(self, index: int) -> Any:
        return self.modules[index]

    def _input_names(self) -> Names:
        return self.input_names or self._first()._input_names()

    def _input_count(self) -> int | None:
        return self._first()._input_count()

    def _first(self) -> Module:
        """The module that decides what the inputs are, or a blank one if a function does so."""
        for module in self.modules:
            if _is_activation(module) or isinstance(module, Switchable):
                continue  # These take any number of inputs.
            if isinstance(module, Module):
                return module
            break
        return Module()

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.modules))})"


class Standardize(Module):
    """Subtracts the column means of X and, with `scale`, divides by their standard deviations."""

    def __init__(self, X: Data, scale: bool = True) -> None:
        matrix = as_matrix(X, "X")
        # Rounding errors pile up, so a spread in the last two fifths of the digits is only noise.
        float_type = matrix.dtype if matrix.dtype.kind == "f" else float
        noise = float(np.finfo(float_type).eps) ** 0.6
        matrix = np.ascontiguousarray(matrix, float)

        # Sums of huge numbers overflow, so work in units of a power of two, which costs no digits.
        _, exponent = np.frexp(np.abs(matrix).max(axis=0))
        unit = np.ldexp(0.5, exponent)
        matrix = matrix / unit

        lowest = matrix.min(axis=0)
        highest = matrix.max(axis=0)
        is_constant = highest - lowest < noise
        self.mean = matrix.mean(axis=0).clip(lowest, highest) * unit
        self.scale = np.where(is_constant | (not scale), 1.0, matrix.std(axis=0) * unit)
        self._remember_names(column_names(X), None)

    def __call__(self, x: Sample) -> Row:
        xs = as_sample(x, len(self.mean), self.input_names)
        columns = zip(xs, self.mean.tolist(), self.scale.tolist())
        return Row([sub(x, mean) / scale for x, mean, scale in columns], getattr(xs, "names", None))

    def _input_count(self) -> int:
        return len(self.mean)

    def __repr__(self) -> str:
        return f"Standardize({len(self.mean)} columns)"


class Embedding(Module):
    """Row i of `weight` stands for symbol i. The rows start out standard normal."""

    def __init__(self, n: int, width: int, seed: Seed = None) -> None:
        check_parameter_count(whole("n", n) * whole("width", width))
        self.weight = array(generator(seed).normal(size=(n, width)))
        for (i, j), parameter in np.ndenumerate(self.weight):
            parameter.label = f"e{i}_{j + 1}"

    def __call__(self, x: Sample) -> list[Value]:
        """The vector of an index, or those of a sequence of indices one after another."""
        indices = flatten(as_row(x, self.input_names))[0]
        return [value for index in indices for value in self._vector(index)]

    def _vector(self, index: object) -> list[Value]:
        rows = np.asarray(self.weight)
        if current_trace() and isinstance(index, Value):
            return looked_up(rows, index).tolist()
        row = whole_number(index)
        if not 0 <= row < len(rows):
            raise IndexError(f"{self} takes indices from 0 to {len(rows) - 1}, got {row}")
        return rows[row].tolist()

    def __repr__(self) -> str:
        return f"Embedding{self.weight.shape}"


class Dropout(Switchable, Module):
    """Each number becomes 0 with probability `p`. The others grow, so that the mean stays."""

    def __init__(self, p: float = 0.5) -> None:
        self.p = non_negative("p", p, below=1)

    def __call__(self, x: object) -> Any:
        """Takes a Value, a list or an array, and gives the same."""
        x = listed(x)
        items, shape = flatten(x)
        p = non_negative("p", self.p, below=1)  # The user may have set it since.
        factors = dropout_factors(self, len(items), p, self.is_on)
        if factors is None:
            return x
        dropped = np.fromiter(map(mul, items, factors), object).reshape(shape)
        return like(dropped, x) if isinstance(x, np.ndarray) else dropped.tolist()

    def __repr__(self) -> str:
        return f"Dropout({self.p})"


def _is_activation(module: object) -> bool:
    return isinstance(module, Op) or module in ACTIVATIONS.values()


def layers_of(model: object) -> list[Layer]:
    """The Layers of a Layer, an MLP or a Sequential, in order."""
    if isinstance(model, Sequential):
        return [layer for module in model.modules for layer in layers_of(module)]
    if isinstance(model, MLP):
        return model.layers
    if isinstance(model, Layer):
        return [model]
    return []


def columns_of(model: object) -> list[list[Neuron]]:
    """The neurons of a model that is made of them, layer by layer."""
    if isinstance(model, Neuron):
        return [[model]]
    if isinstance(model, Sequential):
        columns = []
        for module in model.modules:
            if isinstance(module, (Neuron, Layer, MLP, Sequential)):
                columns += columns_of(module)
    else:
        columns = [layer.neurons for layer in layers_of(model)]
    if not columns:
        raise TypeError(
            "this needs a Neuron, a Layer, an MLP or a Sequential of them, "
            f"got {type(model).__name__}"
        )
    return columns
