"""`fit` beside JAX and PyTorch. Give the names of sections to run only those."""

import pickle
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from timing import beside, duration, geometric_mean, header, process, race, row
from workloads import standard, untuned, with_hanagrad, with_jax, with_torch


def timed(train):
    time.sleep(0.3)  # The threads of the library that ran before spin for a moment.
    start = time.perf_counter()
    loss = train()
    return time.perf_counter() - start, loss


def compare(workloads, peer, title):
    header("Workload", "Steps", "hanagrad", title, "Final loss", "Differs by")
    ratios = []
    for w in workloads:
        epochs = w.epochs if peer is with_jax else w.short_epochs
        warm = peer(w, epochs)
        warm(), with_hanagrad(w, epochs)()
        ours, theirs = [], []
        for _ in range(5):
            ours.append(timed(with_hanagrad(w, epochs)))
            theirs.append(timed(warm if peer is with_jax else peer(w, epochs)))
        (our_time, loss), (their_time, their_loss) = sorted(ours)[2], sorted(theirs)[2]
        np.testing.assert_allclose(loss, their_loss, rtol=1e-6)
        ratios.append(their_time / our_time)
        steps, difference = epochs * len(w.X) // w.batch, abs(loss / their_loss - 1)
        times = duration(our_time), beside(their_time, our_time)
        row(w.name, f"{steps:,}", *times, f"{loss:.6g}", f"{difference:.0e}")
    row("geometric mean", "", "", geometric_mean(ratios), "", "")


def start_up():
    """Nothing is cached on disk, so this is also the time on a new install."""
    header("From process start", "hanagrad", "scikit-learn", "JAX", "PyTorch")
    for w in standard()[1:3]:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(pickle.dumps(w))
            script = f"import pickle, workloads; w = pickle.load(open({file.name!r}, 'rb')); "
            ours, *theirs = race(
                *(
                    process(script + f"workloads.with_{library}(w, w.short_epochs)()")
                    for library in ["hanagrad", "sklearn", "jax", "torch"]
                )
            )
        name = f"{w.name}, {w.short_epochs * len(w.X) // w.batch:,} steps"
        row(name, duration(ours), *(beside(peer, ours) for peer in theirs))


def products():
    """The share of NumPy's rate on large matrices that a whole step reaches."""
    square = np.random.default_rng(0).normal(size=(2000, 2000))
    (time,) = race(lambda: square @ square)
    best = 2 * len(square) ** 3 / time
    header("Workload", "GFLOP/s", f"Of `dgemm` on all cores, {best / 1e9:.0f} GFLOP/s")
    for w in [*standard()[2:], untuned()[-1]]:
        sizes = [n * m for n, m in pairwise(w.widths)]
        work = 2 * (3 * sum(sizes) - sizes[0]) * len(w.X) * w.epochs
        rate = work / sorted(timed(with_hanagrad(w, w.epochs))[0] for _ in range(5))[2]
        row(w.name, f"{rate / 1e9:.1f}", f"{rate / best:.0%}")


def prediction():
    import torch

    import nn

    model = nn.MLP(64, [32, 10], seed=0)
    w1, b1, w2, b2 = map(torch.tensor, model.state_dict().values())
    header("`predict`, 64-32-10", "hanagrad", "PyTorch")
    for rows in 100, 10_000, 1_000_000:
        X = np.random.default_rng(0).normal(size=(rows, 64))
        ours = partial(model.predict, X)

        @torch.no_grad()
        def theirs(X=X):
            return ((torch.from_numpy(X) @ w1.T + b1).relu() @ w2.T + b2).numpy()

        np.testing.assert_allclose(ours(), theirs(), atol=1e-12)
        our_time, their_time = race(ours, theirs, calls=100_000 // rows + 1)
        row(f"{rows:,} rows", duration(our_time), beside(their_time, our_time))


SECTIONS = {
    "jax": lambda: compare(standard(), with_jax, "JAX, warm"),
    "untuned": lambda: compare(untuned(), with_jax, "JAX, warm"),
    "torch": lambda: compare(standard(), with_torch, "PyTorch"),
    "start": start_up,
    "products": products,
    "predict": prediction,
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
