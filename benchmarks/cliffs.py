"""Ordinary changes to a call, each beside its quick twin. Name sections to run only those."""

import sys
from functools import partial
from itertools import count, cycle

import numpy as np
import pandas as pd
from timing import beside, duration, header, race, row

import autograd as ag
import nn

rng = np.random.default_rng(0)


def twins(name, work, twin, calls=200):
    """Both are warmed up first, so that tracing is left out."""
    race(work, twin, calls=min(calls, 20), rounds=1)
    time, twins_time = race(work, twin, calls=calls)
    row(name, duration(time), duration(twins_time), f"{time / twins_time:.1f}×")


def on_each(f, w, arguments):
    """A call of the compiled gradient, which takes the next arguments each time."""
    fast = ag.jit(ag.grad(f))
    return lambda: fast(w, *next(arguments))


def log_loss(w, X, y):
    return np.sum(ag.softplus(X @ w) - y * (X @ w))


def network_loss(w, X, y):
    hidden = np.tanh(X @ w.reshape(len(X[0]), -1))
    return np.mean((hidden.sum(axis=1) - y) ** 2)


def arguments():
    forms = {
        "float32": lambda X: X.astype(np.float32),
        "int32": lambda X: X.astype(np.int32),
        "bool": lambda X: X > 0,
        "lists": np.ndarray.tolist,
    }
    for f, rows, columns, weights in (log_loss, 32, 8, 8), (network_loss, 128, 20, 320):
        header(f"`{f.__name__}`, {rows} × {columns}", "Time", "On new float64 batches", "Ratio")
        w = rng.normal(size=weights) / 10
        X, y = 3 * rng.normal(size=(10_000, columns)), rng.integers(2, size=10_000) * 1.0
        picks = [rng.integers(len(X), size=rows) for _ in range(50)]
        batches = [(X[pick], y[pick]) for pick in picks]
        twin = on_each(f, w, cycle(batches))

        def with_step(w, X, y, t, f=f):
            return f(w, X, y) / (1 + t)

        def picking(w, X, y, rows, f=f):
            return f(w, X[rows], y[rows])

        def on_table(w, table, y, f=f):
            return f(w, table.to_numpy(), y)

        steps = ((*batch, t) for batch, t in zip(cycle(batches), count()))
        twins("A step count", on_each(with_step, w, steps), twin)
        for name, form in forms.items():
            twins(name, on_each(f, w, cycle([(form(X), y) for X, y in batches])), twin)
        tables = [(pd.DataFrame(X[pick], pick), y[pick]) for pick in picks]
        twins("A DataFrame", on_each(on_table, w, cycle(tables)), twin)
        twins("`X[rows]`", on_each(picking, w, cycle([(X, y, pick) for pick in picks])), twin)


def divergence():
    header("With `allow_nan=True`", "Time", "At an ordinary point", "Ratio")
    for rows in 100, 3000:
        data = rng.normal(size=rows)

        def density(p, data=data):
            return np.sum(-np.log(p[1]) - 0.5 * ((data - p[0]) / p[1]) ** 2)

        fast = ag.jit(ag.value_and_grad(density), allow_nan=True)
        for name, point in ("NaN", [0, -1.0]), ("−inf", [1e200, 1]):
            ordinary = partial(fast, np.array([0.0, 1]))
            twins(f"{name}, {rows:,} rows", partial(fast, np.array(point)), ordinary)


def prediction():
    sizes = 1, 3, 10, 30, 100, 300, 1000, 10_000, 100_000, 1_000_000
    header("`predict`", *(f"{rows:,}" for rows in sizes), "Worst of fewer rows against more")
    for n_in, widths, activation in (
        (64, [32, 10], "relu"),
        (2, [8, 1], "tanh"),
        (13, [50, 3], "tanh"),
    ):
        model = nn.MLP(n_in, widths, activation, seed=0)
        calls = [partial(model.predict, rng.normal(size=(rows, n_in))) for rows in sizes]
        times = [race(call, calls=1000 // rows // 10 + 1)[0] for call, rows in zip(calls, sizes)]
        worst = max(time / min(times[i:]) for i, time in enumerate(times))
        row("-".join(map(str, [n_in, *widths])), *map(duration, times), f"{worst:.1f}×")


def short_fits():
    header("Ten fits of one epoch", "Time", "One fit of ten", "Ratio")
    for n_in, widths, rows in (64, [32, 10], 1797), (13, [37, 19, 3], 5000), (784, [128, 10], 2048):
        X, y = rng.normal(size=(rows, n_in)), rng.integers(widths[-1], size=rows)

        def train(fits, X=X, y=y, widths=widths):
            model = nn.MLP(X.shape[1], widths, seed=0)
            options = {"loss": nn.cross_entropy, "optimizer": nn.Adam(model.parameters())}
            for _ in range(fits):
                nn.fit(model, X, y, epochs=10 // fits, progress=False, **options)

        twins("-".join(map(str, [n_in, *widths])), partial(train, 10), partial(train, 1), calls=1)


def first_call():
    """Neither side has seen the function before, but both have compiled another."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    header("First call, logistic likelihood", "hanagrad", "JAX")
    for rows, columns in (8000, 16), (500, 5):
        X, y = rng.normal(size=(rows, columns)), rng.integers(2, size=rows) * 1.0
        w = rng.normal(size=columns)

        def first(library, xp, X=X, y=y, w=w):
            def likelihood(w):
                z = X @ w
                return xp.sum(y * z - xp.logaddexp(0, z))

            return np.asarray(library.jit(library.value_and_grad(likelihood))(w)[1])

        np.testing.assert_allclose(first(ag, np), first(jax, jnp))
        ours, theirs = race(partial(first, ag, np), partial(first, jax, jnp))
        row(f"{rows:,} × {columns}", duration(ours), beside(theirs, ours))


SECTIONS = {f.__name__: f for f in (arguments, divergence, prediction, short_fits, first_call)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
