"""Rows of unequal length."""

import numpy as np
import pandas as pd
import pytest
from support import weights_of

import autograd as ag
import nn

WORDS = [[1, 2, 3], [2], [3, 3, 1, 2, 1], [1, 1], [2, 3, 1], [3], [], [1, 3, 2, 2]]
LAST = [word[-1] if word else 0 for word in WORDS]


class Recurrent(nn.Module):
    def __init__(self, every_step=False):
        self.symbols, self.cell = nn.Embedding(4, 2, seed=0), nn.Layer(5, 3, "tanh", seed=0)
        self.head, self.every_step, self.dropout = (
            nn.MLP(3, [4], seed=0),
            every_step,
            nn.Dropout(0.1),
        )

    def __call__(self, word):
        states = [[0.0] * 3]
        for symbol in word:
            states.append(self.cell(self.dropout(self.symbols(symbol)) + states[-1]))
        return list(map(self.head, states)) if self.every_step else self.head(states[-1])


def next_symbols(scores, targets):
    return ag.mean(map(nn.cross_entropy, scores, targets))


@pytest.mark.parametrize("form", [list, iter, pd.Series, lambda rows: list(map(np.array, rows))])
def test_the_first_loss_is_that_of_the_rows_as_they_are(form):
    model = Recurrent()
    model.dropout.p = 0
    expected = ag.mean(nn.cross_entropy(model(x), y) for x, y in zip(WORDS, LAST)).data
    history = nn.fit(model, form(WORDS), LAST, loss=nn.cross_entropy, epochs=1, engine="compiled")
    assert history.loss == pytest.approx([expected])
    expected = [[score.data for score in model(word)] for word in WORDS]
    assert model.predict(form(WORDS)) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("every_step", [False, True])
def test_compiled_training_equals_eager(every_step):
    y = [[*word, 0] for word in WORDS] if every_step else LAST
    loss = next_symbols if every_step else nn.cross_entropy
    held = [[3, 2, 1, 1, 2, 3], [1]], [[2, 1, 1, 2, 3, 0, 0], [1, 0]] if every_step else [3, 1]
    options = {"loss": loss, "metric": loss, "validation": held, "sample_weight": range(1, 9)}
    options |= {"epochs": 4, "batch_size": 3, "seed": 0}
    models = Recurrent(every_step), Recurrent(every_step)
    eager, fast = (
        nn.fit(m, WORDS, y, engine=e, **options) for m, e in zip(models, ["eager", "compiled"])
    )
    assert weights_of(models[1]) == pytest.approx(weights_of(models[0]), rel=1e-9)
    assert fast.validation_metric == pytest.approx(eager.validation_loss) and fast.reason is None


def test_the_lengths_share_their_work(monkeypatch):
    def steps(words):
        programs, descent = [], nn.training.compiled.Descent
        with monkeypatch.context() as patch:
            patch.setattr(
                nn.training.compiled, "Descent", lambda *x: programs.append(x[0]) or descent(*x)
            )
            nn.fit(
                Recurrent(),
                words,
                [0] * len(words),
                loss=nn.cross_entropy,
                epochs=1,
                engine="compiled",
            )
        return len(programs[0].program.steps)

    assert steps([[1] * n for n in range(1, 41)]) < 2.3 * steps([[1] * n for n in range(1, 21)])


def test_a_model_that_takes_one_length_refuses_before_it_trains():
    model = nn.MLP(2, [1], seed=0)
    before = weights_of(model)
    with pytest.raises(ValueError, match="row 2 of X has length 1, and others differ: expected 2"):
        nn.fit(model, [[1, 2], [3, 4], [5]], [1, 2, 3], batch_size=1, shuffle=False)
    assert weights_of(model) == before
    with pytest.raises(ValueError, match="more outputs for some rows"):
        Recurrent(every_step=True).predict(WORDS)
