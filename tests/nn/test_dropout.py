import random

import numpy as np
import pytest
from scipy import stats
from support import close, weights_of

import autograd as ag
import nn
from autograd import TraceError
from autograd.special import KEYS, kept

rng = np.random.default_rng(0)
X, y = rng.normal(size=(30, 3)), rng.normal(size=30)


def network(p=0.4):
    hidden = nn.Layer(3, 12, "tanh", seed=0)
    return nn.Sequential(nn.Dropout(p / 2), hidden, nn.Dropout(p), nn.MLP(12, [1], seed=1))


def test_masks_are_fair_and_independent():
    keys = rng.integers(KEYS, size=3000).tolist()
    masks = np.array([[kept.forward(key, site, 0.3) for site in range(64)] for key in keys])
    assert set(masks.flat) == {0, 1 / 0.7}
    assert stats.binomtest(int((masks == 0).sum()), masks.size, 0.3).pvalue > 0.001
    scores = np.corrcoef(masks.T)[np.triu_indices(64, 1)] * len(keys) ** 0.5
    assert stats.kstest(scores, "norm").pvalue > 0.001 and abs(scores).max() < 4.5


@pytest.mark.parametrize("batch_size, shuffle", [(1, True), (8, True), (8, False)])
def test_both_engines_draw_the_same_masks(batch_size, shuffle):
    def trained(engine, seed=0, p=0.4):
        options = {"batch_size": batch_size, "shuffle": shuffle, "validation": (X, y)}
        history = nn.fit(model := network(p), X, y, epochs=4, seed=seed, engine=engine, **options)
        assert history.validation_loss[-1] == close(np.mean((model.predict(X) - y) ** 2))
        return weights_of(model) + history.loss

    assert trained("compiled") == close(trained("eager"), 1e-9)
    assert trained("eager") not in (trained("eager", seed=1), trained("eager", p=0))


def test_each_epoch_has_masks_of_its_own():
    model = network()
    optimizer = nn.SGD(model.parameters(), lr=0)
    history = nn.fit(model, X, y, optimizer=optimizer, epochs=5, shuffle=False, engine="compiled")
    assert len(set(history.loss)) == 5


def test_it_is_on_after_train_and_never_in_predict():
    model, plain = network(), network(0).predict(X)
    assert model(X[0]).data == plain[0]
    assert model.train() is model and len({model(X[0]).data for _ in range(9)}) > 5
    for engine in "eager", "compiled":
        assert model.predict(X, engine) == close(plain)
    with pytest.raises(TraceError, match="eval"):
        ag.jit(model)(X[0])
    assert model.eval()(X[0]).data == plain[0] == close(ag.jit(model, detach=True)(X[0]))


def test_it_gives_the_form_that_it_takes():
    dropout = nn.Dropout(0.5).train()
    assert set(dropout(ag.array(np.ones((9, 9)))).numbers.flat) == {0, 2}
    assert set(dropout(np.ones(99))) == set(dropout([1.0] * 99)) == {0, 2}
    assert dropout(ag.Value(1)).data in (0, 2)
    for bad in 1, -0.1:
        with pytest.raises(ValueError, match="p must"):
            nn.Dropout(bad)


def test_a_compiled_loop_follows_train_and_eval():
    model, rows = network(), np.column_stack([X, y])
    loss = ag.jit(lambda row: nn.mse(model(row[:3]), row[3]))
    quiet = np.mean((model.predict(X) - y) ** 2)
    assert loss.backward(rows) == close(quiet)
    model.train()
    random.seed(0)
    first, second = loss.backward(rows), loss.backward(rows)
    random.seed(0)
    assert loss.backward(rows) == first not in (second, quiet)
    model.eval()
    assert loss.backward(rows) == close(quiet)


def test_it_is_saved_with_an_embedding(tmp_path):
    model = nn.Sequential(nn.Embedding(5, 3, seed=0), nn.Dropout(0.25), nn.MLP(6, [1], seed=0))
    nn.save(model.train(), tmp_path / "model.json")
    loaded = nn.load(tmp_path / "model.json")
    assert repr(loaded) == repr(model) and "Dropout(0.25)" in repr(loaded)
    assert loaded([4, 0]).data == model.predict([[4, 0]])[0]
