"""Real models, written the natural way, beside JAX with its whole loop jitted.

Each gets the same weights and batches. Give the names of sections to run only those.
"""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.special
from sklearn.datasets import load_digits
from timing import beside, duration, geometric_mean, header, race, row
from training import timed
from workloads import jax_loop, model_of, standard, with_torch

import autograd as ag
import nn
from autograd.compiler.kernel import build

sys.path.append(str(Path(__file__).parent.parent / "examples"))
import gpt

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(0)
IMAGES, DIGITS = (x[:1792] for x in load_digits(return_X_y=True))


def dense(p, name, x):
    return x @ p[f"{name}.weight"].T + p[f"{name}.bias"]


def cross_entropies(scores, y):
    return -jnp.take_along_axis(jax.nn.log_softmax(scores), y[..., None], -1)[..., 0]


def characters():
    return nn.Sequential(nn.Embedding(27, 10, seed=0), nn.MLP(30, [200, 27], "tanh", seed=0))


def characters_in_jax(p, x, y):
    hidden = jnp.tanh(dense(p, "1.layers.0", p["0.weight"][x].reshape(len(x), -1)))
    return cross_entropies(dense(p, "1.layers.1", hidden), y).mean()


class Recurrent(nn.Module):
    def __init__(self):
        self.letters = nn.Embedding(27, 16, seed=0)
        self.cell, self.out = nn.Layer(32, 16, "tanh", seed=1), nn.Layer(16, 27, "identity", seed=2)

    def __call__(self, word):
        state, scores = [0.0] * 16, []
        for letter in word:
            state = self.cell(self.letters(letter) + state)
            scores.append(self.out(state))
        return scores


def mean_cross_entropy(scores, targets):
    return ag.mean(map(nn.cross_entropy, scores, targets))


def recurrent_in_jax(p, x, y):
    def step(state, vectors):
        state = jnp.tanh(dense(p, "cell", jnp.concatenate([vectors, state], -1)))
        return state, state

    _, states = jax.lax.scan(step, jnp.zeros((len(x), 16)), p["letters.weight"][x.T])
    return cross_entropies(dense(p, "out", states), y.T).mean()


class Convolution(nn.Module):
    def __init__(self):
        self.filters, self.out = nn.Layer(9, 8, seed=0), nn.Layer(72, 10, "identity", seed=1)

    def __call__(self, pixels):
        image = ag.array(pixels).reshape(8, 8)
        maps = [self.filters(image[i : i + 3, j : j + 3].ravel()) for i, j in np.ndindex(6, 6)]
        return self.out(ag.array(maps).reshape(3, 2, 3, 2, 8).max(axis=(1, 3)).ravel())


def convolution_in_jax(p, x, y):
    # Patches and a matrix product, which is several times quicker here than lax.conv
    image = x.reshape(-1, 8, 8)
    patches = jnp.stack([image[:, i : i + 6, j : j + 6] for i, j in np.ndindex(3, 3)], -1)
    maps = jax.nn.relu(dense(p, "filters", patches)).reshape(-1, 3, 2, 3, 2, 8)
    pooled = jnp.maximum(jnp.maximum(maps[:, :, 0, :, 0], maps[:, :, 0, :, 1]), maps[:, :, 1, :, 0])
    pooled = jnp.maximum(pooled, maps[:, :, 1, :, 1])
    return cross_entropies(dense(p, "out", pooled.reshape(len(x), -1)), y).mean()


def attention_in_jax(p, words, targets):
    def normalized(x):
        return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)

    x, y = p["letters.weight"][words[0]] + p["places"], targets[0]
    q, k, v = ((normalized(x) @ p[name]).reshape(16, 4, 4) for name in ("query", "key", "value"))
    scores = jnp.where(np.tri(16, dtype=bool), jnp.einsum("thd,shd->hts", q, k) / 2, -jnp.inf)
    x = x + jnp.einsum("hts,shd->thd", jax.nn.softmax(scores), v).reshape(16, 16) @ p["mix"]
    x = x + jax.nn.relu(normalized(x) @ p["up"]) @ p["down"]
    return jnp.where(y < 0, 0, cross_entropies(x @ p["scores"], y.clip(0))).sum() / (y >= 0).sum()


@dataclass
class Task:
    build: object
    loss: object
    in_jax: object
    X: np.ndarray
    y: np.ndarray
    batch: int
    epochs: int

    def fit(self):
        model = self.build()
        optimizer = nn.Adam(model.parameters(), LR)
        options = {"epochs": self.epochs, "batch_size": self.batch, "shuffle": False}
        return lambda: nn.fit(
            model, self.X, self.y, loss=self.loss, optimizer=optimizer, progress=False, **options
        ).loss[-1]

    def with_jax(self):
        params = {name: jnp.array(x) for name, x in self.build().state_dict().items()}
        batches = [x.reshape(-1, self.batch, *x.shape[1:]) for x in (self.X, self.y)]
        return jax_loop(self.in_jax, params, batches, "Adam", LR, self.epochs)


def symbols(*shape):
    return rng.integers(27, size=shape)


# Each takes 20,000 steps or so, which is about what these models need to learn.
LR, WORDS = 1e-5, map(np.array, gpt.encoded(gpt.made_up_words(2000, gpt.random.Random(0))))
TASKS = {
    "characters": Task(
        characters, nn.cross_entropy, characters_in_jax, symbols(3200, 3), symbols(3200), 32, 200
    ),
    "recurrent": Task(
        Recurrent, mean_cross_entropy, recurrent_in_jax, *symbols(2, 3200, 14), 32, 200
    ),
    "convolution": Task(
        Convolution, nn.cross_entropy, convolution_in_jax, IMAGES / 16, DIGITS, 32, 357
    ),
    "attention": Task(gpt.GPT, gpt.surprise, attention_in_jax, *WORDS, 1, 10),
}


def compare(share):
    """With this share of each task's epochs."""
    header("Model", "Steps", "hanagrad, warm", "JAX, warm", "Building too", "JAX, compiling too")
    ratios = []
    for name, whole in TASKS.items():
        task, rounds = replace(whole, epochs=round(whole.epochs * share)), []
        for _ in range(3):
            build._cache.clear()
            train = task.with_jax()
            rounds.append([timed(call) for call in (task.fit(), task.fit(), train, train)])
        times, losses = zip(*(sorted(column)[1] for column in zip(*rounds)))
        np.testing.assert_allclose(losses, losses[0], rtol=1e-9)
        cold, warm, their_cold, their_warm = times
        ratios.append((their_warm / warm, their_cold / cold))
        cells = duration(warm), beside(their_warm, warm), duration(cold), beside(their_cold, cold)
        row(name, f"{task.epochs * len(task.X) // task.batch:,}", *cells)
    when_warm, when_cold = map(geometric_mean, zip(*ratios))
    row("geometric mean", "", "", when_warm, "", when_cold)


def dropout():
    def fit(*between):
        layers = nn.Layer(64, 32, seed=0), *between, nn.Layer(32, 10, "identity", seed=1)
        options = {"loss": nn.cross_entropy, "epochs": 300, "seed": 0, "progress": False}
        nn.fit(nn.Sequential(*layers), IMAGES / 16, DIGITS, **options)

    plain, dropped = race(fit, lambda: fit(nn.Dropout(0.2)))
    header("64-32-10 on digits", "Without dropout", "With p = 0.2")
    row("16,800 steps", duration(plain), f"{duration(dropped)} (+{dropped / plain - 1:.0%})")


def likelihood():
    X = rng.normal(size=(10_000, 3))
    y, point = X @ [1, -2, 0.5] + rng.standard_t(4, len(X)), np.array([0.9, -1.8, 0.4, 0.1, 1.2, 5])

    def student(p, np=np, special=scipy.special):
        z, freedom = (y - X @ p[:3] - p[3]) / p[4], p[5]
        height = special.gammaln((freedom + 1) / 2) - special.gammaln(freedom / 2)
        height = height - np.log(np.pi * freedom) / 2 - np.log(p[4])
        return -np.sum(height - (freedom + 1) / 2 * np.log1p(z**2 / freedom))

    def in_jax():  # A new function each time, so that JAX has to compile it anew
        return partial(student, np=jnp, special=jax.scipy.special)

    ours, theirs = ag.jit(student).value_and_grad, jax.jit(jax.value_and_grad(in_jax()))
    warm = lambda: np.hstack(ours(point)), lambda: np.hstack(theirs(point))

    def our_first_call():
        build._cache.clear()
        return np.hstack(ag.jit(student).value_and_grad(point))

    cold = our_first_call, lambda: np.hstack(jax.jit(jax.value_and_grad(in_jax()))(point))
    first = (
        lambda: ag.hessian(student)(point),
        lambda: np.asarray(jax.jit(jax.hessian(in_jax()))(point)),
    )
    header("Student-t regression, 10,000 rows", "hanagrad", "JAX")
    for name, pair, calls in (
        ("value and gradient", warm, 300),
        ("their first call", cold, 1),
        ("`hessian`, beside JAX's first call", first, 1),
    ):
        np.testing.assert_allclose(*(call() for call in pair), rtol=1e-9)
        mine, peer = race(*pair, calls=calls, rounds=3)
        row(name, duration(mine), beside(peer, mine))


def own_loop():
    digits = standard()[2]

    def train():
        model = model_of(digits)
        optimizer = nn.Adam(model.parameters(), digits.lr)
        loss = ag.jit(lambda row: nn.cross_entropy(model(row[:-1]), row[-1]))
        batches = np.column_stack([digits.X, digits.y]).reshape(-1, digits.batch, 65)

        def step(batch):
            optimizer.zero_grad()
            value = loss.backward(batch)
            optimizer.step()
            return value

        return [np.mean(list(map(step, batches))) for _ in range(digits.short_epochs)][-1]

    pair = train, lambda: with_torch(digits, digits.short_epochs)()
    np.testing.assert_allclose(*(call() for call in pair), rtol=1e-9)
    mine, peer = race(*pair)
    header("A loop of your own, 64-32-10", "hanagrad", "PyTorch")
    row("1,120 steps", duration(mine), beside(peer, mine))


SECTIONS = {
    "long": lambda: compare(1),
    "short": lambda: compare(0.1),
    "dropout": dropout,
    "likelihood": likelihood,
    "loop": own_loop,
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
