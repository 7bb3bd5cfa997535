"""A graph's neurons, gathered into layers of the form a = activation(W x + b)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autograd.inspection.account import Account
from autograd.inspection.neurons import neurons_among
from autograd.op import Op
from autograd.value import Value


@dataclass(eq=False)
class Layer:
    """Its arrays hold Values, with a row for each neuron. `x` may also hold plain numbers.

    `x`, `z` and `a` have a column for each sample. `b` has one column, or none without a bias.
    """

    number: int
    W: np.ndarray
    b: np.ndarray
    x: np.ndarray
    z: np.ndarray
    a: np.ndarray
    """The activation's results. Without an activation, these are the nodes of `z`."""

    @property
    def activation(self) -> Op | None:
        return None if _are_the_same(self.a, self.z) else self.a.flat[0].operation

    def feeds(self, other: "Layer") -> bool:
        return _are_the_same(self.a, other.x)

    @cached_property
    def is_transposed(self) -> bool:
        """Whether the user's array is Wᵀ, as in x @ W. An array's elements are made row by row."""
        if label_of(self.W):
            return False
        if label_of(self.W.T):
            return True
        return _is_in_order(self.W.T) and not _is_in_order(self.W)

    def as_given(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix of W's shape, transposed if the user's array is."""
        return matrix.T if self.is_transposed else matrix


class _Equation(NamedTuple):
    """One neuron on one sample: z = weights·inputs + bias, and a = activation(z)."""

    weights: Sequence[Value | float]
    bias: Sequence[Value | float]
    """Empty if there is no bias."""
    inputs: Sequence[Value | float]
    z: Value
    a: Value


def find_layers(account: Account) -> list[Layer]:
    """Neurons that take the same inputs are a layer. Each use of its weights is a column."""
    columns_by_weights = defaultdict(list)
    for group in _grouped_by_inputs(account):
        # Samples whose inputs are the same plain numbers have come together, so part them.
        size = len({neuron.weights[0] for neuron in group})
        for first in range(0, len(group), size):
            column = group[first : first + size]
            key = tuple(w for neuron in column for w in [*neuron.weights, *neuron.bias])
            columns_by_weights[key].append(column)

    layers = []
    for number, columns in enumerate(columns_by_weights.values(), 1):
        W = _array([neuron.weights for neuron in columns[0]])
        b = _array([neuron.bias for neuron in columns[0]])
        x = _array([column[0].inputs for column in columns]).T
        z = _array([[neuron.z for neuron in column] for column in columns]).T
        a = _array([[neuron.a for neuron in column] for column in columns]).T
        has_one_activation = len({node.op for node in a.flat}) == 1
        layers.append(Layer(number, W, b, x, z, a if has_one_activation else z))
    return layers


def _grouped_by_inputs(account: Account) -> Iterable[list[_Equation]]:
    """The neurons that can be a row of W x + b, because one whole side of their sum is weights."""
    all_weights = set(account.weights)
    groups = defaultdict(list)
    for neuron in neurons_among(account.nodes, account.users, all_weights).values():
        terms = [n if x is None else x for x, n in zip(neuron.sum.operands, neuron.sum.numbers)]
        n = len(terms) // 2
        weights = terms[:n]
        inputs = terms[n : 2 * n]
        if not all_weights.issuperset(weights):
            weights, inputs = inputs, weights
        if all_weights.issuperset(weights + terms[2 * n :]):
            bias = [] if neuron.bias is None else [neuron.bias]
            z = neuron.biased
            groups[len(bias), *inputs].append(
                _Equation(weights, bias, inputs, z, _activated(account, z))
            )
    return groups.values()


def _activated(account: Account, z: Value) -> Value:
    """What a named function, such as tanh or softmax, makes of `z`, or else `z` itself.

    A neuron's own `output` may be any function of z, such as 2·z, which cannot be written f(z).
    """
    users = account.users[z]
    if users and all(user in account.names.probabilities for user in users):
        return account.names.sibling(users[0], [x is z for x in users[0].operands].index(True))
    if len(users) == 1:
        user = users[0]
        is_unary = len(user.operands) == 1 and user.op not in ("neg", "total")
        if is_unary or user.op == "leaky_relu":
            return user
    return z


def label_of(cells: np.ndarray) -> str:
    """The label of the user's array that has just these cells in these places, or else ""."""
    label = getattr(cells.flat[0], "label", "").rpartition("[")[0]
    for index, cell in np.ndenumerate(cells):
        if getattr(cell, "label", "") != f"{label}[{','.join(map(str, index))}]":
            return ""
    return label


def _is_in_order(cells: np.ndarray) -> bool:
    return all(a.serial < b.serial for a, b in pairwise(cells.flat))


def _are_the_same(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and all(x is y for x, y in zip(a.flat, b.flat))


def _array(rows: Sequence[Sequence[Value | float]]) -> np.ndarray:
    return np.fromiter((x for row in rows for x in row), object).reshape(len(rows), -1)
