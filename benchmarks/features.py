"""Every public feature at one, ten and a hundred times a small size, and the cost of importing."""

import copy
import os
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from scientific import populations
from timing import duration, header, race, row

import autograd as ag
import nn

matplotlib.use("Agg")
FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name) / "file"


def network(parameters):
    return nn.MLP(21, [max(parameters // 25, 1), 3], "tanh", seed=0)


def data(rows, columns=21):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, columns)), rng.integers(3, size=rows)


def recurrence(x, nodes):
    y = x
    for _ in range(nodes // 4):
        y = (0.9 * y + x).sin() - 0.1
    return y


def graph(nodes):
    x = ag.Value(0.3, "x")
    return recurrence(x, nodes), x


def batch_loss(nodes):
    model = nn.MLP(2, [16, 16, 1], "tanh", seed=0)
    X, y = data(nodes // 70, 2)
    return nn.mse([model(x) for x in X], y), model.parameters()[0]


def rosenbrock(x):
    return ag.total(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def fit(model, X, y, **options):
    nn.fit(
        model, X, y, loss=nn.cross_entropy, validation=(X[::5], y[::5]), progress=False, **options
    )


def on_an_array(numbers):
    x = ag.array(numbers)
    (ag.softmax(x) @ np.clip(np.cumsum(x), 0, 9)).backward()


def on_symbols(symbols, positions):
    layers = nn.Embedding(symbols, 8, seed=0), nn.Dropout(0.1), nn.Layer(8 * positions, 3, seed=0)
    X = np.random.default_rng(0).integers(symbols, size=(1000, positions))
    fit(nn.Sequential(*layers), X, X[:, 0] % 3, epochs=3)


def own_loss(rows):
    model = network(1000)
    return ag.jit(lambda x: nn.cross_entropy(model(x[:-1]), x[-1])), np.column_stack(data(rows))


def matrix(cells):
    root = np.random.default_rng(0).normal(size=(round(cells**0.5),) * 2)
    return [root @ root.T + np.eye(len(root))]


def words(count):
    model = nn.Sequential(nn.Embedding(27, 8, seed=0), bag, nn.Layer(8, 3, "identity", seed=0))
    rng = np.random.default_rng(0)
    X = [rng.integers(27, size=rng.integers(2, 16)).tolist() for _ in range(count)]
    return model, X, [word[0] % 3 for word in X]


def bag(vectors):
    return [ag.mean(vectors[i::8]) for i in range(8)]


def exercise(weights):
    return [nn.exercise([2, max(weights // 4, 1), 1], seed=0)]


def on_batches(rows):
    fast = ag.jit(ag.grad(lambda w, X, y: np.mean((np.tanh(X @ w) - y) ** 2)))
    for shift in 0, 1:
        fast(np.ones(21), data(rows)[0] + shift, data(rows)[1] + shift)
    return fast, np.ones(21), *data(rows)


def saved(model):
    nn.save(model, FILE)
    return [FILE]


def rendered(ax):
    ax.figure.canvas.draw()
    plt.close(ax.figure)


def drawing(suffix):
    return lambda y, x: ag.draw(y, wrt=x).save(FILE.with_suffix(suffix))


# The feature, its smallest size, what to prepare for a size, and the call to time
FEATURES = [
    ("build an MLP", "10,000 parameters", lambda n: [n], network),
    (
        "call it, and `backward`",
        "10,000 parameters",
        lambda n: [network(n)],
        lambda m: m(range(21))[0].backward(),
    ),
    (
        "`Adam.step`",
        "10,000 parameters",
        lambda n: [nn.Adam(network(n).parameters())],
        nn.Adam.step,
    ),
    ("`save`", "10,000 parameters", lambda n: [network(n), FILE], nn.save),
    ("`load`", "10,000 parameters", lambda n: saved(network(n)), nn.load),
    ("pickle and unpickle", "10,000 nodes", graph, lambda y, x: pickle.loads(pickle.dumps(y))),
    ("`deepcopy`", "10,000 nodes", graph, lambda y, x: copy.deepcopy(y)),
    ("`value_and_grad`", "1,000 inputs", lambda n: [np.ones(n)], ag.value_and_grad(rosenbrock)),
    (
        "`jacobian`, independent residuals",
        "100 inputs",
        lambda n: [np.ones(n)],
        ag.jacobian(np.sin),
    ),
    ("`hessian`, Rosenbrock", "30 inputs", lambda n: [np.ones(n)], ag.hessian(rosenbrock)),
    (
        "`jacobian`, a trajectory",
        "100 steps",
        lambda n: [[1.1, 0.4, 0.1, 0.4], n, 0.002],
        ag.jacobian(populations),
    ),
    ("`hvp`, Rosenbrock", "100 inputs", lambda n: [np.ones(n), np.ones(n)], ag.hvp(rosenbrock)),
    ("`grad` of `slogdet`", "100 cells", matrix, ag.grad(lambda a: np.linalg.slogdet(a)[1])),
    ("`grad` of `cholesky`", "100 cells", matrix, ag.grad(lambda a: np.linalg.cholesky(a).sum())),
    (
        "`grad` of `stats.t.logpdf`",
        "100 points",
        lambda n: [np.ones(2), np.arange(n)],
        ag.grad(lambda p, x: ag.stats.t.logpdf(x, *p).sum()),
    ),
    (
        "`grad` of `np.interp`",
        "100 points",
        lambda n: [np.arange(n) + 0.5],
        ag.grad(lambda x: np.interp(x, range(len(x)), x).sum()),
    ),
    ("`jit`, a new batch", "30 rows", on_batches, lambda f, *given: f(*given)),
    ("`jit`, first call", "10,000 nodes", lambda n: [n], lambda n: ag.jit(recurrence)(0.3, n)),
    ("`explain`, a chain", "1,000 nodes", graph, lambda y, x: str(ag.explain(y, x))),
    ("`explain`, a batch's loss", "1,000 nodes", batch_loss, lambda y, x: str(ag.explain(y, x))),
    ("`explain`, an answer key", "40 nodes", graph, lambda y, x: str(ag.explain(y, lr=0.1))),
    ("`explain`, in matrices", "4 weights", exercise, lambda y: str(ag.explain(y, form="matrix"))),
    ("`mark`", "4 weights", exercise, lambda y: ag.mark(y, {"dL/dw1": 1, "o1": 0.5})),
    ("`draw` to SVG, a chain", "1,000 nodes", graph, drawing(".svg")),
    ("`draw` to SVG, no `wrt`", "1,000 nodes", batch_loss, lambda y, x: ag.draw(y).svg()),
    *[
        (f"`draw` to {s[1:].upper()}, a batch's loss", "1,000 nodes", batch_loss, drawing(s))
        for s in [".svg", ".png", ".pdf", ".dot", ".html"]
    ],
    (
        "`fit`, shuffled and validated, 10 epochs",
        "1,000 rows",
        lambda n: [network(1000), *data(n)],
        lambda *a: fit(*a, epochs=10),
    ),
    (
        "`fit`, eager, 1 epoch",
        "30 rows",
        lambda n: [network(1000), *data(n)],
        lambda *a: fit(*a, epochs=1, engine="eager"),
    ),
    (
        "`fit`, with a metric, 10 epochs",
        "1,000 rows",
        lambda n: [network(1000), *data(n)],
        lambda *a: fit(*a, epochs=10, metric=nn.accuracy),
    ),
    (
        "`fit`, rows of unequal length, 10 epochs",
        "1,000 rows",
        words,
        lambda *a: fit(*a, epochs=10),
    ),
    (
        "`diagnose`",
        "1,000 parameters",
        lambda n: [network(n), *data(1000)],
        lambda *a: nn.diagnose(*a, loss=nn.cross_entropy),
    ),
    (
        "`playground`",
        "100 parameters",
        lambda n: [network(n), *data(200)],
        lambda *a: nn.playground(*a, loss=nn.cross_entropy),
    ),
    ("`predict`", "100 rows", lambda n: [network(1000), data(n)[0]], nn.Module.predict),
    ("`predict`", "10,000 rows", lambda n: [network(1000), data(n)[0]], nn.Module.predict),
    ("`array`, a softmax and `backward`", "1,000 numbers", lambda n: [np.ones(n)], on_an_array),
    (
        "`jit`, a dict, a repeated call",
        "100 numbers",
        lambda n: [ag.jit(ag.grad(lambda p: np.tanh(p["W"]).sum())), {"W": np.ones((n // 10, 10))}],
        lambda f, p: f(p),
    ),
    ("`fit`, `Embedding` and `Dropout`, 3 epochs", "100 symbols", lambda n: [n, 4], on_symbols),
    ("`fit`, the same, longer rows", "4 positions", lambda n: [30, n], on_symbols),
    (
        "`fit`, with a callback, weights and clipping, 10 epochs",
        "1,000 rows",
        lambda n: [network(1000), *data(n)],
        lambda m, X, y: fit(
            m, X, y, epochs=10, callback=lambda *_: 0, sample_weight=y, clip_norm=1
        ),
    ),
    ("`jit(f).backward`, a repeated call", "100 rows", own_loss, lambda f, rows: f.backward(rows)),
    (
        "`plot.history`",
        "1,000 epochs",
        lambda n: [nn.History(list(np.geomspace(1, 0.01, n)))],
        lambda h: rendered(nn.plot.history(h)),
    ),
    (
        "`plot.decision_boundary`",
        "100 rows",
        lambda n: [nn.MLP(2, [16, 3], seed=0), *data(n, 2)],
        lambda *a: rendered(nn.plot.decision_boundary(*a)),
    ),
    (
        "`plot.network`",
        "100 parameters",
        lambda n: [network(n)],
        lambda m: rendered(nn.plot.network(m)),
    ),
    (
        "`plot.weight_tiles`",
        "1,000 parameters",
        lambda n: [network(n)],
        lambda m: rendered(nn.plot.weight_tiles(m, (3, 7))),
    ),
    (
        "`plot.gradient_sizes`",
        "10 rows",
        lambda n: [network(1000), *data(n)],
        lambda *a: rendered(nn.plot.gradient_sizes(*a, nn.cross_entropy)),
    ),
]


def median_time(call, arguments):
    return race(lambda: call(*arguments), rounds=3)[0]


def importing(modules):
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": FOLDER.name}  # As if installed
    command = [sys.executable, "-c", f"import {modules}"]
    return lambda: subprocess.run(command, check=True, env=os.environ | cached)


def single_figures():
    header("Other", "Measured")
    ours, numpy = race(importing("autograd, nn"), importing("numpy"), rounds=10)
    row("`import autograd, nn`, beyond NumPy's own", duration(ours - numpy))
    deep = nn.MLP(32, [32] * 10 + [1], "tanh", seed=0)
    asked = nn.mse(deep(np.ones(32)), 1), deep.parameters()[0]
    time = median_time(lambda: str(ag.explain(*asked)), [])
    row(f"`explain`, 10 layers of 32, {ag.explain(*asked).path_count:.1e} paths", duration(time))
    model, X = network(1000), data(1_000_000)[0]
    tracemalloc.start()
    spare = -model.predict(X).nbytes + tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    row("`predict`, a million rows: memory beyond input and output", f"{spare / 1e6:.1f} MB")


if __name__ == "__main__":
    wanted = " ".join(sys.argv[1:])  # Only the features whose name holds this
    header("Feature", "Size", "1×", "10×", "100×")
    for name, size, prepare, call in FEATURES:
        if wanted in name:
            smallest = int(size.split()[0].replace(",", ""))
            row(
                name,
                size,
                *(duration(median_time(call, prepare(smallest * k))) for k in (1, 10, 100)),
            )
    single_figures()
