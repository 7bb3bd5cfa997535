"""Embeddings, and arrays that are indexed by a sample's inputs."""

import numpy as np
import pytest
from support import close, weights_of

import autograd as ag
import nn
from autograd.compiler.programs.program import Product
from nn import remembered

rng = np.random.default_rng(0)
X, y = rng.integers(4, size=(40, 3)), rng.normal(size=40)
TABLE = rng.normal(size=(4, 5, 4))


def embedded():
    return nn.Sequential(nn.Embedding(4, 6, seed=0), nn.MLP(18, [5, 1], "tanh", seed=0))


def test_an_embedding_gives_its_rows():
    embedding = nn.Embedding(4, 2, seed=0)
    rows = embedding.weight.tolist()
    assert (
        embedding(3) == rows[3] and embedding([2, np.int8(0), 2.0]) == rows[2] + rows[0] + rows[2]
    )
    assert len(embedding.named_parameters()) == 8 and repr(embedding) == "Embedding(4, 2)"


@pytest.mark.parametrize("batch_size", [1, 7, None])
def test_both_engines_train_it_alike(batch_size):
    models = embedded(), embedded()
    for model, engine in zip(models, ["eager", "compiled"]):
        nn.fit(model, X, y, epochs=3, batch_size=batch_size, seed=0, engine=engine)
    assert weights_of(models[1]) == close(weights_of(models[0]), 1e-9) != weights_of(embedded())
    rows = np.tile(X, (20, 1))
    for engine in "auto", "compiled":
        assert model.predict(rows, engine)[:40] == close(model.predict(X, "eager"))


def test_a_lookup_among_weights_is_one_step():
    model = nn.Embedding(500, 8)
    model.predict([[1, 2]], "compiled")
    steps = next(reversed(remembered.programs.values())).program.steps
    lookups = [step for step in steps if isinstance(step, Product) and step.matrix.is_lookup]
    assert len(lookups) == 2 and len(steps) < 40


KEYS = """
i; -i - 1; (i, j); (slice(None), j); (..., i); (i, None, 1); row; (row, 1, row); (i, [0, 2])
np.minimum(i, 2); np.where(i > 1, 3, 0)
[i, 1]; (row[:2, None], row); (np.array([True, False, True, False]), j)
"""


@pytest.mark.parametrize("key", KEYS.strip().replace("\n", ";").split(";"))
@pytest.mark.parametrize("is_computed", [False, True])
def test_indexing_by_inputs_is_numpys(key, is_computed):
    pick = eval(f"lambda table, row, i, j: table[{key}]")
    weights = ag.array(TABLE)

    def f(row):
        picked = pick(2 * weights if is_computed else weights, row, row[0], row[1])
        return np.sum(picked**2 * np.cos(np.arange(picked.size)).reshape(picked.shape))

    expected, gradient = [], np.zeros(TABLE.size)
    for row in X[:9]:
        places = pick(np.arange(TABLE.size).reshape(TABLE.shape), row, row[0], row[1]).ravel()
        factors = np.cos(np.arange(len(places))) * (4 if is_computed else 1)
        expected.append(factors @ TABLE.flat[places] ** 2)
        np.add.at(gradient, places, 2 * factors * TABLE.flat[places] / 9)
    assert [f(ag.array(row)).data for row in X[:9]] == close(expected)
    assert ag.jit(f).backward(X[:9]) == close(np.mean(expected))
    assert weights.grads.ravel() == pytest.approx(gradient, abs=1e-13)


class Masked(nn.Module):
    def __init__(self, table):
        self.table, self.bias = table, ag.Value(1)

    def __call__(self, x):
        vector = self.table(x[1]) if callable(self.table) else self.table[x[1]]
        return self.bias + ag.where(x[0] > 9, vector[0], 0)


@pytest.mark.parametrize("bad", [4, -5, 1.5, 1e18])
@pytest.mark.parametrize("table", [nn.Embedding(4, 2), ag.array(np.ones((4, 2)))], ids=type)
@pytest.mark.rescued
def test_a_bad_index_raises_even_if_its_vector_is_not_used(table, bad):
    rows, model = np.tile(X, (30, 1)).astype(float), Masked(table)
    rows[-3, 1] = bad
    for engine in "eager", "auto", "compiled":
        with pytest.raises(IndexError):
            nn.fit(model, rows, rows[:, 0], epochs=1, engine=engine)
        with pytest.raises(IndexError):
            model.predict(rows, engine)


@pytest.mark.rescued
def test_an_embedding_does_not_count_from_the_end():
    with pytest.raises(IndexError, match="from 0 to 3, got -1"):
        embedded().predict([[0, 1, 2], [0, -1, 2]], "compiled")


def test_rows_of_unequal_length_get_advice():
    with pytest.raises(ValueError, match="row 1 of X has length 2, and others differ: expected 18"):
        nn.fit(embedded(), [[0, 1, 2], [0, 1]], [0, 1])
