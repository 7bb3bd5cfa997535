"""Random models of arrays train to the same weights, compiled and eagerly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import weights_of

import autograd as ag
import nn

SYMBOLS = 5
# Each takes a model, a matrix with a row for each position, and the sample's symbols.
BLOCKS = [
    lambda m, h, s: np.tanh(h @ m.W + m.b),
    lambda m, h, s: np.tanh(h @ m.W.T),
    lambda m, h, s: h + ag.relu(h @ m.U + 0.0123) @ m.U.T,
    lambda m, h, s: h * m.table[s[0]] + m.table[s[-1]] - m.table[s[0]],
    lambda m, h, s: ag.softmax(h @ h.T) @ h,
    lambda m, h, s: (h.T @ h / 4)[: len(h) % h.shape[1] + 1].mean(axis=0) + h,
    lambda m, h, s: h * (np.mean(h * h, axis=-1, keepdims=True) + 0.1) ** -0.5,
    lambda m, h, s: ag.array([[sum(w * x for w, x in zip(u, row)) for u in m.W] for row in h]),
    lambda m, h, s: np.sin(np.cumsum(h, axis=0)[::-1] * m.W[0]),
    lambda m, h, s: ag.sigmoid(h @ np.vstack([m.W[1:], np.ones(len(m.W))])),
    lambda m, h, s: h @ m.frozen - h.max(axis=0),
]


class Model(nn.Module):
    def __init__(self, width, hidden, blocks):
        rng = np.random.default_rng(0)
        shapes = (SYMBOLS, width), (width, width), (width, hidden), (width,), (width, width)
        arrays = (ag.array(rng.normal(0, 0.7 / width**0.5, shape)) for shape in shapes)
        self.table, self.W, self.U, self.b, self.frozen = arrays
        self.blocks = blocks

    def __call__(self, symbols):
        h = ag.array([self.table[symbol] for symbol in symbols])
        for block in self.blocks:
            h = block(self, h, symbols)
        return self.table @ h.sum(axis=0)  # The scores share the embedding's weights.


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=3),
    st.sampled_from([1, 2, 3, 5, 7, 13]),
    st.sampled_from([1, 6, 11]),
    st.integers(1, 5),
    st.sampled_from([1, 1, 3, 8, 17]),
)
def test_compiled_training_takes_the_eager_steps(blocks, width, hidden, positions, batch_size):
    rows = np.random.default_rng(1).integers(SYMBOLS, size=(batch_size + 2, positions + 1))
    X, y, found = rows[:, 1:], rows[:, 0], []
    for engine in "eager", "compiled":
        model = Model(width, hidden, blocks)
        optimizer = nn.SGD([model.table, model.W, model.U, model.b], 0.05)
        options = {"batch_size": batch_size, "validation": (X[:3], y[:3]), "engine": engine}
        history = nn.fit(
            model, X, y, loss=nn.cross_entropy, optimizer=optimizer, epochs=2, seed=0, **options
        )
        found.append(history.loss + history.validation_loss + weights_of(model))
    assert found[1] == pytest.approx(found[0], rel=1e-9, abs=1e-11)
