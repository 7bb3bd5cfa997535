"""Backpropagation through layers, written with W, δ and ⊙ as a tensor library does it."""

from collections import Counter

import numpy as np

from autograd import table
from autograd.explanations.layers import Layer, find_layers, label_of
from autograd.graphs.nodes import number_of
from autograd.graphs.probabilities import Softmax
from autograd.inspection.account import Account
from autograd.inspection.cross_entropy import error_forms
from autograd.notation.equations import Block, block
from autograd.notation.printing import (
    ATOM,
    PRODUCT,
    Printed,
    applied,
    joined,
    numeral,
    partial,
    words,
)

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
MOST_CELLS = 8  # Of a longer row or column, only the ends are shown.

_numbers = np.vectorize(number_of, [float])


class MatrixForm:
    """The working for a whole graph, layer by layer."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.loss = account.title(account.output)
        self.layers = find_layers(account)
        self._gradients = np.vectorize(lambda x: account.gradient.get(x, 0.0), [float])
        if not self.layers:
            raise ValueError(
                'form="matrix" needs a layer: a Layer, or an array of weights times a vector'
            )
        self._in_layers = set()
        for layer in self.layers:
            for weight, count in Counter([*layer.W.flat, *layer.b.flat]).items():
                if count > 1:
                    raise ValueError(
                        f"{account.title(weight).text} stands in several places of one layer, "
                        "so it is no W x + b. For a batch in columns write b[:, None], "
                        'or use form="scalar"'
                    )
                self._in_layers.add(weight)

    def blocks(self) -> list[Block]:
        account = self.account
        given = []
        forward = []
        weights = []
        for layer in self.layers:
            x = self._input(layer)
            z = _symbol(layer, "z")
            if not any(other.feeds(layer) for other in self.layers):
                given.append([x, _columns(_numbers(layer.x))])
            given.append([_symbol(layer, "W"), _matrix(_numbers(layer.as_given(layer.W)))])
            total = _side_by_side(_weights(layer, transposed=False), x)
            if layer.b.size:
                b = _symbol(layer, "b")
                given.append([b, _columns(_numbers(layer.b))])
                total = joined("+", [total, b])
            forward.append([z, total, _columns(_numbers(layer.z))])
            if op := layer.activation:
                activated = applied(op.symbol or op.name, [z])
                forward.append([_output(layer), activated, _columns(_numbers(layer.a))])
            weights += self._weight_gradients(layer, x)
        forward.append([self.loss, numeral(account.output.data)])
        backward = [self._delta(layer) for layer in reversed(self.layers)]
        for weight in account.weights:
            if weight not in self._in_layers:
                weights.append([account.gradient_name(weight), numeral(account.gradient[weight])])
        sections = {"given": given, "forward": forward, "backward": backward, "weights": weights}
        return [block(account.say(key), equations) for key, equations in sections.items()]

    def notes(self) -> list[str]:
        notes = [self.account.say("matrix_note")]
        if any(layer.z.shape[1] > 1 for layer in self.layers):
            notes.append(self.account.say("matrix_columns"))
        return notes

    def _input(self, layer: Layer) -> Printed:
        for other in self.layers:
            if other.feeds(layer):
                return _output(other)
        return _symbol(layer, "x")

    def _delta(self, layer: Layer) -> list[Printed]:
        """The equation for δ = ∂L/∂z."""
        op = layer.activation
        z = _symbol(layer, "z")
        forms = [_symbol(layer, "δ"), partial(self.loss, z)]
        is_binary_output = op is table.sigmoid and error_forms(self.account, layer.z.flat[0])
        if isinstance(op, Softmax) or is_binary_output:
            forms += self._error(layer)
        elif op:
            slopes = np.vectorize(lambda x: x.local_grads[0], [float])(layer.a)
            forms.append(joined("⊙", [self._from_above(layer), applied(op.symbol + "′", [z])]))
            forms.append(joined("⊙", [_columns(self._gradients(layer.a)), _columns(slopes)]))
        elif self._from_above(layer).text != forms[1].text:
            forms.append(self._from_above(layer))
        return [*forms, _columns(self._gradients(layer.z))]

    def _from_above(self, layer: Layer) -> Printed:
        """∂L/∂a, which is Wᵀ δ of the next layer if nothing else uses this layer's outputs."""
        for later in reversed(self.layers):
            if layer.feeds(later):
                passed_back = _numbers(later.W).T @ self._gradients(later.z)
                if np.allclose(passed_back, self._gradients(layer.a)):
                    product = _side_by_side(_weights(later, transposed=True), _symbol(later, "δ"))
                    return product.within(ATOM) if layer.activation else product
        return partial(self.loss, _output(layer))

    def _error(self, layer: Layer) -> list[Printed]:
        """a − y in names and in numbers, if a cross-entropy makes δ so. A mean divides it by n."""
        if not all(error_forms(self.account, score) for score in layer.z.flat):
            return []
        outputs = _numbers(layer.a)
        for n in 1, layer.z.shape[1]:
            targets = (outputs - n * self._gradients(layer.z)).round(9)
            if set(targets.flat) <= {0, 1}:
                forms = [
                    joined("−", [_output(layer), words("y")]),
                    joined("−", [_columns(outputs), _columns(targets)]),
                ]
                return forms if n == 1 else [form / n for form in forms]
        return []

    def _weight_gradients(self, layer: Layer, x: Printed) -> list[list[Printed]]:
        """The equations ∂L/∂W = δ xᵀ and ∂L/∂b = δ."""

        def equation(
            letter: str, cells: np.ndarray, formula: Printed, numbers: np.ndarray
        ) -> list[Printed]:
            write = _matrix if letter == "W" else _columns
            name = partial(self.loss, _symbol(layer, letter))
            whole = self._gradients(cells)
            if np.allclose(numbers, whole, rtol=1e-9, atol=1e-15):
                return [name, formula, write(whole)]
            # The weights are also used outside the layer, as in a penalty.
            formula = joined("+", [formula, words(f"({self.account.say('others')})")])
            return [
                name,
                formula,
                joined("+", [write(numbers), write(whole - numbers)]),
                write(whole),
            ]

        delta = _symbol(layer, "δ")
        deltas = self._gradients(layer.z)
        if layer.is_transposed:
            product = _side_by_side(x, _transposed(delta))
        else:
            product = _side_by_side(delta, _transposed(x))
        numbers = layer.as_given(deltas @ _numbers(layer.x).T)
        equations = [equation("W", layer.as_given(layer.W), product, numbers)]
        if layer.b.size:
            total = delta if deltas.shape[1] == 1 else applied("Σ", [delta])
            equations.append(equation("b", layer.b, total, deltas.sum(axis=1, keepdims=True)))
        return equations


def _symbol(layer: Layer, letter: str) -> Printed:
    """The label of the user's array, or else the letter with the layer's number."""
    cells = {"W": layer.as_given(layer.W), "b": layer.b, "x": layer.x}.get(letter)
    if cells is not None and (label := label_of(cells) or label_of(cells.ravel())):
        return words(label)
    latex = letter.replace("δ", r"\delta")
    return Printed(f"{letter}{layer.number}".translate(SUBSCRIPTS), f"{latex}_{{{layer.number}}}")


def _output(layer: Layer) -> Printed:
    return _symbol(layer, "a" if layer.activation else "z")


def _weights(layer: Layer, transposed: bool) -> Printed:
    """The layer's W or Wᵀ, in terms of the user's array, which may be Wᵀ itself."""
    symbol = _symbol(layer, "W")
    return symbol if transposed == layer.is_transposed else _transposed(symbol)


def _side_by_side(a: Printed, b: Printed) -> Printed:
    return Printed(f"{a.text} {b.text}", rf"{a.latex}\,{b.latex}", PRODUCT)


def _transposed(x: Printed) -> Printed:
    return Printed(x.text + "ᵀ", rf"{{{x.latex}}}^{{\top}}")


def _columns(numbers: np.ndarray) -> Printed:
    """Numbers with a column for each sample. A single column is written as a vector."""
    return _matrix(numbers, as_vector=numbers.shape[1] == 1)


def _matrix(numbers: np.ndarray, as_vector: bool = False) -> Printed:
    """A matrix: as nested lists in text, and in square brackets in LaTeX."""
    height, width = numbers.shape
    texts = []
    latexes = []
    for i in _shown_indices(height):
        cells = [
            words("…") if i is None or j is None else numeral(numbers.item(i, j))
            for j in _shown_indices(width)
        ]
        text = ", ".join(cell.text for cell in cells)
        texts.append(text if as_vector else f"[{text}]")
        latexes.append(" & ".join(cell.latex for cell in cells))
    body = r" \\ ".join(latexes)
    return Printed(f"[{', '.join(texts)}]", rf"\begin{{bmatrix}} {body} \end{{bmatrix}}")


def _shown_indices(length: int) -> list[int | None]:
    """The indices that are shown along one axis, with None for a gap."""
    return list(range(length)) if length <= MOST_CELLS else [0, 1, 2, None, -2, -1]
