"""Backpropagation through layers, written with W, δ and ⊙ as a tensor library does it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from autograd import table
from autograd.core.probabilities import Softmax
from autograd.inspection.account import Account
from autograd.notation.equations import Block, block
from autograd.notation.printing import (
    ATOM, PRODUCT, Printed, applied, as_matrix, joined, numeral, partial, words,
)  # fmt: skip
from autograd.value import Value

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
Cells = np.ndarray  # Of Values or floats, with a row for each neuron and a column for each sample


@dataclass(eq=False)
class Layer:
    number: int
    W: Cells
    b: Any
    """Cells, or None"""
    x: Cells
    z: Cells
    a: Cells
    """After the activation. Without one, this is z."""

    @cached_property
    def is_transposed(self) -> bool:
        """Whether the user's array is Wᵀ, as in x @ W. Its elements were made row by row."""
        if _label_of(self.W) or _label_of(self.W.T):
            return not _label_of(self.W)
        return _is_in_order(self.W.T) and not _is_in_order(self.W)

    def own(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix of W's shape, turned as the user's array is."""
        return matrix.T if self.is_transposed else matrix

    def weights(self, transposed: bool) -> Printed:
        return (
            _transposed(self.symbol("W")) if transposed != self.is_transposed else self.symbol("W")
        )

    def symbol(self, letter: str) -> Printed:
        """An array's own label, or else the letter with the layer's number."""
        cells = {"W": self.own(self.W), "b": self.b, "x": self.x}.get(letter)
        if cells is not None and (label := _label_of(cells) or _label_of(cells.ravel())):
            return words(label)
        latex = {"δ": r"\delta"}.get(letter, letter)
        return Printed(f"{letter}{self.number}".translate(SUBSCRIPTS), f"{latex}_{{{self.number}}}")


class MatrixForm:
    def __init__(self, account: Account) -> None:
        self.account, self.layers = account, _layers(account)
        if not self.layers:
            raise ValueError(
                'form="matrix" needs a layer: a Layer, or an array of weights times a vector'
            )
        for layer in self.layers:
            cells = [*layer.W.flat, *(() if layer.b is None else layer.b.flat)]
            if twice := [x for x, count in Counter(cells).items() if count > 1]:
                raise ValueError(
                    f"{account.title(twice[0]).text} stands in several places of one layer, so it "
                    'is no W x + b. For a batch in columns write b[:, None], or use form="scalar"'
                )

    def blocks(self) -> list[Block]:
        account = self.account
        given, forward, back, weights = (list[list[Printed]]() for _ in range(4))
        for layer in self.layers:
            W, x, z, delta = layer.symbol("W"), self._input(layer), *map(layer.symbol, "zδ")
            given += [[x, _values(layer.x)]] * (self._before(layer) is None)
            given.append([W, as_matrix(_numbers(layer.own(layer.W)))])
            total = _side_by_side(layer.weights(transposed=False), x)
            if layer.b is not None:
                given.append([layer.symbol("b"), _values(layer.b)])
                total = joined("+", [total, layer.symbol("b")])
            forward.append([z, total, _values(layer.z)])
            if op := _activation(layer):
                forward.append(
                    [layer.symbol("a"), applied(op.symbol or op.name, [z]), _values(layer.a)]
                )
            back[:0] = self._delta(layer)
            weights += self._weight_gradients(layer, x, delta)
        forward.append([account.title(account.output), numeral(account.output.data)])
        in_layers = {
            x for layer in self.layers for part in (layer.W, layer.b) for x in np.ravel(part)
        }
        for weight in (x for x in account.weights if x not in in_layers):
            weights.append([account.gradient_name(weight), numeral(account.gradient[weight])])
        sections = {"given": given, "forward": forward, "backward": back, "weights": weights}
        return [block(account.say(key), equations) for key, equations in sections.items()]

    def notes(self) -> list[str]:
        has_columns = any(layer.z.shape[1] > 1 for layer in self.layers)
        return [
            self.account.say("matrix_note"),
            *[self.account.say("matrix_columns")] * has_columns,
        ]

    def _before(self, layer: Layer) -> Layer | None:
        return next((other for other in self.layers if _are_the_same(other.a, layer.x)), None)

    def _input(self, layer: Layer) -> Printed:
        before = self._before(layer)
        return self._output(before) if before else layer.symbol("x")

    def _output(self, layer: Layer) -> Printed:
        return layer.symbol("a" if _activation(layer) else "z")

    def _gradients(self, cells: Cells) -> np.ndarray:
        return np.vectorize(lambda x: self.account.gradient.get(x, 0.0), [float])(cells)

    def _delta(self, layer: Layer) -> list[list[Printed]]:
        """δ = ∂L/∂z, from the next layer's if nothing else uses this one's outputs."""
        account, op, z = self.account, _activation(layer), layer.symbol("z")
        loss, result = account.name(account.output), _vector(self._gradients(layer.z))
        forms = [layer.symbol("δ"), partial(loss, z)]
        if isinstance(op, Softmax) or (op is table.sigmoid and account.error_form(layer.z.flat[0])):
            return [forms + self._error(layer) + [result]]
        first, numbers = partial(loss, self._output(layer)), _vector(self._gradients(layer.a))
        for later in (other for other in self.layers if self._before(other) is layer):
            if np.allclose(
                _numbers(later.W).T @ self._gradients(later.z), self._gradients(layer.a)
            ):
                first = _side_by_side(later.weights(transposed=True), later.symbol("δ"))
                first = first.within(ATOM) if op else first
        if not op:
            return [forms + [first] * (first.text != forms[1].text) + [result]]
        slopes = np.vectorize(lambda x: x.local_grads[0], [float])(layer.a)
        symbolic = joined("⊙", [first, applied(op.symbol + "′", [z])])
        return [[*forms, symbolic, joined("⊙", [numbers, _vector(slopes)]), result]]

    def _error(self, layer: Layer) -> list[Printed]:
        """a − y, if a cross-entropy makes it so. For a mean over n samples it is divided by n."""
        outputs, n = _numbers(layer.a), layer.z.shape[1]
        if not all(map(self.account.error_form, layer.z.flat)):
            return []
        for scale in 1, n:
            targets = (outputs - scale * self._gradients(layer.z)).round(9) + 0.0
            if set(targets.flat) <= {0, 1}:
                pairs = [layer.symbol("a"), words("y")], [_vector(outputs), _vector(targets)]
                forms = [joined("−", pair) for pair in pairs]
                return forms if scale == 1 else [x / numeral(n) for x in forms]
        return []

    def _weight_gradients(self, layer: Layer, x: Printed, delta: Printed) -> list[list[Printed]]:
        account, deltas = self.account, self._gradients(layer.z)
        total = delta if deltas.shape[1] == 1 else applied("Σ", [delta])
        left, right = (x, delta) if layer.is_transposed else (delta, x)
        product = _side_by_side(left, _transposed(right)), layer.own(deltas @ _numbers(layer.x).T)
        parts = [("W", layer.own(layer.W), *product)]
        parts += [("b", layer.b, total, deltas.sum(axis=1, keepdims=True))] * (layer.b is not None)
        equations = []
        for letter, cells, formula, numbers in parts:
            write, whole = as_matrix if letter == "W" else _vector, self._gradients(cells)
            forms = [formula]
            if not np.allclose(numbers, whole, rtol=1e-9, atol=1e-15):  # As with a penalty
                forms = [joined("+", [formula, words(f"({account.say('others')})")])]
                forms.append(joined("+", [write(numbers), write(whole - numbers)]))
            name = partial(account.name(account.output), layer.symbol(letter))
            equations.append([name, *forms, write(whole)])
        return equations


def _layers(account: Account) -> list[Layer]:
    """The sums that take one vector are a layer."""
    neurons: dict[tuple[object, ...], list[Any]] = defaultdict(list)
    for node in (node for node in account.nodes if node.operation is table.dot):
        terms: list[Any] = [n if x is None else x for x, n in zip(node.operands, node.numbers)]
        n = len(terms) // 2
        w, x, bias, z = terms[:n], terms[n : 2 * n], terms[2 * n :], node
        w, x = (w, x) if all(map(_is_weight, w)) else (x, w)
        if not bias and (user := _only_user(account, node)) and user.operation is table.add:
            bias = [term for term in user.operands if _is_weight(term)]
            z = user if bias else node
        if w and all(map(_is_weight, w + bias)):
            key = [id(term) if isinstance(term, Value) else term for term in x]
            neurons[len(bias), *key].append((w, bias, x, z, _activated(account, z)))
    return _with_columns(neurons.values())


def _with_columns(groups: Iterable[list[Any]]) -> list[Layer]:
    """Each further use of a layer's weights is a column."""
    uses: dict[tuple[int, ...], list[Any]] = defaultdict(list)
    for group in groups:
        # Two samples with the same plain numbers as inputs have come together, so part them.
        size = len({id(w[0]) for w, *_ in group})
        for first in range(0, len(group), size):
            W, b, (x, *_), z, a = zip(*group[first : first + size])
            uses[tuple(id(w) for row in W + b for w in row)].append((W, b, x, z, a))
    layers = []
    for number, columns in enumerate(uses.values(), 1):
        (W, *_), (b, *_), x, z, a = zip(*columns)
        has_one_activation = len({node.op for column in a for node in column}) == 1
        by_column = (_cells(part).T for part in (x, z, a if has_one_activation else z))
        layers.append(Layer(number, _cells(W), _cells(b) if b[0] else None, *by_column))
    return layers


def _label_of(cells: Cells) -> str:
    """That of the array which has just these cells, in these places."""
    label = getattr(cells.flat[0], "label", "").rpartition("[")[0]
    names = (f"{label}[{','.join(map(str, index))}]" for index in np.ndindex(cells.shape))
    return label * all(getattr(x, "label", "") == name for x, name in zip(cells.flat, names))


def _is_in_order(cells: Cells) -> bool:
    return all(a.serial < b.serial for a, b in pairwise(cells.flat))


def _is_weight(term: object) -> bool:
    return isinstance(term, Value) and not term.operation and not term.is_constant


def _only_user(account: Account, node: Value) -> Value | None:
    return users[0] if len(users := account.users[node]) == 1 else None


def _activated(account: Account, z: Value) -> Value:
    users, user = account.users[z], _only_user(account, z)
    if users and all(isinstance(x.operation, Softmax) for x in users):
        return account.names.sibling(users[0], [x is z for x in users[0].operands].index(True))
    is_activation = user is not None and (len(user.operands) == 1 or user.op == "leaky_relu")
    return user if user is not None and is_activation and user.op not in ("neg", "total") else z


def _activation(layer: Layer) -> Any:
    return None if _are_the_same(layer.a, layer.z) else layer.a.flat[0].operation


def _are_the_same(a: Cells, b: Cells) -> bool:
    return a.shape == b.shape and all(x is y for x, y in zip(a.flat, b.flat))


def _cells(rows: Sequence[Sequence[object]]) -> Cells:
    return np.fromiter((x for row in rows for x in row), object).reshape(len(rows), -1)


def _numbers(cells: Cells) -> np.ndarray:
    return np.vectorize(lambda x: getattr(x, "data", x), [float])(cells)


def _vector(numbers: np.ndarray) -> Printed:
    return as_matrix(numbers[:, 0] if numbers.shape[1] == 1 else numbers)


def _values(cells: Cells) -> Printed:
    return _vector(_numbers(cells))


def _side_by_side(a: Printed, b: Printed) -> Printed:
    return Printed(f"{a.text} {b.text}", rf"{a.latex}\,{b.latex}", PRODUCT)


def _transposed(x: Printed) -> Printed:
    return Printed(x.text + "ᵀ", rf"{{{x.latex}}}^{{\top}}")
